"""Workbooks and sheets as the rules of `compare_table` name and read them."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lxml import etree

from deskgym.core.errors import BadResult
from deskgym.grading import readers
from deskgym.grading.workbooks import workbook
from deskgym.osworld.files import BadTask, File, blaming, reading

if TYPE_CHECKING:
    import pandas

SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xltm")
MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class Book:
    def __init__(self, file: File) -> None:
        with reading(file, "spreadsheet") as data:
            self.file = file or ""
            if Path(self.file).suffix.lower() not in SUFFIXES:
                raise BadResult(f"The name {Path(self.file).name} is not that of an xlsx file.")
            self.data = data
            self.loaded = workbook(data)
        self.names = [sheet.title for sheet in self.loaded.worksheets]
        self._cells: dict[str, dict[str | None, etree._Element]] = {}

    @cached_property
    def tables(self) -> "pandas.ExcelFile":
        import pandas

        return pandas.ExcelFile(io.BytesIO(self.data), engine="openpyxl")

    def _xml(self, name: str) -> etree._Element | None:
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            return readers.xml(archive.read(name)) if name in archive.namelist() else None

    def part(self, name: str) -> etree._Element | None:
        """A sheet's XML. As in OSWorld, the sheet's id is taken for the number of its part, which it need not be."""
        index = self._xml("xl/workbook.xml")
        ids = {} if index is None else {it.get("name"): it.get("sheetId") for it in index.iter(f"{MAIN}sheet")}
        return self._xml(f"xl/worksheets/sheet{ids[name]}.xml") if name in ids else None

    def cells(self, name: str) -> dict[str | None, etree._Element]:
        if name not in self._cells:
            part = self.part(name)
            found = [] if part is None else part.findall(f"{MAIN}sheetData/{MAIN}row/{MAIN}c")
            self._cells[name] = {cell.get("r"): cell for cell in reversed(found)}
        return self._cells[name]

    @cached_property
    def strings(self) -> list[str]:
        """The shared strings. One empty piece of text makes OSWorld lose them all."""
        part = self._xml("xl/sharedStrings.xml")
        items = [[it.text for it in item.iter(f"{MAIN}t")] for item in ([] if part is None else part)]
        return [] if any(None in item for item in items) else ["".join(filter(None, item)) for item in items]


def _inline(text: etree._Element | None) -> Any:
    if text is None:
        return None
    trimmed = (text.text or "").strip() or None
    if SPACE not in text.attrib:
        return trimmed
    return {"@xml:space": text.get(SPACE)} | ({"#text": trimmed} if trimmed else {})


@dataclass(frozen=True)
class Sheet:
    """A sheet that a rule names. It may be missing, which each rule takes in its own way."""

    book: Book
    name: str
    label: str

    @property
    def loaded(self) -> Any:
        """openpyxl's worksheet, or None."""
        return self.book.loaded[self.name] if self.name in self.book.names else None

    def required(self) -> Any:
        with self.reading():
            if self.loaded is None:
                raise BadResult(f"There is no {self.label}.")
        return self.loaded

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Any failure in the block is laid to this sheet's file."""
        with blaming(self.book.file, "spreadsheet"):
            yield

    def raw(self, coordinate: str) -> Any:
        """The value as it is stored. Raises `LookupError` or `ValueError` if it is damaged."""
        cell = self.book.cells(self.name).get(coordinate)
        if cell is None:
            return None
        kind, text = cell.get("t", "n"), cell.findtext(f"{MAIN}v")
        if kind == "inlineStr":
            return _inline(cell.find(f"{MAIN}is/{MAIN}t"))
        if text is None:
            return None
        if kind == "n":
            return float(text)
        if kind == "s":
            return self.book.strings[int(text)]
        return text.strip() or None if kind in ("str", "e") else None


class NoSuchNotation(BadTask):
    """A rule names a sheet in a way that cannot be followed."""


@dataclass(frozen=True)
class Books:
    result: Book
    expected: Book | None

    def sheet(self, notation: int | str) -> Sheet:
        text = f"RI{notation:d}" if isinstance(notation, int) else str(notation)
        if text[:2] not in ("RI", "RN", "EI", "EN"):
            raise NoSuchNotation(f"The sheet {notation!r} is not an integer, nor does it start with RI, RN, EI or EN.")
        book, side = (self.result, "result") if text[0] == "R" else (self.expected, "expected file")
        if book is None:
            raise NoSuchNotation(f"The sheet {notation!r} is in the expected file, but the task has none.")
        if text[1] == "N":
            return Sheet(book, text[2:], f"sheet {text[2:]!r} in the {side}")
        try:
            name = book.names[int(text[2:])]
        except (IndexError, ValueError):
            return Sheet(book, "", f"sheet at position {text[2:]} in the {side}")
        return Sheet(book, name, f"sheet {name!r} in the {side}")
