from random import Random

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import same_items
from deskgym.suite._material import FIRMS, cells, workbook
from deskgym.suite._tags import tags

PATH = "/home/user/Documents/orders.xlsx"
SHEET = probes.file(PATH)


def build(rng: Random) -> Scenario:
    orders = [(rng.choice(FIRMS), rng.randint(2, 60), rng.randint(150, 9900) / 100) for _ in range(rng.randint(14, 30))]
    rows = [("Customer", "Quantity", "Unit price"), *orders]
    totals = {f"D{row}": round(count * price, 2) for row, (_, count, price) in enumerate(orders, start=2)}

    def column_d(evidence: Evidence) -> Verdict:
        found = readers.sheets(evidence[SHEET]).get("Orders", {})
        column = {at: value for at, value in found.items() if at.rstrip("0123456789") == "D"}
        rounded = {at: round(value, 2) if isinstance(value, float) else value for at, value in column.items()}
        return same_items("The cells of column D", rounded, {"D1": "Total"} | totals)

    def rest(evidence: Evidence) -> Verdict:
        others = {
            f"{sheet}!{at}": value
            for sheet, found in readers.sheets(evidence[SHEET]).items()
            for at, value in found.items()
            if (sheet, at.rstrip("0123456789")) != ("Orders", "D")
        }
        return same_items("The other cells", others, {f"Orders!{at}": value for at, value in cells(rows).items()})

    return Scenario(
        instruction='In orders.xlsx, give column D the header "Total" and fill it with what each order comes to '
        "(quantity times unit price). Change nothing else, and save the file.",
        setup=[
            setup.write_files({PATH: workbook("Orders", rows)}),
            setup.start("libreoffice", PATH, window="orders.xlsx"),
        ],
        checks=[Check("totals", [SHEET], column_d), Check("rest unchanged", [SHEET], rest)],
        solution=[
            "click('D1')",
            r"type('Total\n')",
            f"click('D{len(rows)}', modifiers='shift')",
            "type('=B2*C2')",
            "hotkey('alt', 'enter')",
            "hotkey('ctrl', 's')",
        ],
    )


TASK = Task(id="calc/line-totals", domain="calc", build=build, tags=tags("easy", "editing"))
