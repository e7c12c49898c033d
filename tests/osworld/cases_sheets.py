"""`compare_table` on values and layout, and the other metrics for tables."""

from datetime import datetime

from made_office import MAIN, RELATIONS, SHEET, book, setting, stored
from metric_cases import Case, Doc
from openpyxl.chart import BarChart, LineChart, Reference, ScatterChart, Series
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.filters import SortCondition, SortState
from openpyxl.worksheet.views import Pane

BOTH = {"sheet_idx0": 0, "sheet_idx1": "EI0"}
GRID = [["h", "i"], ["a", 1], ["b", 2]]
PLAIN = book(GRID)
BROKEN = Doc("book.xlsx", b"PK broken")


def pair(kind, about, score, result, expected, corrected=None, **keys):
    rules = [{"type": kind, **BOTH, **keys}]
    return Case("compare_table", f"{kind}: {about}", score, (result, expected), {"rules": rules}, corrected)


def single(kind, about, score, result, **keys):
    rules = [{"type": kind, "sheet_idx": 0, **keys}]
    return Case("compare_table", f"{kind}: {about}", score, (result,), {"rules": rules})


def column(about, score, actual, expected, **keys):
    files = (book([["h"], *([value] for value in values)]) for values in (actual, expected))
    return pair("sheet_data", about, score, *files, **keys)


def fuzzy(about, score, actual, expected, kind="exact_match", **keys):
    files = (it if isinstance(it, Doc) else book([[it]]) for it in (actual, expected))
    return pair("sheet_fuzzy", about, score, *files, rules=[{"range": ["A1:A2"], "type": kind, **keys}])


def value(about, score, cell, method, ref):
    file = cell if isinstance(cell, Doc) else book([[cell]])
    return single("check_cell", about, score, file, coordinate="A1", props={"value": {"method": method, "ref": ref}})


def printed(text):
    return book(beside=(Doc("book-Sheet.csv", text),))


def csv(about, score, actual, expected, **options):
    files = [Doc(f"{number}.csv", text) for number, text in enumerate(expected)]
    return Case(
        "compare_csv", about, score, (actual and Doc("a.csv", actual), files if files[1:] else files[0]), options
    )


def chart(kind=BarChart, rows=3, anchor="D1", **values):
    def change(sheet):
        made, data = kind(), Reference(sheet, 2, 2, 2, rows)
        made.series.append(Series(data, data) if kind is ScatterChart else Series(data))
        for name, given in values.items():
            setattr(made.x_axis if name == "x" else made, "title" if name == "x" else name, given)
        sheet.add_chart(made, anchor)

    return change


def charts(about, score, actual, expected, *props):
    return pair("chart", about, score, book(GRID, *actual), book(GRID, *expected), chart_props=list(props))


def pivot(source="A1:C9", skipped=0, items=(0, 1), subtotal="sum", caption="Sum", attributes='name="One"', page=""):
    def relation(kind, target):
        space = "http://schemas.openxmlformats.org/package/2006/relationships"
        link = f'<Relationship Id="p" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{space}">{link}</Relationships>'

    listed = "".join(f'<item x="{item}"/>' for item in items)
    table = f"""<pivotTableDefinition xmlns="{MAIN}" {attributes} cacheId="1" dataCaption="Values">
        <location ref="E1:F4" firstHeaderRow="1" firstDataRow="1" firstDataCol="1"/>
        <pivotFields>{"<pivotField/>" * skipped}<pivotField><items>{listed}</items></pivotField>
        <pivotField/></pivotFields>
        <rowFields><field x="{skipped}"/></rowFields>{page}
        <dataFields><dataField name="{caption}" fld="{skipped + 1}" subtotal="{subtotal}"/></dataFields>
        </pivotTableDefinition>"""
    cache = f"""<pivotCacheDefinition xmlns="{MAIN}"><cacheSource type="worksheet">
        <worksheetSource ref="{source}" sheet="Sheet"/></cacheSource><cacheFields/></pivotCacheDefinition>"""
    caches = f'<pivotCaches><pivotCache xmlns:r="{RELATIONS}" cacheId="1" r:id="p"/></pivotCaches></workbook>'
    link = f'<Relationship Id="p" Type="{RELATIONS}/pivotCacheDefinition" Target="/xl/cache.xml"/></Relationships>'
    edits = [
        ("xl/pivot.xml", None, table),
        ("xl/cache.xml", None, cache),
        ("xl/worksheets/_rels/sheet1.xml.rels", None, relation("pivotTable", "/xl/pivot.xml")),
        ("xl/_rels/workbook.xml.rels", "</Relationships>", link),
        ("xl/workbook.xml", "</workbook>", caches),
    ]
    return book(GRID, edits=edits)


