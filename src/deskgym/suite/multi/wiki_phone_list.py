from collections.abc import Iterable, Sequence
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.documents import same_lines
from deskgym.authoring.files import Home, replaced
from deskgym.authoring.sheets import Spreadsheet, xlsx
from deskgym.authoring.wiki import Wiki, read_page
from deskgym.core.grade import Change, Probe
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, clutter, people
from deskgym.suite.multi._intranet import EDIT, PUBLISH, intranet, page
from deskgym.suite.writer._desk import switch_to

BOOK, PAGE = "Documents/Facilities/staff-moves.xlsx", "office:phone_list"
HEADER, CLOSING = "^ Name ^ Department ^ Room ^ Extension ^", "In an emergency, dial 0 for reception."


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _page(rows: Iterable[Sequence[str]]) -> str:
    return page("Phone list", "Sorted by family name.", "", HEADER, *map(_row, rows), "", CLOSING)


def build(rng: Random) -> Scenario:
    staff = sorted(people(rng, 20), key=lambda person: person.family)
    rooms, extensions = iter(rng.sample(range(101, 399), 30)), iter(rng.sample(range(4100, 4999), 30))
    rows = [[it.name, rng.choice(DEPARTMENTS), str(next(rooms)), str(next(extensions))] for it in staff]
    joins, leaves, stays, planned, *moving = rng.sample(range(1, len(rows)), 6)
    moved = {n: [*rows[n][:2], str(next(rooms)), str(next(extensions))] for n in (*moving, planned)}
    moves = [["Moves", "Confirmed", *moved[n]] for n in moving] + [["Moves", "Planned", *moved[planned]]]
    moves += [["Joins", "Confirmed", *rows[joins]], ["Leaves", "Confirmed", *rows[leaves][:2]]]
    moves += [["Leaves", "Withdrawn", *rows[stays][:2]]]
    entries = [[int(it) if it.isdigit() else it for it in move] for move in rng.sample(moves, len(moves))]
    header = ["Change", "Status", "Name", "Department", "New room", "New extension"]
    book = Spreadsheet(Home.path(BOOK), xlsx({"Moves": [header, *entries]}))
    home = Home({BOOK: book.start, **clutter(rng, "Documents/Facilities")}, results=[BOOK])
    start = _page(row for n, row in enumerate(rows) if n != joins)
    right = {n: moved[n] if n in moving else row for n, row in enumerate(rows) if n != leaves}
    wiki = Wiki({PAGE: start, **intranet(rng, {PAGE: "Phone list"})})

    def table(markup: str) -> list[str]:
        rows = [line for line in read_page(markup) if line.kind == "row"]
        return ["(a new table) " * bool(n and it.spaced) + it.text for n, it in enumerate(rows)]

    def updated(evidence: Evidence) -> Verdict:
        return same_lines("The table", table(wiki.page(evidence, PAGE)), table(_page(right.values())))

    def rest(evidence: Evidence) -> Verdict:
        found, wanted = (
            [it.text for it in read_page(text) if it.kind != "row"] for text in (wiki.page(evidence, PAGE), start)
        )
        return same_lines("The text around the table", found, wanted)

    def holding(listed: Iterable[Sequence[str]]) -> dict[Probe, Change]:
        return wiki.edited({PAGE: _page(listed)})

    turns, line = [], -start.splitlines().index(HEADER) - 1
    for n in sorted([joins, leaves, *moving]):
        turns += [f"press('down', count={n - line})"] * (n > line)
        turns += ["hotkey('shift', 'down')"] * (n != joins)
        turns += ["press('delete')" if n == leaves else f"type({_row(right[n]) + chr(10)!r})"]
        line = n + 1
    name, others = "table updated", [row for n, row in right.items() if n != joins]
    return Scenario(
        instruction="Bring the phone list on our wiki, which is open in the browser, up to date with the confirmed "
        "changes in staff-moves.xlsx: people who move, join or leave. Keep it sorted as it is, and change "
        "nothing else.",
        services=[wiki],
        setup=[home.write, chromium(wiki.url, window="Welcome"), opened(BOOK)],
        checks=[
            Check(name, [wiki.probe], updated),
            Check("rest of the page", [wiki.probe], rest),
            wiki.untouched(PAGE),
            book.unchanged(),
            home.untouched,
        ],
        solution=[
            *switch_to("Google Chrome"),
            "click('Phone list', role='link')",
            "wait(window='Phone list')",
            *EDIT,
            *turns,
            *PUBLISH,
        ],
        alternatives=[Alternative("the cells are padded otherwise", wiki.edited({PAGE: replaced(" | ", "|")}))],
        near_misses=[
            NearMiss("a move is overlooked", name, holding((right | {moving[0]: rows[moving[0]]}).values())),
            NearMiss("the planned move is made", name, holding((right | {planned: moved[planned]}).values())),
            NearMiss("the newcomer is missing", name, holding(others)),
            NearMiss("the newcomer is out of order", name, holding([rows[joins], *others])),
            NearMiss("the leaver stays", name, holding(right.get(n, row) for n, row in enumerate(rows))),
            NearMiss("a withdrawn notice is acted on", name, holding(row for n, row in right.items() if n != stays)),
            NearMiss("a blank line parts the table", name, wiki.edited({PAGE: replaced("|\n|", "|\n\n|", 1)})),
            NearMiss("only previewed", name, wiki.edited({PAGE: start})),
            NearMiss("the closing line is lost", "rest of the page", wiki.edited({PAGE: replaced(CLOSING, "")})),
        ],
    )


TASK = Task(
    id="multi/wiki-phone-list", domain="multi", build=build, version=2, tags=tags("medium", "transfer", "data-entry")
)
