import re
from collections.abc import Sequence
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal, holds
from deskgym.authoring.slides import Box, Deck, Slide, add_table, place, plain, rewrite
from deskgym.suite._material import FIRMS
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, people
from deskgym.suite.impress._decks import SAVE, home_of, house_deck, menu, turn_to

PATH, SLIDE, TABLE = "Documents/quotes.pptx", "Comparison", "table"
HEADER, ROOM = ("Supplier", "Price", "Delivery"), Box(3, 5, 24, 8)


def bare(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """With or without units."""
    return [[re.sub(r"[$,]|\.00\b|\bdays\b|\busd\b", "", plain(cell)).strip() for cell in row] for row in rows]


def build(rng: Random) -> Scenario:
    firms = rng.sample(FIRMS, 5)
    prices = [rng.randrange(1200, 9000, 500) + 35 * index for index in range(5)]
    prices[:] = prices[::-1] if prices[0] == min(prices) else prices
    quotes = [(firm, f"${price:,}", f"{rng.randint(4, 45)} days") for firm, price in zip(firms, prices, strict=True)]
    withdrawn = rng.choice(quotes[1:])
    valid = sorted((quote for quote in quotes if quote != withdrawn), key=lambda quote: quote[1])
    pages = [
        (
            quote[0],
            [
                f"Contact: {contact.name}",
                *rng.sample(
                    [f"Price: {quote[1]}", f"Delivery: {quote[2]}", f"Warranty: {rng.randint(6, 36)} months"], 3
                ),
                f"Status: {'withdrawn by the supplier' if quote == withdrawn else 'confirmed in writing'}",
            ],
        )
        for quote, contact in zip(quotes, people(rng, 5), strict=True)
    ]
    pages += [(SLIDE, []), ("Next steps", ["Choose a supplier", "Send the order"])]
    deck = Deck(PATH, house_deck(f"{rng.choice(PRODUCTS)} quotes", "Purchasing", pages))
    home, rows = home_of(rng, deck), [HEADER, *valid]

    def filled(slide: Slide) -> Verdict:
        return equal("The list of tables", [bare(table.rows) for table in slide.having("table")], [bare(rows)])

    def placed(slide: Slide) -> Verdict:
        boxes, title = [table.box for table in slide.having("table")], slide.having("title")[0].box
        top = title.top + title.height - 1  # The foot of the title's box is empty.
        return holds(all(box.within(slide.box) and box.top > top for box in boxes), "It fits below the title", boxes)

    def made(name: str, *tables: Sequence[Sequence[str]]) -> NearMiss:
        return NearMiss(name, TABLE, deck.redone(*(add_table(7, table, ROOM) for table in tables)))

    return Scenario(
        instruction="quotes.pptx has a slide for each supplier's quote. On the Comparison slide, add a table that fits "
        "below the title, with the header row Supplier, Price, Delivery, and then a row for each quote that still "
        "stands, cheapest first. Leave the rest as it is, and save the file.",
        setup=[home.write, opened(PATH)],
        checks=[
            deck.on(TABLE, [SLIDE], filled),
            deck.on("table fits", [SLIDE], placed),
            deck.unchanged({7: ["tables"]}),
            home.untouched,
        ],
        solution=[
            *(turn for n, (title, _) in enumerate(pages[:6], 2) for turn in turn_to(n, title, at=n - 1)),
            *menu("Insert", "Table..."),
            "wait(window='Insert Table')",
            r"type('3\t5\n')",
            "wait(window='Insert Table', gone=True)",
            "wait('TableShape')",
            "press('f2')",
            *(f"type({chr(9) * (row != HEADER) + chr(9).join(row)!r})" for row in rows),
            "press('esc', count=2)",
            *SAVE,
        ],
        alternatives=[
            Alternative("bare numbers", deck.redone(add_table(7, bare(rows), ROOM))),
            Alternative("close under the title", deck.edited(place(7, ROOM._replace(top=3.3), "Supplier"))),
        ],
        near_misses=[
            made("no header", valid),
            made("dearest first", [HEADER, *valid[::-1]]),
            made("with the withdrawn quote", [*rows, withdrawn]),
            made("a quote is missing", rows[:-1]),
            made("spare columns", [[*row, "", ""] for row in rows]),
            made("two tables", rows, rows),
            NearMiss("a wrong price", TABLE, deck.edited(rewrite(7, valid[1][1], withdrawn[1]))),
            NearMiss("over the title", "table fits", deck.edited(place(7, ROOM._replace(top=1), "Supplier"))),
            NearMiss("off the edge", "table fits", deck.edited(place(7, ROOM._replace(left=20), "Supplier"))),
            NearMiss("a quote is edited", "rest unchanged", deck.edited(rewrite(2, quotes[0][1], ""))),
        ],
    )


TASK = Task(
    id="impress/quote-table",
    domain="impress",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "data-entry", "lookup"),
)
