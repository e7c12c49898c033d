from random import Random
from typing import Any

from openpyxl.workbook import Workbook
from openpyxl.workbook.defined_name import DefinedName

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.sheets import block, xlsx
from deskgym.suite._tags import tags
from deskgym.suite.calc._calc import MONEY, SAVE, Opened, enter, fill

PAYMENT, INTEREST = "Loan!B6", "Loan!B7"
UNROUNDED = 1e-5


def model(amount: float, yearly: float, months: int) -> list[dict[str, Any]]:
    """The cells of the payment, of the schedule and of the total interest."""
    rate, balance, rows = yearly / 12, amount, []
    payment = amount * rate / (1 - (1 + rate) ** -months)
    for _ in range(months):
        interest = balance * rate
        balance -= payment - interest
        rows.append((interest, payment - interest, balance))
    return [{PAYMENT: payment}, block("Loan!B10", rows), {INTEREST: payment * months - amount}]


def build(rng: Random) -> Scenario:
    amount, yearly, months = (
        rng.randrange(18_000, 64_000, 250),
        rng.randrange(390, 990, 5) / 10_000,
        rng.choice([36, 48, 60, 72]),
    )
    last = months + 9
    rows: list[Any] = [
        ("Loan for the delivery van",),
        ("Amount borrowed", amount),
        ("Yearly interest rate", yearly),
        ("Term in months", months),
        (),
        ("Monthly payment",),
        ("Total interest",),
        (),
        ("Month", "Interest", "Principal repaid", "Balance after payment"),
        *((month,) for month in range(1, months + 1)),
    ]

    def finish(book: Workbook) -> None:
        for column in "ABCD":
            book["Loan"][f"{column}9"].style = "Headline 3"
            book["Loan"].column_dimensions[column].width = 26

    formats = {"Loan!B2": MONEY, "Loan!B3": "0.00%", "Loan!B6:B7": MONEY, f"Loan!B10:D{last}": MONEY}
    sheet = Opened(rng, "Documents/van-loan.xlsx", xlsx({"Loan": rows}, formats, finish))
    offer = {"Loan!B2": amount + 7000, "Loan!B3": yearly + 0.0125}
    now, then = model(amount, yearly, months), model(amount + 7000, yearly + 0.0125, months)
    names = ("monthly payment", "schedule", "total interest")
    by_function = block(
        "Loan!B10",
        ((f"=-IPMT(B3/12,A{n},B4,B2)", f"=-PPMT(B3/12,A{n},B4,B2)", f"=B2-SUM(C10:C{n})") for n in range(10, last + 1)),
    )
    rounded = {at: f"=ROUND({formula[1:]},2)" for at, formula in by_function.items() if "!B" in at}
    clamped = {f"Loan!D{last}": f"=MAX(0,D{last - 1}-C{last})", INTEREST: f"=-CUMIPMT(B3/12,{months},B2,1,{months},0)"}

    def name_rate(book: Workbook) -> None:
        book.defined_names["Yearly"] = DefinedName("Yearly", attr_text="Loan!$B$3")

    return Scenario(
        instruction="Finish the loan model in van-loan.xlsx: the monthly payment, the schedule for every month, and "
        "the total interest. The loan is paid off in equal payments at the end of each month, and a month's interest "
        "is a twelfth of the yearly rate on what is still owed. Show positive amounts and do not round them. We are "
        "comparing offers, so all of it must update when the amount or the rate is changed. Leave the rest as it is, "
        "and save.",
        setup=sheet.setup,
        checks=[
            *(sheet.follows(name, now[n], offer, then[n], UNROUNDED) for n, name in enumerate(names)),
            sheet.unchanged("Loan!B6:B7", f"Loan!B10:D{last}"),
            sheet.home.untouched,
        ],
        solution=[
            *enter("B6", ["=-PMT(B3/12,B4,B2)"], [f"=SUM(B10:B{last})"]),
            *enter("B10", ["=B2*B3/12", "=B6-B10", "=B2-C10"]),
            *fill(f"B11:B{last}", "=D10*$B$3/12"),
            *fill(f"C11:C{last}", "=$B$6-B11"),
            *fill(f"D11:D{last}", "=D10-C11"),
            SAVE,
        ],
        alternatives=[
            Alternative("by the financial functions", sheet.edited(by_function, results=False)),
            Alternative("a clamped balance, and the term written out", sheet.edited(clamped)),
            Alternative("a named rate", sheet.edited({PAYMENT: "=-PMT(Yearly/12,B4,B2)"}, change=name_rate)),
            Alternative("by arithmetic", sheet.edited({PAYMENT: "=B2*B3/12/(1-(1+B3/12)^-B4)", INTEREST: "=B6*B4-B2"})),
        ],
        near_misses=[
            NearMiss("the payment is typed in", "monthly payment", sheet.edited(by_function | now[0])),
            NearMiss("a negative payment", names, sheet.edited({PAYMENT: "=PMT(B3/12,B4,B2)"}, results=False)),
            NearMiss("paid in advance", names, sheet.edited({PAYMENT: "=-PMT(B3/12,B4,B2,0,1)"}, results=False)),
            NearMiss("rounded to cents", "schedule", sheet.edited(by_function | rounded | {INTEREST: "=B6*B4-B2"})),
            NearMiss("a month too many", "rest unchanged", sheet.edited({f"Loan!D{last + 1}": f"=D{last}-B6"})),
            NearMiss("the last balance is missing", "schedule", sheet.edited({f"Loan!D{last}": None})),
            NearMiss("the rate is written into a formula", names[1:], sheet.edited({"Loan!B10": f"=B2*{yearly}/12"})),
            NearMiss("the total is typed in", "total interest", sheet.edited(now[2])),
            NearMiss("the total of the payments", "total interest", sheet.edited({INTEREST: "=B6*B4"})),
            NearMiss("a helper cell is left", "rest unchanged", sheet.edited({"Loan!C3": "=B3/12"})),
        ],
    )


TASK = Task(
    id="calc/loan-schedule",
    domain="calc",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("hard", "formulas", "calculation"),
)
