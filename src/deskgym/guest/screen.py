"""The frame buffer, read in place and encoded as PNG."""

import ctypes
import struct
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from zlib_ng import zlib_ng

from deskgym.guest.xserver import XServer

_SHM_RDONLY = 0o10000
_BAND_ROWS = 60  # Each band stays in the processor's cache from conversion to compression.
_FILTER_UP = 2
_TOP_BAR_ROWS = 32


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack("!I4s", len(data), kind) + data + struct.pack("!I", zlib_ng.crc32(data, zlib_ng.crc32(kind)))


class Screen:
    """Make it before any client can: the only shared memory must be the server's."""

    def __init__(self, server: XServer, width: int, height: int) -> None:
        self.size = width, height
        self._server = server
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

    def _pointer(self) -> tuple[Image.Image, int, int]:
        with self._server.connection() as display:
            shape: Any = display.xfixes_get_cursor_image(display.screen().root)
        data = np.array(shape.cursor_image, "<u4").tobytes()
        image = Image.frombytes("RGBA", (shape.width, shape.height), data, "raw", "BGRa")
        return image, shape.x - shape.xhot, shape.y - shape.yhot

    def png(self, cursor: bool) -> bytes:
        """The Up filter and zlib-ng's fastest level are ten times quicker than Pillow's encoder."""
        self._server.check()
        pointer = self._pointer() if cursor else None
        width, height = self.size
        compressor = zlib_ng.compressobj(1)
        parts = []
        above = np.zeros(width * 3, np.uint8)
        for top in range(0, height, _BAND_ROWS):
            count = min(_BAND_ROWS, height - top)
            source = self._pixels[top * width * 4 : (top + count) * width * 4]
            band = Image.frombytes("RGB", (width, count), bytes(source), "raw", "BGRX")
            if pointer:
                band.paste(pointer[0], (pointer[1], pointer[2] - top), pointer[0])
            rows = np.frombuffer(band.tobytes(), np.uint8).reshape(count, width * 3)
            filtered = np.empty((count, 1 + width * 3), np.uint8)
            filtered[:, 0] = _FILTER_UP
            np.subtract(rows[0], above, out=filtered[0, 1:])
            np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
            above = rows[-1]
            parts.append(compressor.compress(filtered))
        header = _chunk(b"IHDR", struct.pack("!2I5B", width, height, 8, 2, 0, 0, 0))
        data = _chunk(b"IDAT", b"".join([*parts, compressor.flush()]))
        return b"\x89PNG\r\n\x1a\n" + header + data + _chunk(b"IEND", b"")
