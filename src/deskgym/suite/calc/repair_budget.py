from collections.abc import Mapping
from copy import copy
from random import Random
from typing import Any

from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.workbook import Workbook

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import equal
from deskgym.authoring.sheets import CENT, Book, block, xlsx
from deskgym.core.grade import Change, Probe, Verdict
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, PRODUCTS
from deskgym.suite.calc._calc import MONEY, SAVE, Opened, enter

Items = Mapping[int, tuple[int, float]]
"""The quantity and the unit cost, by row."""


def amounts(items: Items, groups: Mapping[int, range], rate: float) -> dict[str, Any]:
    """`groups` has the rows that each subtotal adds up. The grand total follows the last of them."""
    net = {row: count * cost for row, (count, cost) in items.items()}
    net |= {row: sum(net[n] for n in members) for row, members in groups.items()}
    net[max(groups) + 1] = sum(net[row] for row in groups)
    return block("Budget!E2", ((net[row], net[row] * rate, net[row] * (1 + rate)) for row in sorted(net)))


def build(rng: Random) -> Scenario:
    rate = rng.choice([0.0625, 0.07, 0.0825, 0.09])
    rows: list[list[Any]] = [["Department", "Item", "Quantity", "Unit cost", "Net", "Tax", "Gross"]]
    items, groups, costs = {}, {}, iter(rng.sample(range(900, 42_000, 7), 40))
    for department in sorted(rng.sample(DEPARTMENTS, 5)):
        first = len(rows) + 1
        for n, product in enumerate(rng.sample(PRODUCTS, rng.randint(5, 8)), first):
            items[n] = rng.randint(2, 24), next(costs) / 100
            rows.append([department, product, *items[n], f"=C{n}*D{n}", f"=E{n}*Settings!$B$2", f"=E{n}+F{n}"])
        groups[len(rows) + 1] = range(first, len(rows) + 1)
        rows.append([department, "Subtotal", None, None, *(f"=SUM({at}{first}:{at}{len(rows)})" for at in "EFG")])
    rows.append(["All", "Grand total", None, None, *("=" + "+".join(f"{at}{n}" for n in groups) for at in "EFG")])
    last, sound, right = len(rows), block("Budget!A1", rows), amounts(items, groups, rate)
    pasted, slipped, old_rate = rng.sample([row for row in items if row - 1 in items], 3)
    short, column, left_out = rng.choice(list(groups)), rng.choice("EFG"), rng.choice(list(groups))
    faults = {
        f"E{pasted}": round(right[f"Budget!E{pasted}"], 2),
        f"E{slipped}": f"=C{slipped}*D{slipped - 1}",
        f"F{old_rate}": f"=E{old_rate}*0.05",
        f"{column}{short}": f"=SUM({column}{groups[short][0]}:{column}{short - 2})",
        f"G{last}": "=" + "+".join(f"G{n}" for n in groups if n != left_out),
    }

    def finish(book: Workbook) -> None:
        for at, fault in faults.items():
            book["Budget"][at] = fault
        for row in (*groups, last):
            for cell in book["Budget"][row]:
                cell.font = copy(book["Budget"]["A1"].font)

    tables: dict[str, list[Any]] = {
        "Budget": rows,
        "Settings": [["Setting", "Value"], ["Sales tax", rate], ["Budget year", 2026]],
    }
    formats = {f"Budget!D2:G{last}": MONEY, "Settings!B2": "0.00%"}
    sheet = Opened(rng, "Documents/equipment-budget.xlsx", xlsx(tables, formats, finish))
    revised = {row: (count + 3, cost + row) for row, (count, cost) in items.items()}
    inputs = {f"Budget!{at}{row}": it for row in revised for at, it in zip("CD", revised[row], strict=True)}
    inputs["Settings!B2"] = 0.11
    by_sumif = {f"Budget!G{last}": f'=SUMIF(B2:B{last - 1},"Subtotal",G2:G{last - 1})'}

    def looks(book: Book) -> Verdict:
        codes = {cell.number_format for row in book.sheet("Budget")[f"E2:G{last}"] for cell in row}
        return equal("The number formats", codes, {MONEY})

    def styled(cell: str, part: str, style: object) -> dict[Probe, Change]:
        return sheet.edited(change=lambda book: setattr(book["Budget"][cell], part, style))

    return Scenario(
        instruction="Several people have edited equipment-budget.xlsx, and its totals can no longer be trusted. Find "
        "and repair every faulty or overwritten formula in the Net, Tax and Gross columns, subtotals and grand total "
        "included, so that all stay right when a quantity, a unit cost or the tax rate on the Settings sheet changes. "
        "Change nothing else, formatting included, and save.",
        setup=sheet.setup,
        checks=[
            sheet.follows("formulas repaired", right, inputs, amounts(revised, groups, 0.11), CENT),
            sheet.check("number formats kept", looks),
            sheet.unchanged(f"Budget!E2:G{last}"),
            sheet.home.untouched,
        ],
        solution=[
            "hotkey('ctrl', '`')",
            "scroll(-10, 'C20')",
            *(turn for at in faults for turn in enter(at, [sound[f"Budget!{at}"].replace("!", ".")])),
            "hotkey('ctrl', '`')",
            SAVE,
        ],
        alternatives=[
            Alternative("another formula for the total", sheet.edited(by_sumif)),
            Alternative("gross from the rate", sheet.edited({"Budget!G2": "=C2*D2*(1+Settings!B2)"}, results=False)),
        ],
        near_misses=[
            *(
                NearMiss(
                    f"{at} is not repaired", "formulas repaired", sheet.edited({f"Budget!{at}": fault}, results=False)
                )
                for at, fault in faults.items()
            ),
            NearMiss("the rate is written out", "formulas repaired", sheet.edited({"Budget!F2": f"=E2*{rate}"})),
            NearMiss("the right values are typed in", "formulas repaired", sheet.edited(right)),
            NearMiss("a subtotal is no longer bold", "rest unchanged", styled(f"E{short}", "font", Font())),
            NearMiss(
                "a repair is highlighted",
                "rest unchanged",
                styled(f"E{pasted}", "fill", PatternFill("solid", fgColor="FFFFFF00")),
            ),
            NearMiss(
                "a repair is left-aligned", "rest unchanged", styled(f"E{pasted}", "alignment", Alignment("left"))
            ),
            NearMiss("a repair has lost its cents", "number formats kept", styled(f"E{pasted}", "number_format", "0")),
            NearMiss("a quantity is changed", "rest unchanged", sheet.edited({"Budget!C2": 99})),
        ],
    )


TASK = Task(id="calc/repair-budget", domain="calc", build=build, version=2, max_steps=70, tags=tags("hard", "formulas"))
