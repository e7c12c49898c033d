"""Readers for files from a desktop. A file that is corrupt or past a limit is a `BadResult`."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import docx
import pptx
from docx.document import Document
from lxml import etree
from openpyxl.reader.excel import ExcelReader
from PIL import Image
from pptx.presentation import Presentation

from deskgym.core.errors import BadResult, HarnessError, Unavailable
from deskgym.grading.packages import MAX_CELLS as MAX_CELLS
from deskgym.grading.packages import MAX_UNPACKED_BYTES as MAX_UNPACKED_BYTES
from deskgym.grading.packages import Package, Survey, check_cells

MAX_PIXELS = 64_000_000


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Wrap only a library's work on the agent's bytes: parsers raise anything at all on damaged input."""
    try:
        yield
    except (BadResult, HarnessError, Unavailable, ImportError):
        raise
    except Exception as error:
        raise BadResult(f"The file is not a readable {kind}: {type(error).__name__}: {error}") from error


def package(data: bytes) -> io.BytesIO:
    """An office file as a stream, once it is known to be within the limits. Call it under `parsing`."""
    Package(data).close()
    return io.BytesIO(data)


def sheets(data: bytes, *, formulas: bool = False) -> dict[str, dict[str, Any]]:
    """The filled cells of an xlsx file, by sheet and address. A formula gives its stored result by default."""
    with parsing("spreadsheet"):
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=not formulas)
        reader.archive = Package(data)
        reader.read()
        found: dict[str, dict[str, Any]] = {}
        seen = 0
        for sheet in reader.wb.worksheets:
            sheet.reset_dimensions()
            found[sheet.title] = {}
            for row in sheet.iter_rows():
                check_cells(seen := seen + max(1, len(row)))
                found[sheet.title] |= {cell.coordinate: cell.value for cell in row if cell.value is not None}
        return found


def document(data: bytes) -> Document:
    """A docx file."""
    with parsing("text document"):
        return docx.Document(package(data))


def presentation(data: bytes) -> Presentation:
    """A pptx file."""
    with parsing("presentation"):
        deck = pptx.Presentation(package(data))
        if len({slide.part for slide in deck.slides}) < len(deck.slides):
            raise BadResult("The presentation lists the same slide more than once.")
        return deck


def xml(data: bytes) -> etree._Element:
    """The root of an XML document, without comments."""
    with parsing("XML document"):
        Survey().read(data)
        return etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def picture(data: bytes) -> Image.Image:
    """A picture in a common format, fully decoded."""
    with parsing("picture"):
        # Not all formats: for PostScript, Pillow would run Ghostscript on the host.
        image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"])
        if image.width * image.height > MAX_PIXELS:
            raise BadResult(f"The picture has more than {MAX_PIXELS} pixels.")
        image.load()
        return image


def text(data: bytes) -> str:
    """UTF-8 text, with every kind of line ending as a line feed."""
    with parsing("UTF-8 text"):
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()


def json_value(data: bytes) -> Any:
    """A JSON document."""
    with parsing("JSON document"):
        return json.loads(data)
