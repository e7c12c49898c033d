import re
from dataclasses import replace
from itertools import chain
from random import Random

from deskgym import Alternative, Check, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import equal
from deskgym.authoring.sheets import Book, same_cells, xlsx
from deskgym.authoring.web import SearchSite
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.calc._calc import SAVE, Opened, enter, to_calc
from deskgym.suite.chromium import _listings
from deskgym.suite.chromium._moves import follow

PATH, FILLED, QUIET = "Documents/contractors.xlsx", "gaps filled", "nothing sent to the directory"


def comparable(value: object) -> str:
    """A phone number may have any punctuation, and an address any case."""
    text = str(value).strip().casefold()
    return text if "@" in text else re.sub(r"[\s().-]", "", text)


def build(rng: Random) -> Scenario:
    towns = rng.sample(TOWNS, 4)
    listed = [
        replace(it, email=f"{rng.choice(['office', 'info', 'desk', 'jobs'])}{rng.randint(2, 99)}@{it.id}.example")
        for it in _listings.businesses(rng, towns)
    ]
    ours = sorted(rng.sample(listed, 22), key=lambda it: it.name)
    *lacking, direct = rng.sample(ours, 4)
    elsewhere = rng.choice([town for town in towns if town != lacking[0].town])
    namesake = replace(
        lacking[0], town=elsewhere, phone="200-555-0142", email=f"hello@{elsewhere.lower()}-crew.example"
    )
    site = SearchSite(businesses=[*listed, namesake])
    row = {it.name: number for number, it in enumerate(ours, 2)}
    gaps = [(lacking[0], "D"), (lacking[0], "E"), (lacking[1], "D"), (lacking[2], "E")]
    wanted = {f"Contractors!{column}{row[it.name]}": it.phone if column == "D" else it.email for it, column in gaps}
    table: list[list[str | None]] = [["Business", "Trade", "Town", "Phone", "Email"]]
    table += [[it.name, it.category, it.town, "990-555-0117" if it == direct else it.phone, it.email] for it in ours]
    for it, column in gaps:
        table[row[it.name] - 1]["ABCDE".index(column)] = None
    book = Opened(rng, PATH, xlsx({"Contractors": table}))
    first_phone, first_email, _, last = wanted

    def filled(found: Book) -> Verdict:
        values = {at: comparable(found.values[at]) for at in wanted if at in found.values}
        return same_cells(values, {at: comparable(value) for at, value in wanted.items()})

    def look_up(name: str, town: str) -> list[str]:
        index = int(name == namesake.name and town > elsewhere)
        return [
            "wait('Business name', role='entry')",
            "click('Business name', role='entry', count=3)",
            rf"type('{name}\n')",
            f"wait({'2 businesses found' if name == namesake.name else '1 business found'!r})",
            f"click({name!r}, role='link', index={index})",
            f"wait(window='{name}, {town}')",
        ]

    searching = look_up(lacking[0].name, lacking[0].town)
    for it in lacking[1:]:
        searching += [*follow("Business directory", "Businesses"), *look_up(it.name, it.town)]

    return Scenario(
        instruction="Some phone numbers and email addresses are missing from contractors.xlsx. Look them up in the "
        "Findwell business directory, which is open in the browser, and fill in the gaps. Leave the details that we "
        "already have, and the directory, as they are, and save the file.",
        services=[site],
        setup=[chromium(f"https://{site.hosts[0]}/directory", window="Findwell"), *book.setup],
        checks=[
            book.check(FILLED, filled),
            book.unchanged(*wanted),
            Check(QUIET, [site.probe], lambda it: equal("What was sent", list(chain(*site.read(it).values())), [])),
            book.home.untouched,
        ],
        solution=[
            "click('Google Chrome', role='push-button')",
            *searching,
            *to_calc(),
            *(turn for at, value in wanted.items() for turn in enter(at.partition("!")[2], [value])),
            SAVE,
        ],
        alternatives=[
            Alternative(
                "a number in brackets", book.edited({first_phone: f"({wanted[first_phone].replace('-', ') ', 1)}"})
            ),
            Alternative("an address in capitals", book.edited({last: wanted[last].upper()})),
        ],
        near_misses=[
            NearMiss("the namesake's number", FILLED, book.edited({first_phone: namesake.phone})),
            NearMiss("the namesake's address", FILLED, book.edited({first_email: namesake.email})),
            NearMiss("an edit is sent", QUIET, site.edited(lambda it: it["edits"].append({"business": direct.id}))),
            NearMiss("a gap is left", FILLED, book.edited({last: None})),
            NearMiss(
                "our own number is replaced by the directory's",
                "rest unchanged",
                book.edited({f"Contractors!D{row[direct.name]}": direct.phone}),
            ),
        ],
    )


TASK = Task(
    id="multi/complete-contacts",
    domain="multi",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("medium", "lookup", "transfer"),
)
