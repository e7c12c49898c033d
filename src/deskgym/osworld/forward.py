"""A desktop's port as a port of the host's loopback."""

import socket
import threading
from contextlib import suppress
from typing import Self

from deskgym.core.desktop import Desktop
from deskgym.core.errors import DeskgymError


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
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._open: set[socket.socket] = set()
        self._closed = False
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def _accept(self) -> None:
        with self._listener:
            while True:
                client, _ = self._listener.accept()
                if self._closed:
                    client.close()
                    return
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._open.add(client)
                threading.Thread(target=self._join, args=(client,), daemon=True).start()

    def _join(self, client: socket.socket) -> None:
        # The client learns of a failure from its own socket, as with any server that is down.
        with client, suppress(DeskgymError), self._desktop.connect(self._guest_port) as guest:
            self._open.add(guest)
            back = threading.Thread(target=_pump, args=(guest, client), daemon=True)
            back.start()
            if self._closed:
                _end(guest)
            _pump(client, guest)
            back.join()
            self._open.discard(guest)
        self._open.discard(client)

    def close(self) -> None:
        """Free the port and end every connection. Calling it again does nothing."""
        if not self._closed:
            self._closed = True
            with suppress(OSError):  # Only a connection wakes `accept` on every system.
                socket.create_connection(("127.0.0.1", self.port), timeout=5).close()
            self._acceptor.join(5)
            for connection in self._open.copy():
                _end(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
