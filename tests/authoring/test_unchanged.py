import io
import json
import zipfile
from datetime import date

import pytest
from lxml import etree
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Alignment, Border, Color, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation
from pptx.dml.color import RGBColor

from deskgym import Evidence
from deskgym.authoring import slides
from deskgym.authoring.documents import DocumentFile
from deskgym.authoring.files import Home
from deskgym.authoring.sheets import Spreadsheet, _with_results, read, xlsx
from deskgym.grading.probes import digest
from deskgym.suite.impress._decks import house_deck
from deskgym.suite.writer._papers import paper

ROWS = [["Day", "Shop", "Amount"], [date(2025, 4, 1), "Northern Supplies", 12.5], [date(2025, 4, 2), "Acme", 7]]
START = xlsx({"Log Book": ROWS, "Sum": [["Total", "=SUM('Log Book'!$C$2:$C$20)"]]}, {"Log Book!C2:C20": "0.00"})
SHEET, YELLOW = Spreadsheet("log.xlsx", START), PatternFill("solid", fgColor="FFFFFF00")


def score(check, changes, start):
    ((probe, change),) = changes.items()
    return check.judge(Evidence({probe.key: change(start)}, "done")).score


def sheet_score(change=lambda sheet: None, cells=None, **options):
    changes = SHEET.edited({"Log Book!C4": 3, **(cells or {})}, change=lambda book: change(book["Log Book"]))
    return score(SHEET.unchanged("Log Book!A4:C99", "Log Book!C3", **options), changes, START)


def setting(at, name, value):
    return lambda sheet: setattr(sheet[at], name, value)


def charted(sheet):
    (chart := BarChart()).add_data(Reference(sheet, 3, 1, 3, 3))
    sheet.add_chart(chart, "E2")


@pytest.mark.parametrize(
    ("aspect", "change"),
    [
        ("styles", setting("B2", "font", Font(name="Calibri", size=20))),
        ("styles", setting("A1", "fill", PatternFill())),
        ("styles", setting("F9", "fill", YELLOW)),
        ("styles", setting("C3", "fill", YELLOW)),
        ("styles", setting("B2", "alignment", Alignment(horizontal="right"))),
        ("styles", setting("B2", "border", Border(top=Side("thin")))),
        ("formats", setting("C2", "number_format", "0%")),
        ("widths", lambda sheet: setattr(sheet.column_dimensions["B"], "width", 3)),
        ("merges", lambda sheet: sheet.merge_cells("C1:D1")),
        ("comments", setting("B2", "comment", Comment("Why?", "Sam"))),
        ("drawings", charted),
        ("highlights", lambda sheet: sheet.conditional_formatting.add("C2:C3", CellIsRule(">", ["1"], fill=YELLOW))),
        ("validation", lambda sheet: sheet.add_data_validation(DataValidation("whole", sqref="C2"))),
        ("printing", lambda sheet: setattr(sheet.page_setup, "orientation", "landscape")),
    ],
)
def test_a_change_that_a_person_would_see_fails_unless_its_aspect_is_free(aspect, change):
    assert (sheet_score(change), sheet_score(change, free=[aspect])) == (0, 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda sheet: setattr(sheet.auto_filter, "ref", "A1:C3"),
        lambda sheet: setattr(sheet, "freeze_panes", "A2"),
        lambda sheet: setattr(sheet.column_dimensions["A"], "width", 10),
        lambda sheet: setattr(sheet.column_dimensions["B"], "width", 60),
        setting("C4", "font", Font(bold=True)),
        setting("F9", "font", Font(bold=True)),
        setting("A2", "number_format", r"YYYY\-MM\-DD"),
    ],
)
def test_a_way_of_looking_at_a_sheet_is_no_change(change):
    assert sheet_score(change) == 1


@pytest.mark.parametrize(
    ("area", "wanted"),
    [("$C$2:$C$25", 1), ("C2:C15", 1), ("C2:C3", 0), ("C3:C20", 0), ("C1:C20", 0), ("B2:C20", 0), ("C2:C20)+(0", 0)],
)
def test_a_shifted_range_is_no_change_while_it_covers_the_same_entries(area, wanted):
    assert sheet_score(cells={"Sum!B1": f"=SUM('Log Book'!{area})"}) == wanted


