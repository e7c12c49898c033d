import io
import tempfile
import zipfile

from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.worksheet.table import Table

from deskgym.authoring import sheets


def parts(data):
    """Without the one that holds the time."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "docProps/core.xml"}


def furnish(book):
    sheet, chart = book["Orders"], BarChart()
    chart.add_data(Reference(sheet, 2, 1, 2, 3))
    sheet.add_chart(chart, "D2")
    sheet.add_table(Table(displayName="Orders", ref="A1:B3"))
    sheet["A2"].comment, sheet["A3"].hyperlink = Comment("Late", "Sales"), "https://shop.test/"


def test_a_workbook_is_made_without_the_disk_and_is_as_openpyxl_saves_it(monkeypatch):
    content, usual = {"Orders": [["Item", "Count"], ["Nut", 3], ["Bolt", "=B2*2"]], "Notes": [["Né"]]}, io.BytesIO()
    sheets.xlsx(content, finish=lambda book: (furnish(book), book.save(usual)))
    monkeypatch.setattr(tempfile, "tempdir", "/nonexistent")
    assert parts(sheets.xlsx(content, finish=furnish)) == parts(usual.getvalue())
