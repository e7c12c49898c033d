"""`compare_table` on styles and conditional formats."""

from cases_sheets import BOTH, pair, single
from made_office import book, setting
from metric_cases import Case
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Font, GradientFill, PatternFill
from openpyxl.styles.colors import Color
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat

RED = "FFFF0000"
ROWS = [[1, 5], [2, 6], [3, 7]]
FILL = DifferentialStyle(fill=PatternFill(bgColor=RED))


def styled(rows=ROWS, at="A1", **values):
    return book(rows, setting(at, **values))


def style(about, score, actual, expected, *props):
    return pair("style", about, score, actual, expected, props=list(props))


def cell(about, score, file, at="A1", **wanted):
    props = {name: {"method": "eq", "ref": ref} for name, ref in wanted.items()}
    return single("check_cell", about, score, file, coordinate=at, props=props)


def when(*formulas, kind="expression", area="A1:A3", dxf=FILL, **keys):
    return lambda sheet: sheet.conditional_formatting.add(area, Rule(kind, dxf=dxf, formula=formulas, **keys))


def marks(about, cells, *rules, rows=ROWS, score=1):
    """The rules are taken to fill just these cells."""
    red = [setting(it, fill=PatternFill("solid", RED)) for it in cells.split()]
    return style(about, score, book(rows, *rules), book(rows, *red), "bgcolor")


def compared(operator, cells, *formulas, **keys):
    return marks(f"{operator} {formulas}", cells, when(*formulas, kind="cellIs", operator=operator), **keys)


def overlaid(about, score, dxf, expected, *props):
    return style(about, score, book(ROWS, when("A1=1", dxf=dxf)), expected, *props)


PLAIN = book(ROWS)
FANCY = Font("Arial", 14, bold=True, italic=True, underline="double", color=RED, family=2)
MERGED = book(ROWS, lambda sheet: sheet.merge_cells("A1:B1"))
WORDS = [["apple"], ["Pear"], [3]]
DAYS = [[45002], [45003], [45004]]
GAP = [[1], *[[None]] * 51, [1]]
TOUCH = {"type": "check_cell", "sheet_idx": 0, "coordinate": "D9", "props": {}}

