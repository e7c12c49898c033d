"""Helpers: our own programs that must run inside the agent's container, and so can be killed or replaced.

The daemon hands a helper a new socket for each conversation, on which both send lines of JSON.
"""

import json
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from deskgym.core.errors import GuestError
from deskgym.guest.deadline import Deadline
from deskgym.guest.programs import Programs

T = TypeVar("T")
_MAX_LINE_BYTES = 16 << 20
_MAX_CONVERSATIONS = 100  # Then a helper that leaks is replaced.


class HelperTimeout(GuestError):
    """The helper did not answer in time, and was killed."""


class Conversation:
    """Either end of one socket."""

    def __init__(self, stream: socket.socket, deadline: Deadline | None = None) -> None:
        self._stream, self._deadline = stream, deadline

    def _in_time(self, transfer: Callable[[], T]) -> T:
        for seconds in self._deadline.slices() if self._deadline else [None]:
            self._stream.settimeout(seconds)
            with suppress(TimeoutError):
                return transfer()
        raise TimeoutError

    def send(self, message: object) -> None:
        unsent = memoryview(json.dumps(message).encode() + b"\n")
        while unsent:
            unsent = unsent[self._in_time(partial(self._stream.send, unsent)) :]

    def receive(self) -> Any:
        line = bytearray()
        while not line.endswith(b"\n"):
            if not (data := self._in_time(partial(self._stream.recv, 1 << 18))):
                raise ConnectionResetError("it was killed, or exited")
            line += data
            if len(line) > _MAX_LINE_BYTES:
                raise ValueError("it sent too much")
        return json.loads(line)

    def exchange(self, message: object) -> Any:
        self.send(message)
        return self.receive()


def requests(daemon: socket.socket) -> Iterator[Conversation]:
    """In a helper: the daemon's conversations, until it hangs up."""
    while descriptors := socket.recv_fds(daemon, 16, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as stream:
            stream.set_inheritable(False)
            yield Conversation(stream)


class Helper:
    """In the daemon: starts a module of this package on first use, and again whenever it has died."""

    def __init__(self, programs: Programs, module: str, *, leaks: bool = False) -> None:
        self._leaks = leaks
        self._programs, self._argv = programs, ["python3", "-P", "-m", f"deskgym.guest.{module}"]
        self._running: tuple[int, socket.socket] | None = None
        self._conversations = 0

    def _stop(self) -> None:
        if self._running:
            self._programs.kill(self._running[0])
            self._running[1].close()
            self._running = None

    def _hand_over(self, stream: socket.socket) -> None:
        self._conversations += 1
        if self._leaks and self._conversations % _MAX_CONVERSATIONS == 0:
            self._stop()
        if self._running:
            with suppress(OSError):  # It has died.
                socket.send_fds(self._running[1], [b"."], [stream.fileno()])
                return
            self._stop()
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        ours.setblocking(False)
        with theirs:
            socket.send_fds(ours, [b"."], [stream.fileno()])
            self._running = self._programs.launch(self._argv, stdin=theirs.fileno()), ours

    @contextmanager
    def conversation(self, deadline: Deadline) -> Iterator[Conversation]:
        """Any failure of the helper stops it, and raises `GuestError`."""
        ours, theirs = socket.socketpair()
        try:
            with ours:
                with theirs:
                    self._hand_over(theirs)
                yield Conversation(ours, deadline)
        except (OSError, ValueError, RecursionError) as error:
            self._stop()
            raise (HelperTimeout if isinstance(error, TimeoutError) else GuestError)(str(error)) from None
