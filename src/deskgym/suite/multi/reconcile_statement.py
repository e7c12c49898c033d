import calendar
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.authoring.pdfs import text_pdf
from deskgym.authoring.sheets import Book, block, same_cells, same_rows, xlsx
from deskgym.core.grade import Verdict
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite.calc._calc import DATE, MONEY, SAVE, Opened, enter, folded, to_calc

FOLDER = "Documents/Statements"


@dataclass(frozen=True)
class Item:
    day: date
    text: str
    reference: str
    cents: int

    def row(self, cleared: str | None) -> list[Any]:
        return [self.day, self.text, self.reference, self.cents / 100, cleared]


def statement(month: int, balance: int, items: list[Item]) -> bytes:
    lines = ["# Tidewater Bank", "Northgate, business checking account 4471-0092"]
    lines += [f"## Statement for {calendar.month_name[month]} 2025", f"Opening balance {balance / 100:,.2f}", ""]
    lines.append(f"    {'Date':12}{'Description':20}{'Reference':10}{'Paid out':>11}{'Paid in':>11}{'Balance':>12}")
    for item in sorted(items, key=lambda item: item.day):
        balance += item.cents
        amount = f"{abs(item.cents) / 100:11,.2f}"
        sides = f"{amount:22}" if item.cents < 0 else f"{amount:>22}"
        lines.append(f"    {item.day}  {item.text:20}{item.reference:10}{sides}{balance / 100:12,.2f}")
    return text_pdf(["\n".join([*lines, "", f"Closing balance {balance / 100:,.2f}"])])


