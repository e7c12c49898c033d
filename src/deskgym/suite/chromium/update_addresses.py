import re
from collections.abc import Callable
from random import Random
from typing import Any

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import all_of, equal, same_items
from deskgym.authoring.web import Article, Articles, Shop
from deskgym.suite._tags import tags
from deskgym.suite._world import STREETS, paragraph, spelt_out
from deskgym.suite.chromium import _goods
from deskgym.suite.chromium._account import rest_unchanged
from deskgym.suite.chromium._moves import follow, press, refill

NEWS = "https://facilities.northgate.example"
Entry = dict[str, Any]


def plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", spelt_out(text)))


def details(entry: Entry) -> dict[str, str]:
    found = {key: plain(entry[key]) for key in ("name", "street", "town", "zip")}
    return found | {"phone": re.sub(r"\D", "", entry["phone"])[-10:]}


def build(rng: Random) -> Scenario:
    goods, offices = _goods.products(rng), _goods.addresses(rng, 6)
    closed, (moved, staying) = offices[0], rng.sample(offices[1:], 2)
    shop = Shop(goods, offices, _goods.orders(rng, goods, offices[1:]))
    road = rng.choice([it for it in STREETS if it not in moved.street])
    street, misprint = (f"{number} {road}" for number in rng.sample(range(11, 480), 2))
    code, phone = str(10_000 + (int(moved.zip) + rng.randint(1, 60)) % 90_000), f"{moved.phone[:-2]}{{:02}}"
    phone = phone.format((int(moved.phone[-2:]) + rng.randint(1, 99)) % 100)
    notices = {
        f"The {moved.label} has moved": f"The {moved.label} is now at {misprint}, {moved.town} {code}.\n\n"
        f"{moved.name} still takes in deliveries, on the new number {phone}.",
        f"The {closed.label} has closed": f"The {closed.label} has shut for good. Send nothing more there.",
        f"The {staying.label} may move": f"We are viewing {_goods.street(rng)}. For now, nothing changes.",
        "Parking permits": paragraph(rng),
        f"Correction: {moved.town}": f"Our notice had the wrong house number. The {moved.label} is at {street}.",
    }
    news = [Article(f"{NEWS}/notices/{n}", *notice) for n, notice in enumerate(notices.items(), start=41)]
    start = {plain(it["label"]): it for it in shop.initial["addresses"]}
    wanted = start[plain(moved.label)] | {"street": street, "zip": code, "phone": phone}

    def entries(evidence: Evidence, label: str) -> list[Entry]:
        return [it for it in shop.read(evidence)["addresses"] if plain(it["label"]) == plain(label)]

    def updated(evidence: Evidence) -> Verdict:
        found = entries(evidence, moved.label)
        verdicts = (same_items(f"The {moved.label}", details(it), details(wanted)) for it in found)
        return all_of(equal(f"The number of entries for the {moved.label}", len(found), 1), *verdicts)

    def deleted(evidence: Evidence) -> Verdict:
        return equal(f"The number of entries for the {closed.label}", len(entries(evidence, closed.label)), 0)

    def default(evidence: Evidence) -> Verdict:
        found = [plain(it["label"]) for it in shop.read(evidence)["addresses"] if it["default"]]
        return equal("The default address", found, [plain(moved.label)])

    def others(evidence: Evidence) -> Verdict:
        def rest(book: list[Entry]) -> list[list[str]]:
            kept = [it for it in book if plain(it["label"]) not in (plain(moved.label), plain(closed.label))]
            return sorted([plain(it["label"]), *details(it).values()] for it in kept)

        return equal("The rest of the book", rest(shop.read(evidence)["addresses"]), rest(shop.initial["addresses"]))

    def book(edit: Callable[[list[Entry]], object]) -> Any:
        return shop.edited(lambda state: edit(state["addresses"]))

    def entry(label: str, **fields: object) -> Any:
        return book(lambda entries: next(it for it in entries if it["label"] == label).update(fields))

    return Scenario(
        instruction="One of our offices has moved and another has closed, as the facilities notices in the first tab "
        "explain. Bring the address book of our Deskhaven account up to date: correct the entry of the office that "
        "moved, keeping its label, and make it the default address; and delete the entry of the one that closed.",
        services=[shop, Articles(news)],
        setup=[chromium(NEWS, shop.url, window="Facilities")],
        checks=[
            Check("moved office", [shop.probe], updated),
            Check("closed office", [shop.probe], deleted),
            Check("default", [shop.probe], default),
            Check("other addresses", [shop.probe], others),
            rest_unchanged(shop, addresses=True),
        ],
        solution=[
            *(turn for it in (news[0], news[1], news[4]) for turn in follow(it.title, it.title)),
            "hotkey('ctrl', '2')",
            *follow("Addresses", "Your addresses"),
            *follow(f"Edit {moved.label}", "Edit address"),
            *refill("Street", street),
            "press('tab', count=2)",
            f"type({code!r})",
            "press('tab')",
            f"type({phone!r})",
            *follow("Save address", "Your addresses", "push-button"),
            *press(f"Make default: {moved.label}", f"Delete {closed.label}"),
            *follow(f"Delete {closed.label}", "Delete this address?"),
            *follow("Delete address", "Your addresses", "push-button"),
        ],
        alternatives=[
            Alternative(
                "written otherwise",
                entry(
                    moved.label,
                    street=street.upper().replace("STREET", "St.").replace("ROAD", "Rd"),
                    phone=phone.replace("-", " "),
                ),
            ),
            Alternative("entered anew, so in another place", book(list.reverse)),
        ],
        near_misses=[
            NearMiss("the correction is missed", "moved office", entry(moved.label, street=misprint)),
            NearMiss("the old ZIP code", "moved office", entry(moved.label, zip=moved.zip)),
            NearMiss("the old phone", "moved office", entry(moved.label, phone=moved.phone)),
            NearMiss("the old entry stays too", "moved office", book(lambda it: it.append(start[plain(moved.label)]))),
            NearMiss(
                "the closed office stays",
                "closed office",
                book(lambda it: it.append(start[plain(closed.label)] | {"default": False})),
            ),
            NearMiss("not the default", "default", entry(moved.label, default=False)),
            NearMiss("the office that may move is changed", "other addresses", entry(staying.label, street="1 Elm")),
            NearMiss("a surplus entry", "other addresses", book(lambda it: it.append(wanted | {"label": "New"}))),
        ],
    )


TASK = Task(
    id="chromium/update-addresses",
    domain="chromium",
    build=build,
    version=2,
    tags=tags("medium", "forms", "transfer", "lookup"),
)
