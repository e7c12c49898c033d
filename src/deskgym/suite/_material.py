"""What tasks make their start files from."""

import io
from collections.abc import Callable, Sequence

import openpyxl
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from deskgym.authoring._workbook_file import stored

FIRMS = (
    "Alder Freight", "Bluefin Supply", "Cobalt Works", "Dunmore Paper", "Evergreen Tools", "Foxglove Print",
    "Granite Foods", "Harbour Glass", "Ironwood Cycles", "Juniper Optics", "Kestrel Energy",
    "Larkspur Textiles",
)  # fmt: skip
MONTHS = ("january", "february", "march", "april", "may", "june", "july", "august", "september", "october")


def saved(save: Callable[[io.BytesIO], object]) -> bytes:
    """The bytes that a library's `save` method writes."""
    output = io.BytesIO()
    save(output)
    return output.getvalue()


def workbook(title: str, rows: Sequence[Sequence[object]]) -> bytes:
    """An xlsx file with one sheet, whose first row is its header."""
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = title
    for row in rows:
        sheet.append(list(row))
    for column in range(1, len(rows[0]) + 1):
        sheet.cell(1, column).font = Font(name="Calibri", size=11, bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = 22
    return stored(book)
