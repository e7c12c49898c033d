"""Readers for files from a desktop. A file that is corrupt or past a limit is a `BadResult`."""

import io
import json
from typing import Any

import docx
import pptx
from docx.document import Document
from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import cell_style
from PIL import Image
from pptx.presentation import Presentation

from deskgym.core.errors import BadResult
from deskgym.grading.packages import MAX_CELLS as MAX_CELLS
from deskgym.grading.packages import MAX_UNPACKED_BYTES as MAX_UNPACKED_BYTES
from deskgym.grading.packages import Package, Survey, check_cells, check_elements, elements_in
from deskgym.grading.parsing import MAX_PIXELS as MAX_PIXELS
from deskgym.grading.parsing import at_most
from deskgym.grading.parsing import parsing as parsing

MAX_TEXT_BYTES = 16 << 20
MAX_LINES = 500_000
MAX_JSON_DEPTH = 100
MAX_SCANNED_PIXELS = 50 * MAX_PIXELS
"""A JPEG's pixels times its scans. Each scan takes a few bytes, and is decoded over the whole picture."""

# Before it raises on a damaged style, openpyxl prints a line, which would spoil the JSON on standard output.
vars(cell_style)["print"] = lambda *_: None


def package(data: bytes) -> io.BytesIO:
    """An office file as a stream, once it is known to be within the limits. Call it under `parsing`."""
    Package(data).close()
    return io.BytesIO(data)


def sheets(data: bytes, *, formulas: bool = False) -> dict[str, dict[str, Any]]:
    """The filled cells of an xlsx file, by sheet and address. A formula gives its stored result by default."""
    with parsing("spreadsheet"):
        archive = Package(data, streamed=True)  # First, since the reader opens the file without limits.
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=not formulas)
        reader.archive = archive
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
        check_elements(elements_in(data))
        Survey().read(data)
        return etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def picture(data: bytes) -> Image.Image:
    """A picture in a common format, fully decoded."""
    with parsing("picture"):
        # Not all formats: for PostScript, Pillow would run Ghostscript on the host.
        image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"])
        if image.width * image.height > MAX_PIXELS:
            raise BadResult(f"The picture has more than {MAX_PIXELS} pixels.")
        if data.startswith(b"\xff\xd8") and data.count(b"\xff\xda") * image.width * image.height > MAX_SCANNED_PIXELS:
            raise BadResult("The picture has too many scans for its size.")
        image.load()
        return image


def text(data: bytes) -> str:
    """UTF-8 text, with every kind of line ending as a line feed."""
    with parsing("UTF-8 text"):
        content = io.TextIOWrapper(io.BytesIO(at_most(MAX_TEXT_BYTES, data)), "utf-8-sig").read()
    if content.count("\n") > MAX_LINES:
        raise BadResult(f"The file has more than {MAX_LINES} lines.")
    return content


def json_value(data: bytes) -> Any:
    """A JSON document. Its depth is limited so that a judge can still compare and show it."""
    with parsing("JSON document"):
        value = json.loads(at_most(MAX_TEXT_BYTES, data))
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        if not (containers := [each for each in level if isinstance(each, dict | list)]):
            return value
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    raise BadResult(f"The file is nested more than {MAX_JSON_DEPTH} deep.")
