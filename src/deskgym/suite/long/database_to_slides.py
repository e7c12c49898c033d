import csv
import io
import sqlite3
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from datetime import date, timedelta
from random import Random
from typing import Any

from deskgym import Alternative, Check, Checkpoint, Evidence, Probe, Scenario, Task, Verdict
from deskgym.authoring import looks
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import Home, file, parsing, text, xml
from deskgym.authoring.programs import run_in_box
from deskgym.authoring.prose import states
from deskgym.authoring.sheets import Book, Spreadsheet, block, xlsx
from deskgym.authoring.slides import Deck, Slide, add_slide, read, rewrite
from deskgym.grading.readers import presentation
from deskgym.suite._office import menu, opened
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.calc import _calc
from deskgym.suite.calc._calc import confirm, typed
from deskgym.suite.calc._charts import chart, source, words
from deskgym.suite.impress import _decks as impress
from deskgym.suite.long._code import TERMINAL, Findings, trials
from deskgym.suite.long._moves import commands, to
from deskgym.suite.long._points import Changes, guard, point
from deskgym.suite.vscode import _editor as code

FOLDER = "Documents/Support"
RAW, CLEAN, WORKBOOK, SLIDES = (f"{FOLDER}/{name}" for name in ("raw.csv", "clean.csv", "tickets.xlsx", "review.pptx"))
TEAMS, HEADER = (
    ("Accounts", "Delivery", "Hardware", "Returns", "Software"),
    ("id", "opened", "team", "subject", "effort"),
)
SUBJECTS = (
    "Cannot sign in",
    "Wrong item",
    "Late parcel",
    "Refund please",
    "Screen flickers",
    "Latest invoice",
    "Test drive booking",
)
TITLE, CHARTED, FINDINGS = "Tickets by team", "Workload", "Findings"
STUBS = {"team": "return text", "minutes": "return 0", "is_test": "return False", "first_of_each": "return rows"}
SCRIPT = '''"""Cleans an export of tickets: python3 clean.py raw.csv clean.csv"""

import csv
import sys


def team(text):
    """Without spaces around it, and with only its first letter a capital."""
    return text


def minutes(text):
    """A whole number of minutes, from an effort such as "45 min" or "2 h"."""
    return 0


def is_test(subject):
    """Whether the subject starts with "[test]", in any case."""
    return False


def first_of_each(rows):
    """Each row is a dictionary. Of those with the same "id", the first stays, in its place."""
    return rows


if __name__ == "__main__":
    with open(sys.argv[1], newline="", encoding="utf-8-sig") as raw, open(sys.argv[2], "w", newline="") as clean:
        writer = csv.writer(clean)
        writer.writerow(["id", "team", "minutes"])
        for row in first_of_each(list(csv.DictReader(raw))):
            if not is_test(row["subject"]):
                writer.writerow([row["id"], team(row["team"]), minutes(row["effort"])])
'''
WRITTEN = {
    "team": "return text.strip().capitalize()",
    "minutes": "return int(text.split()[0]) * (60 if text.endswith('h') else 1)",
    "is_test": "return subject.lower().startswith('[test]')",
    "first_of_each": "return [it for n, it in enumerate(rows) if it['id'] not in [each['id'] for each in rows[:n]]]",
}
TRIALS: dict[str, tuple[str, object]] = {
    "team": ("[team(it) for it in (' legal ', 'FIELD WORK', 'Sales')]", ["Legal", "Field work", "Sales"]),
    "minutes": ("[minutes(it) for it in ('7 min', '11 h', '240 min')]", [7, 660, 240]),
    "is_test": (
        "[bool(is_test(it)) for it in ('[Test] a', '[TEST]', 'Test run', 'A [test]')]",
        [True, True, False, False],
    ),
    "first_of_each": ("[it['n'] for it in first_of_each([dict(id=c, n=n) for n, c in enumerate('babca')])]", [0, 1, 3]),
}


def database(rows: Sequence[Sequence[object]]) -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as made:
        made.execute("CREATE TABLE tickets (id INTEGER, opened TEXT, team TEXT, subject TEXT, effort TEXT)")
        made.executemany("INSERT INTO tickets VALUES (?, ?, ?, ?, ?)", rows)
        return made.serialize()


