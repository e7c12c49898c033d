from random import Random
from statistics import median
from typing import Any

from docx.shared import Pt

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal, holds
from deskgym.authoring.documents import Document, Section, Table, plain, removing
from deskgym.core.grade import Change, Probe
from deskgym.suite._material import MONTHS
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, TOWNS
from deskgym.suite.writer._desk import SAVE, Desk, find
from deskgym.suite.writer._papers import LANDSCAPE_ENDS, NEW_PAGE, PORTRAIT_ENDS, Block, paper, prose

PATH = "Documents/Facilities/energy-report.docx"
TITLES = ("Heating systems", "Lighting upgrades", "Cooling loads", "Standby losses", "Solar yield", "Machine rooms")
CRAMPED, SLACK = 500, 24  # Points. A portrait page has room for 468.


def build(rng: Random) -> Scenario:
    # The chapter starts well within the first page. At a page's top, Writer 7.4 may ignore a break's page style.
    titles, wide = rng.sample(TITLES, 5), min(rng.randint(1, 3), 2)
    narrow = rng.choice([n for n in range(5) if n != wide])
    chapters: list[list[Block]] = [[f"# {title}", *prose(rng, rng.randint(2, 3))] for title in titles]
    readings = [
        [town, *(f"{rng.randint(10_000, 99_999):,}.{rng.randrange(10)}" for _ in MONTHS)]
        for town in rng.sample(TOWNS, 6)
    ]
    chapters[wide].insert(2, [["Site", *(month.title() for month in MONTHS)], *readings])
    chapters[narrow].insert(
        2, [["Department", "Share"], *([it, f"{rng.randint(5, 30)}%"] for it in rng.sample(DEPARTMENTS, 3))]
    )
    chapters[0].insert(0, "% Energy report 2025")

    def report(begin: int, end: int) -> list[Block]:
        """Chapters from `begin` to before `end` are in landscape."""
        before, inside, after = (
            [it for each in part for it in each] for part in (chapters[:begin], chapters[begin:end], chapters[end:])
        )
        return [*before, *[PORTRAIT_ENDS] * bool(before), *inside, LANDSCAPE_ENDS, *after]

    desk = Desk(rng, PATH, start := paper([block for chapter in chapters for block in chapter]))

    def pages(found: Document, *, inside: bool) -> list[Section]:
        """The section of each paragraph that is `inside` the table's chapter, or else of each other one."""
        title = ""
        sections: list[Section] = []
        for each in found.all_paragraphs:
            title = plain(each.text) if each.level and each.text.strip() else title
            if each.text.strip() and (title == titles[wide]) == inside:
                sections += found.sections[each.section : each.section + 1]
        return sections

    def turned(found: Document) -> Verdict:
        return equal("The size of the chapter's pages", {it.size for it in pages(found, inside=True)}, {(792, 612)})

    def widened(found: Document) -> Verdict:
        """The table is measured against the last page of its chapter, whatever margins that was given."""
        tables = [it for it in found.blocks if isinstance(it, Table) and it.rows[:1] and it.rows[0][:1] == ["Site"]]
        rooms = [it.size[0] - it.margins[1] - it.margins[3] for it in pages(found, inside=True)]
        fits = tables and rooms and max(CRAMPED, rooms[-1] - SLACK) < tables[0].width < rooms[-1] + SLACK
        if not fits or abs(tables[0].indent) > SLACK:
            return holds(False, "The table reaches from margin to margin", [(it.indent, it.width) for it in tables])
        columns = tables[0].columns
        return holds(median(columns) * len(columns) > CRAMPED, "Most columns are wider than before", columns)

    def unbroken(found: Document) -> Verdict:
        title, breaks = "", []
        for each in found.all_paragraphs:
            title = plain(each.text) if each.level and each.text.strip() else title
            if each.new_page and title != titles[wide] and plain(each.text) != titles[wide + 1]:
                breaks.append(each.text[:40])
        return equal("The list of page breaks in other chapters", breaks, [])

    def other_table(found: Document) -> Verdict:
        widths = [it.width for it in found.tables if it.rows[:1] == [["Department", "Share"]]]
        return holds(all(abs(it - 468) < SLACK for it in widths), "The other table is as wide as before", widths)

    def sized(columns: int, *widths: int) -> dict[Probe, Change]:
        def edit(document: Any) -> None:
            (table,) = (it for it in document.tables if len(it.columns) == columns)
            for column, width in zip(table.columns, widths, strict=True):
                column.width = Pt(width)

        return desk.edited(edit)

    def upright(found: Document) -> Verdict:
        layouts = {(it.size, it.margins) for it in pages(found, inside=False)}
        return equal("The size and margins of the other pages", layouts, {((612, 792), (72, 72, 72, 72))})

    def page_style(title: str, style: str) -> list[str]:
        return [
            *find(title),
            "press('home')",
            *menu("Insert", "More Breaks", "Manual Break..."),
            "wait(window='Insert Break')",
            "press('tab')",
            f"type({style!r})",
            "click('OK')",
            "wait(window='Insert Break', gone=True)",
        ]

    def sizing(*turns: str) -> list[str]:
        """The whole solution, with these turns in the table's dialog."""
        return [
            *page_style(titles[wide], "Landscape"),
            *page_style(titles[wide + 1], "Default"),
            *find("January"),
            *menu("Table", "Properties..."),
            "wait(window='Table Properties')",
            *turns,
            "click('OK')",
            "wait(window='Table Properties', gone=True)",
            *SAVE,
        ]

    def widen(document: Any) -> None:
        (table,) = (it for it in document.tables if len(it.columns) > len(MONTHS))
        for column in table.columns:
            column.width = Pt(648 / len(table.columns))

    def made(blocks: list[Block]) -> dict[Probe, Change]:
        edit: Any = desk.edited(widen)[desk.probe]
        return {desk.probe: lambda _: edit(paper(blocks))}

    def broken(title: str, breaks: int) -> dict[Probe, Change]:
        blocks = report(wide, wide + 1)
        at = blocks.index(f"# {title}") + 1
        return made([*blocks[:at], *[NEW_PAGE] * breaks, *blocks[at:]])

    parted = [*report(wide, wide + 1)]
    at = parted.index(PORTRAIT_ENDS)
    parted[at : at + 2] = parted[at + 1], PORTRAIT_ENDS
    return Scenario(
        instruction="The table of monthly readings in energy-report.docx is too cramped to read. Put the whole chapter "
        "that holds it, from its heading to its last paragraph, on landscape pages of its own, on the same US Letter "
        "paper, and widen the table to reach from margin to margin. All other chapters stay in portrait with their "
        "present margins. Change nothing else, and save.",
        setup=desk.setup,
        checks=[
            desk.check("chapter in landscape", turned),
            desk.check("table widened", widened),
            desk.check("other chapters in portrait", upright),
            desk.check("other table kept", other_table),
            desk.check("no blank page", lambda found: holds(all(found.page_openings), "no break leaves a blank page")),
            desk.check("no other break", unbroken),
            desk.worded("wording kept", start),
            desk.styled("formatting kept", start, ignore=["pages", "margins", "breaks"]),
            desk.home.untouched,
        ],
        solution=sizing("click('Automatic', role='radio-button')"),
        alternatives=[
            Alternative("sections with equal margins", made(report(wide, wide + 1))),
            Alternative(
                "the width is typed",
                solution=sizing("click('Width', role='spin-button')", "hotkey('ctrl', 'a')", r"type('9.4\t')"),
            ),
        ],
        near_misses=[
            NearMiss("the heading stays behind", "chapter in landscape", made(parted)),
            NearMiss("all before it is turned too", "other chapters in portrait", made(report(0, wide + 1))),
            NearMiss("it never turns back", "other chapters in portrait", made(report(wide, len(chapters)))),
            NearMiss("a blank page in the chapter", "no blank page", broken(titles[wide], 2)),
            NearMiss("a break in another chapter", "no other break", broken(titles[0], 1)),
            NearMiss("as cramped as before", "table widened", desk.holding(report(wide, wide + 1))),
            NearMiss("one column has all the room", "table widened", sized(len(MONTHS) + 1, *[42] * len(MONTHS), 240)),
            NearMiss("the other table is narrowed", "other table kept", sized(2, 108, 108)),
            NearMiss("a row is lost", "wording kept", desk.edited(removing(readings[2][1]))),
        ],
    )


TASK = Task(
    id="writer/landscape-table", domain="writer", build=build, version=2, max_steps=80, tags=tags("medium", "layout")
)
