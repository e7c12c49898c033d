from datetime import timedelta
from operator import itemgetter
from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.sheets import block, xlsx
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, day, people
from deskgym.suite.calc._calc import DATE, MONEY, SAVE, Opened, filtered

HEADER = ("Order", "Site", "Technician", "Due", "Hours", "Rate", "Cost")
DUE, HOURS = 3, 4


def build(rng: Random) -> Scenario:
    group, soonest, longest = rng.choice([1, 2]), rng.random() < 0.7, rng.random() < 0.5
    sites, crew, first = rng.sample(TOWNS, 5), [person.name for person in people(rng, 5)], day(rng)
    days = [first + timedelta(7 * week) for week in range(4)]
    orders: list[tuple[Any, ...]] = [
        (
            f"WO-{3100 + n}",
            rng.choice(sites),
            rng.choice(crew),
            rng.choice(days),
            quarters / 4,
            rng.choice([48, 55, 72]),
        )
        for n, quarters in enumerate(rng.sample(range(2, 160), rng.randint(70, 110)))
    ]
    last = len(orders) + 1
    rows = [(*order, f"=E{n}*F{n}") for n, order in enumerate(orders, 2)]
    total = ("Total", None, None, None, f"=SUM(E2:E{last})", None, f"=SUM(G2:G{last})")
    formats = {f"Orders!D2:D{last}": DATE, f"Orders!E2:G{last + 2}": MONEY}
    sheet = Opened(rng, "Documents/work-orders.xlsx", xlsx({"Orders": [HEADER, *rows, (), total]}, formats))
    keys = [(HOURS, longest), (DUE, not soonest), (group, False)]

    def ordered(*passes: tuple[int, bool]) -> dict[str, Any]:
        result = orders
        for column, descending in passes:
            result = sorted(result, key=itemgetter(column), reverse=descending)
        return block("Orders!A2", ((*order, order[4] * order[5]) for order in result))

    def inputs(cells: dict[str, Any]) -> dict[str, Any]:
        return {at: value for at, value in cells.items() if "!G" not in at}

    right = ordered(*keys)
    revised = block("Orders!E2", ((n, n + 40) for n in range(2, last + 1)))
    costs = block("Orders!G2", ([n * (n + 40)] for n in range(2, last + 1)))
    return Scenario(
        instruction=f"For the planning meeting, sort the work orders in work-orders.xlsx by the {HEADER[group]} column "
        f"from A to Z, then by due date with the {'earliest' if soonest else 'latest'} first, then by hours with the "
        f"{'most' if longest else 'fewest'} first. Keep the formulas, leave the header and the total where they are, "
        "change nothing else, and save.",
        setup=sheet.setup,
        checks=[
            sheet.cells("order of the rows", right),
            sheet.follows("formulas kept", {}, revised, costs),
            sheet.unchanged(f"Orders!A2:G{last}"),
            sheet.home.untouched,
        ],
        solution=[
            *(
                turn
                for column, descending in keys
                for turn in (f"click('{'ABCDE'[column]}2')", f"click('Sort {'De' if descending else 'A'}scending')")
            ),
            SAVE,
        ],
        alternatives=[
            Alternative("saved by a script, without the formulas' results", sheet.edited(results=False)),
            Alternative("filter buttons are left", filtered(sheet, "Orders", f"A1:G{last}")),
        ],
        near_misses=[
            *(
                NearMiss(
                    f"{HEADER[turned]} runs the other way",
                    "order of the rows",
                    sheet.edited(inputs(ordered(*((it, down != (it == turned)) for it, down in keys))), results=False),
                )
                for turned, _ in keys
            ),
            NearMiss(
                "the order numbers stayed behind",
                "order of the rows",
                sheet.edited(block("Orders!A2", (order[:1] for order in orders))),
            ),
            NearMiss("pasted back as values", "formulas kept", sheet.edited(right)),
            NearMiss(
                "a cost points at another row",
                ["order of the rows", "formulas kept"],
                sheet.edited({"Orders!G2": "=E3*F2"}),
            ),
            NearMiss("the total is gone", "rest unchanged", sheet.edited({f"Orders!G{last + 2}": None})),
        ],
    )


TASK = Task(id="calc/sort-work-orders", domain="calc", build=build, version=2, tags=tags("medium", "organising"))
