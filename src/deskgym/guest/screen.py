"""The frame buffer, read in place."""

import ctypes
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from zlib_ng import zlib_ng

from deskgym.guest import png
from deskgym.guest.xserver import XServer

_SHM_RDONLY = 0o10000
_BAND_ROWS = 40  # Each band stays in the processor's cache from conversion to compression.
_TOP_BAR_ROWS = 32


class _Pointer(NamedTuple):
    image: Image.Image
    x: int
    y: int


class Screen:
    """Make it before any client can: the only shared memory must be the server's."""

    def __init__(self, server: XServer, width: int, height: int) -> None:
        self.size = width, height
        self._server = server
        self._bands: dict[int, tuple[int, png.Band]] = {}
        _, segment, _, size, *_ = Path("/proc/sysvipc/shm").read_text().splitlines()[1].split()
        attach = ctypes.CDLL(None).shmat
        attach.restype = ctypes.c_void_p
        memory = memoryview((ctypes.c_ubyte * int(size)).from_address(attach(int(segment), None, _SHM_RDONLY)))
        header = struct.unpack_from("!25I", memory)  # That of an XWD file; a colour table follows it.
        start = header[0] + header[19] * 12
        self._pixels = memory.cast("B")[start : start + width * height * 4]

    def checksum(self) -> int:
        """Changes when the picture does. The pointer is no part of it."""
        return int(zlib_ng.crc32(self._pixels))

    def fingerprint(self) -> int:
        """The checksum of all below the top bar, which has the clock."""
        return int(zlib_ng.crc32(self._pixels[_TOP_BAR_ROWS * self.size[0] * 4 :]))

    def painted(self) -> bool:
        """Whether the centre is no longer the server's initial black."""
        width, height = self.size
        centre = (height // 2 * width + width // 2) * 4
        return any(self._pixels[centre : centre + 3])

    def _pointer(self) -> _Pointer:
        with self._server.connection() as display:
            shape: Any = display.xfixes_get_cursor_image(display.screen().root)
        data = np.array(shape.cursor_image, "<u4").tobytes()
        image = Image.frombytes("RGBA", (shape.width, shape.height), data, "raw", "BGRa")
        return _Pointer(image, shape.x - shape.xhot, shape.y - shape.yhot)

    def _band(self, top: int, pointer: _Pointer | None) -> png.Band:
        width, rows = self.size[0], min(_BAND_ROWS, self.size[1] - top)
        pixels = self._pixels[top * width * 4 : (top + rows) * width * 4]
        if pointer and not top - pointer.image.height < pointer.y < top + rows:
            pointer = None
        known, band = self._bands.get(top, (None, None))
        if band and not pointer and known == zlib_ng.crc32(pixels):
            return band
        copy = bytes(pixels)  # The server may be painting.
        image = Image.frombytes("RGB", (width, rows), copy, "raw", "BGRX")
        if pointer:
            image.paste(pointer.image, (pointer.x, pointer.y - top), pointer.image)
            return png.band(image)
        self._bands[top] = zlib_ng.crc32(copy), (band := png.band(image))
        return band

    def screenshot(self, cursor: bool) -> bytes:
        self._server.check()
        pointer = self._pointer() if cursor else None
        return png.joined(*self.size, [self._band(top, pointer) for top in range(0, self.size[1], _BAND_ROWS)])
