"""An xlsx file as plain values, by addresses such as `Orders!B2`."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from openpyxl.cell.cell import Cell
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.datetime import from_excel, to_excel
from openpyxl.workbook import Workbook
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from deskgym.core.errors import BadResult
from deskgym.grading.calculator import Entry, recalculate
from deskgym.grading.packages import bounds
from deskgym.grading.readers import parsing, xml
from deskgym.grading.workbooks import workbook


def place(address: str) -> tuple[str, int, int]:
    """The sheet, row and column of an address."""
    title, _, cell = address.rpartition("!")
    return title, *coordinate_to_tuple(cell)


def within(address: str, *areas: str) -> bool:
    """Whether a cell lies in any of the areas, such as `Orders`, `Orders!D:D`, `Orders!5:9` and `Orders!A2:C9`."""
    title, row, column = place(address)
    ranges = (bounds(area.removeprefix(f"{title}!")) for area in areas if area.startswith(f"{title}!"))
    return title in areas or any(left <= column <= right and top <= row <= end for left, top, right, end in ranges)


def stored_cells(book: Workbook) -> Iterator[tuple[str, Cell]]:
    """Not by `iter_rows`, which would make every cell up to the last one that has a style."""
    for sheet in book.worksheets:
        stored: dict[tuple[int, int], Cell] = vars(sheet)["_cells"]
        yield from ((f"{sheet.title}!{cell.coordinate}", cell) for _, cell in sorted(stored.items()))


def _plain(value: Any) -> Any:
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _entry(row: int, column: int, content: Any, formula: bool) -> Entry:
    if isinstance(content, ArrayFormula):
        left, top, right, bottom = bounds(content.ref)
        return row, column, str(content.text), (right - left + 1, bottom - top + 1)
    if isinstance(content, date | time | timedelta):
        content = to_excel(content)  # type: ignore[no-untyped-call]
    return row, column, content if isinstance(content, int | float) else str(content), formula


class Book:
    """A workbook's content. Do not change it: equal files share one. Without `calculate`, formulas have no values."""

    def __init__(self, data: bytes, *, calculate: bool = True) -> None:
        self._data, self.workbook = data, workbook(data)
        """As openpyxl has it, for styles, charts and settings."""
        self._cells = {at: cell for at, cell in stored_cells(self.workbook) if cell.value is not None}
        self.formulas: dict[str, str] = {
            at: str(getattr(cell.value, "text", cell.value))
            for at, cell in self._cells.items()
            if cell.data_type == "f"
        }
        """The text of each formula, with its `=`."""
        found: dict[str, Any] = {at: None if at in self.formulas else cell.value for at, cell in self._cells.items()}
        if self.formulas and calculate:
            found |= self._results(data)
        self.values: dict[str, Any] = {at: _plain(value) for at, value in found.items() if value not in (None, "")}
        """The filled cells. A formula gives its stored result, or is calculated if a script saved it without one.
        A date without a time is a `date`."""

    def _results(self, data: bytes) -> dict[str, Any]:
        stored = {at: cell for at, cell in stored_cells(workbook(data, formulas=False)) if at in self.formulas}
        unstored = {at for at, cell in stored.items() if cell.value is None and cell.data_type == "n"}
        calculated = self.recalculated({}) if unstored else {}
        return {at: calculated.get(at) if at in unstored else cell.value for at, cell in stored.items()}

    def sheet(self, title: str) -> Worksheet:
        """Raises `BadResult` if there is none of that name."""
        for sheet in self.workbook.worksheets:
            if sheet.title == title:
                return sheet
        raise BadResult(f"There is no sheet named {title!r}, only {self.workbook.sheetnames!r:.200}.")

    def _drawn(self, title: str) -> int:
        """The number of a sheet's charts, pictures and shapes. openpyxl reads no shapes."""
        links = (it.Target for it in vars(self.sheet(title))["_rels"] if it.Type.endswith("/drawing"))
        with parsing("spreadsheet"), zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            return sum(len(xml(archive.read(path))) for path in links)

    def rows(self, area: str) -> dict[int, tuple[Any, ...]]:
        """The rows of an area that hold anything, by number: from its left edge to each one's last filled cell."""
        title, _, reference = (area, "", "") if area in self.workbook.sheetnames else area.partition("!")
        self.sheet(title)
        left = bounds(reference)[0] if reference else 1
        found: dict[int, dict[int, Any]] = {}
        for at, value in self.values.items():
            if within(at, area):
                _, row, column = place(at)
                found.setdefault(row, {})[column] = value
        return {row: tuple(map(cells.get, range(left, max(cells) + 1))) for row, cells in found.items()}

    def recalculated(self, changes: Mapping[str, object]) -> dict[str, Any]:
        """The values that IronCalc gives once these cells hold other values or formulas. An error gives its text."""
        contents = {at: (cell.value, cell.data_type == "f") for at, cell in self._cells.items()}
        sheets: dict[str, dict[str, Entry]] = {sheet.title: {} for sheet in self.workbook.worksheets}
        changed = {at: (value, str(value).startswith("=")) for at, value in changes.items()}
        with parsing("spreadsheet"):
            for at, (content, formula) in (contents | changed).items():
                title, row, column = place(at)
                if content is not None:
                    sheets[self.sheet(title).title][at] = _entry(row, column, content, formula)
            scopes: tuple[Workbook | Worksheet, ...] = (self.workbook, *self.workbook.worksheets)
            names = {name: str(each.value) for scope in scopes for name, each in scope.defined_names.items()}
        results = recalculate({title: list(each.values()) for title, each in sheets.items()}, names)
        found = dict(zip((at for each in sheets.values() for at in each), results, strict=True))
        for at, cell in self._cells.items():
            if isinstance(found.get(at), float) and 0 <= found[at] < 2e6 and is_date_format(cell.number_format):
                found[at] = _plain(from_excel(found[at]))
        return {at: value for at, value in found.items() if value not in (None, "")}


@lru_cache(maxsize=2)
def read(data: bytes) -> Book:
    """An xlsx file. Raises `BadResult` if it is corrupt or past a limit."""
    return Book(data)
