"""Forwards TCP ports between the desktop's loopback and the host's side of the control channel."""

import itertools
import socket
import threading
import time
from contextlib import suppress

from deskgym.core.channel import Channel
from deskgym.core.errors import DeskgymError, GuestError
from deskgym.core.streams import Streams

_ANSWER_SECONDS = 3  # A request that stays open for longer is taken to wait for news.
_OURS = "guest-"


class Ports:
    """The daemon shares the desktop's network namespace, and so its loopback."""

    def __init__(self, channel: Channel) -> None:
        self._streams = Streams(channel)
        self._numbers = itertools.count()

    def connect(self, name: str, port: int) -> None:
        try:
            connection = socket.create_connection(("localhost", port), timeout=10)
        except OSError as error:
            raise GuestError(f"Cannot connect to port {port} of the desktop: {error}.") from None
        connection.settimeout(None)
        self._streams.add(name, connection)

    def listen(self, port: int) -> None:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise GuestError(f"Cannot open port {port} of the desktop: {error}.") from None
        threading.Thread(target=self._accept, args=(listener, port), daemon=True).start()

    def awaiting_answer(self) -> bool:
        """Whether a program of the desktop has just sent a request to one of the task's services, and has no reply."""
        recent = time.monotonic() - _ANSWER_SECONDS
        return any(name.startswith(_OURS) and sent > recent for name, sent in self._streams.unanswered.copy().items())

    def _accept(self, listener: socket.socket, port: int) -> None:
        while True:
            connection, _ = listener.accept()
            with suppress(DeskgymError):  # The client sees its connection closed, as with any server that is down.
                self._streams.open(f"{_OURS}{next(self._numbers)}", connection, "accepted", port)
