from random import Random

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import same_items
from deskgym.suite._material import FIRMS, cells, workbook
from deskgym.suite._tags import tags

PATH, NOTE = "/home/user/Documents/shipments.xlsx", "/home/user/Documents/dispatch-note.txt"
SHEET = probes.file(PATH)


def build(rng: Random) -> Scenario:
    shipments = [(firm, f"TRK{rng.randrange(10**8, 10**9)}") for firm in rng.sample(FIRMS, 9)]
    *open_, (firm, number) = rng.sample(shipments, 3)
    header, row = ("Customer", "Tracking number"), shipments.index((firm, number)) + 2
    start = [header, *((name, None if (name, code) in (*open_, (firm, number)) else code) for name, code in shipments)]
    note = f"Dispatch note\n\nThe parcel for {firm} left the warehouse this morning.\nIts tracking number is\n{number}"

    def entered(evidence: Evidence) -> Verdict:
        found = readers.sheets(evidence[SHEET])
        actual = {f"{sheet}!{at}": value for sheet, filled in found.items() for at, value in filled.items()}
        expected = {f"Shipments!{at}": value for at, value in (cells(start) | {f"B{row}": number}).items()}
        return same_items("The cells", actual, expected)

    return Scenario(
        instruction="The open dispatch note gives a parcel's tracking number. Enter it for that customer in "
        "shipments.xlsx, change nothing else, and save the spreadsheet.",
        setup=[
            setup.write_files({PATH: workbook("Shipments", start), NOTE: note}),
            setup.start("libreoffice", PATH, window="shipments.xlsx"),
            setup.start("gedit", NOTE, window="dispatch-note.txt"),
        ],
        checks=[Check("tracking number", [SHEET], entered)],
        solution=[
            "hotkey('ctrl', 'end')",
            "hotkey('shift', 'home')",
            "hotkey('ctrl', 'c')",
            f"click('B{row}')",
            "hotkey('ctrl', 'v')",
            "hotkey('ctrl', 's')",
        ],
    )


TASK = Task(id="multi/tracking-number", domain="multi", build=build, tags=tags("easy", "editing"))
