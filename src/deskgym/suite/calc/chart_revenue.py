import calendar
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from openpyxl.chart import BarChart, LineChart, Reference
from openpyxl.drawing.line import LineProperties
from openpyxl.workbook import Workbook

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.sheets import Book, xlsx
from deskgym.core.grade import Change, Probe, Verdict
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.calc._calc import SAVE, Opened, confirm, typed
from deskgym.suite.calc._charts import chart, charts, source, words

MONTHS = list(calendar.month_abbr)[1:]


def build(rng: Random) -> Scenario:
    shops, year = sorted(rng.sample(TOWNS, 7)), rng.randint(2022, 2025)
    revenue = {shop: [rng.randint(38_000, 72_000) + 900 * n for n in range(12)] for shop in shops}
    columns = rng.choice([(left, right) for left in range(3, 7) for right in range(left + 2, 9)])
    one, other = (shops[column - 2] for column in columns)
    title, axis = f"{one} and {other} in {year}", rng.choice(["Revenue in dollars", "Monthly revenue", "Net sales"])
    rows = [
        ("Month", *shops, "All shops"),
        *((month, *(revenue[it][n] for it in shops), f"=SUM(B{n + 2}:H{n + 2})") for n, month in enumerate(MONTHS)),
        ("Year", *(f"=SUM({at}2:{at}13)" for at in "BCDEFGHI")),
    ]
    sheet = Opened(rng, f"Documents/revenue-{year}.xlsx", xlsx({"Revenue": rows}, {"Revenue!B2:I14": "#,##0"}))

    def series(book: Book) -> Verdict:
        every = [each for part in vars(chart(book))["_charts"] for each in part.series]
        found = [(source(book, it.tx) or [it.tx and it.tx.v], source(book, it.val)) for it in every]
        return equal("The list of series", sorted(found, key=str), [([it], revenue[it]) for it in (one, other)])

    def months(book: Book) -> Verdict:
        labels = next((source(book, it.cat) for it in chart(book).series if it.cat), [])
        axis = getattr(chart(book), "x_axis", None)
        shown = axis is not None and not axis.delete and axis.tickLblPos is not None
        return all_of(equal("The labels", labels, MONTHS), holds(shown, "The axis shows them"))

    def legend(book: Book) -> Verdict:
        found = chart(book).legend
        return holds(found and not any(it.delete for it in found.legendEntry), "The chart has a legend of every line")

    def kind(book: Book) -> Verdict:
        parts = [(part.tagname, getattr(part, "grouping", None)) for part in vars(chart(book))["_charts"]]
        lines = [it.spPr and it.spPr.ln for it in chart(book).series]
        return all_of(
            equal("The kind of chart", parts, [("lineChart", "standard")]),
            holds(not any(line and line.noFill for line in lines), "Lines join the points"),
        )

    def drawn(
        shown: Sequence[int] = columns, end: int = 13, labels: int = 1, keep: bool = False, **options: Any
    ) -> dict[Probe, Change]:
        def change(book: Workbook) -> None:
            new = options.get("kind", LineChart)()
            for column in shown:
                new.add_data(Reference(book["Revenue"], column, 1, column, end), titles_from_data=True)
            new.set_categories(Reference(book["Revenue"], labels, 2, labels, 13))
            new.title, new.y_axis.title = options.get("title", title), options.get("axis", axis)
            new.x_axis.tickLblPos = "nextTo"
            old = vars(book["Revenue"])["_charts"]
            old[:] = [*old, new] if keep else [new]

        return sheet.edited(change=change)

    def altered(change: Callable[[Any], object]) -> dict[Probe, Change]:
        return sheet.edited(change=lambda book: change(vars(book["Revenue"])["_charts"][0]))

    def named(*names: str) -> dict[Probe, Change]:
        def change(drawing: Any) -> None:
            for each, name in zip(drawing.series, names, strict=True):
                each.tx.strRef.f = f'"{name}"'

        return altered(change)

    letters = ["A", *("ABCDEFGH"[column - 1] for column in columns)]
    return Scenario(
        instruction=f"For the shop managers' meeting, add one line chart to the Revenue sheet of revenue-{year}.xlsx "
        f"that compares {one} with {other} month by month: a line for each of the two, named after its shop in the "
        f'legend, with the months along the bottom. Give it the title "{title}" and label the vertical axis "{axis}". '
        "Leave the cells as they are, and save.",
        setup=sheet.setup,
        checks=[
            sheet.check(
                "one chart",
                lambda book: equal(
                    "The number of charts, on Revenue and in all",
                    (len(vars(book.sheet("Revenue"))["_charts"]), len(charts(book))),
                    (1, 1),
                ),
            ),
            sheet.check("line chart", kind),
            sheet.check("series", series),
            sheet.check("months", months),
            sheet.check("legend", legend),
            sheet.check("title", lambda book: equal("The title", words(chart(book).title), title)),
            sheet.check(
                "axis title",
                lambda book: equal(
                    "The axis title", words(getattr(getattr(chart(book), "y_axis", None), "title", None)), axis
                ),
            ),
            sheet.unchanged(free=["drawings"]),
            sheet.home.untouched,
        ],
        solution=[
            "drag('A1', 'A13')",
            "key_down('ctrl')",
            *(f"drag('{at}1', '{at}13')" for at in letters[1:]),
            "key_up('ctrl')",
            "click('Chart')",
            "wait(window='Chart Type')",
            "click('Line', role='table-cell')",
            "wait('Lines Only')",
            "click('Lines Only', role='list-item')",
            *(
                turn
                for it in ("Data Range", "Data Series", "Chart Elements")
                for turn in ("click('Next >')", f"wait(window={it!r})")
            ),
            typed(title),
            "click('Y axis', role='text')",
            typed(axis),
            *confirm("Chart Elements", "Finish"),
            "press('esc', count=2)",
            "wait('Sheet', role='menu')",
            SAVE,
        ],
        alternatives=[
            Alternative("the lines in the other order", drawn(columns[::-1])),
            Alternative("the names are typed", named(one, other)),
        ],
        near_misses=[
            NearMiss("a second chart", "one chart", drawn(keep=True)),
            NearMiss("columns", "line chart", drawn(kind=BarChart)),
            NearMiss("stacked lines", "line chart", drawn(kind=lambda: LineChart(grouping="stacked"))),
            NearMiss(
                "points only",
                "line chart",
                altered(lambda it: setattr(it.series[0].spPr, "ln", LineProperties(noFill=True))),
            ),
            NearMiss("swapped names", "series", named(other, one)),
            NearMiss("no legend", "legend", altered(lambda it: setattr(it, "legend", None))),
            NearMiss("every shop", "series", drawn(range(2, 9))),
            NearMiss("the wrong shop", "series", drawn([2, columns[1]])),
            NearMiss("the year's total is a point", "series", drawn(end=14)),
            NearMiss("other labels", "months", drawn(labels=2)),
            NearMiss("the months are switched off", "months", altered(lambda it: setattr(it.x_axis, "delete", True))),
            NearMiss("another title", "title", drawn(title="Revenue")),
            NearMiss("no axis title", "axis title", drawn(axis=None)),
        ],
    )


TASK = Task(id="calc/chart-revenue", domain="calc", build=build, version=2, max_steps=60, tags=tags("medium", "charts"))
