from collections.abc import Sequence
from dataclasses import replace
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import holds
from deskgym.authoring.documents import Document, Table, lines, plain, same_lines
from deskgym.authoring.files import Home
from deskgym.authoring.sheets import Spreadsheet, xlsx
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, TOWNS
from deskgym.suite.writer._desk import SAVE, Desk, find, switch_to
from deskgym.suite.writer._papers import Block, paper, prose

PATH, BOOK = "Documents/Reports/branch-report.docx", "Documents/Reports/units-sold.xlsx"
PLACE = "[Insert the table here]"


def build(rng: Random) -> Scenario:
    towns, products = rng.sample(TOWNS, 4), sorted(rng.sample(PRODUCTS, 9))
    town, year = rng.choice(towns[1:]), rng.choice([2023, 2024, 2025])
    tables: dict[tuple[str, int], list[list[object]]] = {
        (place, when): [["Product", "Q1", "Q2", "Q3", "Q4"], *([it, *rng.sample(range(20, 990), 4)] for it in products)]
        for place in towns
        for when in (2023, 2024, 2025)
    }
    sheets: dict[str, list[Sequence[object]]] = {place: [["Units sold"]] for place in towns}
    for (place, when), rows in tables.items():
        sheets[place] += [[], [f"Year {when}"], *rows]
    book, wanted = Spreadsheet(Home.path(BOOK), xlsx(sheets)), tables[town, year]
    top = sheets[town].index([f"Year {year}"]) + 2
    before = [f"% {town} branch: review of {year}", "# Summary", *prose(rng, 2), "# Units sold", "The year in figures:"]
    after = ["# Outlook", *prose(rng, 2)]

    def report(*middle: Block) -> list[Block]:
        return [*before, *middle, *after]

    def shown(rows: Sequence[Sequence[object]]) -> list[str]:
        return [plain(" | ".join(map(str, row))) for row in rows]

    def copied(found: Document) -> Verdict:
        if len(found.tables) != 1:
            return Verdict(0, f"The report has {len(found.tables)} text tables, not one.")
        return same_lines("The table", shown(found.tables[0].rows), shown(wanted))

    def placed(found: Document) -> Verdict:
        at = next((n for n, block in enumerate(found.blocks) if isinstance(block, Table)), len(before))
        above = lines(replace(found, blocks=found.blocks[:at]))
        return holds(len(above) == len(before), "the table stands where the placeholder was", above[-1:])

    desk, text = Desk(rng, PATH, paper(report(PLACE)), beside={BOOK: book.start}, results=[BOOK]), paper(report())
    return Scenario(
        instruction="branch-report.docx still has a placeholder for its table. Replace it with the table from "
        "units-sold.xlsx for the branch and year that the report is about: the row of column headings and all product "
        "rows, nothing more. It must be an ordinary text table, not a picture or an embedded spreadsheet. Change "
        "nothing else, and save the report.",
        setup=[*desk.setup, opened(BOOK)],
        checks=[
            desk.check("table copied", copied),
            desk.check("table in place", placed),
            desk.worded("report's wording", text, tables=False),
            desk.styled("report's formatting", text),
            book.unchanged(),
            desk.home.untouched,
        ],
        solution=[
            *switch_to("LibreOffice Writer"),
            *find(PLACE),
            "press('delete')",
            *switch_to("LibreOffice Calc"),
            "hotkey('ctrl', 'shift', 'f5')",
            rf"type('${town}.A{top}:E{top + len(products)}\n')",
            "hotkey('ctrl', 'c')",
            *switch_to("LibreOffice Writer"),
            "hotkey('ctrl', 'shift', 'v')",
            "wait('Unformatted text')",
            "press('end')",
            "wait('Rich text formatting (RTF)')",
            "click('Rich text formatting (RTF)')",
            "click('OK')",
            "wait(window='Paste Special', gone=True)",
            *SAVE,
        ],
        alternatives=[Alternative("typed into a new table", desk.holding(report("", wanted, "")))],
        near_misses=[
            NearMiss("another branch", "table copied", desk.holding(report(tables[towns[0], year]))),
            NearMiss("another year", "table copied", desk.holding(report(tables[town, 2023 + (year == 2023)]))),
            NearMiss("no headings", "table copied", desk.holding(report(wanted[1:]))),
            NearMiss("with an empty row", "table copied", desk.holding(report([*wanted, [""] * 5]))),
            NearMiss("pasted twice", "table copied", desk.holding(report(wanted, "", wanted))),
            NearMiss("the last row is missing", "table copied", desk.holding(report(wanted[:-1]))),
            NearMiss("pasted as text", ["table copied", "report's wording"], desk.holding(report(*shown(wanted)))),
            NearMiss("at the end", "table in place", desk.holding([*report(), wanted])),
            NearMiss("the placeholder stays", "report's wording", desk.holding(report(wanted, PLACE))),
        ],
    )


TASK = Task(
    id="multi/table-into-report", domain="multi", build=build, version=2, tags=tags("medium", "transfer", "lookup")
)