CASES = [
    cell("font", 1, styled(font=FANCY), font_name="Arial", font_size=14, font_family=2, font_color=RED),
    cell("emphasis", 1, styled(font=FANCY), font_bold=True, font_italic=True, font_underline="double"),
    cell("not bold", 0, PLAIN, font_bold=True),
    cell("font of an empty cell", 1, styled(at="C1", font=FANCY), "C1", font_bold=None, hyperlink=None),
    cell("no fill", 1, PLAIN, bgcolor="00000000", fgcolor="00000000", fill_type="patternFill", hyperlink=""),
    cell("gradient", 1, styled(fill=GradientFill(stop=[RED, RED])), bgcolor=None, fill_type="gradientFill"),
    cell("unknown or unreadable", 1, styled(font=Font(b=True)), font_color=None, other=None),
    cell("number format", 1, styled(number_format="0.0"), number_format="0.0"),
    cell("format of a formula", 1, styled([["=1"]], number_format="0.0"), number_format=None),
    cell("merged", 1, MERGED, "B1", merge=True),
    cell("corner of a merge", 0, MERGED, merge=True),
    style("fill", 0, styled(fill=PatternFill("solid", RED)), PLAIN, "bgcolor"),
    style("theme colours", 1, styled(font=Font(color=Color(theme=4))), PLAIN, "font_color"),
    style("theme and black", 0, styled(font=Font(color="FF000000")), PLAIN, "font_color"),
    style("no colour", 0, styled(font=Font(b=True)), PLAIN, "font_color"),
    style("no colour in the reference", None, PLAIN, styled(font=Font(b=True)), "font_color"),
    style("a stray style", 0, styled(at="D9", font=FANCY), PLAIN, "bgcolor"),
    style("link targets", 1, styled(hyperlink="http://a.test"), styled(hyperlink="http://b.test"), "hyperlink"),
    style("no link", 0, PLAIN, styled(hyperlink="http://b.test"), "hyperlink"),
    style("unknown", None, PLAIN, PLAIN, "other"),
    Case("compare_table", "style: enlarged", 0, (PLAIN, PLAIN), {"rules": [TOUCH, {"type": "style", **BOTH}]}),
    marks("expression", "A2 A3", when("A1>1")),
    marks("other cells", "A3", when("A1>1"), score=0),
    marks("weekends", "A2 A3", when('IF(A1<>"",WEEKDAY(A1,11)>5,0)'), rows=DAYS),
    marks("day names", "A3", when('OR(TEXT($A1,"dddd")="Sunday",MOD(A1,7)=3)'), rows=DAYS),
    marks("errors match", "A1 A2", when("WEEKDAY(A1,2)>5"), rows=WORDS),
    marks("an unknown function", "", when("NOSUCH(A1)")),
    marks("text", "A2", when('NOT(ISERROR(SEARCH("pe",A1)))', kind="containsText"), rows=WORDS),
    marks("beginning", "A1", when('LEFT(A1,LEN("a"))="a"', kind="beginsWith"), rows=WORDS),
    marks("text in any case", "A2", when('A1="pear"'), rows=WORDS),
    marks("a number for a verdict", "A1 A3", when("A1-2")),
    marks("largest", "A3", when("A1=MAX($A$1:$A$3)")),
    marks("largest with gaps", "A3", when("A1=MAX($A$1:$A$5)")),
    marks("largest under a header", "A3", when("A1=MAX($A$1:$A$3)"), rows=[["h"], [1], [2]]),
    marks("a value has no row", "A1 A2 A3", when("MOD(ROW(A1),2)=0")),
    marks("repeats", "A1 A2", when("COUNTIF($A$1:$A$3,A1)>1"), rows=[[1], [1], [2]]),
    marks("swapped", "B3", when("B1>MIN($A$1:$A$3)", area="B1:B3"), score=0),
    marks("one absolute cell", "", when("A1>$B$1"), score=0),
    marks("another column", "A3", when("B1>2")),
    marks("two references", "", when("B1>A1")),
    marks("no reference", "", when("TRUE")),
    marks("no formula to speak of", "", when("A1>")),
    marks("top value", "", when(kind="top10", rank=1)),
    marks("a test reused", "A3", when("A1>2"), when(kind="top10", rank=1, area="B1:B3"), score=0),
    marks("a test reused in vain", "A1", when("A1<2"), when(kind="top10", rank=1, area="B1:B3")),
    marks("no style", "", when("A1>1", dxf=None)),
    marks("past fifty blanks", "A1", when("A1=1", area="A1:A1048576"), rows=GAP),
    marks("fifty blanks", "A1 A52", when("A1=1", area="A1:A52"), rows=GAP[:1] + GAP[2:]),
    compared("equal", "A2", "1+1"),
    compared("equal", "", '"pear"', rows=WORDS),
    compared("equal", "A2", '"Pear"', rows=WORDS),
    compared("equal", "", "MAX($A$1:$A$3)"),
    compared("notEqual", "A1 A3", "2"),
    compared("lessThan", "A1", "2"),
    compared("lessThanOrEqual", "A1 A2", "2"),
    compared("greaterThan", "A3", "-0.5", rows=WORDS),
    compared("greaterThanOrEqual", "A2 A3", "2"),
    compared("between", "A2 A3", "3", "2"),
    compared("notBetween", "A1", "3", "2"),
    compared("containsText", "", "2"),
    overlaid("conditional font", 1, DifferentialStyle(font=FANCY), styled(font=FANCY), "font_color", "font_bold"),
    overlaid("a fill has no font", 0, FILL, PLAIN, "font_bold"),
    overlaid("a font has no fill", 0, DifferentialStyle(font=FANCY), PLAIN, "bgcolor"),
    overlaid("kind of fill", 1, FILL, PLAIN, "fill_type", "merge", "hyperlink"),
    overlaid(
        "conditional number format",
        1,
        DifferentialStyle(numFmt=NumberFormat(200, "0.0")),
        styled(number_format="0.0"),
        "number_format",
    ),
]