def pivots(about, score, actual, *props, expected=None):
    names = ["col_fields", "filter", "row_fields", "data_fields", *props]
    return pair("pivot_table", about, score, actual, expected or pivot(), pivot_props=names)


def pane(corner, state="frozen", split=1):
    made = Pane(xSplit=split, ySplit=split, topLeftCell=corner, state=state)
    return book(GRID, setting(lambda sheet: sheet.sheet_view, pane=made))


def validated(*ranges, formula='"Pass,Fail"'):
    made = [DataValidation("list", formula, sqref=it) for it in ranges]
    return book(GRID, lambda sheet: [sheet.add_data_validation(it) for it in made])


def filtered(*values, area="A1:B3", descending=False):
    def change(sheet):
        sheet.auto_filter.ref = area
        sheet.auto_filter.add_filter_column(0, values)
        sheet.auto_filter.sortState = SortState(
            ref=area, sortCondition=[SortCondition(ref=area, descending=descending)]
        )

    return book(GRID, change)


def sparkline(source, kind="line"):
    xml = f"""<extLst><ext uri="x" xmlns:x14="http://schemas.microsoft.com/office/spreadsheetml/2009/9/main"
        xmlns:xm="http://schemas.microsoft.com/office/excel/2006/main"><x14:sparklineGroup type="{kind}"><x14:sparkline>
        <xm:f>{source}</xm:f><xm:sqref>C1</xm:sqref></x14:sparkline></x14:sparklineGroup></ext></extLst></worksheet>"""
    return book(GRID, edits=[(SHEET, "</worksheet>", xml)])


def cities(about, score, cell, entry, count=21, peer=True):
    file = book([[], *[[None, None, cell]] * 21])
    return Case("compare_conference_city_in_order", about, score, (file, {"expected": [entry] * count}), peer=peer)


def row(**values):
    return book(GRID, setting(lambda sheet: sheet.row_dimensions[2], **values))


def wide(width):
    return book(GRID, setting(lambda sheet: sheet.column_dimensions["B"], width=width))


COPIED = book(GRID, lambda sheet: sheet.parent.copy_worksheet(sheet))
ZOOMED = book(GRID, setting(lambda sheet: sheet.sheet_view, zoomScale=260))
LIST = {
    "ranges": {"method": "spreadsheet_range", "ref": ["D2:D29", "D1:D99"]},
    "formula1": {"method": "str_set_eq", "ref": ["Fail", "Pass"]},
}
SHARED = '<c r="A1" t="s"><v>0</v></c>'
PAGE = '<pageFields><pageField fld="0"/></pageFields>'

