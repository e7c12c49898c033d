from collections import Counter
from datetime import date, timedelta
from random import Random

from deskgym import Alternative, Check, Checkpoint, Event, Evidence, Scenario, Task, Verdict
from deskgym.authoring import looks, setup
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import Home, file
from deskgym.authoring.pdfs import page_texts, text_pdf
from deskgym.authoring.pictures import encoded, identified, picture
from deskgym.authoring.prose import mentions, pattern
from deskgym.authoring.sheets import Spreadsheet, block, xlsx
from deskgym.authoring.slides import (
    Box,
    Deck,
    Slide,
    add_picture,
    add_slide,
    keep,
    place,
    plain,
    remove,
    rewrite,
    set_lines,
)
from deskgym.authoring.web import Post
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, clutter, people
from deskgym.suite.calc import _calc
from deskgym.suite.calc._calc import typed
from deskgym.suite.gimp._photos import landscapes, write
from deskgym.suite.impress._decks import SAVE, house_deck, menu, turn_to, write_slide
from deskgym.suite.long._gallery import Photo, downloaded, gallery
from deskgym.suite.long._moves import chosen_file, room, say, tab, to
from deskgym.suite.long._office_life import talk, team_chat
from deskgym.suite.long._points import TODAY, guard, point
from deskgym.suite.long._texts import in_room, only_in
from deskgym.suite.writer._desk import export_as

FOLDER, SALES, CHANNEL = "Documents/Reviews", "Downloads/sales-2025.csv", "#sales"
FIGURES, SLIDES, PRINTED = (f"{FOLDER}/q1-{name}" for name in ("figures.xlsx", "review.pptx", "review.pdf"))
REGIONS, COVER, BY_REGION, OUTLOOK = (
    ("East", "North", "South", "West"),
    "First quarter 2025",
    "Revenue by region",
    "Next quarter",
)


def sales(rng: Random, products: list[str]) -> list[tuple[date, str, str, int, int, str]]:
    """Drawn again until no two regions or products tie."""
    prices = {product: rng.randint(20, 160) for product in products}
    while True:
        drawn = [
            (
                date(2025, 1, 2) + timedelta(days=rng.randrange(115)),
                rng.choice(REGIONS),
                rng.choice(products),
                rng.randint(1, 30),
            )
            for _ in range(220)
        ]
        rows = [(*it, it[3] * prices[it[2]], "Cancelled" if rng.random() < 0.12 else "Paid") for it in sorted(drawn)]
        if len(set(summed(rows, 1, 4).values())) + len(set(summed(rows, 2, 4).values())) == len(REGIONS) + len(
            products
        ):
            return rows


def summed(rows: list[tuple[date, str, str, int, int, str]], by: int, of: int) -> Counter[str]:
    totals = Counter[str]()
    for row in rows:
        totals[str(row[by])] += int(str(row[of])) * (row[0].month < 4 and row[5] == "Paid")
    return totals


def lines_of(slide: Slide) -> list[str]:
    """With the rows of its tables."""
    return [*slide.lines, *(" ".join(row) for table in slide.having("table") for row in table.rows)]


