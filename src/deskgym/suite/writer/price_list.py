from collections.abc import Sequence
from random import Random

from docx.document import Document as Editable
from docx.enum.text import WD_ALIGN_PARAGRAPH

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.documents import Document, paragraph_with, plain, removing, replacing, same_lines
from deskgym.core.errors import BadResult
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS
from deskgym.suite.writer._desk import SAVE, Desk, find
from deskgym.suite.writer._papers import Block, paper

PATH = "Documents/Sales/price-list.docx"
HEADER, COST = ("Product", "Code", "Our cost", "Price", "Status"), 2
PUBLIC = [name for name in HEADER if name != HEADER[COST]]


def _table(document: Document) -> list[list[str]]:
    if len(document.tables) != 1 or not document.tables[0].rows:
        raise BadResult(f"The document has {len(document.tables)} tables, not one.")
    return [[plain(cell) for cell in row] for row in document.tables[0].rows]


def _products(document: Document) -> list[list[str]]:
    """The rows without the cost, whether or not its column is still there."""
    header, *rows = _table(document)
    return [[cell for name, cell in zip(header, row, strict=False) if name in PUBLIC] or [""] for row in rows]


def _at(text: str, button: str) -> list[str]:
    """Uses the table's toolbar, which moves when the find bar closes."""
    return [*find(text), "wait('Find Next', gone=True)", f"wait({button!r})", f"click({button!r})"]


def build(rng: Random) -> Scenario:
    rows = []
    for product, code in zip(sorted(rng.sample(PRODUCTS, 18)), rng.sample(range(1000, 9999), 18), strict=True):
        cost, status = rng.randint(800, 20000) / 100, rng.choice(["Available", "Available", "Back order", "Low stock"])
        rows.append([product, f"NG-{code}", f"${cost:.2f}", f"${cost * rng.uniform(1.3, 1.8):.2f}", status])
    new, *dropped = rng.sample(rows[1:-1], 4)
    for row in dropped:
        row[-1] = "Discontinued"
    new[-1] = "Available"
    right = [row for row in rows if row not in dropped]
    kept = [row for row in right if row is not new]

    def sheet(products: Sequence[Sequence[str]], *, cost: bool = False) -> list[Block]:
        table = [[cell for n, cell in enumerate(row) if cost or n != COST] for row in (HEADER, *products)]
        return ["% Northgate price list", "Prices are for one unit, before tax.", table, "//Errors excepted.//"]

    def public(products: Sequence[list[str]]) -> list[str]:
        return [" | ".join(row[:COST] + row[COST + 1 :]) for row in products]

    def gone(found: Document) -> Verdict:
        left = [row[0] for row in _products(found) if row[0] in {each[0] for each in dropped}]
        return holds(not left, "no discontinued product is listed", left)

    def added(found: Document) -> Verdict:
        names = [row[0] for row in _products(found) if row[0] in {each[0] for each in right}]
        listed = [" | ".join(row) for row in _products(found) if row[0] == new[0]]
        looks = {
            (it.size, it.bold) for each in found.all_paragraphs if plain(each.text) in new[:2] for it in each.looks
        }
        usual = {(it.size, it.bold) for each in found.all_paragraphs if each.text == kept[0][0] for it in each.looks}
        return all_of(
            equal("The new row", listed, public([new])),
            holds(names == sorted(names), "it is in order", names),
            holds(looks <= usual or not usual, "it does not stand out"),
        )

    def others(found: Document) -> Verdict:
        judged = {row[0] for row in (new, *dropped)}
        return same_lines(
            "The other rows", [" | ".join(row) for row in _products(found) if row[0] not in judged], public(kept)
        )

    desk, wanted = (
        Desk(rng, PATH, paper(sheet([row for row in rows if row is not new], cost=True))),
        paper(sheet(right)),
    )

    def centred(document: Editable) -> None:
        paragraph_with(document, new[1]).alignment = WD_ALIGN_PARAGRAPH.CENTER

    emptied = [[*row[:COST], "", *row[COST + 1 :]] for row in right]
    return Scenario(
        instruction="price-list.docx is about to go out to customers. Remove the rows of all discontinued products and "
        f"the whole column with our costs. Also add a row for the new {new[0]} (code {new[1]}, price {new[3]}, status "
        "Available) in its alphabetical place. Leave the rest as it is, and save the file.",
        setup=desk.setup,
        checks=[
            desk.check("discontinued products", gone),
            desk.check("cost column", lambda found: equal("The header", _table(found)[0], PUBLIC)),
            desk.check("new product", added),
            desk.check("other products", others),
            desk.worded("other text", wanted, tables=False),
            desk.styled("formatting kept", wanted, but=new),
            desk.home.untouched,
        ],
        solution=[
            *_at(HEADER[COST], "Delete Columns"),
            *_at("Discontinued", "Delete Rows") * len(dropped),
            *_at(right[right.index(new) - 1][1], "Insert Rows Below"),
            "press('end')",  # Tab would extend the selection.
            "press('tab', count=3)",
            f"type({public([new])[0].replace(' | ', chr(9))!r})",
            *SAVE,
        ],
        alternatives=[
            Alternative("the columns have equal widths", desk.holding(sheet(right))),
            Alternative("the new cell is centred", desk.edited(centred)),
        ],
        near_misses=[
            NearMiss("one is overlooked", "discontinued products", desk.holding(sheet(sorted([*right, dropped[0]])))),
            NearMiss("the costs stay", "cost column", desk.holding(sheet(right, cost=True))),
            NearMiss("the costs are only emptied", "cost column", desk.holding(sheet(emptied, cost=True))),
            NearMiss("nothing is added", "new product", desk.holding(sheet(kept))),
            NearMiss("it is added at the top", "new product", desk.holding(sheet([new, *kept]))),
            NearMiss("its code is mistyped", "new product", desk.edited(replacing(new[1], new[1][:-1]))),
            NearMiss("a row is emptied, not removed", "other products", desk.holding(sheet([*right, [""] * 5]))),
            NearMiss("another product is lost", "other products", desk.edited(removing(kept[3][1]))),
        ],
    )


TASK = Task(
    id="writer/price-list",
    domain="writer",
    build=build,
    version=2,
    max_steps=120,
    tags=tags("medium", "editing", "data-entry"),
)
