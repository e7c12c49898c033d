"""A desktop's port as a port of the host's loopback."""

import socket
import threading
from contextlib import suppress
from typing import Self

from deskgym.core.accepting import Acceptor
from deskgym.core.desktop import Desktop
from deskgym.core.errors import DeskgymError
from deskgym.osworld.local_users import is_other_users


def _end(connection: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with suppress(OSError):  # The peer has already gone.
        connection.shutdown(how)


def _pump(source: socket.socket, target: socket.socket) -> None:
    try:
        while data := source.recv(256 << 10):
            target.sendall(data)
    except OSError:
        _end(source)
        _end(target)
    else:
        _end(target, socket.SHUT_WR)


class Forward:
    """`port` is a free port on 127.0.0.1. If nothing listens in the desktop, a client's connection is closed."""

    def __init__(self, desktop: Desktop, guest_port: int) -> None:
        self._desktop, self._guest_port = desktop, guest_port
        self._open: set[socket.socket] = set()
        self._acceptor = Acceptor(self._take)
        self.port = self._acceptor.port

    def _take(self, client: socket.socket) -> None:
        if is_other_users(client):
            client.close()
            return
        self._open.add(client)
        threading.Thread(target=self._join, args=(client,), daemon=True).start()

    def _join(self, client: socket.socket) -> None:
        # The client learns of a failure from its own socket, as with any server that is down.
        with client, suppress(DeskgymError), self._desktop.connect(self._guest_port) as guest:
            self._open.add(guest)
            back = threading.Thread(target=_pump, args=(guest, client), daemon=True)
            back.start()
            if self._acceptor.closed:
                _end(guest)
            _pump(client, guest)
            back.join()
            self._open.discard(guest)
        self._open.discard(client)

    def close(self) -> None:
        """Free the port and end every connection. Calling it again does nothing."""
        self._acceptor.close()
        for connection in self._open.copy():
            _end(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