def table(name: str, probe: Probe, wanted: Sequence[Sequence[object]]) -> Checkpoint:
    """The CSV file has this header, and these rows in any order."""

    def judge(evidence: Evidence) -> Verdict:
        with parsing("CSV file"):
            found = [tuple(row) for row in csv.reader(io.StringIO(text(evidence[probe]))) if row]
        rows = [tuple(map(str, row)) for row in wanted]
        wrong = (Counter(found) - Counter(rows)) + (Counter(rows) - Counter(found))
        return all_of(
            equal("The header", found[:1], rows[:1]), equal("The list of missing and surplus rows", list(wrong), [])
        )

    shorter: Changes = {probe: lambda data: data[: data.rstrip().rindex(b"\n")]}
    return point(
        Check(name, [probe], judge),
        {"a row is missing": shorter, "no header": {probe: lambda data: data.partition(b"\n")[2]}},
    )


def charts_on(data: bytes, title: str) -> list[Any]:
    """The XML of the first two charts on the slides with this title."""
    with parsing("presentation"):
        pages = [
            page for page, slide in zip(presentation(data).slides, read(data), strict=True) if slide.title == title
        ]
        found = [each for page in pages for each in page.part.rels.values() if each.reltype.endswith("/chart")]
        return [xml(each.target_part.blob) for each in found[:2]]


def rezipped(old: str, new: str) -> Any:
    """A change to the text of an office file's charts."""

    def change(data: bytes) -> bytes:
        with zipfile.ZipFile(io.BytesIO(data)) as before, zipfile.ZipFile(output := io.BytesIO(), "w") as after:
            for name in before.namelist():
                after.writestr(
                    name,
                    before.read(name).replace(old.encode(), new.encode())
                    if "charts/chart" in name
                    else before.read(name),
                )
        return output.getvalue()

    return change


