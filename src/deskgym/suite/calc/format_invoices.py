import re
from collections.abc import Callable
from random import Random

from openpyxl.workbook import Workbook

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.sheets import Book, xlsx
from deskgym.core.grade import Change, Check, Probe, Verdict
from deskgym.grading.book_looks import without_language
from deskgym.suite._material import FIRMS
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import day
from deskgym.suite.calc._calc import SAVE, Opened, go, typed

HEADER = ("Invoice", "Customer", "Issued", "Amount", "Discount", "Days to pay")
DATES = {"yyyy-mm-dd": "2025-03-07", "dd.mm.yyyy": "07.03.2025", "dd mmm yyyy": "07 Mar 2025"}
WIDTHS = {3: 8, 4: 7, 5: 5}
"""By column number, the widths below which the formatted values cannot fit."""


def plain(code: str) -> str:
    """A number format's part for positive numbers, without escapes and padding."""
    return re.sub(r'[\\"](?!%)|[_*].', "", without_language(code).partition(";")[0]).lower().strip()


def build(rng: Random) -> Scenario:
    dates, decimals, frozen = rng.choice(list(DATES)), rng.choice([1, 2]), rng.choice([1, 2])
    rows = [
        (
            20_400 + n,
            rng.choice(FIRMS),
            when,
            rng.randint(900, 480_000) / 10,
            rng.randrange(0, 150, 5) / 1000,
            rng.choice([14, 30, 60]),
        )
        for n, when in enumerate(sorted(day(rng) for _ in range(rng.randint(90, 160))))
    ]
    last, percent = len(rows) + 1, f"0.{'0' * decimals}%"
    sheet = Opened(
        rng, "Documents/invoices.xlsx", xlsx({"Invoices": [HEADER, *rows]}, {f"Invoices!C2:C{last}": "m/d/yy"})
    )

    def formatted(name: str, columns: str, pattern: str) -> Check:
        def judge(book: Book) -> Verdict:
            codes = {
                at: book.sheet("Invoices")[at].number_format
                for it in columns
                for at in (f"{it}{n}" for n in range(2, last + 1))
            }
            wrong = {at: code for at, code in codes.items() if not re.fullmatch(pattern, plain(code))}
            return holds(not wrong, f"Every cell in column {', '.join(columns)} has the right number format", wrong)

        return sheet.check(name, judge)

    def panes(book: Book) -> Verdict:
        views = book.sheet("Invoices").views.sheetView
        pane, corner = (views[0].pane, views[0].topLeftCell or "A1") if views else (None, "A1")
        found = (pane.ySplit or 0, pane.xSplit or 0) if pane and pane.state in ("frozen", "frozenSplit") else (0, 0)
        return all_of(
            equal("The number of frozen rows and columns", found, (1, frozen)),
            equal("The first frozen cell", corner, "A1"),
        )

    def legible(book: Book) -> Verdict:
        sizes = book.sheet("Invoices").column_dimensions.values()
        narrow = [
            HEADER[n - 1]
            for n, least in WIDTHS.items()
            for it in sizes
            if (it.min or 0) <= n <= (it.max or 0) and it.width < least
        ]
        return holds(not narrow, "No column is so narrow that it shows ###", narrow)

    def squeeze(book: Workbook) -> None:
        for size in book["Invoices"].column_dimensions.values():
            size.width = 5

    def scrolled(book: Workbook) -> None:
        vars(book["Invoices"].sheet_view)["pane"].topLeftCell = "D60"

    def coded(area: str, code: str) -> dict[Probe, Change]:
        def change(book: Workbook) -> None:
            for (cell,) in book["Invoices"][area]:
                cell.number_format = code

        return sheet.edited(change=change)

    def freeze(cell: str) -> Callable[[Workbook], None]:
        return lambda book: setattr(book["Invoices"], "freeze_panes", cell)

    def format_cells(column: str, code: str) -> list[str]:
        return [
            *go(f"{column}2:{column}{last}"),
            "hotkey('ctrl', '1')",
            "wait(window='Format Cells')",
            "hotkey('alt', 'f')",
            typed(f"{code}\n"),
            "wait(window='Format Cells', gone=True)",
        ]

    return Scenario(
        instruction=f"Make invoices.xlsx easier to read for the auditor. Dates should look like {DATES[dates]} (for "
        f"the seventh of March), amounts like 12,345.60 and discounts like {0.075:.{decimals}%}, without changing any "
        "value or the look of the other columns. Freeze the header row and the "
        f"{['Invoice column', 'Invoice and Customer columns'][frozen - 1]} so that they stay in view when scrolling, "
        "and save.",
        setup=sheet.setup,
        checks=[
            formatted("dates", "C", re.escape(dates)),
            formatted("amounts", "D", r"#+,##[#0]\.00"),
            formatted("discounts", "E", r"(#*,?#*)" + re.escape(percent)),
            formatted("other columns", "ABF", "general|0"),
            sheet.check("legible", legible),
            sheet.check("frozen", panes),
            sheet.unchanged(free=["formats", "widths"]),
            sheet.home.untouched,
        ],
        solution=[
            *format_cells("C", dates.upper()),
            *format_cells("E", percent),
            *go(f"D2:D{last}"),
            "hotkey('ctrl', 'shift', '1')",
            *go(f"{'ABC'[frozen]}2"),
            *menu("View", "Freeze Rows and Columns"),
            SAVE,
        ],
        alternatives=[
            Alternative("a format with red negatives", coded(f"D2:D{last}", "#,##0.00_);[Red](#,##0.00)")),
            Alternative("padded as in accounts", coded(f"D2:D{last}", r"_(* #,##0.00_);_(* \(#,##0.00\);_(@_)")),
            Alternative("saved while scrolled", sheet.edited(change=scrolled)),
            Alternative("whole columns", coded("E1:E400", percent)),
        ],
        near_misses=[
            NearMiss("the month comes first", "dates", coded(f"C2:C{last}", "mm.dd.yyyy")),
            NearMiss("no thousands separator", "amounts", coded(f"D2:D{last}", "0.00")),
            NearMiss("German separators", "amounts", coded(f"D2:D{last}", "[$-407]#,##0.00")),
            NearMiss("a currency sign", "amounts", coded(f"D2:D{last}", '"$"#,##0.00')),
            NearMiss("the last amount is left out", "amounts", coded(f"D{last}:D{last}", "General")),
            NearMiss("whole percents", "discounts", coded(f"E2:E{last}", "0%")),
            NearMiss("a percent sign is only added", "discounts", coded(f"E2:E{last}", f'{percent[:-1]}"%"')),
            NearMiss("invoice numbers as amounts", "other columns", coded(f"A2:A{last}", "#,##0.00")),
            NearMiss("the columns are too narrow", "legible", sheet.edited(change=squeeze)),
            NearMiss("only the row is frozen", "frozen", sheet.edited(change=freeze("A2"))),
            NearMiss("a date became text", "rest unchanged", sheet.edited({"Invoices!C2": str(rows[0][2])})),
        ],
    )


TASK = Task(
    id="calc/format-invoices", domain="calc", build=build, version=2, max_steps=60, tags=tags("medium", "formatting")
)
