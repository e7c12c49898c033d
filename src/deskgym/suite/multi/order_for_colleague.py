from dataclasses import asdict, replace
from random import Random
from typing import Any

from deskgym import Alternative, BadResult, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.mail import Mail
from deskgym.authoring.web import Line, Shop
from deskgym.suite._tags import tags
from deskgym.suite.chromium import _goods
from deskgym.suite.chromium._account import rest_unchanged, standing
from deskgym.suite.chromium._moves import follow, press
from deskgym.suite.thunderbird._post import REPLY, SEND, TO_MAIL, Post, gives, named, shown


def build(rng: Random) -> Scenario:
    post = Post(rng)
    asker, goods, offices = post.cast[0], _goods.products(rng), _goods.addresses(rng)
    office, (first_count, count, other_count) = rng.choice(offices[1:]), rng.sample(range(2, 10), 3)
    chosen = [rng.choice([it for it in goods if it.category == kind]) for kind in rng.sample(list(_goods.KINDS), 2)]
    goods = [replace(it, stock={c: rng.randint(10, 60) for c in it.stock}) if it in chosen else it for it in goods]
    one, two = (
        Line(it.name, rng.choice(_goods.COLORS), n, it.price)
        for it, n in zip(chosen, (count, other_count), strict=True)
    )
    orders = _goods.orders(rng, goods, offices)
    shop, number = Shop(goods, offices, orders), int(orders[-1].number) + 17
    request = post.write(
        named(asker),
        "Equipment for our office",
        f"Could you order these from Deskhaven, for the {office.label}?\n\n"
        f"{first_count} x {one.product}, {one.variant.lower()}\n{two.quantity} x {two.product}, {two.variant.lower()}",
        day=rng.randint(18, 22),
    )
    body = f"I miscounted: we need {count} of the {one.product}, not {first_count}. The rest stays as it is."
    correction = post.write(named(asker), "A small correction", body, day=rng.randint(23, 28), read=False)
    mail = Mail({"INBOX": [request, correction, *post.everyday(22)]})

    def order(evidence: Evidence) -> dict[str, Any]:
        if not (placed := standing(shop, evidence)):
            raise BadResult("No order was placed.")
        return placed[0]

    def items(evidence: Evidence) -> Verdict:
        found = sorted((Line(**line) for line in order(evidence)["lines"]), key=str)
        return all_of(
            equal("The number of new orders", len(standing(shop, evidence)), 1),
            equal("The order's list of items", found, sorted([one, two], key=str)),
        )

    def delivery(evidence: Evidence) -> Verdict:
        placed = order(evidence)
        return equal("The delivery", (placed["delivery"], placed["address"]), ("Standard", asdict(office)))

    def told(evidence: Evidence) -> Verdict:
        received = mail.read(evidence).received(mail.first_sent(evidence).recipients[0])
        return gives(order(evidence)["number"], beside=[office.zip])(received)

    def miss(name: str, breaks: str, **fields: object) -> NearMiss:
        return NearMiss(name, breaks, shop.edited(lambda state: state["placed"][0].update(fields)))

    def after_a_mistake(state: dict[str, Any]) -> None:
        state["placed"].insert(0, state["placed"][0] | {"number": str(number - 1), "status": "Cancelled"})

    def put_in_cart(line: Line) -> list[str]:
        return [
            "click('Search products', role='entry')",
            rf"type('{line.product}\n')",
            "wait(window='Results for')",
            *follow(line.product, line.product),
            f"wait({line.variant!r}, role='radio-button')",
            f"click({line.variant!r}, role='radio-button')",
            "press('tab')",
            f"type('{line.quantity}')",
            *press("Add to cart", "Go to checkout"),
        ]

    return Scenario(
        instruction=f"{asker.name} has mailed me about equipment. Order what is wanted now in the Deskhaven shop, "
        "which is open in the browser: in one order, with standard delivery to the office named. Then send "
        f"{asker.given} the order number, in a reply to the first request.",
        services=[mail, shop],
        setup=[chromium(shop.url, window="Deskhaven"), mail.open],
        checks=[
            Check("items", [shop.probe], items),
            Check("delivery", [shop.probe], delivery),
            rest_unchanged(shop, buying=True),
            *mail.sent(
                [named(asker)], answers=request, further=[Check("order number", [mail.probe, shop.probe], told)]
            ),
            mail.untouched(),
        ],
        solution=[
            *shown(correction),
            *shown(request),
            "click('Google Chrome', role='push-button')",
            "wait('Desk lamps')",
            *put_in_cart(one),
            *put_in_cart(two),
            *follow("Go to checkout", "Checkout"),
            "wait('Place order')",
            f"click('{office.label}: {office}', role='radio-button')",
            "click('I accept the terms of sale', role='check-box')",
            *press("Place order", "Download invoice"),
            *TO_MAIL,
            *REPLY,
            f"type('The order number is {number}.')",
            *SEND,
        ],
        alternatives=[
            Alternative("the reply gives the address too", mail.resent(text=f"Order #{number} goes to {office}.")),
            Alternative("the items in the other order", shop.edited(lambda it: it["placed"][0]["lines"].reverse())),
            Alternative("a first attempt was cancelled", shop.edited(after_a_mistake)),
        ],
        near_misses=[
            miss("the correction is missed", "items", lines=[asdict(replace(one, quantity=first_count)), asdict(two)]),
            miss("an item is missing", "items", lines=[asdict(one)]),
            miss("another color", "items", lines=[asdict(one), asdict(replace(two, variant="Red"))]),
            miss("to the default address", "delivery", address=asdict(offices[0])),
            miss("by express", "delivery", delivery="Express"),
            NearMiss("ordered twice", "items", shop.edited(lambda it: it["placed"].extend(it["placed"]))),
            NearMiss(
                "never ordered", ["items", "delivery", "order number"], shop.edited(lambda it: it["placed"].pop())
            ),
            NearMiss("a reply to the correction", "reply", mail.resent(in_reply_to=correction.id)),
            NearMiss("an earlier order's number", "order number", mail.resent(text=orders[-1].number)),
        ],
    )


TASK = Task(
    id="multi/order-for-colleague",
    domain="multi",
    build=build,
    version=2,
    max_steps=90,
    tags=tags("hard", "communication", "forms", "transfer"),
)
