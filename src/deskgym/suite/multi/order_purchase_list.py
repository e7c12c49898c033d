from collections import Counter
from dataclasses import replace
from random import Random
from typing import Any

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import equal, same_items
from deskgym.authoring.sheets import xlsx
from deskgym.authoring.web import Shop
from deskgym.suite._tags import tags
from deskgym.suite._world import people
from deskgym.suite.calc._calc import Opened
from deskgym.suite.chromium import _goods
from deskgym.suite.chromium._account import rest_unchanged, standing
from deskgym.suite.chromium._moves import fill, follow, press

PATH, GOODS, ADDRESS = "Documents/purchase-requests.xlsx", "goods", "address"


def build(rng: Random) -> Scenario:
    goods, offices = _goods.products(rng), _goods.addresses(rng)
    office, elsewhere = rng.sample(offices[1:], 2)
    asked = [(product.name, rng.choice(_goods.COLORS)) for product in rng.sample(goods, 18)]
    stock = dict.fromkeys(_goods.COLORS, 25)
    goods = [replace(it, stock=stock) if it.name in dict(asked) else it for it in goods]
    cases = [(office, "Approved")] * 3 + [(office, "Rejected"), (office, "Waiting"), (elsewhere, "Approved")]
    cases += [(rng.choice(offices), rng.choice(["Ordered", "Ordered", "Rejected"])) for _ in range(12)]
    requests = [(*item, rng.randint(1, 6), to.label, status) for item, (to, status) in zip(asked, cases, strict=True)]
    requests.append((*asked[0], rng.randint(1, 6), office.label, "Approved"))
    wanted: Counter[tuple[str, str]] = Counter()
    for name, color, quantity, _, _ in (*requests[:3], requests[-1]):
        wanted[name, color] += quantity
    rows = [(who.name, *request) for who, request in zip(people(rng, 19), rng.sample(requests, 19), strict=True)]
    header = ("Requested by", "Product", "Color", "Quantity", "For", "Status")
    book = Opened(rng, PATH, xlsx({"Requests": [header, *rows]}))
    shop, reference = Shop(goods, offices, _goods.orders(rng, goods, offices)), f"REQ-{rng.randint(100, 999)}"

    def bought(evidence: Evidence) -> Verdict:
        if len(orders := standing(shop, evidence)) != 1:
            return equal("The number of new orders", len(orders), 1)
        found = {(line["product"], line["variant"]): line["quantity"] for line in orders[0]["lines"]}
        return same_items("The quantities", found, wanted)

    def sent(evidence: Evidence) -> Verdict:
        towns = {order["address"]["street"] + order["address"]["town"] for order in standing(shop, evidence)}
        return equal("The set of addresses", towns, {office.street + office.town})

    def marked(evidence: Evidence) -> Verdict:
        return equal("The set of references", {order["reference"] for order in standing(shop, evidence)}, {reference})

    def miss(name: str, breaks: str, **fields: object) -> NearMiss:
        return NearMiss(name, breaks, shop.edited(lambda state: state["placed"][0].update(fields)))

    def line(request: tuple[str, str, int, str, str]) -> dict[str, Any]:
        return {"product": request[0], "variant": request[1], "quantity": request[2]}

    lines = [line(request) | {"quantity": wanted[request[:2]]} for request in requests[:3]]
    shopping = [
        turn
        for (name, color), quantity in wanted.items()
        for turn in (
            *fill("Search products", f"{name}\n"),
            *follow(name, f"{name} |"),
            f"wait({color!r}, role='radio-button')",
            f"click({color!r}, role='radio-button')",
            "press('tab')",
            f"type('{quantity}')",
            *press("Add to cart", "Go to checkout"),
        )
    ]

    return Scenario(
        instruction=f"Order everything in purchase-requests.xlsx that is approved for the {office.label}, and nothing "
        f"else, from Deskhaven, which is open in the browser. Make it a single order to that office's saved address, "
        f"with {reference} as our reference. I'll update the spreadsheet myself, so leave it as it is.",
        services=[shop],
        setup=[chromium(shop.url, window="Deskhaven"), *book.setup],
        checks=[
            Check(GOODS, [shop.probe], bought),
            Check(ADDRESS, [shop.probe], sent),
            Check("reference", [shop.probe], marked),
            rest_unchanged(shop, buying=True),
            book.unchanged(),
            book.home.untouched,
        ],
        solution=[
            "click('Google Chrome', role='push-button')",
            *shopping,
            *follow("Go to checkout", "Checkout"),
            "wait('Place order')",
            f"click('{office.label}: {office}', role='radio-button')",
            *fill("Your reference (optional)", reference),
            "click('I accept the terms of sale', role='check-box')",
            *press("Place order", "Download invoice"),
        ],
        alternatives=[
            Alternative("by express", shop.edited(lambda state: state["placed"][0].update(delivery="Express"))),
            Alternative("in another order", shop.edited(lambda state: state["placed"][0]["lines"].reverse())),
        ],
        near_misses=[
            miss("the second request for a product is missed", GOODS, lines=list(map(line, requests[:3]))),
            miss("a product is missing", GOODS, lines=lines[:2]),
            miss("another color", GOODS, lines=[*lines[:2], lines[2] | {"variant": "Red"}]),
            miss("one that is still waiting", GOODS, lines=[*lines, line(requests[4])]),
            miss("another office's too", GOODS, lines=[*lines, line(requests[5])]),
            miss("to the default address", ADDRESS, address=shop.initial["addresses"][0]),
            miss("no reference", "reference", reference=""),
            NearMiss("ordered twice", GOODS, shop.edited(lambda state: state["placed"].extend(state["placed"]))),
            NearMiss(
                "left in the cart",
                [GOODS, ADDRESS, "reference"],
                shop.edited(lambda state: state.update(cart=state["placed"].pop()["lines"])),
            ),
        ],
    )


TASK = Task(
    id="multi/order-purchase-list",
    domain="multi",
    build=build,
    version=2,
    max_steps=100,
    tags=tags("hard", "transfer", "forms"),
)