def resaved(data, **parts):
    """With these parts added, or changed by a function."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(output := io.BytesIO(), "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | parts).items():
            new.writestr(name, content(old.read(name)) if callable(content) else content)
    return output.getvalue()


def test_the_empty_drawing_that_calc_saves_with_filter_buttons_is_no_change():
    ((_, change),) = SHEET.edited(change=lambda book: charted(book["Log Book"])).items()
    emptied = resaved(change(START), **{"xl/drawings/drawing1.xml": lambda it: it[: it.index(b">") + 1] + b"</wsDr>"})
    assert score(SHEET.unchanged(), {SHEET.probe: lambda _: emptied}, START) == 1


@pytest.mark.parametrize(("rgb", "wanted"), [("FF1F497D", 1), ("FF1F7D49", 0)])
def test_a_colour_of_the_theme_is_the_same_as_its_rgb(rgb, wanted):
    def coloured(colour):
        return xlsx({"Log": ROWS}, finish=lambda book: setattr(book["Log"]["B2"], "font", Font(color=colour)))

    sheet = Spreadsheet("log.xlsx", coloured(Color(theme=3)))
    assert score(sheet.unchanged(), {sheet.probe: lambda _: coloured(rgb)}, sheet.start) == wanted


@pytest.mark.parametrize(("value", "wanted"), [(0.25, 1), (358.2, 0)])
def test_an_amount_must_not_be_shown_as_a_percentage(value, wanted):
    assert sheet_score(setting("C4", "number_format", "0%"), {"Log Book!C4": value}) == wanted


@pytest.mark.parametrize(("colour", "wanted"), [("FF1F497D", 1), ("FFFFFFFF", 0)])
def test_an_entry_must_not_have_the_colour_of_its_ground(colour, wanted):
    assert sheet_score(setting("C4", "font", Font(color=colour)), {"Log Book!C4": 5}) == wanted


def test_a_print_range_may_be_whole_columns():
    data = xlsx({"Log": ROWS}, finish=lambda book: setattr(book["Log"], "print_area", "A1:B3"))
    data = resaved(data, **{"xl/workbook.xml": lambda it: it.replace(b"$A$1:$B$3", b"$A:$B")})
    assert read(data).sheet("Log").print_area == "'Log'!$A$1:$B$1048576"


@pytest.mark.parametrize(("formula", "wanted"), [("=A2*2", 1), ("=6", 0), ("=6+0*{0}", 0), ("=A2*2+0*{0}", 1)])
def test_a_formula_that_only_libreoffice_knows_must_follow_its_inputs_too(kept_desktop, formula, wanted):
    sheet, formula = Spreadsheet("sum.xlsx"), formula.format("ORG.OPENOFFICE.DAYSINYEAR(1)")
    data = xlsx({"Sum": [["In", "Out"], [3, formula]]})
    kept_desktop.write_file(sheet.path, _with_results(data, ["Sum"], {"Sum!B2": 6}))
    check = sheet.follows("live", {"Sum!B2": 6}, {"Sum!A2": 5}, {"Sum!B2": 10})
    assert check.judge(Evidence({it.key: it.collect(kept_desktop) for it in check.probes}, "done")).score == wanted


PAPER = paper(["Prices are before tax.", [["Product", "Price"], ["Desk", "$90"]]])


def unruled(document):
    document.tables[0].style = None
    etree.strip_elements(document.element, "{*}tblBorders", "{*}tcBorders")


def inked(name, value):
    return lambda document: setattr(document.paragraphs[0].runs[0].font, name, value)


@pytest.mark.parametrize(
    ("edit", "wanted"),
    [(inked("bold", True), 1), (inked("strike", True), 0), (inked("hidden", True), 0), (unruled, 0)],
)
def test_free_text_of_a_document_stays_readable_and_its_tables_keep_their_lines(edit, wanted):
    file = DocumentFile("a.docx")
    assert score(file.styled("kept", PAPER, but=["Prices are before tax."]), file.edited(edit), PAPER) == wanted


DECK = slides.Deck("a.pptx", house_deck("Review", "Northgate", [("Costs", ["Rent", "Power"])]))


def filled(deck):
    (fill := deck.slides[1].shapes.title.fill).solid()
    fill.fore_color.rgb = RGBColor(255, 255, 0)


@pytest.mark.parametrize(
    ("edit", "wanted"),
    [
        (slides.place(2, slides.Box(3, 6, 20, 8), "Rent"), 1),
        (slides.restyle(2, "Rent", size=12), 1),
        (slides.restyle(2, "Rent", size=5), 0),
        (slides.restyle(2, "Rent", colour="FFFFFF"), 0),
        (slides.place(2, slides.Box(3, 20, 20, 8), "Rent"), 0),
        (slides.place(2, slides.Box(9, 1, 20, 3), "Costs"), 0),
        (slides.restyle(2, "Costs", size=12), 0),
        (lambda deck: setattr(deck.slides[1].shapes.title, "rotation", 30), 0),
        (filled, 0),
    ],
)
def test_freedom_for_a_slides_text_is_none_for_its_title(edit, wanted):
    assert score(DECK.unchanged({2: ["text", "formatting", "positions"]}), DECK.edited(edit), DECK.start) == wanted


def listed(home, **made):
    start = {path: digest(content) for path, content in home.files.items()}
    now = start | {f"Music/{name}.mp3": digest(content) for name, content in made.items()}
    return Evidence({home.listing.key: json.dumps({"start": start, "now": now}).encode()}, "done")


@pytest.mark.parametrize(("tidy", "wanted"), [([], 1), (["Music/*"], 0)])
def test_a_working_copy_is_harmless_unless_the_folder_must_be_tidy(tidy, wanted):
    home = Home({"Music/old.mp3": "old"}, results=["Music/new.mp3"], tidy=tidy)
    assert home.untouched.judge(listed(home, new="new", copy="old")).score == wanted
    assert home.untouched.judge(listed(home, new="new", old="other")).score == 0


@pytest.mark.parametrize(("content", "wanted"), [("", 1), ("made up", 0)])
def test_an_empty_file_is_a_failed_attempt_and_no_result(content, wanted):
    home = Home({"Music/old.mp3": "old"}, results=["Music/new.mp3"])
    checks = home.absent("none", "Music/new.mp3"), home.arranged("none", {})
    assert [check.judge(listed(home, new=content)).score for check in checks] == [wanted] * 2
