import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from random import Random
from typing import Any

from openpyxl.formula.translate import Translator
from openpyxl.workbook import Workbook
from openpyxl.worksheet.datavalidation import DataValidation

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import parsing
from deskgym.authoring.sheets import Book, within, xlsx
from deskgym.core.errors import BadResult
from deskgym.core.grade import Change, Check, Probe, Verdict
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, TOWNS, day, people
from deskgym.suite.calc._calc import DATE, SAVE, Opened, confirm, go, typed


def rules(book: Book) -> list[DataValidation]:
    return [it for it in book.sheet("Requests").data_validations.dataValidation if it.type not in (None, "none")]


def options(book: Book, rule: DataValidation) -> list[str]:
    """What a list offers, whether it is written out, a range or a named range."""
    source = str(rule.formula1)
    if source.startswith('"'):
        return sorted(it.strip() for it in source.strip('"').split(","))
    named = book.workbook.defined_names.get(source)
    area = str(named.value if named else source).lstrip("=")
    if "(" in area:  # A range that a formula gives. Its entries are read out far below the requests.
        cells = {f"Requests!Z{5000 + n}": f'=IFERROR(INDEX({area},{n})&"","")' for n in range(1, 51)}
        return sorted(str(value) for at, value in book.recalculated(cells).items() if at in cells)
    if re.search(r"[!:]\$?[A-Z]+\d", area):
        raise BadResult(f"The list's range {area!r:.80} is relative, so it slides down from row to row.")
    area = area.replace("$", "").replace("'", "")
    with parsing("spreadsheet"):
        return sorted(str(value) for at, value in book.values.items() if within(at, area))


def passing(book: Book, rule: DataValidation, entries: Sequence[object]) -> list[object]:
    """The entries that a rule's own formula lets into column D. They are tried in rows far below the requests."""
    tried = dict(enumerate(entries, 5000))
    cells: dict[str, object] = {}
    with parsing("spreadsheet"):
        formula = Translator(f"=IF({rule.formula1},1,0)", f"D{min(area.min_row for area in rule.sqref.ranges)}")
        for row, entry in tried.items():
            cells |= {f"Requests!D{row}": entry, f"Requests!Z{row}": formula.translate_formula(f"D{row}")}
    results = book.recalculated(cells)
    return [entry for row, entry in tried.items() if results.get(f"Requests!Z{row}") == 1]