def build(rng: Random) -> Scenario:
    counts = dict(zip(TEAMS, rng.sample(range(12, 45), 5), strict=True))
    ids, efforts = iter(rng.sample(range(10_000, 99_999), 400)), [10, 15, 25, 45, 60, 120, 180]

    def ticket(
        team: str, first: date = date(2025, 1, 1), days: int = 90, prefix: str = ""
    ) -> tuple[int, str, str, str, str]:
        spelt, effort = rng.choice([team, team, team.lower(), team.upper(), f" {team} "]), rng.choice(efforts)
        return (
            next(ids),
            str(first + timedelta(days=rng.randrange(days))),
            spelt,
            prefix + rng.choice(SUBJECTS),
            f"{effort} min" if effort < 60 else f"{effort // 60} h",
        )

    real = [ticket(team) for team, count in counts.items() for _ in range(count)]
    quarter = [
        *real,
        *rng.sample(real, 9),
        *(ticket(rng.choice(TEAMS), prefix=rng.choice(["[TEST] ", "[test] "])) for _ in range(11)),
    ]
    periods = (date(2024, 10, 2), 90), (date(2025, 4, 1), 29)  # The second ends on the day before the desktop's.
    outside = [ticket(rng.choice(TEAMS), first, days) for first, days in periods for _ in range(25)]
    cleaned = [
        (it[0], it[2].strip().capitalize(), int(it[4].split()[0]) * (60 if it[4].endswith("h") else 1)) for it in real
    ]
    spent = {team: sum(it[2] for it in cleaned if it[1] == team) for team in TEAMS}
    busiest, quietest = max(counts, key=counts.__getitem__), min(counts, key=counts.__getitem__)
    sheet = Spreadsheet(WORKBOOK, xlsx({"Summary": [("Team", "Tickets", "Minutes"), *((team,) for team in TEAMS)]}))
    findings = [
        "Tickets in the quarter: [count]",
        "Team with the most tickets: [team]",
        "Minutes spent in all: [minutes]",
    ]
    deck = Deck(
        SLIDES, impress.house_deck("Support review", "January to March 2025", [(CHARTED, []), (FINDINGS, findings)])
    )
    stored = database(sorted([*quarter, *outside], key=lambda it: it[1]))
    files: dict[str, bytes | str] = {
        f"{FOLDER}/support.db": stored,
        f"{FOLDER}/script/clean.py": SCRIPT,
        WORKBOOK: sheet.start,
        SLIDES: deck.start,
    }
    home = Home(
        {**files, **clutter(rng, "Documents", year=2024)},
        results=[RAW, CLEAN, WORKBOOK, SLIDES, f"{FOLDER}/script/clean.py"],
    )
    script = Findings(
        run_in_box("functions", f"{FOLDER}/script", trials("clean", {name: call for name, (call, _) in TRIALS.items()}))
    )
    facts: dict[str, Any] = {"count": len(real), "team": busiest, "minutes": sum(spent.values())}

    def plotted(book: Book) -> Verdict:
        found = chart(book)
        series = [(source(book, it.cat), source(book, it.val)) for each in vars(found)["_charts"] for it in each.series]
        return all_of(
            equal("The kind of chart", (found.tagname, getattr(found, "barDir", "")), ("barChart", "col")),
            equal(
                "Its series", series, [([row[0] for row in book.rows("Summary!A2:A6").values()], list(counts.values()))]
            ),
        )

    def embedded(evidence: Evidence) -> Verdict:
        found = [
            (
                [it.get("val") for it in each.iterfind(".//{*}barDir")],
                "".join(it.text or "" for it in each.iterfind("{*}chart/{*}title//{*}t")),
                [it.text for it in each.iterfind(".//{*}ser//{*}pt/{*}v")][-10:],
            )
            for each in charts_on(evidence[deck.probe], CHARTED)
        ]
        return equal("The list of the slide's charts", found, [(["col"], TITLE, [*TEAMS, *map(str, counts.values())])])

    def finding(key: str, wrong: object) -> Checkpoint:
        opening = next(line for line in findings if f"[{key}]" in line).partition(":")[0]

        def judge(slide: Slide) -> Verdict:
            line, value = " ".join(it for it in slide.lines if it.startswith(opening)), facts[key]
            alone = (
                states(line, value, lacks=[it for it in TEAMS if it != value]) if key == "team" else states(line, value)
            )
            return all_of(alone, holds("[" not in line, "The brackets are gone", line))

        check = deck.on(f"finding: {key}", [FINDINGS], judge)
        return point(check, {str(wrong): deck.edited(rewrite(3, f"{opening}: {facts[key]}", f"{opening}: {wrong}"))})

    return Scenario(
        instruction=f"Please prepare the support review in {FOLDER}. From support.db, export the tickets that were "
        "opened from January to March 2025 to raw.csv, as they are, with a header. Finish the four functions in "
        "script/clean.py as their comments say, and use it to make clean.csv. From that, fill in the Summary sheet of "
        f'tickets.xlsx, and add a column chart of each team\'s tickets there, titled "{TITLE}". Put that chart on '
        f'the slide "{CHARTED}" of review.pptx, as a chart and not as a picture, and fill in the brackets on the '
        f'slide "{FINDINGS}". Save everything, and leave the database as it is.',
        setup=[
            home.write,
            opened(SLIDES),
            opened(WORKBOOK, "A1"),
            code.editor(f"{FOLDER}/script", "clean.py"),
            *TERMINAL,
        ],
        checks=[
            table("exported", file(RAW), [HEADER, *quarter]),
            *(script.gives(f"function {name}", name, result, None) for name, (_, result) in TRIALS.items()),
            table("cleaned", file(CLEAN), [("id", "team", "minutes"), *cleaned]),
            point(
                sheet.cells("tickets by team", block("Summary!B2", [[it] for it in counts.values()])),
                {"with a duplicate": sheet.edited({"Summary!B2": counts[TEAMS[0]] + 1})},
            ),
            point(
                sheet.cells("minutes by team", block("Summary!C2", [[it] for it in spent.values()])),
                {"hours as minutes": sheet.edited({"Summary!C2": 59})},
            ),
            point(
                sheet.check("chart made", plotted),
                {
                    "of the minutes": {sheet.probe: rezipped("$B$", "$C$")},
                    "with bars": {sheet.probe: rezipped('"col"', '"bar"')},
                },
                after="tickets by team",
                weight=2,
            ),
            point(
                sheet.check("chart titled", lambda book: equal("The title", words(chart(book).title), TITLE)),
                {"another title": {sheet.probe: rezipped(TITLE, "Tickets")}},
                after="chart made",
            ),
            point(
                Check("chart on the slide", [deck.probe], embedded),
                {
                    "without its title": {deck.probe: rezipped(TITLE, "")},
                    "with old data": {deck.probe: rezipped(f">{counts[busiest]}<", ">1<")},
                },
                weight=2,
                gate=True,
            ),
            point(
                Check(
                    "chart in view",
                    [deck.probe],
                    deck.on(
                        "",
                        [CHARTED],
                        lambda slide: holds(
                            all(it.box.within(slide.box) and it.box.width > 8 for it in slide.having("drawing")),
                            "It lies on the slide, and can be read",
                        ),
                    ).judge,
                ),
                {"off the slide": deck.edited(lambda it: setattr(it.slides[1].shapes[-1], "left", 11_000_000))},
                after="chart on the slide",
            ),
            finding("count", len(quarter)),
            finding("team", quietest),
            finding("minutes", facts["minutes"] + 60),
            guard(
                "no other slides",
                deck.probe,
                deck.titles("", ["Support review", CHARTED, FINDINGS]).judge,
                {"a fourth slide": deck.edited(add_slide("Chart"))},
            ),
            sheet.unchanged("Summary!B2:C6", "Summary!A7:C9", free=["drawings"], new_sheets=3, scratch=True),
            home.untouched,
        ],
        preferences=[
            looks.rendered(
                "the review's looks",
                SLIDES,
                [
                    "The chart fills much of its slide, and covers no text.",
                    "The chart's labels can be read.",
                    "The chart has no legend that only repeats its title.",
                ],
            )
        ],
        solution=[
            *commands(f"cd {FOLDER}", "sqlite3 support.db", ".schema", ".headers on", ".mode csv", ".once raw.csv"),
            *commands("SELECT * FROM tickets WHERE opened BETWEEN '2025-01-01' AND '2025-03-31';", ".quit"),
            *to("Visual Studio Code"),
            *code.opened("clean.py"),
            *(
                turn
                for name, stub in STUBS.items()
                for turn in (*code.retyped(code.line_of(SCRIPT, stub), WRITTEN[name]), *code.SAVE)
            ),
            *to("Terminal"),
            *commands("python3 script/clean.py raw.csv clean.csv"),
            *to("LibreOffice Calc"),
            *menu("Sheet", "Insert Sheet from File..."),
            "wait(window='Insert')",
            "wait('Open', role='push-button')",
            typed(Home.path(CLEAN)),
            "press('enter')",
            "wait(window='Text Import')",
            *confirm("Text Import"),
            "click('After current sheet')",
            *confirm("Insert Sheet"),
            *_calc.fill("Summary.B2:B6", "=COUNTIF($clean.B:B;A2)"),
            *_calc.fill("C2:C6", "=SUMIF($clean.B:B;A2;$clean.C:C)"),
            _calc.SAVE,
            *_calc.go("A1:B6"),
            "click('Chart')",
            "wait(window='Chart Type')",
            *(
                turn
                for it in ("Data Range", "Data Series", "Chart Elements")
                for turn in ("click('Next >')", f"wait(window={it!r})")
            ),
            typed(TITLE),
            "click('Display legend')",
            *confirm("Chart Elements", "Finish"),
            "press('esc', count=2)",
            "wait('Sheet', role='menu')",
            "hotkey('ctrl', 'c')",
            _calc.SAVE,
            *to("LibreOffice Impress"),
            *impress.turn_to(2, CHARTED),
            "hotkey('ctrl', 'v')",
            *impress.SAVE,
            "press('esc')",
            *impress.turn_to(3, FINDINGS, at=2),
            "press('tab', count=2)",
            "press('f2')",
            "hotkey('ctrl', 'home')",
            *(
                turn
                for n, (key, value) in enumerate(facts.items())
                for turn in (
                    *["press('down')"] * bool(n),
                    "press('end')",
                    f"press('backspace', count={len(key) + 2})",
                    typed(str(value)),
                )
            ),
            "press('esc', count=2)",
            *impress.SAVE,
        ],
        alternatives=[
            Alternative("an export with a byte order mark", {file(RAW): lambda data: b"\xef\xbb\xbf" + data}),
            Alternative("other line ends", {file(CLEAN): lambda data: data.replace(b"\r\n", b"\n")}),
        ],
    )


TASK = Task(
    id="long/database-to-slides",
    domain="long",
    build=build,
    version=2,
    max_steps=500,
    tags=tags("hard", "coding", "charts", "data-cleaning", "transfer"),
)
