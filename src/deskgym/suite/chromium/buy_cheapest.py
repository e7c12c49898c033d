from dataclasses import replace
from random import Random
from typing import Any

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import equal, holds
from deskgym.authoring.web import Product, Shop
from deskgym.suite._tags import tags
from deskgym.suite.chromium import _goods
from deskgym.suite.chromium._account import rest_unchanged, standing
from deskgym.suite.chromium._moves import back, choose, fill, follow, press


def build(rng: Random) -> Scenario:
    category, color, quantity = rng.choice(list(_goods.KINDS)), rng.choice(_goods.COLORS), rng.randint(4, 9)
    noun, _, _, features = _goods.KINDS[category]
    feature, code = rng.choice(features), f"OFFICE{rng.randint(100, 999)}"
    goods, offices = _goods.products(rng), _goods.addresses(rng)
    office = rng.choice(offices[1:])

    def made(product: Product, *, rated: bool = True, fitted: bool = True, stocked: bool = True) -> Product:
        left = quantity + rng.randint(0, 30) if stocked else rng.randrange(quantity)
        return replace(
            product,
            rating=rng.randint(40, 48) / 10 if rated else rng.randint(33, 39) / 10,
            specs={**product.specs, feature: "Yes" if fitted else "No"},
            stock={**product.stock, color: left},
        )

    faults = ["rated", "fitted", "stocked", *rng.choices(["rated", "fitted", "stocked"], k=rng.randint(1, 3))]
    rng.shuffle(faults)
    shelf = sorted((it for it in goods if it.category == category), key=lambda it: it.price)
    cheaper = [made(it, **{fault: False}) for it, fault in zip(shelf, faults, strict=False)]
    best, dearer = made(shelf[len(faults)]), made(shelf[len(faults) + 1])
    bent = {it.name: it for it in (*cheaper, best, dearer)}
    goods = [bent.get(it.name, it) for it in goods]
    shop = Shop(goods, offices, _goods.orders(rng, goods, offices), coupons={code: 10})
    line = {"product": best.name, "variant": color, "quantity": quantity, "price": best.price}

    def ordered(key: str, wanted: object) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            if not (orders := standing(shop, evidence)):
                return Verdict(0, "No order was placed.")
            return equal(f"The order's {key}", orders[0][key], wanted)

        return Check(key, [shop.probe], judge)

    def single(evidence: Evidence) -> Verdict:
        return holds((count := len(standing(shop, evidence))) < 2, "There is no second order", count)

    def miss(name: str, key: str, value: object) -> NearMiss:
        return NearMiss(name, key, shop.edited(lambda state: state["placed"][0].update({key: value})))

    def retried(state: dict[str, Any]) -> None:
        state["placed"].insert(0, state["placed"][0] | {"coupon": "", "status": "Cancelled"})

    head_office, wanted = (
        {key: value for key, value in shop.initial["addresses"][n].items() if key != "default"}
        for n in (0, offices.index(office))
    )
    return Scenario(
        instruction=f"The {office.label} needs {quantity} {noun}s in {color.lower()}, all of one model. On Deskhaven, "
        f'order the cheapest model that is rated 4.0 or better, has the feature "{feature}", and has enough in stock '
        f"in that color. Place a single order, to that office's saved address, with express delivery and the coupon "
        f"{code}.",
        services=[shop],
        setup=[chromium(shop.url, window="Deskhaven")],
        checks=[
            ordered("lines", [line]),
            ordered("address", wanted),
            ordered("delivery", "Express"),
            ordered("coupon", code),
            Check("single order", [shop.probe], single),
            rest_unchanged(shop, buying=True),
        ],
        solution=[
            *follow(category, category),
            *choose("Sort by", "Lowest"),
            "click('4 stars and up', role='radio-button')",
            *press("Apply filters", "Clear filters"),
            *(turn for it in cheaper if it.rating >= 4 for turn in (*follow(it.name, it.name), *back(category))),
            *follow(best.name, best.name),
            f"wait({color!r}, role='radio-button')",
            f"click({color!r}, role='radio-button')",
            "press('tab')",
            f"type('{quantity}')",
            *press("Add to cart", "Go to checkout"),
            *fill("Coupon code", code),
            *press("Apply coupon", "Remove coupon"),
            *follow("Go to checkout", "Checkout"),
            "wait('Place order')",
            f"click('{office.label}: {office}', role='radio-button')",
            "click('Express ($14.95)', role='radio-button')",
            "click('I accept the terms of sale', role='check-box')",
            *press("Place order", "Download invoice"),
        ],
        alternatives=[
            Alternative("a first try is cancelled", shop.edited(retried)),
            Alternative("paid otherwise", shop.edited(lambda it: it["placed"][0].update(payment="Company account"))),
        ],
        near_misses=[
            *(
                miss(f"a cheaper one that is not {fault}", "lines", [line | {"product": cheaper[n].name}])
                for fault, n in {fault: n for n, fault in enumerate(faults)}.items()
            ),
            miss("not the cheapest", "lines", [line | {"product": dearer.name}]),
            miss("another color", "lines", [line | {"variant": _goods.COLORS[_goods.COLORS.index(color) - 1]}]),
            miss("only one", "lines", [line | {"quantity": 1}]),
            miss("something else as well", "lines", [line, line | {"product": dearer.name}]),
            miss("to the default address", "address", head_office),
            miss("standard delivery", "delivery", "Standard"),
            miss("no coupon", "coupon", ""),
            NearMiss("ordered twice", "single order", shop.edited(lambda it: it["placed"].extend(it["placed"]))),
            NearMiss(
                "left in the cart",
                ["lines", "address", "delivery", "coupon"],
                shop.edited(lambda it: it.update(cart=it["placed"].pop()["lines"])),
            ),
        ],
    )


TASK = Task(
    id="chromium/buy-cheapest",
    domain="chromium",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("hard", "search", "forms"),
)