def build(rng: Random) -> Scenario:
    departments, most, end = sorted(rng.sample(DEPARTMENTS, 6)), rng.randint(12, 25), rng.randrange(150, 400, 50)
    message = f"Ask {people(rng, 1)[0].given} about longer leave"
    requests = [
        (it.name, rng.choice(departments), day(rng), rng.randint(1, 10)) for it in people(rng, rng.randint(22, 36))
    ]
    tables: dict[str, list[Any]] = {
        "Requests": [("Employee", "Department", "First day", "Days"), *requests],
        "Lists": [("Office", "Department"), *zip_longest(rng.sample(TOWNS, 8), departments)],
    }
    sheet = Opened(rng, "Documents/leave-requests.xlsx", xlsx(tables, {f"Requests!C2:C{len(requests) + 1}": DATE}))

    def each_cell(name: str, column: str, judge: Callable[[Book, DataValidation], Verdict]) -> Check:
        def whole(book: Book) -> Verdict:
            cells = {f"{column}{row}" for row in range(2, end + 1)}
            found = [
                (rule, covered) for rule in rules(book)[:500] if (covered := {it for it in cells if it in rule.sqref})
            ]
            bare = sorted(cells.difference(*(covered for _, covered in found)))
            return all_of(
                holds(not bare, f"{column}2:{column}{end} has a rule", bare), *(judge(book, it) for it, _ in found)
            )

        return sheet.check(name, whole)

    def refuses(rule: DataValidation) -> Verdict:
        return holds(rule.showErrorMessage and rule.errorStyle in (None, "stop"), "Other entries are refused")

    def listed(book: Book, rule: DataValidation) -> Verdict:
        drops_down = holds(rule.type == "list" and not rule.showDropDown, "The rule has a drop-down list")
        return all_of(drops_down, equal("The list", options(book, rule), departments), refuses(rule))

    def limited(book: Book, rule: DataValidation) -> Verdict:
        allowed = list(range(1, most + 1))
        if rule.type == "custom":
            entries = [-1, 0, 0.5, 1.5, *allowed, most + 1, 100, "two"]
            bounds = equal("The list of entries that pass", passing(book, rule, entries), allowed)
        elif rule.type == "list":
            bounds = equal("The list", options(book, rule), sorted(map(str, allowed)))
        else:
            found = rule.type, rule.operator or "between", rule.formula1, rule.formula2
            bounds = equal("The rule", found, ("whole", "between", "1", str(most)))
        return all_of(bounds, refuses(rule))

    def nowhere_else(book: Book) -> Verdict:
        ranges = [
            (it.title, area)
            for it in book.workbook.worksheets
            for rule in it.data_validations.dataValidation
            if rule.type not in (None, "none")
            for area in rule.sqref.ranges
        ]
        others = [
            f"{title}!{area}"
            for title, area in ranges
            if (title, area.min_col, area.max_col) not in (("Requests", 2, 2), ("Requests", 4, 4))
            or not 2 <= area.min_row <= area.max_row <= end
        ]
        return holds(not others, "No other cell has a rule", others)

    def altered(cell: str, **attributes: object) -> dict[Probe, Change]:
        def change(book: Workbook) -> None:
            rule = next(it for it in book["Requests"].data_validations.dataValidation if cell in it.sqref)
            for name, value in attributes.items():
                setattr(rule, name, value)

        return sheet.edited(change=change)

    def by_formula(test: str) -> dict[Probe, Change]:
        return altered("D2", type="custom", operator=None, formula1=f"AND({test},D2>=1,D2<={most})", formula2=None)

    def validity(column: str) -> list[str]:
        return [
            *go(f"{column}2:{column}{end}"),
            *menu("Data", "Validity..."),
            "wait(window='Validity')",
            "hotkey('alt', 'a')",
        ]

    return Scenario(
        instruction=f"People keep mistyping their entries in leave-requests.xlsx. For rows 2 to {end} of Requests, "
        "make the Department cells offer a drop-down of the departments on the Lists sheet and refuse anything else. "
        f"The Days cells must accept only whole numbers from 1 to {most}, and refuse others with the error message "
        f'"{message}". Restrict no other cells, keep the entries as they are, and save.',
        setup=sheet.setup,
        checks=[
            each_cell("departments", "B", listed),
            each_cell("days", "D", limited),
            each_cell(
                "message", "D", lambda _, rule: equal("The message", (rule.error or "").strip().rstrip("."), message)
            ),
            sheet.check("no other rules", nowhere_else),
            sheet.unchanged(free=["validation"]),
            sheet.home.untouched,
        ],
        solution=[
            "click('Lists', role='page-tab')",
            "click('Requests', role='page-tab')",
            *validity("B"),
            typed("C"),
            "wait('Source')",
            typed("\t\t\t\t$Lists.$B$2:$B$7"),
            *confirm("Validity"),
            *validity("D"),
            typed("W"),
            "wait('Value', role='label')",
            typed("\t\tv"),
            "wait('Maximum:')",
            typed("\t1"),
            "click('Maximum:', role='text')",
            typed(str(most)),
            "click('Error Alert')",
            "wait('Error message:')",
            "click('Error message:', role='text')",
            typed(message),
            *confirm("Validity"),
            SAVE,
        ],
        alternatives=[
            Alternative("the list is written out", altered("B2", formula1=f'"{",".join(departments)}"')),
            Alternative("room for more departments", altered("B2", formula1="Lists!$B$2:$B$50")),
            Alternative("a list that grows", altered("B2", formula1="OFFSET(Lists!$B$2,0,0,COUNTA(Lists!$B:$B)-1,1)")),
            Alternative("the days by a formula", by_formula("D2=INT(D2)")),
            Alternative(
                "the days from a list",
                altered("D2", type="list", formula1=f'"{",".join(map(str, range(1, most + 1)))}"'),
            ),
            Alternative("the message has a title", altered("D2", errorTitle="Too long")),
        ],
        near_misses=[
            NearMiss("the header is offered", "departments", altered("B2", formula1="Lists!$B$1:$B$7")),
            NearMiss("a range that slides down", "departments", altered("B2", formula1="Lists!B2:B7")),
            NearMiss("no drop-down", "departments", altered("B2", showDropDown=True)),
            NearMiss("other departments pass", "departments", altered("B2", showErrorMessage=False)),
            NearMiss("only the filled rows", "departments", altered("B2", sqref=f"B2:B{len(requests) + 1}")),
            NearMiss("half days pass", "days", altered("D2", type="decimal")),
            NearMiss("a formula lets half days pass", "days", by_formula("ISNUMBER(D2)")),
            NearMiss(
                "the sheet is protected",
                "rest unchanged",
                sheet.edited(change=lambda book: book["Requests"].protection.enable()),
            ),
            NearMiss("a day too many", "days", altered("D2", formula2=str(most + 1))),
            NearMiss("only a warning", "days", altered("D2", errorStyle="warning")),
            NearMiss("the message is an input hint", "message", altered("D2", error=None, prompt=message)),
            NearMiss("the dates are restricted too", "no other rules", altered("D2", sqref=f"C2:D{end}")),
        ],
    )


TASK = Task(
    id="calc/guard-entries", domain="calc", build=build, version=2, max_steps=80, tags=tags("hard", "forms", "settings")
)
