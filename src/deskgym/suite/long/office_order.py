from dataclasses import asdict, replace
from datetime import date
from random import Random
from typing import Any

from deskgym import Alternative, BadResult, Check, Checkpoint, Event, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import Home
from deskgym.authoring.mail import Mail
from deskgym.authoring.pdfs import page_texts
from deskgym.authoring.prose import mentions
from deskgym.authoring.sheets import Spreadsheet, xlsx
from deskgym.authoring.web import Line, Post, Shop
from deskgym.core.actions import Turns
from deskgym.core.desktop import Desktop
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.calc._calc import MONEY, SAVE, enter, typed
from deskgym.suite.chromium import _goods
from deskgym.suite.chromium._account import rest_unchanged, standing
from deskgym.suite.chromium._moves import fill, follow, press
from deskgym.suite.long._moves import mailed, room, say, tab, ticked, to
from deskgym.suite.long._office_life import team_chat
from deskgym.suite.long._points import TODAY, Changes, Table, guard, point
from deskgym.suite.long._texts import Letter, has_pdf, in_room, only_in, only_to
from deskgym.suite.thunderbird import _post

PATH, CHANNEL = "Documents/purchases.xlsx", "#equipment"


def build(rng: Random) -> Scenario:
    post, goods, offices = _post.Post(rng), _goods.products(rng), _goods.addresses(rng)
    (*askers, undecided, clerk), sites = post.cast[:8], rng.sample(offices[1:], 2)
    chosen = rng.sample(goods, 7)
    gone = rng.choice([it for it in goods if it.category == chosen[4].category and it not in chosen])
    goods = [
        replace(it, stock=dict.fromkeys(it.stock, rng.randint(12, 60))) if it in (*chosen, gone) else it for it in goods
    ]
    lines = [Line(it.name, rng.choice(_goods.COLORS), rng.randint(2, 7), it.price) for it in chosen[:6]]
    past = _goods.orders(rng, goods, offices)
    orders = [replace(it, day=it.day + (date(2025, 4, 29) - past[-1].day)) for it in past]
    shop, numbers = Shop(goods, offices, orders), [str(int(orders[-1].number) + 17 * n) for n in (1, 2)]
    reference, where = f"PO-{rng.randint(1000, 9999)}", [sites[place // 3] for place in range(6)]
    asked = [
        replace(lines[0], quantity=lines[0].quantity + 2),
        *lines[1:4],
        replace(lines[4], product=gone.name),
        lines[5],
    ]
    requests = [
        Post(who.name, f"For the {site.label}, please: {it.quantity} x {it.product}, {it.variant.lower()}.", "28 April")
        for who, site, it in zip(askers, where, asked, strict=True)
    ]
    requests.append(Post(undecided.name, f"One {chosen[6].name} in black for the {sites[0].label}, too.", "28 April"))
    later = [
        Post(askers[0].name, f"I miscounted: {lines[0].quantity} will do, not {asked[0].quantity}.", "29 April"),
        Post(undecided.name, "Forget mine, I found a spare.", "29 April"),
        Post(clerk.name, f"Use {reference} as the reference on this month's orders.", "29 April"),
    ]
    earlier = [
        Post(askers[2].name, f"Could we get 2 x {gone.category.lower()}?", "24 March"),
        Post("Sam Rivers", "All requests up to here are ordered.", "31 March"),
    ]
    chat = team_chat(rng, post.cast[:8], {CHANNEL: [*earlier, *rng.sample(requests, 7), *later]})
    instead = Post(
        askers[4].name,
        f"The {gone.name} has just sold out. Take the {lines[4].product} instead: same colour, same number.",
    )
    header = ("Requested by", "Product", "Colour", "Quantity", "Unit price", "Order")
    sheet = Spreadsheet(
        PATH,
        xlsx(
            {"April": [header, (post.cast[9].name, "Arlo Mini desk fan", "White", 2, 19.5, int(orders[-9].number))]},
            {"April!E2:E30": MONEY},
        ),
    )
    home = Home({PATH: sheet.start, **clutter(rng, "Documents", year=2024)}, results=[PATH])
    mail, table = Mail({"INBOX": post.everyday(14)}), Table(sheet, "April", 3)
    letter, names = (
        Letter(mail, _post.named(clerk), "accounts mailed", has_pdf),
        [f"order for the {site.label}" for site in sites],
    )

    def sell_out(_: Desktop) -> None:
        shop.sell_out(gone.name)
        chat.deliver(CHANNEL, instead)

    def order(evidence: Evidence, half: int) -> dict[str, Any]:
        if len(found := [it for it in standing(shop, evidence) if it["address"] == asdict(sites[half])]) != 1:
            raise BadResult(f"{len(found)} orders stand for the {sites[half].label}, not one.")
        return found[0]

    def altered(half: int, line: int | None = None, /, **fields: object) -> Changes:
        return shop.edited(
            lambda it: (it["placed"][half] if line is None else it["placed"][half]["lines"][line]).update(fields)
        )

    def placed(half: int) -> list[Checkpoint]:
        def right(evidence: Evidence) -> Verdict:
            found = order(evidence, half)
            return all_of(equal("The delivery", found["delivery"], "Standard"), mentions(found["reference"], reference))

        def invoiced(evidence: Evidence) -> Verdict:
            number, attached = order(evidence, half)["number"], letter.read(evidence).attachments
            return holds(
                any(number in " ".join(page_texts(it.data)) for it in attached if it.data.startswith(b"%PDF")),
                f"The invoice of {number} is attached",
            )

        misses = {
            "by express": altered(half, delivery="Express"),
            "no reference": altered(half, reference=""),
        }
        without = letter.altered(lambda it: replace(it, attachments=it.attachments[1 - half : 2 - half]))
        told = Check(
            f"team told of the {names[half]}",
            [chat.probe, shop.probe],
            lambda it: mentions(in_room(chat, CHANNEL).read(it), order(it, half)["number"]),
        )
        return [
            point(Check(names[half], [shop.probe], right), misses, gate=True),
            point(
                Check(f"invoice of the {names[half]}", [mail.probe, shop.probe], invoiced),
                {"not attached": without},
                after=[names[half], letter.name],
            ),
            point(
                told,
                {
                    "an old number": in_room(chat, CHANNEL).edited(
                        lambda text: text.replace(numbers[half], orders[-1].number)
                    )
                },
                after=names[half],
            ),
        ]

    def item(place: int, line: Line) -> list[Checkpoint]:
        half, who = place // 3, askers[place].name

        def listed(evidence: Evidence) -> Verdict:
            row = [
                who,
                line.product,
                line.variant,
                line.quantity,
                line.price / 100,
                int(order(evidence, half)["number"]),
            ]
            return table.has("", row).judge(evidence)

        def ordered(evidence: Evidence) -> Verdict:
            placed = [it["lines"] for it in standing(shop, evidence) if it["address"] == asdict(sites[half])]
            if any(asdict(line) in each for each in placed):
                return Verdict(1, f"{line} is ordered for the {sites[half].label}.")
            in_cart = asdict(line) in shop.read(evidence)["cart"]
            return Verdict(
                in_cart / 2, f"{line} is not ordered for the {sites[half].label}." + " It is in the cart." * in_cart
            )

        wrong = asdict(asked[place]) if asked[place] != line else {"variant": "Red"}
        misses = {
            "another price": table.altered(who, 4, 9.99),
            "the other order": table.altered(who, 5, int(numbers[1 - half])),
        }
        return [
            point(
                Check(f"ordered for {who}", [shop.probe], ordered),
                {"as first asked, or in another colour": altered(half, place % 3, **wrong)},
                weight=2,
            ),
            point(Check(f"listed for {who}", [sheet.probe, shop.probe], listed), misses, after=names[half]),
        ]

    def nothing_else(evidence: Evidence) -> Verdict:
        found = [(it["address"]["label"], len(it["lines"])) for it in standing(shop, evidence)]
        return equal(
            "The list of orders with a surplus",
            [it for it in found if it[1] > 3 or it[0] not in (site.label for site in sites)],
            [],
        )

    def carted(line: Line) -> list[str]:
        return [
            *fill("Search products", f"{line.product}\n"),
            "wait(window='Results for')",
            *follow(line.product, line.product),
            *ticked(line.variant),
            "press('tab')",
            typed(str(line.quantity)),
            *press("Add to cart", "Go to checkout"),
        ]

    def bought(half: int) -> Turns:
        mine = range(3 * half, 3 * half + 3)
        rows = (
            [askers[n].name, lines[n].product, lines[n].variant, lines[n].quantity, lines[n].price / 100, numbers[half]]
            for n in mine
        )
        return [
            *(turn for place in mine for turn in carted(lines[place])),
            *follow("Go to checkout", "Checkout"),
            *ticked(f"{sites[half].label}: {sites[half]}"),
            *fill("Your reference (optional)", reference),
            *ticked("I accept the terms of sale", "check-box"),
            *press("Place order", "Download invoice"),
            "click('Download invoice')",
            *to("LibreOffice Calc"),
            *enter(f"A{3 + 3 * half}", *rows),
            SAVE,
            *to("Google Chrome"),
        ]

    withdrawn = shop.edited(
        lambda it: it["placed"][0]["lines"].append(asdict(replace(lines[0], product=chosen[6].name)))
    )
    return Scenario(
        instruction=f"{TODAY} Please see to the open requests in our chat's {CHANNEL} channel. Order what is wanted "
        "from Deskhaven, which is open in the browser: one order for each office, with standard delivery. Keep an eye "
        f"on the channel, since people change their minds. Add a row for each request that you ordered to {PATH}, and "
        f"save it. Mail both invoices to {_post.named(clerk)} in one message, and post both order numbers in the "
        "channel.",
        services=[shop, chat, mail],
        setup=[home.write, mail.open, opened(PATH, "A1"), chromium(chat.url, shop.url, window="Huddle")],
        events=[
            Event("an item sells out", sell_out, when=lambda _: any(shop.state()[part] for part in ("cart", "placed")))
        ],
        checks=[
            *(each for half in (0, 1) for each in placed(half)),
            *(each for place, line in enumerate(lines) for each in item(place, line)),
            letter.sent(),
            guard("nothing else ordered", shop.probe, nothing_else, {"the withdrawn request too": withdrawn}),
            table.only([each.name for each in askers], [undecided.name, chosen[6].name]),
            sheet.unchanged(table.area),
            rest_unchanged(shop, buying=True),
            only_in(chat, CHANNEL, *(each.name for each in post.cast[:8])),
            letter.attaches_at_most(2),
            only_to(mail, _post.named(clerk)),
            mail.untouched(),
            home.untouched,
        ],
        solution=[
            *room(CHANNEL),
            *tab(2, "Deskhaven"),
            *bought(0),
            *tab(1, CHANNEL),
            f"wait({instead.text!r}, role='static')",
            *tab(2, "Deskhaven"),
            *bought(1),
            *tab(1, CHANNEL),
            *say(CHANNEL, f"All is ordered: {numbers[0]} and {numbers[1]}."),
            *to("Thunderbird"),
            *mailed(
                _post.named(clerk),
                "Invoices",
                "Both are attached.",
                *(f"Downloads/invoice-{number}.pdf" for number in numbers),
            ),
        ],
        near_misses=[
            NearMiss(
                "an order is cancelled",
                [names[0], *(f"ordered for {it.name}" for it in askers[:3])],
                altered(0, status="Cancelled"),
            )
        ],
        alternatives=[
            Alternative("the items in another order", shop.edited(lambda it: it["placed"][0]["lines"].reverse())),
            Alternative(
                "a first attempt was cancelled",
                shop.edited(
                    lambda it: it["placed"].insert(0, it["placed"][1] | {"number": "1", "status": "Cancelled"})
                ),
            ),
        ],
    )


TASK = Task(
    id="long/office-order",
    domain="long",
    build=build,
    version=2,
    max_steps=500,
    tags=tags("hard", "forms", "transfer", "communication"),
)
