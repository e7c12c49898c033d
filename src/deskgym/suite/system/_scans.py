"""Scanned papers: PDF files that hold a picture of a page, and no text."""

import textwrap
import time
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from deskgym.suite._material import saved

_EPOCH = time.gmtime(0)


def scan(title: str, paragraphs: Sequence[str], stamp: Sequence[str] = (), height: int = 880) -> bytes:
    page = Image.new("L", (620, height), 250)
    draw = ImageDraw.Draw(page)
    draw.text((50, 45), title, 20, ImageFont.load_default(24))
    body = "\n".join(textwrap.fill(paragraph, 70) for paragraph in paragraphs)
    draw.multiline_text((50, 210 if stamp else 100), body, 40, ImageFont.load_default(15), spacing=7)
    if stamp:
        draw.rectangle((270, 95, 570, 185), outline=70, width=3)
        draw.multiline_text((420, 140), "\n".join(stamp), 60, ImageFont.load_default(18), "mm", align="center")
    return saved(lambda file: page.save(file, "PDF", resolution=75, creationDate=_EPOCH, modDate=_EPOCH))
