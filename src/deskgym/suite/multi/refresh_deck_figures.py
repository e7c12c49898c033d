import re
from itertools import pairwise
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import Home
from deskgym.authoring.sheets import Spreadsheet, xlsx
from deskgym.authoring.slides import Box, Deck, Slide, add_table, place, plain, remove, restyle, rewrite
from deskgym.core.checkpoints import renamed
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, clutter
from deskgym.suite.calc._calc import go, typed
from deskgym.suite.impress._decks import SAVE, bullets, house_deck, switch_to, turn_to

DECK, BOOK = "Documents/quarterly-review.pptx", "Documents/branch-results.xlsx"
SUMMARY, BRANCHES = "Summary", "Key branches"
LARGEST = 24  # Points. The table's text has 18.


def bare(text: str) -> str:
    """An amount may lack its sign and its separators, and may have cents."""
    return re.sub(
        r"(?<![$,\d])\$?(\d{1,3}(?:,\d{3})+|\d{4,})(?:\.00)?\b", lambda it: it[1].replace(",", ""), plain(text)
    )


def build(rng: Random) -> Scenario:
    quarter = rng.choice(["Q2", "Q3"])
    results = {
        name: {town: (rng.randrange(40_000, 190_000), rng.randrange(200, 990)) for town in sorted(TOWNS)}
        for name in ("Q1", "Q2", "Q3", "Q4 forecast")
    }
    final, towns = results[quarter], rng.sample(TOWNS, 5)
    sheets = {
        name: [("Branch", "Orders", "Revenue"), *((town, orders, revenue) for town, (revenue, orders) in rows.items())]
        for name, rows in results.items()
    }
    book = Spreadsheet(BOOK, xlsx(sheets, {f"{name}!C2:C17": "$#,##0" for name in sheets}))
    right = [["Branch", "Revenue", "Orders"], *([t, f"${final[t][0]:,}", str(final[t][1])] for t in towns)]
    early = [list(row) for row in right]
    stale = sorted(zip(rng.sample(range(1, 6), 4), (1, 1, 2, 2), strict=True))
    for row, column in stale:
        value = final[towns[row - 1]][column - 1] - rng.randint(3, 90)
        early[row][column] = f"${value:,}" if column == 1 else str(value)
    total = sum(revenue for revenue, _ in final.values())
    old, new = f"${total - rng.randint(2_000, 30_000):,}", f"${total:,}"
    summary = [*bullets(rng, 2), f"Revenue of all 16 branches: {new}"]
    pages = [(SUMMARY, [line.replace(new, old) for line in summary]), (BRANCHES, []), ("Outlook", bullets(rng))]
    room = Box(2, 4.5, 24, 9)
    deck = Deck(DECK, house_deck(f"{quarter} review", "Northgate sales", pages, add_table(3, early, room)))
    home = Home({DECK: deck.start, BOOK: book.start, **clutter(rng, "Documents")}, results=[DECK, BOOK])

    def tabled(slide: Slide) -> Verdict:
        found = [[list(map(bare, row)) for row in table.rows] for table in slide.having("table")]
        return all_of(
            equal("The list of tables", found, [[list(map(bare, row)) for row in right]]),
            holds(
                all(it <= LARGEST for table in slide.having("table") for it in table.sizes), "No figure was blown up"
            ),
        )

    def summed(slide: Slide) -> Verdict:
        return equal("The summary", list(map(bare, slide.lines)), list(map(bare, summary)))

    cells = [0, *(3 * row + column for row, column in stale)]
    typing = []
    for before, cell in pairwise(cells):
        typing += [f"press('tab', count={cell - before})", "hotkey('shift', 'end')", typed(right[cell // 3][cell % 3])]
    row, column = next(cell for cell in stale if cell[1] == 1)
    partial = f"${sum(final[town][0] for town in towns):,}"

    return Scenario(
        instruction="quarterly-review.pptx was made from early figures, and branch-results.xlsx now has the final ones "
        "for its quarter. Bring all figures in the deck's table of key branches, and the revenue in its summary, up to "
        "date, without rounding. Change nothing else in either file, and save the deck.",
        setup=[home.write, opened(DECK), opened(BOOK)],
        checks=[
            deck.on("table", [BRANCHES], tabled),
            deck.on("total", [SUMMARY], summed),
            deck.unchanged({2: ["text", "formatting"], 3: ["tables"]}),
            renamed(book.unchanged(), "workbook unchanged"),
            home.untouched,
        ],
        solution=[
            *go(f"$'{quarter}'.C2:C17"),
            *switch_to("Impress"),
            *turn_to(2, SUMMARY),
            "press('tab', count=2)",
            "press('f2')",
            f"press('backspace', count={len(old)})",
            typed(new),
            "press('esc', count=2)",
            *turn_to(3, BRANCHES, at=2),
            "press('tab', count=2)",
            "press('f2')",
            "hotkey('ctrl', 'home')",
            *typing,
            "press('esc', count=2)",
            *SAVE,
        ],
        alternatives=[
            Alternative("without separators", deck.edited(rewrite(2, new, f"${total}"))),
            Alternative("pasted with Calc's font size", deck.edited(restyle(2, new, size=11))),
            Alternative("a new table", deck.edited(remove(3, "Branch"), add_table(3, right, room))),
        ],
        near_misses=[
            NearMiss("an early figure stays", "table", deck.edited(rewrite(3, right[row][column], early[row][column]))),
            NearMiss(
                "another quarter's figure",
                "table",
                deck.edited(rewrite(3, right[1][1], f"${results['Q1'][towns[0]][0] + 1:,}")),
            ),
            NearMiss("the table is empty", "table", deck.edited(remove(3, "Branch"), add_table(3, [["", ""]], room))),
            NearMiss("a branch is renamed", "table", deck.edited(rewrite(3, towns[0], "Other"))),
            NearMiss("the early total stays", "total", deck.edited(rewrite(2, new, old))),
            NearMiss("the sign is doubled", "total", deck.edited(rewrite(2, new, f"${new}"))),
            NearMiss(
                "the table is dragged away", "rest unchanged", deck.edited(place(3, room._replace(left=25), "Branch"))
            ),
            NearMiss("a rounded total", "total", deck.edited(rewrite(2, new, f"${total / 1e6:.2f} million"))),
            NearMiss("the total of the key branches", "total", deck.edited(rewrite(2, new, partial))),
            NearMiss("a line of the summary is lost", "total", deck.edited(rewrite(2, summary[0], ""))),
        ],
    )


TASK = Task(
    id="multi/refresh-deck-figures",
    domain="multi",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("hard", "transfer", "lookup", "calculation"),
)
