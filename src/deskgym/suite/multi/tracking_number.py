from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring import setup
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home
from deskgym.authoring.sheets import Book, Spreadsheet
from deskgym.core.grade import Verdict
from deskgym.suite._material import FIRMS, workbook
from deskgym.suite._office import opened
from deskgym.suite._tags import tags

PATH, NOTE = "Documents/shipments.xlsx", "Documents/dispatch-note.txt"


def build(rng: Random) -> Scenario:
    shipments = [(firm, f"TRK{rng.randrange(10**8, 10**9)}") for firm in rng.sample(FIRMS, 9)]
    *open_, (firm, number) = rng.sample(shipments, 3)
    header, row = ("Customer", "Tracking number"), shipments.index((firm, number)) + 2
    start = [header, *((name, None if (name, code) in (*open_, (firm, number)) else code) for name, code in shipments)]
    note = f"Dispatch note\n\nThe parcel for {firm} left the warehouse this morning.\nIts tracking number is\n{number}"
    sheet = Spreadsheet(PATH, workbook("Shipments", start))
    home = Home({PATH: sheet.start, NOTE: note}, results=[PATH])
    cell, other = f"Shipments!B{row}", f"Shipments!B{shipments.index(open_[0]) + 2}"

    def entered(book: Book) -> Verdict:
        return equal(f"The text in {cell}", str(book.values.get(cell, "")).strip(), number)

    return Scenario(
        instruction="The open dispatch note gives a parcel's tracking number. Enter it for that customer in "
        "shipments.xlsx, change nothing else, and save the spreadsheet.",
        setup=[
            home.write,
            opened(PATH),
            setup.start("gedit", home.path(NOTE), window="dispatch-note.txt"),
        ],
        checks=[sheet.check("tracking number", entered), sheet.unchanged(cell), home.untouched],
        solution=[
            "hotkey('ctrl', 'end')",
            "hotkey('shift', 'home')",
            "hotkey('ctrl', 'c')",
            f"click('B{row}')",
            "hotkey('ctrl', 'v')",
            "hotkey('ctrl', 's')",
        ],
        alternatives=[Alternative("with spaces around it", sheet.edited({cell: f" {number} "}))],
        near_misses=[
            NearMiss("a digit is missing", "tracking number", sheet.edited({cell: number[:-1]})),
            NearMiss("without its letters", "tracking number", sheet.edited({cell: int(number[3:])})),
            NearMiss("with more of the note", "tracking number", sheet.edited({cell: f"number is {number}"})),
            NearMiss("also entered for another customer", "rest unchanged", sheet.edited({other: number})),
        ],
    )


TASK = Task(id="multi/tracking-number", domain="multi", build=build, version=2, tags=tags("easy", "transfer"))
