"""Readers for files from a desktop. A file that is corrupt or past a limit is a `BadResult`."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import docx
import openpyxl
import pptx
from docx.document import Document
from PIL import Image
from pptx.presentation import Presentation

from deskgym.core.errors import BadResult

MAX_UNPACKED_BYTES = 128 << 20
MAX_PIXELS = 64_000_000
MAX_CELLS = 2_000_000


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Wrap only a library's work on the agent's bytes: parsers raise anything at all on damaged input."""
    try:
        yield
    except BadResult:
        raise
    except Exception as error:
        raise BadResult(f"The file is not a readable {kind}: {type(error).__name__}: {error}") from error


def _package(data: bytes) -> io.BytesIO:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise BadResult(f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB.")
    return io.BytesIO(data)


def sheets(data: bytes, *, formulas: bool = False) -> dict[str, dict[str, Any]]:
    """The filled cells of an xlsx file, by sheet and address. A formula gives its stored result by default."""
    with parsing("spreadsheet"):
        book = openpyxl.load_workbook(_package(data), read_only=True, data_only=not formulas)
        found: dict[str, dict[str, Any]] = {}
        seen = 0
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            found[sheet.title] = {}
            for row in sheet.iter_rows():
                if (seen := seen + max(1, len(row))) > MAX_CELLS:
                    raise BadResult(f"The spreadsheet has more than {MAX_CELLS} cells.")
                found[sheet.title] |= {cell.coordinate: cell.value for cell in row if cell.value is not None}
        return found


def document(data: bytes) -> Document:
    """A docx file."""
    with parsing("text document"):
        return docx.Document(_package(data))


def presentation(data: bytes) -> Presentation:
    """A pptx file."""
    with parsing("presentation"):
        return pptx.Presentation(_package(data))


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