def build(rng: Random) -> Scenario:
    products, (manager, *team) = sorted(rng.sample(PRODUCTS, 6)), people(rng, 5)
    rows, target = sales(rng, products), rng.randrange(200_000, 400_000, 5000)
    regions, revenue, units = summed(rows, 1, 4), summed(rows, 2, 4), summed(rows, 2, 3)
    best, recalled, *rest = (name for name, _ in revenue.most_common(4))
    shown, total, ranking = [best, *rest], regions.total(), regions.most_common()
    images = dict(
        zip(((name, age) for name in products for age in ("old", "new")), landscapes(rng, (400, 300), 12), strict=True)
    )
    for (name, _), image in images.items():
        write(image, (200, 270), name, 30, "white")
    serials, captions = (
        iter(rng.sample(range(1000, 9999), 12)),
        {"old": "2023 catalogue, withdrawn", "new": "2025 catalogue"},
    )
    photos = {
        key: Photo(f"photo-{next(serials)}.jpg", captions[key[1]], encoded(image, "JPEG"))
        for key, image in images.items()
    }
    library = gallery(
        "media.northgate.example",
        "Media library",
        {name: rng.sample([photos[name, age] for age in captions], 2) for name in products},
    )
    summary = [
        ("Region", "Revenue"),
        *((name,) for name in REGIONS),
        ("All regions",),
        (),
        ("Product", "Revenue", "Units"),
        *((name,) for name in products),
    ]
    sheet, deck = (
        Spreadsheet(FIGURES, xlsx({"Summary": summary, "Data": []})),
        Deck(SLIDES, house_deck(COVER, "Sales review", [(BY_REGION, ["To follow"])])),
    )
    export = "".join(
        ",".join(map(str, row)) + "\n" for row in [("Date", "Region", "Product", "Units", "Revenue", "Status"), *rows]
    )
    home = Home(
        {SALES: export, FIGURES: sheet.start, SLIDES: deck.start, **clutter(rng, "Documents", year=2024)},
        results=[FIGURES, SLIDES, PRINTED],
    )
    chat = team_chat(rng, [manager, *team], {CHANNEL: talk(rng, team)})
    change = Post(
        manager.name,
        f"Two things for the deck. The {recalled} is being recalled, so drop its slide and show the next best product "
        f'last. And end with a slide "{OUTLOOK}" that gives our target, ${target:,}.',
    )
    titles, printed = [COVER, BY_REGION, *shown, OUTLOOK], file(PRINTED)
    listed = [f"{name}: ${amount:,}" for name, amount in ranking]

    def figures(name: str, corner: str, values: list[int]) -> Checkpoint:
        return point(
            sheet.cells(name, block(corner, [[it] for it in values])),
            {"with what was cancelled": sheet.edited({corner: values[0] + 120})},
        )

    def by_region(slide: Slide) -> Verdict:
        return all_of(
            *(
                mentions(" ".join(it for it in lines_of(slide) if pattern(name).search(it)), amount)
                for name, amount in ranking
            )
        )

    def ranked(slide: Slide) -> Verdict:
        return equal(
            "The order of regions",
            [name for line in lines_of(slide) for name in REGIONS if pattern(name).search(line)],
            [name for name, _ in ranking],
        )

    def featured(number: int, name: str) -> list[Checkpoint]:
        def pictured(slide: Slide) -> Verdict:
            found = slide.having("picture")
            return all_of(
                equal(
                    "The list of pictures",
                    [identified(picture(it.picture), images) for it in found[:2]],
                    [(name, "new")],
                ),
                *(
                    holds(
                        it.box.within(slide.box)
                        and not it.altered
                        and abs(it.box.width - it.box.height * 4 / 3) < 0.05 * it.box.width,
                        "It is whole and undistorted",
                    )
                    for it in found
                ),
            )

        facts = deck.on(
            f"figures of product {number - 2}",
            [name],
            lambda slide: mentions(" ".join(lines_of(slide)), revenue[name], units[name]),
        )
        misses = {
            "the withdrawn one": deck.edited(
                remove(number), add_picture(number, photos[name, "old"].jpeg, Box(18, 5, 12, 9))
            ),
            "stretched": deck.edited(place(number, Box(18, 5, 12, 4))),
        }
        return [
            point(facts, {"other units": deck.edited(rewrite(number, f"Units: {units[name]}", "Units: 1"))}),
            point(deck.on(f"picture of product {number - 2}", [name], pictured), misses),
        ]

    def exported(evidence: Evidence) -> Verdict:
        pages = page_texts(evidence[printed])
        numbers = [[], list(regions.values()), *([revenue[name], units[name]] for name in shown), [target]]
        return all_of(
            equal("The number of pages", len(pages), len(titles)),
            *(mentions(text, title, *values) for text, title, values in zip(pages, titles, numbers, strict=False)),
        )

    def sumifs(column: str, key: str, row: int) -> str:
        counted = '$Data.$F:$F;"Paid";$Data.$A:$A;"<"&DATE(2025;4;1)'
        return f"=SUMIFS($Data.{column}:{column};$Data.${key}:${key};$A{row};{counted})"

    def slide_for(name: str) -> list[str]:
        return [
            *menu("Slide", "New Slide"),
            *write_slide(name, [f"Revenue: ${revenue[name]:,}", f"Units: {units[name]}"]),
            *menu("Insert", "Image..."),
            *chosen_file("Insert Image", f"Downloads/{photos[name, 'new'].file}"),
            "wait('Slides View')",
            "press('esc')",
            *SAVE,
        ]

    return Scenario(
        instruction=f"{TODAY} Please make the sales review for January to March from {SALES}; cancelled orders do not "
        f'count. Fill in the Summary sheet of {FIGURES}. In {SLIDES}, fill the slide "{BY_REGION}" with a line for '
        "each region with its revenue, the highest first. Then give each of the three products with the most revenue "
        "a slide, the best first, titled with its name: its revenue, its units, and its current picture from our "
        "media library. Save both files, export the deck as q1-review.pdf beside them, and post the quarter's total "
        f"revenue in the chat's {CHANNEL} channel. {manager.name} may still send me changes in the chat.",
        services=[library, chat],
        setup=[
            home.write,
            opened(SLIDES),
            chromium(library.url, chat.url, window="All pages"),
            opened(FIGURES, "A1"),
            setup.start("nautilus", Home.path("Downloads"), window="Downloads", element="sales-2025.csv"),
        ],
        events=[
            Event(
                "the manager's changes",
                lambda _: chat.deliver(manager.name, change),
                after="revenue by product",
                step=50,
            )
        ],
        checks=[
            figures("revenue by region", "Summary!B2", [regions[name] for name in REGIONS]),
            figures("total revenue", "Summary!B6", [total]),
            figures("revenue by product", "Summary!B9", [revenue[name] for name in products]),
            figures("units by product", "Summary!C9", [units[name] for name in products]),
            point(
                deck.on("slide of regions", [BY_REGION], by_region),
                {"another amount": deck.edited(rewrite(2, listed[0], f"{ranking[0][0]}: $1"))},
            ),
            point(
                deck.on("regions ranked", [BY_REGION], ranked),
                {"lowest first": deck.edited(set_lines(2, listed[0], listed[::-1]))},
            ),
            *(each for number, name in enumerate(shown, 3) for each in featured(number, name)),
            point(
                deck.on("target", [OUTLOOK], lambda slide: mentions(" ".join(slide.lines), target)),
                {"the change is missed": deck.edited(rewrite(6, f"{target:,}", "?"))},
            ),
            point(
                deck.titles("order of slides", titles),
                {
                    "with the recalled product": deck.edited(add_slide(recalled)),
                    "in another order": deck.edited(keep([1, 2, 4, 3, 5, 6])),
                },
            ),
            point(
                Check("exported", [printed], exported),
                {"before the figures": {printed: text_pdf(titles)}, "not exported": {printed: None}},
            ),
            in_room(chat, CHANNEL).says("total posted", total, instead=total + 120, gate=True),
            guard(
                "cover kept",
                deck.probe,
                deck.on(
                    "", [COVER], lambda slide: equal("Its text", list(map(plain, slide.lines)), ["sales review"])
                ).judge,
                {"the subtitle is gone": deck.edited(remove(1, "Sales review"))},
            ),
            sheet.unchanged("Summary!B2:B6", "Summary!B9:C14", "Data", new_sheets=3, scratch=True),
            only_in(chat, CHANNEL, manager.name),
            home.untouched,
        ],
        preferences=[
            looks.rendered(
                "the deck's looks",
                SLIDES,
                [
                    "No text is cut off, or covered by a picture.",
                    "The product slides share one layout.",
                    "No slide is crowded, and none looks lopsided.",
                ],
            )
        ],
        solution=[
            "double_click('sales-2025.csv')",
            "wait(window='Text Import', seconds=60)",
            *_calc.confirm("Text Import"),
            "wait(window='sales-2025.csv')",
            "wait('F2')",
            "hotkey('ctrl', 'shift', 'end')",
            "hotkey('ctrl', 'c')",
            "hotkey('ctrl', 'w')",
            "wait(window='sales-2025.csv', gone=True)",
            "click('LibreOffice Calc', role='push-button')",
            "wait('Data', role='page-tab')",
            *_calc.go("Data.A1"),
            "hotkey('ctrl', 'v')",
            *_calc.fill("Summary.B2:B5", sumifs("E", "B", 2)),
            *_calc.enter("B6", ["=SUM(B2:B5)"]),
            _calc.SAVE,
            *_calc.fill("B9:B14", sumifs("E", "C", 9)),
            *_calc.fill("C9:C14", sumifs("D", "C", 9)),
            _calc.SAVE,
            *to("Google Chrome"),
            *tab(2, "Huddle"),
            *room(manager.name),
            *tab(1, "All pages"),
            *(turn for name in shown for turn in downloaded(name, photos[name, "new"])),
            *to("LibreOffice Impress"),
            *turn_to(2, BY_REGION),
            "press('tab', count=2)",
            "press('f2')",
            "hotkey('ctrl', 'a')",
            typed("\n".join(listed)),
            "press('esc', count=2)",
            *SAVE,
            *(turn for name in shown for turn in slide_for(name)),
            *menu("Slide", "New Slide"),
            *write_slide(OUTLOOK, [f"Our target is ${target:,}"]),
            *SAVE,
            "click('Export Directly as PDF')",
            *export_as(PRINTED),
            *to("Google Chrome"),
            *tab(2, "Huddle"),
            *room(CHANNEL),
            *say(CHANNEL, f"Revenue in the first quarter was ${total:,}."),
        ],
        alternatives=[
            Alternative("the figures are typed in", sheet.edited({"Summary!B6": total})),
            Alternative("a picture at the side", deck.edited(place(3, Box(19, 5, 12, 9)))),
            Alternative(
                "amounts without a separator",
                deck.edited(set_lines(2, listed[0], [f"{name} - {amount}" for name, amount in ranking])),
            ),
        ],
    )


TASK = Task(
    id="long/quarterly-deck",
    domain="long",
    build=build,
    version=2,
    max_steps=500,
    tags=tags("hard", "formulas", "layout", "transfer"),
)
