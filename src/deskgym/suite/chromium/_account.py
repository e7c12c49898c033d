"""Checks of the shop's account."""

from typing import Any

from deskgym import Check, Evidence, NearMiss, Verdict
from deskgym.authoring.compare import all_of, equal, same_items
from deskgym.authoring.web import Shop

REST = "rest of the account"


def standing(shop: Shop, evidence: Evidence) -> list[dict[str, Any]]:
    """The new orders. One that was cancelled again is a mistake that has been put right."""
    return [order for order in shop.read(evidence)["placed"] if order["status"] != "Cancelled"]


def rest_unchanged(shop: Shop, *, order: str = "", buying: bool = False, addresses: bool = False) -> Check:
    """All but the `order` with that number, new orders if `buying`, and the address book if `addresses`."""
    before = {number: it for number, it in shop.initial["orders"].items() if number != order}
    last = [number for number, it in before.items() if it["status"] == "Processing"][-1]

    def book(state: dict[str, Any]) -> dict[int, object]:
        return dict(enumerate([] if addresses else state["addresses"], start=1))

    def judge(evidence: Evidence) -> Verdict:
        state = shop.read(evidence)
        new = [] if buying else [it["number"] for it in standing(shop, evidence)]
        return all_of(
            same_items(
                "The earlier orders",
                {number: state["orders"][number]["status"] for number in before},
                {number: it["status"] for number, it in before.items()},
            ),
            same_items("The addresses", book(state), book(shop.initial)),
            equal("The list of unwanted orders", new, []),
        )

    edits = {"another order is cancelled": lambda state: state["orders"][last].update(status="Cancelled")}
    if not buying:
        edits["something is ordered"] = lambda state: state["placed"].append(before[last])
    if not addresses:
        edits["an address is deleted"] = lambda state: state["addresses"].pop()
    return Check(REST, [shop.probe], judge, [NearMiss(name, REST, shop.edited(it)) for name, it in edits.items()])
