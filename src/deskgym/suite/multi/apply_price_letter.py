from random import Random
from typing import Any

import docx

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.sheets import Book, same_cells, xlsx
from deskgym.core.grade import Verdict
from deskgym.suite._material import FIRMS, saved
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, STREETS, TOWNS, people
from deskgym.suite.calc._calc import MONEY, SAVE, Opened, enter, filtered, folded, to_calc

LETTER = "Documents/supplier-letter.docx"


def letter(rng: Random, firm: str, *paragraphs: str) -> bytes:
    document = docx.Document()
    document.add_heading(firm, 1)
    document.add_paragraph(f"{rng.randint(2, 300)} {rng.choice(STREETS)}, {rng.choice(TOWNS)}\n12 May 2025")
    document.add_heading("Changes to our prices and range", 2)
    for text in ("Dear Sam Rivers,", *paragraphs, f"Yours sincerely,\n{people(rng, 1)[0].name}, Account Manager"):
        document.add_paragraph(text)
    return saved(document.save)


def build(rng: Random) -> Scenario:
    firm, *rivals = rng.sample(FIRMS, 4)
    products = rng.sample(PRODUCTS, 12)
    offers = sorted(
        [(it, firm) for it in products] + [(it, rival) for it in PRODUCTS for rival in rng.sample(rivals, 2)]
    )
    prices = {offer: rng.randint(12, 240) for offer in offers}
    rows = [(f"P-{310 + n}", *offer, prices[offer], f"=D{n}*1.4", "Active") for n, offer in enumerate(offers, 2)]
    header = ("Code", "Product", "Supplier", "Purchase price", "Selling price", "Status")
    start = xlsx({"Prices": [header, *rows]}, {f"Prices!D2:E{len(rows) + 1}": MONEY})
    fixed, raised, also_raised, cut, dropped, later, spared = products[:7]
    old = {product: prices[product, firm] for product in products}
    percent, less = rng.choice([4, 6, 8, 12]), rng.randint(3, 9) / 2
    new = {
        fixed: old[fixed] + rng.randint(2, 9) - 0.05,
        raised: old[raised] * (100 + percent) / 100,
        also_raised: old[also_raised] * (100 + percent) / 100,
        cut: old[cut] - less,
    }
    text = letter(
        rng,
        firm,
        "Thank you for another year of business. Unless stated otherwise, the changes below apply from 1 June 2025.",
        f"Materials have become dearer. The {fixed.lower()} will now cost ${new[fixed]:.2f}, and both the "
        f"{raised.lower()} and the {also_raised.lower()} go up by {percent}%. We had also announced a rise of 5% "
        f"for the {spared.lower()}, but are glad to withdraw it.",
        f"Thanks to a new factory, the {cut.lower()} becomes ${less:.2f} cheaper. We are discontinuing the "
        f"{dropped.lower()}, and cannot take further orders for it.",
        f"Looking ahead, the {later.lower()} will cost ${old[later] + 6:.2f} from 1 January 2026. All other prices "
        "stay as they are.",
    )
    sheet = Opened(rng, "Documents/price-list.xlsx", start, {LETTER: text})

    def cell(column: str, product: str) -> str:
        return f"Prices!{column}{offers.index((product, firm)) + 2}"

    def status(book: Book) -> Verdict:
        return same_cells({gone: folded([book.values.get(gone)])[0]}, {gone: "discontinued"})

    wanted, gone = {cell("D", product): round(price, 2) for product, price in new.items()}, cell("F", dropped)
    entries: dict[str, Any] = {**wanted, gone: "Discontinued"}
    rival = next(n for n, (product, supplier) in enumerate(offers, 2) if product == fixed and supplier != firm)
    return Scenario(
        instruction="A supplier has written about its prices; the letter is open. Update price-list.xlsx so that the "
        "purchase prices are those that apply on 1 June 2025, and set the status of anything that this supplier stops "
        'selling to "Discontinued". Change nothing else, and save.',
        setup=[*sheet.setup, opened(LETTER)],
        checks=[
            sheet.cells("new prices", wanted),
            sheet.check("status", status),
            sheet.unchanged(*entries),
            sheet.home.untouched,
        ],
        solution=[
            *to_calc(),
            *(turn for at, it in entries.items() for turn in enter(at.removeprefix("Prices!"), [it])),
            SAVE,
        ],
        alternatives=[
            Alternative("by a formula", sheet.edited({cell("D", raised): f"={old[raised]}*(1+{percent}%)"})),
            Alternative("filter buttons are left", filtered(sheet, "Prices", f"A1:F{len(rows) + 1}")),
        ],
        near_misses=[
            *(
                NearMiss(f"the {it.lower()} keeps its price", "new prices", sheet.edited({cell("D", it): old[it]}))
                for it in new
            ),
            NearMiss("the reduction is taken for the price", "new prices", sheet.edited({cell("D", cut): less})),
            NearMiss(
                "a row is left hidden",
                "rest unchanged",
                sheet.edited(change=lambda book: setattr(book["Prices"].row_dimensions[rival], "hidden", True)),
            ),
            NearMiss("still active", "status", sheet.edited({gone: "Active"})),
            NearMiss("next year's price", "rest unchanged", sheet.edited({cell("D", later): old[later] + 6})),
            NearMiss("the withdrawn rise", "rest unchanged", sheet.edited({cell("D", spared): old[spared] * 1.05})),
            NearMiss("another supplier's price", "rest unchanged", sheet.edited({f"Prices!D{rival}": 0.95})),
            NearMiss(
                "a selling price is typed in", "rest unchanged", sheet.edited({cell("E", fixed): new[fixed] * 1.4})
            ),
        ],
    )


TASK = Task(
    id="multi/apply-price-letter",
    domain="multi",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "transfer", "calculation"),
)
