from datetime import date, datetime, time
from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring import setup
from deskgym.authoring.compare import all_of, holds
from deskgym.authoring.files import Home
from deskgym.authoring.sheets import Book, block, same_rows, xlsx
from deskgym.core.grade import Change, Probe, Verdict
from deskgym.suite._tags import tags
from deskgym.suite.calc._calc import DATE, MONEY, SAVE, Opened, enter, folded, to_calc
from deskgym.suite.multi._receipts import SHOPS, Receipt, photograph, receipt

FOLDER = "Pictures/Receipts"


def entry(bill: Receipt) -> list[Any]:
    return [bill.day, bill.shop, "Cash" if bill.cash else "Card", bill.tax / 100, bill.total / 100]


def build(rng: Random) -> Scenario:
    month = rng.randint(4, 11)
    days = [date(2025, each, n) for each in (month - 2, month - 1) for n in sorted(rng.sample(range(1, 29), 9))]
    earlier = [receipt(rng, rng.choice(list(SHOPS)), when) for when in days]
    shops, new_days = rng.sample(list(SHOPS), 5), sorted(rng.sample(range(1, 29), 5))
    new = [receipt(rng, shop, date(2025, month, n)) for shop, n in zip(shops, new_days, strict=True)]
    booked = earlier[-rng.randint(1, 3)]
    shots, number = rng.sample([*new, booked], 6), rng.randint(2000, 8000)
    names = [f"IMG_{number + n}.jpg" for n in range(len(shots))]
    photos = {f"{FOLDER}/{name}": photograph(rng, bill) for name, bill in zip(names, shots, strict=True)}
    rows = [["Date", "Shop", "Paid by", "Sales tax", "Total"], *map(entry, earlier)]
    summary = [
        ("Paid by", "Spent"),
        *((it, f"=SUMIF(Expenses!C2:C200,A{n},Expenses!E2:E200)") for n, it in ((2, "Card"), (3, "Cash"))),
    ]
    start = xlsx(
        {"Expenses": rows, "Summary": summary},
        {"Expenses!A2:A60": DATE, "Expenses!D2:E60": MONEY, "Summary!B2:B3": MONEY},
    )
    sheet = Opened(rng, "Documents/bookkeeping.xlsx", start, photos)
    first, right = len(rows) + 1, [entry(bill) for bill in new]
    area = f"Expenses!A{first}:E200"

    def entered(book: Book) -> Verdict:
        found = [[it.date() if isinstance(it, datetime) else it for it in row] for row in book.rows(area).values()]
        padded = [it for row in found for it in row[2:3] if isinstance(it, str) and it != it.strip()]
        return all_of(
            same_rows(map(folded, found), [folded(row) for row in right]),
            holds(not padded, "The summary counts each way of paying, which has no spaces around it", padded),
        )

    def having(*entries: list[Any]) -> dict[Probe, Change]:
        return sheet.edited(block(f"Expenses!A{first}", [*entries, [None] * 5]))

    def with_first(column: int, value: object) -> dict[Probe, Change]:
        return having([*right[0][:column], value, *right[0][column + 1 :]], *right[1:])

    return Scenario(
        instruction="I photographed my receipts; they are in Pictures/Receipts. Add each one that is not booked yet to "
        "the Expenses sheet of bookkeeping.xlsx, in a row below the existing entries and filled in like them. Change "
        "nothing else, and save.",
        setup=[*sheet.setup, setup.start("nautilus", Home.path(FOLDER), window="Receipts", element=names[0])],
        checks=[sheet.check("receipts entered", entered), sheet.unchanged(area), sheet.home.untouched],
        solution=[
            f"double_click({names[0]!r})",
            f"wait(window={names[0]!r})",
            *(turn for name in names[1:] for turn in ("press('right')", f"wait(window={name!r})")),
            *to_calc(),
            *enter(f"A{first}", *right),
            SAVE,
        ],
        alternatives=[
            Alternative("in another order", having(*right[::-1])),
            Alternative("a date with its time", with_first(0, datetime.combine(new[0].day, time(12, 8)))),
            Alternative("a shop in capitals", with_first(1, new[0].shop.upper())),
        ],
        near_misses=[
            NearMiss("one is left out", "receipts entered", having(*right[:-1])),
            NearMiss("one is booked twice", "receipts entered", having(*right, entry(booked))),
            NearMiss("another year", "receipts entered", with_first(0, new[0].day.replace(year=2026))),
            NearMiss("a date as text", "receipts entered", with_first(0, f"{new[0].day:%d %b %Y}")),
            NearMiss("another shop", "receipts entered", with_first(1, new[1].shop)),
            NearMiss("paid the other way", "receipts entered", with_first(2, "Card" if new[0].cash else "Cash")),
            NearMiss("with the card's number", "receipts entered", with_first(2, "Card 4417")),
            NearMiss("the summary misses it", "receipts entered", with_first(2, f"{right[0][2]} ")),
            NearMiss("no tax", "receipts entered", with_first(3, None)),
            NearMiss("the subtotal", "receipts entered", with_first(4, new[0].subtotal / 100)),
            NearMiss("an old entry is changed", "rest unchanged", sheet.edited({f"Expenses!E{first - 1}": 0.5})),
        ],
    )


TASK = Task(
    id="multi/enter-receipts",
    domain="multi",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("hard", "reading-pictures", "data-entry"),
)
