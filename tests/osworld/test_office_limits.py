"""Small office files that claim to be huge."""

import io
import struct
import zipfile

import pytest
from cases_sheet_styles import when
from made_office import SHEET, book, setting, slides, stored

from deskgym.core.errors import BadResult
from deskgym.grading import packages, readers, workbooks
from deskgym.grading.calculator import Calculator
from deskgym.osworld.evaluation import verdict
from deskgym.osworld.metrics.table.compare import compare_table

EVERYTHING = "A1:XFD1048576"
DEEP = "<a>" * 300 + "</a>" * 300
ENTITY = '<!DOCTYPE worksheet [<!ENTITY a "b">]><worksheet'


def edited(pattern, new, part=SHEET, rows=((1,),)):
    return book(rows, edits=[(part, pattern, new)])


def after_data(xml):
    return edited("</sheetData>", f"</sheetData>{xml}")


def score(file, tmp_path, **rule):
    rules = [{"sheet_idx0": 0, "sheet_idx1": 0, **rule}]
    return verdict(compare_table, [file.write(tmp_path)], {"rules": rules})


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (after_data(f'<mergeCells><mergeCell ref="{EVERYTHING}"/></mergeCells>'), "cells"),
        (after_data('<hyperlinks><hyperlink ref="A:Z" location="A1"/></hyperlinks>'), "cells"),
        (book([[1]], setting("XFD1048576", value=1)), "cells"),
        (edited("</sheetData>", '<row><c r="XFD1"/></row>' * 3000 + "</sheetData>"), "cells"),
        (edited('<row r="1"', '<row r="999999999999"'), "row outside"),
        (after_data(DEEP), "nested"),
        (edited("<worksheet", ENTITY), "entities"),
        (edited(None, '<?xml version="1.0" encoding="Shift_JIS"?><a/>', "xl/odd.xml"), "cannot be checked"),
        (edited("<sheet [^>]*>", r"\g<0>" * 1001, "xl/workbook.xml"), "sheets"),
        (stored('<c r="A1" t="s"><v>0</v></c>', f"<si><t>{'a' * 70_000}</t></si>"), "characters"),
    ],
)
def test_a_workbook_past_a_limit_scores_zero(file, reason, tmp_path):
    found = score(file, tmp_path, type="sheet_data")
    assert found.score == 0 and reason in found.reason


def test_a_stated_dimension_is_not_believed(tmp_path):
    file = edited('<dimension ref="[^"]*"', f'<dimension ref="{EVERYTHING}"')
    assert score(file, tmp_path, type="sheet_data").score == 1


def test_a_far_cell_without_a_value_limits_only_the_styles(tmp_path):
    file = book([[1]], setting("XFD9999", number_format="0.0"))
    assert score(file, tmp_path, type="sheet_data").score == 1
    assert "cells" in score(file, tmp_path, type="style").reason


def test_an_absolute_range_in_a_conditional_format_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "MAX_CELLS", 1000)
    file = book([[1]], when("A1=MAX($A$1:$XFD$1048576)"))
    assert "more than 1000 cells" in score(file, tmp_path, type="style").reason


@pytest.mark.parametrize("reader", [readers.sheets, workbooks.workbook])
def test_a_part_counts_each_time_that_it_is_used(reader, monkeypatch):
    monkeypatch.setattr(packages, "MAX_UNPACKED_BYTES", 200_000)
    padding = (SHEET, "<worksheet", "<!--" + " " * 100_000 + "--><worksheet")
    reader(book([[1]], edits=[padding]).content())
    with pytest.raises(BadResult, match="unpacks to more than"):
        reader(book([[1]], edits=[padding, ("xl/workbook.xml", "<sheet [^>]*>", r"\g<0>" * 9)]).content())


def test_a_part_that_understates_its_size_is_refused():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", bytes(123_456))
    with pytest.raises(BadResult, match="not a readable"):
        readers.presentation(data.getvalue().replace(struct.pack("<I", 123_456), struct.pack("<I", 5)))


def test_the_number_of_elements_is_limited(monkeypatch):
    monkeypatch.setattr(packages, "MAX_ELEMENTS", 100)
    with pytest.raises(BadResult, match="more than 100 XML elements"):
        readers.presentation(slides().content())


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (("ppt/slides/slide1.xml", "</p:sld>", f"{DEEP}</p:sld>"), "nested"),
        (("ppt/presentation.xml", "<p:sldId [^>]*>", r"\g<0>" * 2), "same slide"),
    ],
)
def test_a_presentation_past_a_limit_is_refused(edit, reason):
    with pytest.raises(BadResult, match=reason):
        readers.presentation(slides(edits=[edit]).content())


def test_a_drawing_may_declare_entities():
    drawing = ("ppt/media/a.svg", None, '<!DOCTYPE svg [<!ENTITY a "b">]><svg>&a;</svg>')
    assert len(readers.presentation(slides(edits=[drawing]).content()).slides) == 1


def test_a_formula_cannot_exhaust_the_host():
    with Calculator() as calculator:
        assert calculator.evaluate(["Data!A1+1"], [[1.0]]) == [("value", 2)]
        with pytest.raises(BadResult, match="within the limits"):
            calculator.evaluate(['LEN(SUBSTITUTE(SUBSTITUTE(REPT("a",30000),"a",REPT("a",3000)),"a",REPT("a",30000)))'])
