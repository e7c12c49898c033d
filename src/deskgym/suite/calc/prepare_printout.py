from random import Random
from typing import Any

from openpyxl.workbook import Workbook

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import equal, holds
from deskgym.authoring.sheets import Book, xlsx
from deskgym.core.actions import Turns
from deskgym.core.grade import Change, Probe, Verdict
from deskgym.suite._material import FIRMS
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, STREETS, TOWNS, day, people, phone
from deskgym.suite.calc._calc import DATE, MONEY, SAVE, Opened, confirm, typed

HEADER = ("Delivery", "Date", "Customer", "Street", "Town", "Contact", "Phone", "Goods", "Boxes", "Our cost", "Margin")
PAPERS = {"A4": 9, "Legal": 5, "A3": 8}
"""By their numbers in the file format."""


def build(rng: Random) -> Scenario:
    paper, contacts = rng.choice(list(PAPERS)), people(rng, 30)
    rows = [
        (
            f"DL-{7000 + n}", when, rng.choice(FIRMS), f"{rng.randint(2, 480)} {rng.choice(STREETS)}",
            rng.choice(TOWNS), rng.choice(contacts).name, phone(rng), rng.choice(PRODUCTS), rng.randint(1, 30),
            rng.randint(4000, 90_000) / 100, rng.randint(5, 40) / 100,
        )
        for n, when in enumerate(sorted(day(rng) for _ in range(rng.randint(100, 150))))
    ]  # fmt: skip
    last = len(rows) + 1
    formats = {f"Deliveries!B2:B{last}": DATE, f"Deliveries!J2:J{last}": MONEY, f"Deliveries!K2:K{last}": "0%"}
    sheet = Opened(rng, "Documents/deliveries.xlsx", xlsx({"Deliveries": [HEADER, *rows]}, formats))

    def page(book: Book) -> Any:
        return book.sheet("Deliveries")

    def one_wide(book: Book) -> Verdict:
        fitting, setup = page(book).sheet_properties.pageSetUpPr, page(book).page_setup
        wide, tall = (1 if it is None else it for it in (setup.fitToWidth, setup.fitToHeight))
        found = f"{wide} wide and {tall or 'any number'} tall" if fitting and fitting.fitToPage else "a fixed scale"
        return holds(
            found.startswith("1 wide") and (tall == 0 or tall >= 6), "It is fitted to one page's width only", found
        )

    def area(book: Book) -> Verdict:
        found = str(page(book).print_area).replace("$", "").partition("!")[2]
        ends = found.removeprefix("A1:I").removeprefix("A2:I")
        return holds(ends.isdecimal() and int(ends) >= last, f"The print range is A1:I{last}", found)

    def altered(part: str = "", **attributes: object) -> dict[Probe, Change]:
        def change(book: Workbook) -> None:
            for name, value in attributes.items():
                setattr(getattr(book["Deliveries"], part) if part else book["Deliveries"], name, value)

        return sheet.edited(change=change)

    def hide(book: Workbook) -> None:
        book["Deliveries"].column_dimensions["J"].hidden = True

    def laid_out(printed: str) -> Turns:
        return [
            *menu("Format", "Print Ranges", "Edit..."),
            "wait(window='Edit Print Ranges')",
            typed(f"\t{printed}\t\t$1"),
            *confirm("Edit Print Ranges"),
            *menu("Format", "Page Style..."),
            "wait(window='Page Style')",
            "click('Page', role='page-tab')",
            "wait('Landscape')",
            "hotkey('alt', 'f')",
            typed(paper),
            "click('Landscape')",
            "click('Sheet', role='page-tab')",
            "wait('Scaling mode:')",
            "hotkey('alt', 'm')",
            "press('down')",
            "wait('Height in pages:')",
            "click('Height in pages:', role='check-box')",
            *confirm("Page Style"),
            SAVE,
        ]

    return Scenario(
        instruction=f"The drivers get deliveries.xlsx on paper. Set it up to print on {paper} in landscape, scaled "
        "automatically to one page wide and as many pages long as it needs, with the header row at the top of every "
        "page. Our cost and Margin must not be printed, but must stay visible on screen. Do not print it or change any "
        "cells; just save it.",
        setup=sheet.setup,
        checks=[
            sheet.check(
                "paper",
                lambda book: equal(
                    f"The paper's number ({paper} is {PAPERS[paper]})", page(book).page_setup.paperSize, PAPERS[paper]
                ),
            ),
            sheet.check(
                "landscape", lambda book: equal("The orientation", page(book).page_setup.orientation, "landscape")
            ),
            sheet.check("one page wide", one_wide),
            sheet.check(
                "header repeats", lambda book: equal("The range of repeated rows", page(book).print_title_rows, "$1:$1")
            ),
            sheet.check("print range", area),
            sheet.unchanged(free=["printing"]),
            sheet.home.untouched,
        ],
        solution=laid_out(f"$A$1:$I${last}"),
        alternatives=[
            Alternative("whole columns", solution=laid_out("$A:$I")),
            Alternative("a generous limit on the length", altered("page_setup", fitToHeight=99)),
        ],
        near_misses=[
            NearMiss("Letter", "paper", altered("page_setup", paperSize=1)),
            NearMiss("portrait", "landscape", altered("page_setup", orientation="portrait")),
            NearMiss("all on one page", "one page wide", altered("page_setup", fitToHeight=1)),
            NearMiss("two pages wide", "one page wide", altered("page_setup", fitToWidth=2)),
            NearMiss("a delivery repeats too", "header repeats", altered(print_title_rows="1:2")),
            NearMiss("the cost is printed", "print range", altered(print_area=f"A1:J{last}")),
            NearMiss("the last delivery is cut off", "print range", altered(print_area=f"A1:I{last - 1}")),
            NearMiss("the cost is hidden", "rest unchanged", sheet.edited(change=hide)),
        ],
    )


TASK = Task(
    id="calc/prepare-printout",
    domain="calc",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "layout", "settings"),
)
