"""Writes GIMP's own format, in its first version and without compression."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

_TILE, _RGBA, _VISIBLE, _OFFSETS = 64, 1, 8, 15


@dataclass(frozen=True)
class Layer:
    name: str
    image: Image.Image
    at: tuple[int, int] = (0, 0)
    visible: bool = True


def _words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}i", *values)


def _text(text: str) -> bytes:
    return _words(len(text.encode()) + 1) + text.encode() + b"\0"


def _layer(layer: Layer, start: int) -> bytes:
    image = layer.image.convert("RGBA")
    width, height = image.size
    head = _words(width, height, _RGBA) + _text(layer.name)
    head += _words(_VISIBLE, 4, layer.visible, _OFFSETS, 8, *layer.at, 0, 0)
    head += _words(start + len(head) + 8, 0)
    head += _words(width, height, 4, start + len(head) + 20, 0)
    tiles = [
        image.crop((x, y, min(x + _TILE, width), min(y + _TILE, height))).tobytes()
        for y in range(0, height, _TILE)
        for x in range(0, width, _TILE)
    ]
    at, places = start + len(head) + 4 * (len(tiles) + 3), []
    for tile in tiles:
        places.append(at)
        at += len(tile)
    return head + _words(width, height, *places, 0) + b"".join(tiles)


def has_layer(data: bytes, name: str) -> bool:
    """Every version of the format stores a name like this, even where it compresses the pixels."""
    return data.startswith(b"gimp xcf ") and _text(name) in data


def xcf(size: tuple[int, int], layers: Sequence[Layer]) -> bytes:
    """The layers are listed from the top."""
    head = b"gimp xcf file\0" + _words(*size, 0, 0, 0)
    body, places = b"", []
    for layer in layers:
        places.append(len(head) + 4 * (len(layers) + 2) + len(body))
        body += _layer(layer, places[-1])
    return head + _words(*places, 0, 0) + body
