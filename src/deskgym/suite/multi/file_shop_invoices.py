import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import same_items
from deskgym.authoring.files import Home
from deskgym.authoring.web import Order, Shop
from deskgym.core.grade import Change, Probe
from deskgym.grading.probes import digest, folder
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.chromium import _goods
from deskgym.suite.chromium._account import rest_unchanged
from deskgym.suite.chromium._moves import back, follow

FOLDER, FILED, EARLIER = "Documents/Invoices", "invoices filed", "earlier invoices"
LISTING = folder(FOLDER)


def name(order: Order) -> str:
    return f"{order.day}_Deskhaven_{order.reference}.pdf"


def edited(changes: Mapping[str, Order | None]) -> dict[Probe, Change]:
    def change(data: bytes) -> str:
        files = json.loads(data) | {path: order and digest(Shop.invoice(order)) for path, order in changes.items()}
        return json.dumps({path: content for path, content in files.items() if content})

    return {LISTING: change}


def build(rng: Random) -> Scenario:
    goods, offices, first = _goods.products(rng), _goods.addresses(rng), rng.randint(1, 6)
    days = [date(2025, first + month, day) for month in range(6) for day in sorted(rng.sample(range(1, 29), 4))]
    references, void = rng.sample(range(1000, 9999), 24), rng.randrange(8, 12)
    orders = [
        replace(order, day=day, reference=f"PO-{reference}")
        for order, day, reference in zip(_goods.orders(rng, goods, offices), days, references, strict=True)
    ]
    orders[void] = replace(orders[void], status="Cancelled", reason="Ordered by mistake")
    earlier, due, later = orders[:8], [order for order in orders[8:12] if order != orders[void]], orders[12]
    shop = Shop(goods, offices, orders)
    filed = {f"{FOLDER}/{name(order)}": Shop.invoice(order) for order in earlier}
    home = Home({**clutter(rng, "Documents"), **filed}, results=[f"{FOLDER}/*"])
    numbers = {digest(Shop.invoice(order)): f"the invoice of order {order.number}" for order in orders}

    def holding(title: str, wanted: list[Order], *, old: bool) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            found = {
                path: numbers.get(content, "something else")
                for path, content in json.loads(evidence[LISTING]).items()
                if (f"{FOLDER}/{path}" in filed) == old and not path.startswith(".")
            }
            return same_items("The files", found, {name(it): f"the invoice of order {it.number}" for it in wanted})

        return Check(title, [LISTING], judge)

    def fetch(order: Order) -> list[str]:
        page = f"Order {order.number}"
        # In a tab of its own, so that going back cannot cancel it.
        download = ["wait('Download invoice')", "click('Download invoice', button='middle')"]
        return [*follow(page, page), *download, *back("page 2")]

    def rename(order: Order) -> list[str]:
        old = f"'invoice-{order.number}.pdf', role='table-cell'"
        typing = ["press('f2')", "wait('Rename')", rf"type('{name(order).removesuffix('.pdf')}\n')"]
        return [f"wait({old})", f"click({old})", *typing, f"wait({name(order)!r}, role='table-cell')"]

    one, two, _ = due
    return Scenario(
        instruction=f"Accounts needs the invoices for the orders that we placed with Deskhaven in {one.day:%B %Y}, "
        f"apart from any that were cancelled. Download them from our order history and file them in {FOLDER}. Name "
        "them like the earlier ones there: the order's date, the shop, and our own reference for the order.",
        services=[shop],
        setup=[home.write, chromium(shop.url, window="Deskhaven")],
        checks=[
            holding(FILED, due, old=False),
            holding(EARLIER, earlier, old=True),
            rest_unchanged(shop),
            home.untouched,
        ],
        solution=[
            *follow("Orders", "Your orders"),
            *follow("Next", "page 2"),
            *(turn for order in due for turn in fetch(order)),
            "click('Files', role='push-button')",
            "wait(window='Home')",
            "hotkey('ctrl', 'l')",
            r"type('~/Downloads\n')",
            "wait(window='Downloads')",
            *(turn for order in due for turn in rename(order)),
            "hotkey('ctrl', 'a')",
            "hotkey('ctrl', 'x')",
            "hotkey('ctrl', 'l')",
            rf"type('~/{FOLDER}\n')",
            f"wait({name(earlier[0])!r}, role='table-cell')",
            "hotkey('ctrl', 'v')",
            *(f"wait({name(order)!r}, role='table-cell')" for order in due),
        ],
        alternatives=[
            Alternative("a copy stays in Downloads", {f"Downloads/invoice-{one.number}.pdf": Shop.invoice(one)})
        ],
        near_misses=[
            NearMiss("one is missing", FILED, edited({name(one): None})),
            NearMiss("not renamed", FILED, edited({name(one): None, f"invoice-{one.number}.pdf": one})),
            NearMiss("names are swapped", FILED, edited({name(one): two, name(two): one})),
            NearMiss(
                "named by the shop's number",
                FILED,
                edited({name(one): None, name(replace(one, reference=one.number)): one}),
            ),
            NearMiss("the next month's too", FILED, edited({name(later): later})),
            NearMiss("an earlier one is overwritten", EARLIER, edited({name(earlier[-1]): one})),
        ],
    )


TASK = Task(
    id="multi/file-shop-invoices",
    domain="multi",
    build=build,
    version=2,
    max_steps=110,
    tags=tags("hard", "files", "lookup"),
)