def build(rng: Random) -> Scenario:
    month, numbers = rng.randint(3, 11), iter(rng.sample(range(1000, 9999), 40))

    def items(when: int, count: int) -> list[Item]:
        days = (date(2025, when, n) for n in sorted(rng.sample(range(1, 26), count)))
        return [
            Item(it, rng.choice(FIRMS), f"TX{next(numbers)}", rng.choice([-1, -1, 1]) * rng.randint(4000, 240_000))
            for it in days
        ]

    settled, late, current = items(month - 1, 11), items(month - 1, 1), items(month, 15)
    lookalike, *others = rng.sample(range(15), 6)
    outstanding, mistyped = sorted([lookalike, *others[:2]]), sorted(others[2:4])
    current[lookalike] = replace(current[lookalike], text=current[others[4]].text, cents=current[others[4]].cents)
    charges = [
        Item(date(2025, month, 27), "Account fee", f"BK{next(numbers)}", -rng.randint(900, 3500)),
        Item(date(2025, month, 28), "Interest", f"BK{next(numbers)}", rng.randint(200, 1900)),
    ]
    cleared = [
        replace(it, day=it.day + timedelta(rng.randint(0, 2))) for n, it in enumerate(current) if n not in outstanding
    ]
    cleared += [replace(late[0], day=date(2025, month, 2)), *charges]
    opening, name = rng.randint(4_000_000, 6_000_000), f"statement-2025-{month:02}.pdf"
    files = {
        f"{FOLDER}/statement-2025-{month - 1:02}.pdf": statement(
            month - 1, opening - sum(it.cents for it in settled), settled
        ),
        f"{FOLDER}/{name}": statement(month, opening, cleared),
    }
    true = sorted([*settled, *late], key=lambda item: item.day) + current
    slips = {current[n]: rng.choice([-900, -90, 18, 270]) for n in mistyped}
    rows = [replace(it, cents=it.cents + slips.get(it, 0)).row("Yes" if it in settled else None) for it in true]
    last, row_of = len(rows) + 1, {item: n for n, item in enumerate(true, 2)}
    start = xlsx(
        {"Ledger": [["Date", "Description", "Reference", "Amount", "Cleared"], *rows]},
        {"Ledger!A2:A60": DATE, "Ledger!D2:D60": MONEY},
    )
    sheet = Opened(rng, "Documents/ledger.xlsx", start, files)
    marks = {f"Ledger!E{n}": "yes" for n in row_of.values()} | {
        f"Ledger!E{row_of[current[n]]}": None for n in outstanding
    }
    amounts = {f"Ledger!D{row_of[it]}": it.cents / 100 for it in slips}
    added, area = [it.row("Yes") for it in charges], f"Ledger!A{last + 1}:E200"

    def marked(book: Book) -> Verdict:
        return same_cells(dict(zip(marks, folded(map(book.values.get, marks)), strict=True)), marks)

    def appended(book: Book) -> Verdict:
        return same_rows(map(folded, book.rows(area).values()), [folded(row) for row in added])

    waiting, slipped = row_of[current[lookalike]], row_of[current[mistyped[0]]]
    return Scenario(
        instruction=f"Reconcile ledger.xlsx with the bank's statement for {calendar.month_name[month]} in {FOLDER}. "
        'Put "Yes" under Cleared for each entry whose reference is on the statement, and correct its amount if the '
        "bank's differs. Add whatever is only on the statement below the last entry, with the bank's details and "
        "marked as cleared; money paid out is negative. Change nothing else, and save.",
        setup=[*sheet.setup, setup.start("nautilus", Home.path(FOLDER), window="Statements", element=name)],
        checks=[
            sheet.check("cleared marks", marked),
            sheet.cells("amounts corrected", amounts),
            sheet.check("bank's items added", appended),
            sheet.unchanged(*marks, *amounts, area),
            sheet.home.untouched,
        ],
        solution=[
            f"double_click({name!r})",
            f"wait(window={name!r})",
            *to_calc(),
            *enter(f"E{row_of[late[0]]}", ["Yes"]),
            *enter(f"E{row_of[current[0]]}", ["\n".join("" if n in outstanding else "Yes" for n in range(15))]),
            *(turn for it in slips for turn in enter(f"D{row_of[it]}", [it.cents / 100])),
            *enter(f"A{last + 1}", *added),
            SAVE,
        ],
        alternatives=[
            Alternative("added in the other order", sheet.edited(block(f"Ledger!A{last + 1}", added[::-1]))),
            Alternative("a mark in small letters", sheet.edited({f"Ledger!E{slipped}": "yes"})),
        ],
        near_misses=[
            NearMiss("matched by its amount", "cleared marks", sheet.edited({f"Ledger!E{waiting}": "Yes"})),
            NearMiss(
                "last month's entry is missed", "cleared marks", sheet.edited({f"Ledger!E{row_of[late[0]]}": None})
            ),
            NearMiss("an old mark is removed", "cleared marks", sheet.edited({f"Ledger!E{row_of[settled[0]]}": None})),
            NearMiss("an open entry is marked No", "cleared marks", sheet.edited({f"Ledger!E{waiting}": "No"})),
            NearMiss("a slip stays", "amounts corrected", sheet.edited({f"Ledger!D{slipped}": rows[slipped - 2][3]})),
            NearMiss("the fee is positive", "bank's items added", sheet.edited({f"Ledger!D{last + 1}": -added[0][3]})),
            NearMiss("the fee is not marked", "bank's items added", sheet.edited({f"Ledger!E{last + 1}": None})),
            NearMiss("no interest", "bank's items added", sheet.edited(block(f"Ledger!A{last + 2}", [[None] * 5]))),
            NearMiss(
                "an entry is added again",
                "bank's items added",
                sheet.edited(block(f"Ledger!A{last + 3}", [cleared[0].row("Yes")])),
            ),
            NearMiss(
                "a date is changed", "rest unchanged", sheet.edited({f"Ledger!A{slipped}": date(2025, month, 28)})
            ),
        ],
    )


TASK = Task(
    id="multi/reconcile-statement",
    domain="multi",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("hard", "lookup", "data-entry"),
)
