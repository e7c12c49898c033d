"""The text in a screenshot."""

import struct

from PIL import Image

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading import ocr, readers
from deskgym.osworld.files import File, load
from deskgym.osworld.parts import Extra, Object, metric

_XWD_VERSION = b"\0\0\0\7"
_XWD_LAYOUTS = {24: "RGB", 32: "BGRX"}


def _screenshot(data: bytes) -> Image.Image:
    """As in OSWorld, a window dump's colour table and padding are taken for pixels."""
    if data[4:8] != _XWD_VERSION or data[:2] != b"\0\0":
        return readers.picture(data)
    start, _, _, depth, width, height = struct.unpack_from(">6I", data)
    if not 0 < width * height <= readers.MAX_PIXELS:
        raise BadResult(f"The picture is empty, or has more than {readers.MAX_PIXELS} pixels.")
    if depth in _XWD_LAYOUTS:
        return Image.frombytes("RGB", (width, height), data[start:], "raw", _XWD_LAYOUTS[depth])
    from deskgym.grading.media import frames

    [image] = frames(data, 1)
    return image


@metric("docs", extra=Extra("ocr", "rapidocr"))
def compare_image_text(result: File, rules: Object) -> Verdict:
    if rules["type"] != "text":
        return Verdict(0, f"The rule's type is {rules['type']!r}, not 'text'.")
    wanted, text = rules["text"], " ".join(ocr.fragments(load(result, _screenshot, "picture")))
    return Verdict(
        wanted in text, f"The picture's text {'has' if wanted in text else 'lacks'} {wanted!r}.", wanted, text
    )
