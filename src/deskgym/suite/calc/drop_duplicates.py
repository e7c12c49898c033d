from datetime import date, timedelta
from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import equal
from deskgym.authoring.sheets import Book, block, xlsx
from deskgym.core.grade import Change, Probe, Verdict
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import people
from deskgym.suite.calc._calc import DATE, SAVE, Opened, enter, fill, filtered, go

WORKSHOPS = ("Negotiation", "Forecasting", "Safe lifting", "Public speaking", "First aid", "Stock control")
MEALS = ("Standard", "Vegetarian", "Vegan", "Gluten-free")
AREA = "Sign-ups!A2:E1000"


def build(rng: Random) -> Scenario:
    crowd = people(rng, 40)
    namesakes = [(person, firm) for person in crowd[:8] for firm in rng.sample(FIRMS, 2)]
    guests = [*namesakes, *((person, rng.choice(FIRMS)) for person in crowd[8 : rng.randint(34, 40)])]
    histories = []
    for n, (person, firm) in enumerate(guests):
        address = person.address(f"{firm.split()[0]}.example")
        days = sorted(rng.sample(range(40), 2 if n == 0 else rng.choice([1, 1, 1, 2, 2, 3])))
        spellings = rng.sample([address, address, address.upper(), address.title()], len(days))
        histories.append(
            [
                (date(2025, 3, 3) + timedelta(after), person.name, spelling, rng.choice(WORKSHOPS), rng.choice(MEALS))
                for after, spelling in zip(days, spellings, strict=True)
            ]
        )
    rows = [row for history in histories for row in history]
    rng.shuffle(rows)
    latest, last = [history[-1] for history in histories], len(rows) + 1
    tables: dict[str, list[Any]] = {
        "Sign-ups": [("Submitted", "Name", "Email", "Workshop", "Meal"), *rows],
        "Rooms": [("Workshop", "Seats"), *((name, rng.randint(10, 24)) for name in WORKSHOPS)],
    }
    sheet = Opened(rng, "Documents/training-day.xlsx", xlsx(tables, {f"Sign-ups!A2:A{last}": DATE}))

    def no_gaps(book: Book) -> Verdict:
        filled = book.rows(AREA)
        return equal("The list of empty rows", [n for n in range(2, max(filled, default=0)) if n not in filled], [])

    def leaving(*kept: tuple[object, ...]) -> dict[Probe, Change]:
        return sheet.edited(block("Sign-ups!A2", [[None] * 5] * len(rows)) | block("Sign-ups!A2", kept))

    return Scenario(
        instruction="Some people signed up for the training day more than once. In training-day.xlsx, keep only the "
        "most recently submitted row for each email address (capitals make no difference) and delete the others, "
        "leaving no empty rows in between. The order of the rows does not matter, but change nothing else. Save the "
        "file.",
        setup=sheet.setup,
        checks=[
            sheet.rows("latest sign-ups", AREA, latest),
            sheet.check("no gaps", no_gaps),
            sheet.unchanged(AREA),
            sheet.home.untouched,
        ],
        solution=[
            *enter("F1", ["Later"]),
            *fill(f"F2:F{last}", f'=COUNTIFS($C$2:$C${last},C2,$A$2:$A${last},">"&A2)'),
            *go("F2"),
            "click('Sort Ascending')",
            *go(f"{len(latest) + 2}:{last}"),
            "hotkey('ctrl', '-')",
            *go(f"F1:F{last}"),
            "press('delete')",
            SAVE,
        ],
        alternatives=[
            Alternative("in another order", leaving(*sorted(latest, reverse=True))),
            Alternative("filter buttons are left", filtered(sheet, "Sign-ups", f"A1:E{last}")),
        ],
        near_misses=[
            NearMiss("the earliest are kept", "latest sign-ups", leaving(*(history[0] for history in histories))),
            NearMiss("a duplicate is left", "latest sign-ups", leaving(*latest, histories[0][0])),
            NearMiss("namesakes are taken for one", "latest sign-ups", leaving(*{it[1]: it for it in latest}.values())),
            NearMiss(
                "the addresses are rewritten",
                "latest sign-ups",
                leaving(*((*it[:2], it[2].lower(), *it[3:]) for it in latest)),
            ),
            NearMiss("dates became text", "latest sign-ups", leaving(*((str(it[0]), *it[1:]) for it in latest))),
            NearMiss("a row is cleared, not deleted", "no gaps", leaving(latest[0], (), *latest[1:])),
            NearMiss("the helper column is left", "rest unchanged", sheet.edited({"Sign-ups!F1": "Later"})),
        ],
    )


TASK = Task(
    id="calc/drop-duplicates", domain="calc", build=build, version=2, max_steps=60, tags=tags("hard", "data-cleaning")
)
