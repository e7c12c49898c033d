"""The text in a picture. Needs the `ocr` extra, whose models come in its package."""

import threading
from functools import cache
from typing import Any

from PIL import Image

from deskgym.core.errors import HarnessError
from deskgym.core.observation import Box

_MAX_SIDE = 2000
_MAX_ASPECT = 4
_LOCK = threading.Lock()


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Text on a screen is upright, and the model for orientation turns short words over.
    return RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False})


def fragments(image: Image.Image) -> list[str]:
    """The pieces of text in reading order."""
    return [text for text, _ in located(image)]


def located(image: Image.Image) -> list[tuple[str, Box]]:
    """The same, each with its place."""
    width, image = image.width, image.convert("RGB")
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    # The engine enlarges a picture until its short side is long enough, so a thin strip would fill the memory.
    least = max(image.size) // _MAX_ASPECT
    page = Image.new("RGB", (max(image.width, least), max(image.height, least)), image.getpixel((0, 0)))
    page.paste(image)
    try:
        with _LOCK:
            found = _engine()(page)
    except Exception as error:
        raise HarnessError(f"The OCR engine failed: {type(error).__name__}: {error}") from error
    pieces = []
    for place, text in enumerate(getattr(found, "txts", None) or ()):
        corners = found.boxes[place] * width / image.width
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        pieces.append((text, Box(round(left), round(top), round(right - left), round(bottom - top))))
    return pieces
