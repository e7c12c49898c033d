"""The control channel: concurrent calls in both directions over one private stream.

A frame is a 4-byte length and a MessagePack array: kind, call number, name, body. A call is sent once and
never repeated, so no action is applied twice.
"""

import itertools
import secrets
import socket
import struct
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, Literal, Protocol

import msgpack

from deskgym.core.errors import ActionError, DesktopLost, GuestError, HarnessError, SessionWrecked

MAX_FILE_BYTES = 256 << 20
_MAX_FRAME_BYTES = MAX_FILE_BYTES + (1 << 20)
LENGTH = struct.Struct("!I")
_CALL, _RESULT, _ERROR = range(3)
_ERRORS = {kind.__name__: kind for kind in (ActionError, DesktopLost, GuestError, HarnessError, SessionWrecked)}


class Stream(Protocol):
    """As much of a socket as a channel uses."""

    def makefile(self, mode: Literal["rb"], /) -> IO[bytes]: ...

    def sendall(self, data: bytes, /) -> None: ...

    def shutdown(self, how: int, /) -> None: ...

    def close(self) -> None: ...


class Channel:
    """One end. Fill `handlers`, then run `serve` in some thread."""

    def __init__(self, stream: Stream) -> None:
        self.handlers: dict[str, Callable[..., object]] = {}
        self._stream = stream
        self._numbers = itertools.count(secrets.randbits(48))  # A fork may answer its original's calls.
        self._waiting: dict[int, SimpleQueue[tuple[int, str, Any]]] = {}
        self._sending = threading.Lock()
        self._ended = ""

    def call(self, name: str, deadline: float | None, /, **arguments: object) -> Any:
        """Call the other end's handler, and wait at most `deadline` seconds for it."""
        return self.call_waiting(name, [deadline], arguments)

    def call_waiting(self, name: str, waits: Iterable[float | None], arguments: dict[str, object]) -> Any:
        """Call the other end's handler, and wait for each of `waits` seconds in turn until it has answered."""
        number, began = next(self._numbers), time.monotonic()
        self._waiting[number] = SimpleQueue()
        try:
            if self._ended:
                raise DesktopLost(self._ended)
            self._send(_CALL, number, name, arguments)
            for seconds in waits:
                with suppress(Empty):
                    kind, error, body = self._waiting[number].get(timeout=seconds)
                    break
            else:
                raise DesktopLost(f"The desktop did not answer {name!r} within {time.monotonic() - began:.0f} s.")
        finally:
            del self._waiting[number]
        if kind == _ERROR:
            raise _ERRORS.get(error, HarnessError)(body)
        return body

    def serve(self) -> None:
        """Take frames until the stream ends, then fail the calls that still wait."""
        reason = "The control channel closed."
        try:
            with self._stream.makefile("rb") as reader:
                while len(head := reader.read(LENGTH.size)) == LENGTH.size:
                    if (size := LENGTH.unpack(head)[0]) > _MAX_FRAME_BYTES:
                        raise ValueError(f"a frame of {size} bytes")
                    self._dispatch(*msgpack.unpackb(reader.read(size), unicode_errors="replace"))
        except (OSError, ValueError, TypeError) as error:
            reason = f"The control channel broke: {error}."
        finally:
            self._ended = reason
            for answer in list(self._waiting.values()):
                answer.put((_ERROR, DesktopLost.__name__, reason))

    def close(self) -> None:
        """End the stream for both sides."""
        with suppress(OSError):  # The other side may have ended it first.
            self._stream.shutdown(socket.SHUT_RDWR)
        self._stream.close()

    def _dispatch(self, kind: int, number: int, name: str, body: Any) -> None:
        if kind == _CALL:
            threading.Thread(target=self._answer, args=(number, name, body), daemon=True).start()
        elif answer := self._waiting.get(number):
            answer.put((kind, name, body))

    def _answer(self, number: int, name: str, arguments: dict[str, object]) -> None:
        try:
            frame = _RESULT, number, "", self.handlers[name](**arguments)
        except tuple(_ERRORS.values()) as error:
            frame = _ERROR, number, type(error).__name__, str(error)
        except Exception:  # noqa: BLE001 - raised again by the caller
            frame = _ERROR, number, HarnessError.__name__, f"{name} failed: {traceback.format_exc()}"
        with suppress(DesktopLost):  # Nobody is left to tell, and `serve` is ending.
            self._send(*frame)

    def _send(self, *frame: object) -> None:
        data = msgpack.packb(frame, unicode_errors="replace")
        try:
            with self._sending:
                self._stream.sendall(LENGTH.pack(len(data)) + data)
        except OSError as error:
            raise DesktopLost(self._ended or f"The control channel broke: {error}.") from error
