"""TCP connections carried over the control channel. Both ends run the same code."""

import socket
import threading
import time
from contextlib import suppress

from deskgym.core.channel import Channel
from deskgym.core.errors import DesktopLost, GuestError

MAX_STREAMS = 256
_CHUNK = 256 << 10


class Streams:
    """Joins local sockets to the other end's. Each chunk is a call, so a slow reader holds up only its writer."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._sockets: dict[str, socket.socket] = {}
        self._half_closed: set[str] = set()
        self.unanswered: dict[str, float] = {}
        """For each connection on which this end has spoken last, when it did."""
        self._lock = threading.Lock()
        channel.handlers |= {"stream_start": self._start, "stream_write": self._write}

    def add(self, name: str, connection: socket.socket) -> None:
        """Take over a socket. Nothing flows until one end calls `open` with the same name."""
        with self._lock:
            if len(self._sockets) >= MAX_STREAMS:
                connection.close()
                raise GuestError(f"More than {MAX_STREAMS} forwarded connections are open.")
            self._sockets[name] = connection

    def open(self, name: str, connection: socket.socket, request: str, port: int) -> None:
        """Join `connection` to the socket that the other end's handler `request` adds for `port`."""
        self.add(name, connection)
        self.unanswered[name] = time.monotonic()
        try:
            self._channel.call(request, 30, name=name, port=port)
            self._channel.call("stream_start", 30, name=name)
        except BaseException:
            self._drop(name)
            raise
        self.unanswered.pop(name, None)
        self._start(name)

    def close(self) -> None:
        """End every connection."""
        for name in list(self._sockets):
            self._drop(name)

    def _start(self, name: str) -> None:
        threading.Thread(target=self._pump, args=(name, self._sockets[name]), daemon=True).start()

    def _pump(self, name: str, connection: socket.socket) -> None:
        # However a connection ends, the programs on it learn so from their own sockets.
        with suppress(DesktopLost):
            with suppress(OSError):
                while data := connection.recv(_CHUNK):
                    self.unanswered[name] = time.monotonic()
                    if not self._channel.call("stream_write", None, name=name, data=data):
                        self._drop(name)
            self._channel.call("stream_write", None, name=name, data=b"")
        self.unanswered.pop(name, None)
        self._half_close(name)

    def _write(self, name: str, data: bytes) -> bool:
        """False if nobody reads any more. Empty data is the end of the stream."""
        if (connection := self._sockets.get(name)) is None:
            return False
        self.unanswered.pop(name, None)
        try:
            if data:
                connection.sendall(data)
            else:
                connection.shutdown(socket.SHUT_WR)
        except OSError:
            return False
        finally:
            if not data:
                self._half_close(name)
        return True

    def _half_close(self, name: str) -> None:
        with self._lock:
            second = name in self._half_closed
            if name in self._sockets:
                self._half_closed.add(name)
        if second:
            self._drop(name)

    def _drop(self, name: str) -> None:
        with self._lock:
            self._half_closed.discard(name)
            self.unanswered.pop(name, None)
            connection = self._sockets.pop(name, None)
        if connection:
            with suppress(OSError):  # Wakes the pump, unless the peer has already gone.
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()
