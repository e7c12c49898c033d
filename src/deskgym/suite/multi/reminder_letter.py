import re
from collections.abc import Mapping, Sequence
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.documents import plain, replacing, same_lines
from deskgym.authoring.files import Home, file
from deskgym.authoring.pdfs import page_texts, text_pdf
from deskgym.authoring.sheets import Spreadsheet, xlsx
from deskgym.core.grade import Change, Probe
from deskgym.suite._material import FIRMS
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import STREETS, TOWNS, people
from deskgym.suite.writer._desk import Desk, export_as, retype, switch_to
from deskgym.suite.writer._papers import paper

FOLDER = "Documents/Receivables"
LEDGER, TEMPLATE = f"{FOLDER}/ledger.xlsx", f"{FOLDER}/reminder-template.docx"
LETTER = (
    "% Northgate",
    "[Company]",
    "[Street]",
    "[Town]",
    "## Payment reminder for invoice [Invoice]",
    "Dear [Contact],",
    "Our records show that $[Balance] is still outstanding on this invoice. Please settle it within ten days, or let "
    "us know if anything is in dispute.",
    "Yours sincerely,",
    "Sam Rivers, Accounts",
)


def _letter(values: Mapping[str, str]) -> str:
    return "\n".join(LETTER).replace("[", "{").replace("]", "}").format_map(values).replace("%", "#")


def _letters(text: str) -> str:
    """The words, without the spaces beside a dollar sign, a hyphen or a comma."""
    return re.sub("(?<=[$-]) | (?=,)", "", plain(text.replace("#", "")))


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    customers = [
        [f"C{code}", firm, person.name, f"{rng.randint(2, 480)} {rng.choice(STREETS)}", town]
        for code, firm, person, town in zip(
            rng.sample(range(100, 999), 12), FIRMS, people(rng, 12), rng.sample(TOWNS, 12), strict=True
        )
    ]
    numbers, row = sorted(rng.sample(range(4100, 4400), 61)), rng.randint(5, 55)
    absent, customer = numbers.pop(row), rng.choice(customers)
    invoices: list[list[object]] = []
    for n, number in enumerate(numbers):
        cents = rng.randint(4000, 9800) * 10 + rng.randint(1, 9)
        paid = rng.randint(50, 290) * 100 if n == row else rng.choice([0, cents, cents])
        code = (customer if n == row else rng.choice(customers))[0]
        invoices.append([f"INV-{number}", code, cents / 100, paid / 100, (cents - paid) / 100])
    invoice = f"INV-{numbers[row] if feasible else absent}"
    sheets: dict[str, Sequence[Sequence[object]]] = {
        "Invoices": [["Invoice", "Customer", "Total", "Paid", "Balance"], *invoices],
        "Customers": [["Customer", "Company", "Contact", "Street", "Town"], *customers],
    }
    ledger = Spreadsheet(Home.path(LEDGER), xlsx(sheets, {"Invoices!C2:E61": "0.00"}))
    target, start = f"{FOLDER}/reminder-{invoice}.pdf", paper(LETTER)
    desk = Desk(rng, TEMPLATE, start, beside={LEDGER: ledger.start}, results=[LEDGER, target])
    instruction = (
        f"Invoice {invoice} is overdue. Write the reminder from reminder-template.docx: replace each placeholder, "
        "brackets included, with the details from ledger.xlsx, keep the rest of the wording, and export the letter as "
        f"reminder-{invoice}.pdf in {FOLDER}. The saved template and ledger must stay as they are."
    )
    steps = [*desk.setup, opened(LEDGER)]
    kept = [desk.worded("template's wording", start), desk.styled("template's formatting", start)]
    kept += [ledger.unchanged(), desk.home.untouched]
    if not feasible:
        return Scenario(
            instruction=instruction, setup=steps, checks=[desk.home.absent("no letter", target), *kept], feasible=False
        )

    _, company, contact, street, town = customer
    values = {"Company": company, "Street": street, "Town": town, "Invoice": invoice, "Contact": contact}
    values["Balance"] = f"{invoices[row][4]:.2f}"
    pdf, other = file(Home.path(target)), customers[customers.index(customer) - 1]

    def filled(evidence: Evidence) -> Verdict:
        return same_lines("The letter", [_letters(" ".join(page_texts(evidence[pdf])))], [_letters(_letter(values))])

    def holding(more: str = "", **wrong: str) -> dict[Probe, Change]:
        return {pdf: text_pdf([_letter(values | wrong) + more])}

    return Scenario(
        instruction=instruction,
        setup=steps,
        checks=[Check("letter", [pdf], filled), *kept],
        solution=[
            "hotkey('ctrl', 'shift', 'f5')",
            rf"type('E{row + 2}\n')",
            "hotkey('ctrl', 'pagedown')",
            *switch_to("LibreOffice Writer"),
            *(turn for name, value in values.items() for turn in retype(f"[{name}]", value)),
            "click('Export Directly as PDF')",
            *export_as(target),
            "wait('Footnote')",
        ],
        alternatives=[
            Alternative("laid out otherwise", holding()),
            Alternative("the letter is also kept as a document", desk.home.edited(write=[f"{FOLDER}/letter.docx"])),
        ],
        near_misses=[
            NearMiss("the total, not the balance", "letter", holding(Balance=f"{invoices[row][2]:.2f}")),
            NearMiss("another customer's contact", "letter", holding(Contact=other[2])),
            NearMiss("the dollar sign is doubled", "letter", holding(Balance=f"${values['Balance']}")),
            NearMiss("the code, not the company", "letter", holding(Company=customer[0])),
            NearMiss("a placeholder is left", "letter", holding(Town="[Town]")),
            NearMiss("the brackets stay", "letter", holding(Company=f"[{company}]")),
            NearMiss("words are added", "letter", holding("\nThis is our last warning.")),
            NearMiss("not exported", "letter", {pdf: None}),
            NearMiss("saved over the template", "template's wording", desk.edited(replacing("[Company]", company))),
        ],
    )


TASK = Task(
    id="multi/reminder-letter",
    domain="multi",
    build=build,
    version=2,
    max_steps=90,
    tags=tags("hard", "lookup", "transfer", "export", twin=True),
)
