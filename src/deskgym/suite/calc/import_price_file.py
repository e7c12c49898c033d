import re
from random import Random
from typing import Any

from openpyxl.workbook import Workbook

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring import setup
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home
from deskgym.authoring.sheets import Book, Spreadsheet, block, same_cells
from deskgym.core.grade import Change, Check, Probe, Verdict
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, clutter
from deskgym.suite.calc._calc import confirm, typed

HEADER = ("Article", "Description", "Maker", "Pack size", "Price")
FINISHES = ("black", "white, matt", "grey, large", "crème", "steel, 2 m", "oak")
MAKERS = ("Möller & Söhne", "Bäumler", "Lefèvre", "Großmann", "Nordvik")


def catalogue(rng: Random) -> list[tuple[Any, ...]]:
    return [
        (
            f"{number:06}",
            f"{rng.choice(PRODUCTS)}, {rng.choice(FINISHES)}",
            rng.choice(MAKERS),
            rng.choice([1, 5, 12]),
            rng.randint(150, 89_000) / 100,
        )
        for number in sorted(rng.sample(range(100, 140_000), rng.randint(80, 130)))
    ]


def exported(rows: list[tuple[Any, ...]]) -> str:
    lines = [
        f'"{number}";{item};{maker};{pack};' + f"{price:.2f}".replace(".", ",")
        for number, item, maker, pack, price in rows
    ]
    return "\r\n".join([";".join(HEADER), *lines, ""])


def shown(book: Book) -> dict[str, Any]:
    """The first filled sheet, as if it were named Prices. A number in column A has the zeros that its format adds."""
    first, found = next(iter(book.values), "").rpartition("!")[0], {}
    for at, value in book.values.items():
        title, _, cell = at.rpartition("!")
        if title == first:
            article = isinstance(value, int) and re.fullmatch(r"A\d+", cell)
            padded = article and book.sheet(title)[cell].number_format == "000000"
            found[f"Prices!{cell}"] = f"{value:06}" if padded else value
    return found


def build(rng: Random) -> Scenario:
    firm, other = (name.split()[0].lower() for name in rng.sample(FIRMS, 2))
    rows, source, target = catalogue(rng), f"{firm}_pricelist.csv", f"Documents/{firm}-prices.xlsx"
    files = {
        f"Downloads/{name}": exported(catalogue(rng))
        for name in (f"{firm}_pricelist_old.csv", f"{other}_pricelist.csv")
    }
    files |= {f"Downloads/{source}": exported(rows), **clutter(rng, "Downloads", 3), **clutter(rng, "Documents")}
    home, sheet, cells = Home(files, results=[target]), Spreadsheet(target), block("Prices!A1", [HEADER, *rows])

    def columns(name: str, letters: str) -> Check:
        wanted = {at: value for at, value in cells.items() if at.partition("!")[2][0] in letters}
        return sheet.check(name, lambda book: same_cells(shown(book), wanted))

    def no_more(book: Book) -> Verdict:
        return equal("The number of filled cells", len(book.values), len(cells))

    def edited(column: int, values: list[Any], code: str = "General") -> dict[Probe, Change]:
        def change(book: Workbook) -> None:
            for row, value in enumerate(values, 2):
                book.worksheets[0].cell(row, column, value).number_format = code

        return sheet.edited(change=change)

    numbers = [int(row[0]) for row in rows]
    return Scenario(
        instruction=f"Our European supplier sent Downloads/{source}. Turn it into the workbook {target}, with the same "
        "header and rows from A1 on, a column for each field, and nothing else. Article numbers must keep their "
        "leading zeros, and pack sizes and prices must be numbers that we can calculate with. Leave the download as it "
        "is.",
        setup=[home.write, setup.start("nautilus", home.path("Downloads"), window="Downloads", element=source)],
        checks=[
            columns("article numbers", "A"),
            columns("descriptions and makers", "BC"),
            columns("numbers", "DE"),
            sheet.check("nothing else", no_more),
            sheet.readable,
            home.untouched,
        ],
        solution=[
            f"double_click({source!r})",
            "wait(window='Text Import', seconds=60)",
            typed("\tGerman"),
            "click('Comma')",
            "click('Format quoted field as text')",
            *confirm("Text Import"),
            "wait('E2')",
            "hotkey('ctrl', 'shift', 's')",
            "wait(window='Save')",
            "hotkey('ctrl', 'a')",
            typed(f"{home.path(target)}\n"),
            f"wait(window='{firm}-prices.xlsx')",
        ],
        alternatives=[
            Alternative("zeros from a number format", edited(1, numbers, "000000")),
            Alternative("after an empty sheet", sheet.edited(change=lambda book: book.create_sheet("Sheet1", 0))),
        ],
        near_misses=[
            NearMiss("the zeros are lost", "article numbers", edited(1, numbers)),
            NearMiss("apostrophes", "article numbers", edited(1, [f"'{it[0]}" for it in rows])),
            NearMiss("cut at the commas", "descriptions and makers", edited(2, [it[1].split(",")[0] for it in rows])),
            NearMiss(
                "the wrong character set",
                "descriptions and makers",
                edited(3, [it[2].encode().decode("latin-1") for it in rows]),
            ),
            NearMiss("prices as text", "numbers", edited(5, [f"{it[4]:.2f}" for it in rows])),
            NearMiss("prices in cents", "numbers", edited(5, [round(it[4] * 100) for it in rows])),
            NearMiss("a helper column is left", "nothing else", edited(6, numbers)),
        ],
    )


TASK = Task(
    id="calc/import-price-file", domain="calc", build=build, version=2, tags=tags("medium", "data-cleaning", "export")
)
