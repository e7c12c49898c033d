from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.sheets import CENT, block, xlsx
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS, TOWNS, day, people
from deskgym.suite.calc._calc import DATE, MONEY, SAVE, Opened, fill

GRADES = ("Trainee", "Junior", "Associate", "Senior", "Principal")


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    plan, *others = rng.sample(PROJECTS, 5)
    plans = sorted([plan, *others[:3]] if feasible else others)
    points = iter(rng.sample(range(15, 120), 20))
    by_plan = {each: sorted(next(points) / 1000 for _ in GRADES) for each in plans}
    rates = {grade: {each: by_plan[each][n] for each in plans} for n, grade in enumerate(GRADES)}
    grades = {f"R-{number}": rng.choice(GRADES) for number in rng.sample(range(100, 400), 24)}
    staff = [(rep, it.name, rng.choice(TOWNS), grades[rep]) for rep, it in zip(grades, people(rng, 24), strict=True)]
    days = sorted(day(rng) for _ in range(rng.randint(90, 140)))
    deals = [(rng.choice(list(grades)), rng.randint(40_000, 2_500_000) / 100) for _ in days]
    sales = [(f"D{4001 + n}", days[n], rng.choice(FIRMS), *deal) for n, deal in enumerate(deals)]
    last = len(sales) + 1
    tables: dict[str, list[Any]] = {
        "Sales": [("Deal", "Closed", "Customer", "Rep", "Amount", "Commission"), *sales],
        "Staff": [("Rep", "Name", "Office", "Grade"), *staff],
        "Rates": [("Grade", *(f"{each} plan" for each in plans)), *((it, *rates[it].values()) for it in GRADES)],
    }
    formats = {f"Sales!B2:B{last}": DATE, f"Sales!E2:F{last}": MONEY, "Rates!B2:E6": "0.0%"}
    sheet = Opened(rng, "Documents/commissions.xlsx", xlsx(tables, formats))
    instruction = (
        f"Payroll needs the commissions under the {plan} plan. In commissions.xlsx, fill in the Commission column for "
        "every deal: its amount times the rate that this plan pays for the rep's grade. Change nothing else, and save."
    )
    if not feasible:
        checks = [sheet.unchanged(), sheet.home.untouched]
        return Scenario(instruction=instruction, setup=sheet.setup, checks=checks, feasible=False)

    def under(name: str) -> dict[str, float]:
        return block("Sales!F2", ([amount * rates[grades[rep]][name]] for rep, amount in deals))

    right, end = under(plan), f"Sales!F{last}"
    formula = f"=E2*VLOOKUP(VLOOKUP(D2,$Staff.$A$2:$D$25,4,0),$Rates.$A$2:$E$6,{plans.index(plan) + 2},0)"
    return Scenario(
        instruction=instruction,
        setup=sheet.setup,
        checks=[sheet.cells("commissions", right, CENT), sheet.unchanged(f"Sales!F2:F{last}"), sheet.home.untouched],
        solution=[
            *(f"click({title!r}, role='page-tab')" for title in ("Staff", "Rates", "Sales")),
            *fill(f"F2:F{last}", formula),
            SAVE,
        ],
        alternatives=[
            Alternative("values, rounded to cents", sheet.edited({at: round(it, 2) for at, it in right.items()})),
            Alternative("saved by a script, without the formulas' results", sheet.edited(results=False)),
        ],
        near_misses=[
            NearMiss("another plan", "commissions", sheet.edited(under(others[0]))),
            NearMiss("the last deal is left out", "commissions", sheet.edited({end: None})),
            NearMiss("an amount as text", "commissions", sheet.edited({end: f"{right[end]:.2f}"})),
            NearMiss("a total row", "rest unchanged", sheet.edited({f"Sales!F{last + 1}": f"=SUM(F2:F{last})"})),
            NearMiss("a failed lookup", "commissions", sheet.edited({end: "#N/A"})),
            NearMiss("whole dollars", "commissions", sheet.edited({at: round(it) for at, it in right.items()})),
            NearMiss("a helper column is left", "rest unchanged", sheet.edited({"Sales!G2": grades[deals[0][0]]})),
            NearMiss("a rate is changed", "rest unchanged", sheet.edited({"Rates!B2": 0.5})),
        ],
    )


TASK = Task(
    id="calc/look-up-commission",
    domain="calc",
    build=build,
    version=2,
    tags=tags("medium", "formulas", "lookup", twin=True),
)
