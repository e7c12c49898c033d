from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.files import Home
from deskgym.authoring.sheets import CENT, Spreadsheet, block
from deskgym.suite._material import FIRMS, workbook
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.calc._calc import SAVE, enter, go

PATH = "Documents/orders.xlsx"


def build(rng: Random) -> Scenario:
    orders = [(rng.choice(FIRMS), rng.randint(2, 60), rng.randint(150, 9900) / 100) for _ in range(rng.randint(14, 30))]
    rows = [("Customer", "Quantity", "Unit price"), *orders]
    totals = block("Orders!D2", ([count * price] for _, count, price in orders))
    sheet = Spreadsheet(PATH, workbook("Orders", rows))
    home = Home({PATH: sheet.start, **clutter(rng, "Documents", 2)}, results=[PATH])
    last = f"Orders!D{len(rows)}"

    return Scenario(
        instruction='In orders.xlsx, give column D the header "Total" and fill it with what each order comes to '
        "(quantity times unit price). Change nothing else, and save the file.",
        setup=[home.write, opened(PATH)],
        checks=[
            sheet.cells("header", {"Orders!D1": "Total"}),
            sheet.cells("totals", totals, CENT),
            sheet.unchanged(f"Orders!D1:D{len(rows)}"),
            home.untouched,
        ],
        solution=[
            "click('D1')",
            r"type('Total\n')",
            f"wait('D{len(rows)}')",
            f"click('D{len(rows)}', modifiers='shift')",
            "type('=B2*C2')",
            "hotkey('alt', 'enter')",
            "hotkey('ctrl', 's')",
        ],
        alternatives=[
            Alternative("values, not formulas", sheet.edited({at: round(total, 2) for at, total in totals.items()})),
            Alternative(
                "an array formula",
                solution=[
                    *enter("D1", ["Total"]),
                    *go(f"D2:D{len(rows)}"),
                    f"type('=B2:B{len(rows)}*C2:C{len(rows)}')",
                    "hotkey('ctrl', 'shift', 'enter')",
                    SAVE,
                ],
            ),
            Alternative("saved by a script, without the formulas' results", sheet.edited(results=False)),
        ],
        near_misses=[
            NearMiss("another header", "header", sheet.edited({"Orders!D1": "Sum"})),
            NearMiss("the last order is left out", "totals", sheet.edited({last: None})),
            NearMiss("a cent too much", "totals", sheet.edited({last: totals[last] + 0.01})),
            NearMiss("a total as text", "totals", sheet.edited({last: f"{totals[last]:.2f}"})),
            NearMiss("a grand total", "rest unchanged", sheet.edited({f"Orders!D{len(rows) + 1}": "=SUM(D2:D9)"})),
        ],
    )


TASK = Task(id="calc/line-totals", domain="calc", build=build, version=2, tags=tags("easy", "formulas"))
