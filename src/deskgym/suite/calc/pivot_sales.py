from random import Random
from typing import Any

from openpyxl.workbook import Workbook

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.files import parsing
from deskgym.authoring.sheets import CENT, Book, same_rows, xlsx
from deskgym.core.errors import BadResult
from deskgym.core.grade import Change, Probe, Verdict
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, TOWNS, day, people
from deskgym.suite.calc._calc import DATE, MONEY, SAVE, Opened, confirm, typed

HEADER = ("Date", "Shop", "Seller", "Product", "Channel", "Units", "Revenue", "Profit")
BOXES = ((775, 629), (1001, 500), (1001, 629))
"""Where the dialog takes row, column and data fields. Their labels have the same names, so a drag cannot name them."""


def pivots(book: Workbook) -> list[tuple[str, Any]]:
    return [(sheet.title, pivot) for sheet in book.worksheets for pivot in vars(sheet)["_pivots"]]


def only(book: Book) -> tuple[str, Any]:
    if len(found := pivots(book.workbook)) != 1:
        raise BadResult(f"The workbook has {len(found)} pivot tables, not one.")
    return found[0]


def build(rng: Random) -> Scenario:
    down, across, summed = rng.choice([2, 3]), rng.choice([1, 4]), rng.choice([5, 6, 7])
    choices = {
        1: rng.sample(TOWNS, 4),
        2: [person.name for person in people(rng, 7)],
        3: rng.sample(PRODUCTS, 9),
        4: ["Counter", "Online", "Phone"],
    }
    sales: list[tuple[Any, ...]] = []
    for when in sorted(day(rng) for _ in range(rng.randint(150, 220))):
        units, cents = rng.randint(1, 14), rng.randint(900, 24_000)
        profit = units * cents * rng.randint(8, 35) // 100
        sales.append((when, *(rng.choice(it) for it in choices.values()), units, units * cents / 100, profit / 100))
    last = len(sales) + 1
    start = xlsx({"Sales": [HEADER, *sales]}, {f"Sales!A2:A{last}": DATE, f"Sales!G2:H{last}": MONEY})
    sheet = Opened(rng, "Documents/sales-log.xlsx", start)
    sums: dict[tuple[str, str], float] = {}
    for sale in sales:
        sums[sale[down], sale[across]] = sums.get((sale[down], sale[across]), 0) + sale[summed]

    def fields(book: Book) -> Verdict:
        _, pivot = only(book)
        with parsing("spreadsheet"):
            names = [field.name for field in pivot.cache.cacheFields]
            rows, columns = ([names[it.x] for it in side if it.x >= 0] for side in (pivot.rowFields, pivot.colFields))
            data = [(it.subtotal, names[it.fld]) for it in pivot.dataFields]
        return all_of(
            equal("The list of row fields", rows, [HEADER[down]]),
            equal("The list of column fields", columns, [HEADER[across]]),
            equal("The list of data fields", data, [("sum", HEADER[summed])]),
        )

    def figures(book: Book) -> Verdict:
        rows = book.rows(only(book)[0]).values()
        header = next((row for row in rows if sum(it in choices[across] for it in row) > 1), ())
        found = [
            (label, column, value)
            for row in rows
            for label in [it for it in row if it in choices[down]][:1]
            for column, value in zip(header, row, strict=False)
            if column in choices[across] and value
        ]
        return same_rows(found, [(*key, value) for key, value in sums.items()], CENT)

    def with_pivot(**parts: Any) -> dict[Probe, Change]:
        """Each keyword is a list of fields, with the attributes that its first field gets."""

        def change(book: Workbook) -> None:
            for part, attributes in parts.items():
                for name, value in attributes.items():
                    setattr(getattr(pivots(book)[0][1], part)[0], name, value)

        return sheet.edited(change=change)

    def hide(book: Workbook) -> None:
        book["Summary"].sheet_state = "hidden"

    def renamed(book: Workbook) -> None:
        book["Summary"].title = "Pivot"

    return Scenario(
        instruction=f"I need an overview of sales-log.xlsx. Make a pivot table of all the sales that shows the total "
        f"{HEADER[summed].lower()}, with a row for each {HEADER[down].lower()} and a column for each "
        f'{HEADER[across].lower()}. Put it on a new sheet named "Summary", leave the log as it is, and save.',
        setup=sheet.setup,
        checks=[
            sheet.check("fields", fields),
            sheet.check("figures", figures),
            sheet.check("sheet name", lambda book: equal("The pivot table's sheet", only(book)[0], "Summary")),
            sheet.unchanged(new_sheets=1),
            sheet.home.untouched,
        ],
        solution=[
            "click('Pivot Table')",
            "wait(window='Select Source')",
            "press('enter')",
            "wait(window='Pivot Table Layout')",
            *(f"drag({HEADER[field]!r}, {box})" for field, box in zip((down, across, summed), BOXES, strict=True)),
            *confirm("Pivot Table Layout"),
            "wait('Pivot Table_Sales_1')",
            "double_click('Pivot Table_Sales_1', role='page-tab')",
            "wait(window='Rename Sheet')",
            typed("Summary\n"),
            "wait('Summary', role='page-tab')",
            SAVE,
        ],
        alternatives=[
            Alternative("the summary comes first", sheet.edited(change=lambda book: book.move_sheet("Summary", -1))),
            Alternative("a caption of its own", with_pivot(dataFields={"name": "Total"})),
        ],
        near_misses=[
            NearMiss("other rows", "fields", with_pivot(rowFields={"x": 5 - down})),
            NearMiss("other columns", "fields", with_pivot(colFields={"x": 5 - across})),
            NearMiss("rows and columns swapped", "fields", with_pivot(rowFields={"x": across}, colFields={"x": down})),
            NearMiss("another measure", "fields", with_pivot(dataFields={"fld": 6 if summed == 5 else 5})),
            NearMiss("counted, not summed", "fields", with_pivot(dataFields={"subtotal": "count"})),
            NearMiss("a sale is left out", "figures", sheet.edited({"Summary!B4": 0.5})),
            NearMiss("the summary is hidden", "rest unchanged", sheet.edited(change=hide)),
            NearMiss("another name", "sheet name", sheet.edited(change=renamed)),
            NearMiss(
                "plain cells",
                ["fields", "figures", "sheet name"],
                sheet.edited(change=lambda book: vars(book["Summary"])["_pivots"].clear()),
            ),
        ],
    )


TASK = Task(
    id="calc/pivot-sales", domain="calc", build=build, version=2, tags=tags("medium", "calculation", "organising")
)
