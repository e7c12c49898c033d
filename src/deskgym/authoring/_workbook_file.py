"""A workbook's bytes, made without the disk.

openpyxl spools each sheet through a named temporary file, which a killed process leaves behind and a full disk fails.
"""

import io
import zipfile
from typing import Any

from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.workbook import Workbook
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter


class _InMemory(ExcelWriter):
    _archive: zipfile.ZipFile

    def write_worksheet(self, sheet: Any) -> None:
        drawing = sheet._drawing = SpreadsheetDrawing()
        drawing.charts, drawing.images = sheet._charts, sheet._images
        writer: Any = WorksheetWriter(sheet, io.BytesIO())
        writer.write()
        sheet._rels = writer._rels
        self._archive.writestr(sheet.path.removeprefix("/"), writer.read())
        self.manifest.append(sheet)


def stored(book: Workbook) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        _InMemory(book, archive).write_data()
    return output.getvalue()