CASES = [
    Case("compare_table", "no rules", 1, (PLAIN,), {"rules": [], "unknown": 1}),
    pair("sheet_data", "no result", 0, None, PLAIN),
    pair("sheet_data", "corrupt result", 0, BROKEN, PLAIN),
    pair("sheet_data", "corrupt reference", None, PLAIN, BROKEN),
    pair("sheet_data", "wrong suffix", 0, book(GRID, name="book.ods"), PLAIN),
    pair("no_such_rule", "unknown", None, PLAIN, PLAIN),
    single("sheet_data", "no expected file", None, PLAIN, **BOTH),
    pair("sheet_data", "by name and from the end", 1, COPIED, PLAIN, sheet_idx0="RI-1", sheet_idx1="ENSheet"),
    pair("sheet_data", "an integer is the result", 1, COPIED, book(), sheet_idx1=1),
    pair("sheet_data", "second sheet missing from the result", 0, PLAIN, PLAIN, sheet_idx1=1),
    pair("sheet_data", "first sheet missing", 0, PLAIN, PLAIN, sheet_idx0="RNsheet"),
    pair("sheet_data", "sheet missing from the reference", None, PLAIN, PLAIN, sheet_idx1="EI1"),
    pair("sheet_data", "bad notation", None, PLAIN, PLAIN, sheet_idx0="0"),
    pair("sheet_data", "both empty", 1, book(), book()),
    pair("sheet_data", "a number for a label", 0, book([[1], [1]]), book([["1"], [1]])),
    pair("sheet_data", "ignore_case in labels", 0, book([["H"], [1]]), book([["h"], [1]]), 1, ignore_case=True),
    column("ignore_case", 0, ["A", 2, None, "b"], ["a", 2, None, "B"], corrected=1, ignore_case=True),
    column("ignore_case and other text", 0, ["A"], ["b"], ignore_case=True),
    column("case", 0, ["A"], ["a"]),
    column("more rows", 0, [1, 2], [1]),
    column("rounded", 1, [1.50001], [1.5]),
    column("precision", 0, [1.50001], [1.5], precision=5),
    column("not rounded beside text", 0, ["a", 1.50001], ["a", 1.5]),
    column("types before rounding", 0, [1], [1.00001]),
    column("numeric text", 1, [7], ["0007"]),
    column("missing values", 1, ["#DIV/0!", "N/A", 1], [None, None, 1]),
    column("booleans", 0, [True, False], [1, 0]),
    column("dates", 0, [datetime(2023, 3, 15)], [45000]),
    pair("sheet_name", "same", 1, PLAIN, book()),
    pair("sheet_name", "one more", 0, COPIED, PLAIN),
    single("sheet_name", "no expected file", 0, PLAIN),
    pair("sheet_print", "trimmed", 1, printed(" a,1 \r\n\n"), printed("a,1")),
    pair("sheet_print", "only commas", 0, printed("a,1\n,"), printed("a,1")),
    pair("sheet_print", "ignore_case", 1, printed("A"), printed("a"), ignore_case=True),
    pair("sheet_print", "no CSV", 0, PLAIN, printed("a")),
    pair("sheet_print", "no CSV for the reference", None, printed("a"), PLAIN),
    pair("sheet_print", "a path for a name", None, printed("a"), printed("a"), sheet_idx0="RN/../../x"),
    fuzzy("a number prints as a float", 1, 5, "5.0"),
    fuzzy("different", 0, "a", "b"),
    fuzzy("booleans are null", 1, True, False),
    fuzzy("empty is None", 1, None, "no", "includes", ignore_case=True),
    fuzzy("includes", 0, "a", "ab", "includes"),
    fuzzy("included_by", 1, "a", "ab", "included_by"),
    fuzzy("not included_by", 0, "ab", "a", "included_by"),
    fuzzy("at the threshold", 1, "abcde", "abcdx", "fuzzy_match", threshold=80),
    fuzzy("normalization", 0, "A St", "A Street", "fuzzy_match", normalization=[["St", "Street"]]),
    fuzzy("trims", 1, "+1 (2)x", "12", trim_leadings="+", trim_trailings="x", ignore_chars=" ()"),
    fuzzy("ranges in one string", 0, "a", "b", range="B1:B2 A1"),
    fuzzy("unknown type", None, "a", "a", "other"),
    fuzzy("no cached value", 0, "=1+1", None),
    fuzzy("preserved inline text", 1, " a ", "#text", "includes", range=["A1"]),
    Case(
        "compare_table",
        "sheet_fuzzy: an unknown type after a pass",
        1,
        (PLAIN, book()),
        {"rules": [{"type": "sheet_name"}, {"type": "sheet_fuzzy", **BOTH, "rules": [{"range": "A1", "type": "x"}]}]},
    ),
    value("rich shared text", 1, stored(SHARED, "<si><r><t> a</t></r><r><t>b </t></r></si>"), "eq", " ab "),
    value("an empty shared string", 1, stored(SHARED, "<si><t>a</t></si><si><t/></si>"), "eq", None),
    value("formula text", 1, stored('<c r="A1" t="str"><f>B1</f><v> a </v></c>'), "eq", "a"),
    value("error", 1, "#N/A", "eq", "#N/A"),
    value("no type", 1, stored('<c r="A1"><v>2</v></c>'), "eq", 2),
    value("sheetId", 1, book([[1]], edits=[("xl/workbook.xml", 'sheetId="1"', 'sheetId="3"')]), "eq", None),
    value("no cached value", 1, "=1+1", "eq", None),
    value("text is no number", 0, "5", "eq", 5),
    *(value(name, score, 5, name, 5) for name, score in {"ne": 0, "lt": 0, "le": 1, "gt": 0, "ge": 1}.items()),
    value("ordering null", 0, None, "lt", 5),
    value("approx", 1, "5.5", "approx:0.5", 5),
    value("not approx", 0, 5.6, "approx:0.5", 5),
    value("re with flags", 1, "xAb", "re.I.S", "aB"),
    value("re", 0, "xAb", "re", "aB"),
    value("range, inclusive", 1, 2, "range.te", [0, 2]),
    value("range, strict", 0, 0, "range.te", [0, 2]),
    value("list", 1, '"a,b"', "str_list_eq", ["a", "b"]),
    value("list out of order", 0, "b,a", "str_list_eq", ["a", "b"]),
    single("check_cell", "bad notation", 0, PLAIN, sheet_idx="EI0", coordinate="A1", props={}),
    single("check_cell", "missing sheet", 0, PLAIN, sheet_idx=1, coordinate="A1", props={}),
    single("zoom", "default", 1, PLAIN, method="eq", ref=100),
    single("zoom", "too large", 0, ZOOMED, method="lt", ref=260),
    single("zoom", "unknown method", None, PLAIN, method="about", ref=100),
    charts(
        "same", 1, [chart(title="T", x="X")], [chart(title="T", x="X")], "type", "title", "xtitle", "legend", "other"
    ),
    charts("none", 0, [], [chart()]),
    charts("other data", 0, [chart(rows=2)], [chart()]),
    charts("type", 0, [chart(LineChart)], [chart()], "type"),
    charts("title", 0, [chart()], [chart(title="T")], "title"),
    charts("second line of a title", 1, [chart(title="T\nU")], [chart(title="T")], "title"),
    charts("axis title", 0, [chart(x="X")], [chart(x="Y")], "xtitle"),
    charts("other axes", 1, [chart(x="X")], [chart(x="Y")], "ytitle", "ztitle"),
    charts("legend", 0, [chart(legend=None)], [chart()], "legend"),
    charts("direction", 0, [chart(type="bar")], [chart()], "direction"),
    charts("direction of a line", 0, [chart(LineChart)], [chart()], "direction"),
    charts("direction of the reference", None, [chart()], [chart(LineChart)], "direction"),
    charts("anchor on one cell", 0, [chart()], [], "anchor"),
    charts("two copies, and size", 1, [chart(), chart(width=3)], [chart()], "width", "height"),
    charts("scatter data", 1, [chart(ScatterChart, 2)], [chart(ScatterChart)], "type"),
    pivots("same", 1, pivot(), "name", "location", "selection", "show_total", "show_headers"),
    pivots("none", 0, PLAIN),
    pivots("an unused first column", 1, pivot("A1:D9", 1), expected=pivot("B1:D9")),
    pivots("page fields are not shifted", 1, pivot("A1:D9", 1, page=PAGE), expected=pivot("B1:D9", page=PAGE)),
    pivots("page fields", 0, pivot(page=PAGE)),
    pivots("whole columns", 0, pivot("A1:C1048576")),
    pivots("aggregation", 0, pivot(subtotal="count")),
    pivots("order and caption", 1, pivot(items=(1, 0), caption="Total")),
    pivots("ordered", 0, pivot(items=(1, 0)), "ordered"),
    pivots("caption", 0, pivot(caption="Total"), "data_fields_name"),
    pivots("name", 0, pivot(attributes='name="Two"'), "name"),
    pivots("empty rows", 0, pivot(attributes='name="One" showEmptyRow="1"'), "show_empty_row"),
    pivots("grand totals", 1, pivot(attributes='name="One" rowGrandTotals="0"'), "show_total", "show_empty_col"),
    pair("freeze", "same", 1, pane("B2"), pane("B2")),
    pair("freeze", "none", 0, PLAIN, pane("B2")),
    pair("freeze", "scrolled", 0, pane("B40"), pane("B2"), corrected=1),
    pair("freeze", "only split", 1, pane("B2", "split"), pane("B2"), corrected=0),
    pair("freeze", "frozen elsewhere", 1, pane("C3"), pane("C3", split=2), corrected=0),
    pair("row_props", "same", 1, row(hidden=True), row(hidden=True, height=9), props=["hidden"]),
    pair("row_props", "shown", 0, row(height=9), row(hidden=True), props=["hidden"]),
    pair("row_props", "written", 0, row(height=9), PLAIN, props=["hidden"]),
    pair("row_props", "unknown", None, row(height=9), PLAIN, props=["tall"]),
    pair("col_props", "same", 1, wide(9), wide(9), props=["width", "min", "max", "auto_size"]),
    pair("col_props", "width", 0, wide(9), wide(9.1), props=["width"]),
    single("data_validation", "fits", 1, validated("D2:D30"), dv_props=[LIST]),
    single("data_validation", "none", 0, PLAIN, dv_props=[LIST]),
    single("data_validation", "in two pieces", 0, validated("D2:D10 D11:D29"), dv_props=[LIST]),
    single("data_validation", "too long", 0, validated("D2:D100"), dv_props=[LIST]),
    single("data_validation", "other items", 0, validated("D2:D30", formula='"Pass, Fail"'), dv_props=[LIST]),
    single("data_validation", "one more", 0, validated("D2:D30", "E1"), dv_props=[LIST]),
    single(
        "data_validation",
        "both fit the first",
        1,
        validated("D2:D30", "D1:D29"),
        dv_props=[LIST, {"type": {"method": "eq", "ref": "date"}}],
    ),
    pair("filter", "values in any order", 1, filtered("a", "b"), filtered("b", "a")),
    pair("filter", "values", 0, filtered("a"), filtered("b")),
    pair("filter", "range", 0, filtered("a", area="A1:B2"), filtered("a")),
    pair("filter", "sorting", 0, filtered("a", descending=True), filtered("a")),
    pair("filter", "missing sheet", 0, PLAIN, PLAIN, sheet_idx0=5),
    pair("sparkline", "another kind", 1, sparkline("A1:B1", "column"), sparkline("A1:B1")),
    pair("sparkline", "other data", 0, sparkline("A2:B2"), sparkline("A1:B1")),
    csv("line endings and encodings", 1, "é\r\nb\r\n".encode("latin-1"), ["é\nb"]),
    csv("any of several", 1, "a", ["b", "a"]),
    csv("quotes", 0, '"a",1', ["a,1"]),
    csv("byte-order mark", 0, "\ufeffa", ["a"]),
    csv("an empty last line", 0, "a\n\n", ["a"]),
    csv("spaces", 0, "a ", ["a"]),
    csv("options", 1, "A ", ["a"], strict=False, ignore_case=True, unknown=1),
    csv("no result", 0, None, ["a"]),
    cities("alternatives", 1, "New York City", ["NYC", "New York"]),
    cities("wrong", 0, "Paris", "Rome"),
    cities("empty", 0, None, ""),
    cities("too few", 0, "Rome", "Rome", 20),
    cities("normalised", 1, "MONTRÉAL,  QC", "montreal qc", peer=False),  # 1.0.2 does not normalise.
]
