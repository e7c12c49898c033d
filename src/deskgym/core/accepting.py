"""A TCP port on the host's loopback."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

_CLOSE_SECONDS = 5


class Acceptor:
    """Gives each client to `take` until `close`. One thread does so for all, so `take` must not wait."""

    def __init__(self, take: Callable[[socket.socket], None]) -> None:
        self._take, self.closed = take, False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._accept, name="deskgym-acceptor", daemon=True)
        self._thread.start()

    def _accept(self) -> None:
        with self._listener:
            while True:
                client, _ = self._listener.accept()
                if self.closed:
                    client.close()
                    return
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._take(client)

    def close(self) -> None:
        """Free the port. Calling it again does nothing."""
        if not self.closed:
            self.closed = True
            with suppress(OSError):  # Only a connection wakes `accept` on every system.
                socket.create_connection(("127.0.0.1", self.port), timeout=_CLOSE_SECONDS).close()
            self._thread.join(_CLOSE_SECONDS)
