"""A whole workbook, with its styles, charts and pivot tables."""

import io
import re
import warnings
import zipfile
from functools import cached_property
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.reader.workbook import WorkbookParser
from openpyxl.utils.cell import column_index_from_string
from openpyxl.workbook import Workbook

from deskgym.core.errors import BadResult
from deskgym.grading.packages import MAX_ROWS, Package, Survey, bounds, check_cells
from deskgym.grading.readers import parsing

MAX_SHEETS = 1000
MAX_CELL_TEXT = 65_535
_COORDINATE = re.compile(r"([A-Za-z]+)(\d+)")

# openpyxl warns of each feature that it would lose in saving, and nothing is saved here.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


class _Sheet(Survey):
    """Counts the cells that openpyxl and pandas would make, most of which need not be in the file."""

    def __init__(self) -> None:
        super().__init__()
        self._stored = self._claimed = self._padding = self._merges = self._links = self._copies = 0
        self._row = self._column = self._height = self._width = self._formula = self._longest = 0
        self._within = ""

    @property
    def cells(self) -> int:
        """Each term is weighted by its cost beside that of a stored cell."""
        searches = self._merges * self._links + self._copies * self._longest
        return max(self._stored + 4 * self._claimed + (self._padding + searches) // 16, self._height * self._width)

    def element(self, name: str, attributes: dict[str, str]) -> None:
        self._within = name
        if name == "row":
            self._row, self._column = int(float(attributes.get("r", self._row + 1))), 0
            if not 0 <= self._row <= MAX_ROWS:
                raise BadResult(f"The spreadsheet has a row outside 1 to {MAX_ROWS}.")
        elif name == "v" or name == "is":
            self._height, self._width = max(self._height, self._row), max(self._width, self._column)
        elif name == "f":
            self._formula = 0
            self._copies += attributes.get("t") == "shared"
        elif name in ("mergeCell", "hyperlink", "comment") and "ref" in attributes:
            left, top, right, bottom = bounds(attributes["ref"])
            self._claimed += (abs(right - left) + 1) * (abs(bottom - top) + 1)
            self._merges += name == "mergeCell"
            self._links += name == "hyperlink"
        elif name == "c" or "r" in attributes:
            found = _COORDINATE.fullmatch(attributes.get("r", ""))
            column = column_index_from_string(found[1]) if found else self._column + 1
            self._padding += max(0, column - self._column)
            self._column = column
            self._stored += 1

    def text(self, piece: str) -> None:
        if self._within == "f":
            self._formula += len(piece)
            self._longest = max(self._longest, self._formula)


class _Book(Package):
    cells = 0

    def charge(self, member: zipfile.ZipInfo) -> None:
        super().charge(member)
        self.cells += self.surveys[member.filename].cells
        check_cells(self.cells)


class _Parser(WorkbookParser):
    @cached_property
    def pivot_caches(self) -> Any:
        """openpyxl would read every cache again for each sheet."""
        return super().pivot_caches

    def assign_names(self) -> None:
        """openpyxl would drop a print range of whole columns."""
        for each in vars(self)["defined_names"].definedName:
            if each.is_reserved == "Print_Area":
                each.value = re.sub(r"!\$?([A-Z]+):\$?([A-Z]+)\b", r"!$\1$1:$\2$1048576", each.value)
        super().assign_names()


class _Reader(ExcelReader):
    def read_worksheets(self) -> None:
        if len(self.parser.sheets) > MAX_SHEETS:
            raise BadResult(f"The spreadsheet has more than {MAX_SHEETS} sheets.")
        if any(len(text) > MAX_CELL_TEXT for text in self.shared_strings):
            raise BadResult(f"The spreadsheet has a cell of more than {MAX_CELL_TEXT} characters.")
        self.parser.__class__ = _Parser
        super().read_worksheets()


def workbook(data: bytes, *, formulas: bool = True) -> Workbook:
    """An xlsx file. A formula gives its text by default. One that loads here is also small enough for pandas."""
    with parsing("spreadsheet"):
        archive = _Book(data, _Sheet, streamed=True)  # First, since the reader opens the file without limits.
        reader = _Reader(io.BytesIO(data), data_only=not formulas)
        reader.archive = archive
        reader.read()
        return reader.wb
