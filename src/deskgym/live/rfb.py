"""As much of a VNC server (RFC 6143, with Tight PNG) as noVNC needs.

It runs on the host, on nothing but the `Desktop` protocol. So it serves any provider, the agent has no server to
attack or to use, and whether input is let through is decided out of the browser's reach.
"""

import io
import logging
import selectors
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from PIL import Image, ImageChops

from deskgym.core.actions import Input, Move
from deskgym.core.desktop import Desktop
from deskgym.core.errors import DeskgymError
from deskgym.live.hands import Hands

_VERSION = b"RFB 003.008\n"
_PIXEL_FORMAT = struct.pack("!4B3H3B3x", 32, 24, 0, 1, 255, 255, 255, 0, 8, 16)
_SET_FORMAT, _SET_ENCODINGS, _REQUEST, _KEY, _POINTER, _CUT_TEXT = 0, 2, 3, 4, 5, 6
_TIGHT_PNG, _PNG = -260, 0xA0
_BAND_PIXELS = 1 << 20  # A rectangle holds less than 4 MiB.
_MAX_SKIPPED = 1 << 20
_GLANCE_SECONDS, _CLOCK_SECONDS = 0.04, 1
logger = logging.getLogger("deskgym.live")


def _rectangles(screen: Image.Image, box: tuple[int, int, int, int]) -> Iterator[bytes]:
    left, top, right, bottom = box
    for y in range(top, bottom, rows := _BAND_PIXELS // (right - left)):
        band = screen.crop((left, y, right, min(bottom, y + rows)))
        band.save(file := io.BytesIO(), "PNG", compress_level=1)
        size = file.tell()
        length = bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14])
        yield struct.pack("!4HiB", left, y, *band.size, _TIGHT_PNG, _PNG) + length + file.getvalue()


class Session:
    """One client. Without `touch`, its input is dropped, and the picture has the desktop's own pointer."""

    def __init__(self, connection: socket.socket, desktop: Desktop, touch: Callable[[Input], None] | None) -> None:
        self._connection, self._desktop, self._touch = connection, desktop, touch
        self._wanted, self._ended = threading.Event(), threading.Event()
        self._shown: Image.Image | None = None
        self._hands, self._unsent = Hands(), list[Input]()

    def _read(self, layout: str) -> tuple[int, ...]:
        size = struct.calcsize(layout)
        if len(data := self._connection.recv(size, socket.MSG_WAITALL) if size else b"") < size:
            raise ConnectionAbortedError
        return struct.unpack(layout, data)

    def serve(self) -> None:
        """Until the client or the desktop goes."""
        painter = threading.Thread(target=self._paint, name="deskgym-painter", daemon=True)
        painter.start()
        try:
            self._connection.sendall(_VERSION)
            self._read("12x")
            self._connection.sendall(b"\1\1")  # No further security: the connection has been let in.
            self._read("x")
            self._connection.sendall(bytes(4))
            self._read("x")
            self._connection.sendall(struct.pack("!2H16sI", *self._desktop.size, _PIXEL_FORMAT, 0))
            while True:
                self._pass(list(self._message()))
        except OSError as error:
            logger.debug("A live view has ended: %r", error)
        finally:
            self._end()
            self._pass(list(self._hands.let_go()))
            painter.join()

    def _pass(self, inputs: list[Input]) -> None:
        """While more input waits, only the last of several moves is sent: a slow desktop must not fall behind."""
        if not self._touch:
            return
        for each in inputs:
            if self._unsent and isinstance(self._unsent[-1], Move) and isinstance(each, Move):
                self._unsent.pop()
            self._unsent.append(each)
        if self._unsent and not (isinstance(self._unsent[-1], Move) and self._more_waits()):
            while self._unsent:
                self._touch(self._unsent.pop(0))

    def _more_waits(self) -> bool:
        with selectors.DefaultSelector() as selector:
            selector.register(self._connection, selectors.EVENT_READ)
            return bool(selector.select(0))

    def _message(self) -> Iterator[Input]:
        (kind,) = self._read("B")
        if kind == _KEY:
            down, keysym = self._read("!B2xI")
            yield from self._hands.key(keysym, bool(down))
        elif kind == _POINTER:
            buttons, x, y = self._read("!B2H")
            width, height = self._desktop.size
            yield from self._hands.pointer((min(x, width - 1), min(y, height - 1)), buttons)
        elif kind == _REQUEST:
            if not self._read("B8x")[0]:
                self._shown = None
            self._wanted.set()
        elif kind == _SET_FORMAT:
            self._read("19x")
        elif kind == _SET_ENCODINGS:
            self._read(f"{4 * self._read('!xH')[0]}x")
        elif kind == _CUT_TEXT and (length := self._read("!3xI")[0]) <= _MAX_SKIPPED:
            self._read(f"{length}x")
        else:
            raise ConnectionAbortedError(f"The client sent a message of the type {kind}.")

    def _end(self) -> None:
        self._ended.set()
        self._wanted.set()
        with suppress(OSError):  # The client has already gone.
            self._connection.shutdown(socket.SHUT_RDWR)

    def _paint(self) -> None:
        """A fingerprint is cheap, but leaves the clock out."""
        signs, looked = None, 0.0
        try:
            while self._wanted.wait() and not self._ended.wait(_GLANCE_SECONDS):
                fingerprint = self._desktop.fingerprint()
                now = fingerprint, None if self._touch or fingerprint is None else self._desktop.pointer()
                if now != signs or not self._shown or time.monotonic() - looked > _CLOCK_SECONDS:
                    signs, looked = now, time.monotonic()
                    self._update()
        except (DeskgymError, OSError) as error:  # The page says that the desktop is gone, and the episode says why.
            logger.debug("A live view has ended: %r", error)
        finally:
            self._end()

    def _update(self) -> None:
        png, shown = self._desktop.screenshot(cursor=not self._touch), self._shown
        screen = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB").resize(self._desktop.size)
        if box := ImageChops.difference(screen, shown).getbbox() if shown else (0, 0, *screen.size):
            self._shown = screen
            self._wanted.clear()
            rectangles = list(_rectangles(screen, box))
            self._connection.sendall(b"".join([struct.pack("!2xH", len(rectangles)), *rectangles]))
