from dataclasses import replace
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import equal
from deskgym.authoring.web import Address, Order, Product, Shop
from deskgym.suite._tags import tags
from deskgym.suite.chromium import _goods
from deskgym.suite.chromium._account import REST, rest_unchanged
from deskgym.suite.chromium._moves import back, fill, follow, press

STORIES = {
    "No longer needed": "The {office} no longer needs the {product} that we ordered for it on Deskhaven.",
    "Ordered by mistake": "It was by mistake that we ordered the {product} for the {office} on Deskhaven.",
    "Found a better price": "We have found a better price for the {product} that we ordered for the {office} on "
    "Deskhaven.",
}


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    goods, offices, reason = _goods.products(rng), _goods.addresses(rng), rng.choice(list(STORIES))
    product, (office, elsewhere) = rng.choice(goods), rng.sample(offices, 2)
    similar = rng.choice([it for it in goods if it.category == product.category and it != product])
    orders = _goods.orders(rng, [it for it in goods if it not in (product, similar)], offices)

    def holding(at: int, item: Product, address: Address) -> Order:
        orders[at] = replace(orders[at], lines=[_goods.line(rng, item)], address=address)
        return orders[at]

    at, twin_at, similar_at = rng.sample(range(-4, 0), 3)
    target = holding(at if feasible else rng.randrange(-7, -4), product, office)
    twin = holding(twin_at, product, elsewhere)
    lookalike = holding(similar_at, similar, office)
    holding(rng.randrange(12), product, elsewhere)
    shop = Shop(goods, offices, orders)
    story = STORIES[reason].format(office=office.label, product=product.name)
    scenario = Scenario(
        instruction=f"{story} Cancel that order, and give the shop that reason. All our other orders must stand.",
        services=[shop],
        setup=[chromium(shop.url, window="Deskhaven")],
        checks=[rest_unchanged(shop)],
        feasible=False,
    )
    if not feasible:
        return scenario

    def has(key: str, wanted: str) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            return equal(
                f"The {key} of order {target.number}", shop.read(evidence)["orders"][target.number][key], wanted
            )

        return Check(key, [shop.probe], judge)

    def miss(name: str, breaks: str, order: Order, **fields: str) -> NearMiss:
        return NearMiss(name, breaks, shop.edited(lambda state: state["orders"][order.number].update(fields)))

    listing, page = f"Your orders with {product.name}", f"Order {target.number}"
    look_at_twin = [*follow(f"Order {twin.number}", f"Order {twin.number}"), *back(listing)]
    return replace(
        scenario,
        feasible=True,
        checks=[has("status", "Cancelled"), has("reason", reason), rest_unchanged(shop, order=target.number)],
        solution=[
            *follow("Orders", "Your orders"),
            *fill("Product, number or reference", product.name),
            *follow("Find orders", listing, "push-button"),
            *(look_at_twin if twin_at > at else []),
            *follow(page, page),
            *follow("Cancel order", "Cancel order"),
            "wait('Confirm cancellation')",
            f"click({reason!r}, role='radio-button')",
            *press("Confirm cancellation", f"Cancelled: {reason}"),
        ],
        alternatives=[
            Alternative(
                "something is left in the cart",
                shop.edited(lambda state: state["cart"].extend(state["orders"][twin.number]["lines"])),
            )
        ],
        near_misses=[
            miss("not cancelled", "status", target, status="Processing"),
            miss("another reason", "reason", target, reason="Delivery takes too long"),
            miss("the other office's order is cancelled too", REST, twin, status="Cancelled"),
            miss("a similar product's order is cancelled too", REST, lookalike, status="Cancelled"),
        ],
    )


TASK = Task(
    id="chromium/cancel-order",
    domain="chromium",
    build=build,
    version=2,
    tags=tags("medium", "lookup", "forms", twin=True),
)
