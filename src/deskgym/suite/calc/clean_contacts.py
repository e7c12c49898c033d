import re
from random import Random

from openpyxl.workbook import Workbook

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.sheets import Book, block, same_cells, xlsx
from deskgym.core.grade import Verdict
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, people, phone
from deskgym.suite.calc._calc import SAVE, Opened, fill, go

PHONES = ("({}) {}-{}", "{}.{}.{}", "{} {} {}", "{}{}{}", "+1 {} {} {}", "1-{}-{}-{}", "{}-{}-{}")
NAMES = ("{} {}", " {} {}", "{}  {}", "{} {} ", "  {}   {}")


def build(rng: Random) -> Scenario:
    clean: list[tuple[str, str, str | None]] = []
    rows: list[tuple[object, ...]] = [("Number", "Name", "Email", "Phone", "Company", "Town")]
    for n, person in enumerate([*people(rng, 40), *people(rng, rng.randint(25, 40))]):
        firm = rng.choice(FIRMS)
        address, number = person.address(f"{firm.split()[0]}.example"), None if n % 17 == 9 else phone(rng)
        name = rng.choice([str.upper, str.lower, str.title])(rng.choice(NAMES).format(person.given, person.family))
        email = rng.choice(["{}", "{} ", " {}"]).format(rng.choice([str.upper, str.lower, str.title])(address))
        written = number and rng.choice(PHONES).format(*number.split("-"))
        clean.append((person.name, address, number))
        rows.append((f"C-{1200 + n}", name, email, written, firm, rng.choice(TOWNS)))
    last = len(rows)
    sheet = Opened(rng, "Documents/contacts.xlsx", xlsx({"Contacts": rows}))
    names, emails, phones = (block(f"Contacts!{at}2", ([row[n]] for row in clean)) for n, at in enumerate("BCD"))
    name, email, _ = clean[-1]
    digits = int(phones["Contacts!D2"].replace("-", ""))

    def phone_numbers(book: Book) -> Verdict:
        found = {at: book.values.get(at) for at in phones}
        for at, value in found.items():
            code = book.sheet("Contacts")[at.partition("!")[2]].number_format if isinstance(value, int) else ""
            if re.sub(r'[\\"]', "", code).replace("#", "0") == "000-000-0000":
                found[at] = f"{str(value)[:-7]}-{str(value)[-7:-4]}-{str(value)[-4:]}"
        return same_cells(found, phones)

    def by_format(book: Workbook) -> None:
        book["Contacts"].cell(2, 4, digits).number_format = r"000\-000\-0000"

    def linked(book: Workbook) -> None:
        book["Contacts"][f"C{last}"].hyperlink = f"mailto:{email}"

    return Scenario(
        instruction="The mailing service rejected contacts.xlsx, so tidy its columns where they are. Names need a "
        "capital at the start of each word and small letters otherwise, with one space between words and none around "
        "them. Email addresses must be in lower case without spaces. Phone numbers must all read like 212-555-0147, "
        "without a country code; missing ones stay empty. Leave everything else as it is, with no helper cells, and "
        "save.",
        setup=sheet.setup,
        checks=[
            sheet.cells("names", names),
            sheet.cells("email addresses", emails),
            sheet.check("phone numbers", phone_numbers),
            sheet.unchanged(f"Contacts!B2:D{last}"),
            sheet.home.untouched,
        ],
        solution=[
            *fill(f"H2:H{last}", "=PROPER(TRIM(B2))"),
            *fill(f"I2:I{last}", "=LOWER(TRIM(C2))"),
            *fill(f"J2:J{last}", '=IF(D2="","",TEXT(VALUE(RIGHT(REGEX(D2,"[^0-9]","","g"),10)),"000-000-0000"))'),
            *go(f"H2:J{last}"),
            "hotkey('ctrl', 'c')",
            *go("B2"),
            "hotkey('ctrl', 'shift', 'v')",
            "wait('Values Only')",
            "click('Values Only')",
            "wait('Yes')",
            "click('Yes')",
            "wait('Yes', gone=True)",
            *go(f"H2:J{last}"),
            "press('delete')",
            SAVE,
        ],
        alternatives=[
            Alternative("a formula gives a name", sheet.edited({f"Contacts!B{last}": f'=PROPER("{name}")'})),
            Alternative("a number format gives the dashes", sheet.edited(change=by_format)),
            Alternative("an address became a link", sheet.edited(change=linked)),
        ],
        near_misses=[
            NearMiss("a name in capitals", "names", sheet.edited({f"Contacts!B{last}": name.upper()})),
            NearMiss("two spaces in a name", "names", sheet.edited({f"Contacts!B{last}": name.replace(" ", "  ")})),
            NearMiss("capitals in an address", "email addresses", sheet.edited({f"Contacts!C{last}": email.title()})),
            NearMiss("a space after an address", "email addresses", sheet.edited({f"Contacts!C{last}": f"{email} "})),
            NearMiss("a country code", "phone numbers", sheet.edited({"Contacts!D2": f"1-{clean[0][2]}"})),
            NearMiss("bare digits", "phone numbers", sheet.edited({"Contacts!D2": digits})),
            NearMiss("a missing number is filled", "phone numbers", sheet.edited({"Contacts!D11": "000-000-0000"})),
            NearMiss("a helper cell is left", "rest unchanged", sheet.edited({"Contacts!H2": "=TRIM(B2)"})),
            NearMiss("the header is tidied too", "rest unchanged", sheet.edited({"Contacts!C1": "email"})),
        ],
    )


TASK = Task(
    id="calc/clean-contacts",
    domain="calc",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("hard", "data-cleaning", "formulas"),
)
