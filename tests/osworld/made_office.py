"""Small workbooks and presentations, made when a case asks for them."""

import io
import re
import zipfile
from functools import cache

import openpyxl
import pptx
from lxml import etree
from metric_cases import Doc
from PIL import Image

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SHEET = "xl/worksheets/sheet1.xml"
SPACES = (
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" '
    'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main"'
)


def saved(document, edits=()):
    """An edit is (part, pattern, replacement). With no pattern, the replacement is a new part."""
    before, after = io.BytesIO(), io.BytesIO()
    document.save(before)
    if not edits:
        return before.getvalue()
    with zipfile.ZipFile(before) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for name, pattern, new in edits:
        if pattern:
            new, count = re.subn(pattern, new, parts[name].decode(), count=1, flags=re.S)
            assert count, pattern
        parts[name] = new.encode() if isinstance(new, str) else new
    with zipfile.ZipFile(after, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return after.getvalue()


def book(rows=(), *changes, edits=(), name="book.xlsx", beside=()):
    """Each change is a function of the first sheet."""

    @cache
    def make():
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        for change in changes:
            change(workbook.active)
        return saved(workbook, edits)

    return Doc(name, make, beside)


def stored(cells, strings=None):
    """A workbook whose first row is this XML."""
    edits = [(SHEET, "<sheetData>.*</sheetData>", f'<sheetData><row r="1">{cells}</row></sheetData>')]
    if strings is not None:
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        edits += [
            ("xl/sharedStrings.xml", None, f'<sst xmlns="{MAIN}">{strings}</sst>'),
            (
                "[Content_Types].xml",
                "</Types>",
                f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>',
            ),
        ]
    return book([[1]], edits=edits)


def setting(place, **values):
    """A change that sets attributes of a cell, or of what the function `place` finds."""

    def change(owner):
        for name, value in values.items():
            setattr(owner[place] if isinstance(place, str) else place(owner), name, value)

    return change


def slides(*changes, count=1, layout=6, edits=()):
    """Each change is a function of the last slide."""

    @cache
    def make():
        deck = pptx.Presentation()
        for _ in range(count):
            deck.slides.add_slide(deck.slide_layouts[layout])
        for change in changes:
            change(deck.slides[-1])
        return saved(deck, edits)

    return Doc("deck.pptx", make)


def fill_frame(frame, paragraphs):
    frame._txBody.clear_content()
    frame._txBody.extend(etree.fromstring(f"<all {SPACES}>{paragraphs}</all>"))


def run(text="a", attributes="", inside=""):
    return f"<a:r><a:rPr {attributes}>{inside}</a:rPr><a:t>{text}</a:t></a:r>"


def paragraph(runs=None, attributes="", inside=""):
    return f"<a:p><a:pPr {attributes}>{inside}</a:pPr>{run() if runs is None else runs}</a:p>"


def solid(colour, inside=""):
    kind = "srgbClr" if re.fullmatch("[0-9A-F]{6}", colour) else "schemeClr"
    return f'<a:solidFill><a:{kind} val="{colour}">{inside}</a:{kind}></a:solidFill>'


def box(paragraphs=None, at=(1000, 1000, 1000, 1000), grouped=False):
    def change(slide):
        shapes = slide.shapes.add_group_shape().shapes if grouped else slide.shapes
        fill_frame(shapes.add_textbox(*at).text_frame, paragraphs or paragraph())

    return change


def table(paragraphs=None, at=(1000, 1000, 1000, 1000), rows=1):
    return lambda slide: fill_frame(
        slide.shapes.add_table(rows, 1, *at).table.cell(0, 0).text_frame, paragraphs or paragraph()
    )


def picture(*at, colour="red"):
    def change(slide):
        Image.new("RGB", (2, 2), colour).save(image := io.BytesIO(), "PNG")
        slide.shapes.add_picture(image, *(at or (1000,) * 4))

    return change
