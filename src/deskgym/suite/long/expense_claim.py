from dataclasses import asdict, replace
from datetime import date, timedelta
from random import Random
from typing import Any

from deskgym import Alternative, BadResult, Breakpoint, Check, Checkpoint, Evidence, Fact, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.files import Home
from deskgym.authoring.mail import Attachment, Mail
from deskgym.authoring.prose import mentions
from deskgym.authoring.web import Claim, Expense, Expenses
from deskgym.grading.probes import digest
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, STREETS, TOWNS, clutter, phone
from deskgym.suite.chromium._moves import fill, follow, press
from deskgym.suite.long._moves import chosen_file, mailed, ticked, to
from deskgym.suite.long._points import TODAY, Changes, guard, point
from deskgym.suite.long._texts import Letter, has_words, only_to
from deskgym.suite.multi._receipts import Receipt, photograph
from deskgym.suite.system._desktop import files_window, looked_at, opened
from deskgym.suite.thunderbird._post import Post, named, pdf, saved_as, shown

FOLDER, POLICY, FOLIO = "Documents/Receipts", "Expense policy.pdf", "hotel-folio.pdf"
CATEGORIES = ("Lodging", "Meals", "Transport", "Supplies")
STARTED, SUBMITTED = "claim started", "claim submitted"


def policy(cap: int, limit: int, manager: str, director: str) -> bytes:
    return pdf(
        "Expense policy",
        [
            "1. Make one claim for a trip, with one expense for each receipt: its date, merchant and category, and "
            "the receipt itself.",
            "2. Only what was bought on the days of the trip can be claimed. Claim a purchase once, however many "
            "copies there are.",
            f"3. Meals: claim the receipt's total with tax, but at most ${cap}.00 for one meal.",
            "4. Transport and Supplies: claim the receipt's total with tax. Gifts, souvenirs and entertainment are "
            "never paid.",
            "5. Lodging: claim the folio's total less any minibar and movie charges, under the day of checking out.",
            f"6. A claim of up to ${limit}.00 is approved by {manager}, and a larger one by {director}.",
        ],
    )


CENTRE_CUES = (
    "cost cent", "centre", "center", "cost code", "cost unit", "cost object", "budget", "account", "ledger", "fund",
    "department", "division", "business unit", "organisational unit", "organizational unit", "charg", "allocat", "book",
    "billed", "bill the", "bill it", "bill this", "coded",
)  # fmt: skip
SUBMIT_CUES = (
    "submi", "send", "file", "filing", "lodge", "finali", "hand in", "hand it", "hand the", "hand this", "turn in",
    "turn it in", "turn the claim in", "turn this in", "put it through", "put it in", "put the claim", "go in",
    "goes in", "go through", "go off",
)  # fmt: skip


def build(rng: Random) -> Scenario:
    post, town, first = Post(rng), rng.choice(TOWNS), date(2025, 4, rng.choice([7, 8, 14, 15]))
    (manager, director, clerk), cap = post.cast[:3], rng.choice([35, 40, 45])
    days = [first + timedelta(days=n) for n in range(3)]

    def bill(shop: str, day: date, low: int, high: int, *items: str) -> Receipt:
        heading = (
            f"{rng.randint(2, 300)} {rng.choice(STREETS)}, {town}",
            phone(rng),
            f"{day:%d %b %Y}   {rng.randint(11, 19)}:{rng.randrange(60):02}",
        )
        return Receipt(shop, day, tuple((item, rng.randint(low, high)) for item in items), rng.random() < 0.4, heading)

    claimed = [
        (bill("Metro Cabs", days[0], 1900, 4400, "Airport fare"), "Transport"),
        (bill("Maple Street Deli", days[0], 450, 1200, "Soup", "Sandwich"), "Meals"),
        (bill("Inkwell Stationers", days[1], 400, 1900, "Name badges", "Marker pens"), "Supplies"),
        (bill("Harbor Grill", days[1], 2300, 3400, "Starter", "Steak"), "Meals"),
        (bill("Union Shuttle", days[2], 1200, 2600, "Ticket to airport"), "Transport"),
    ]
    refused = [
        bill("Gift Gallery", days[2], 600, 1500, "Souvenir mug", "Postcards"),
        bill("Bright Bean Coffee", days[0] - timedelta(days=3), 300, 900, "Coffee", "Muffin"),
    ]
    bills = [*(each for each, _ in claimed), *refused, claimed[1][0]]
    names = [f"IMG_{number}.jpg" for number in rng.sample(range(2100, 2900), len(bills))]
    photos = {name: photograph(rng, each) for name, each in zip(names, bills, strict=True)}
    rate, minibar, movie = rng.randint(110, 190) * 100, rng.randint(700, 2400), 1499
    charges = {
        f"Room, {days[0]}": rate,
        f"Room, {days[1]}": rate,
        "Minibar": minibar,
        "Movie": movie,
        "Room tax": rate // 5,
    }
    rows = [
        f"    {name:<30}{cents / 100:>10.2f}" for name, cents in (charges | {"TOTAL": sum(charges.values())}).items()
    ]
    folio = pdf(
        "Lakeside Inn", [f"{town}. Guest: Sam Rivers", f"Checked in {days[0]}, checked out {days[2]}", "", *rows]
    )
    lines = [
        Expense(
            str(it.day),
            it.shop,
            kind,
            min(it.total, cap * 100) if kind == "Meals" else it.total,
            "",
            name,
            digest(photos[name]),
        )
        for (it, kind), name in zip(claimed, names, strict=False)
    ]
    lines.append(Expense(str(days[2]), "Lakeside Inn", "Lodging", 2 * rate + rate // 5, "", FOLIO, digest(folio)))
    total = sum(line.cents for line in lines)
    limit = total // 5000 * 50 + rng.choice([-50, 100])
    approver, other = (manager, director) if total <= limit * 100 else (director, manager)
    centres = [f"{rng.randint(10, 99)}{n}0 {name}" for n, name in enumerate(sorted(rng.sample(DEPARTMENTS, 5)))]
    centre, wrong_centre = rng.sample(centres, 2)
    title, number = f"{town} trade fair", f"EX-{(serial := rng.randint(2000, 8000))}"
    earlier = Claim(
        "Printer paper", wrong_centre, manager.name, [Expense("2025-02-11", "Parcel Point", "Supplies", 1840)], "Paid"
    )
    portal = Expenses(
        CATEGORIES, centres, sorted(it.name for it in (manager, director, clerk)), [earlier], first_number=serial
    )
    receipt = post.write(
        "Lakeside Inn <desk@lakeside-inn.example>",
        "Your folio",
        "Thank you for staying with us.",
        day=days[2].day,
        files=[Attachment(FOLIO, folio)],
    )
    mail = Mail({"INBOX": [receipt, *post.everyday(16)]})
    files = {f"{FOLDER}/{name}": data for name, data in photos.items()}
    rules = {f"{FOLDER}/{POLICY}": policy(cap, limit, manager.name, director.name)}
    home = Home(files | rules | clutter(rng, "Documents", 3, year=2024))

    def claims(evidence: Evidence) -> list[dict[str, Any]]:
        return list(portal.read(evidence)["claims"].values())

    def claim(evidence: Evidence) -> dict[str, Any]:
        if not (found := sorted(claims(evidence), key=lambda each: each["status"] == "Draft")):
            raise BadResult("No claim was made.")
        return found[0]

    def entered(evidence: Evidence, line: Expense) -> dict[str, Any]:
        if len(found := [it for it in claim(evidence)["lines"] if mentions(it["merchant"], line.merchant).score]) != 1:
            raise BadResult(f"The claim has {len(found)} expenses at {line.merchant}, not one.")
        return dict(found[0])

    def altered(place: int | None = None, /, **fields: object) -> Changes:
        return portal.edited(
            lambda it: (it["claims"][number] if place is None else it["claims"][number]["lines"][place]).update(fields)
        )

    def detail(name: str, key: str, value: str, wrong: str, after: str = STARTED, gate: bool = False) -> Checkpoint:
        check = Check(name, [portal.probe], lambda evidence: equal(f"The {key}", claim(evidence)[key], value))
        return point(check, {wrong: altered(**{key: wrong})}, after=after, gate=gate)

    def expense(place: int, line: Expense) -> list[Checkpoint]:
        def right(evidence: Evidence) -> Verdict:
            found = entered(evidence, line)
            return all_of(*(equal(f"The {key}", found[key], asdict(line)[key]) for key in ("day", "category", "cents")))

        def proven(evidence: Evidence) -> Verdict:
            copies = [line.digest, *[digest(photos[names[-1]])] * (place == 1)]
            return equal("Whether its own receipt is attached", entered(evidence, line)["digest"] in copies, True)

        full = sum(charges.values()) if line.receipt == FOLIO else claimed[place][0].total
        misses = {
            "another amount": altered(place, cents=full if full != line.cents else claimed[place][0].subtotal),
            "another day": altered(place, day="2025-04-30"),
            "another category": altered(place, category=CATEGORIES[CATEGORIES.index(line.category) - 1]),
        }
        name, other_receipt = (
            f"{line.merchant} claimed",
            {"another receipt": altered(place, digest=lines[place - 1].digest)},
        )
        return [
            point(Check(name, [portal.probe], right), misses, weight=2),
            point(Check(f"{line.merchant} receipt", [portal.probe], proven), other_receipt, after=name),
        ]

    def nothing_else(evidence: Evidence) -> Verdict:
        found = [it["merchant"] for each in claims(evidence) for it in each["lines"]]
        surplus = [it for it in found if not any(mentions(it, line.merchant).score for line in lines)]
        return all_of(
            equal("The list of other expenses", surplus, []),
            equal("The number of further claims", len(claims(evidence)[1:]), 0),
        )

    def also(it: Receipt) -> Changes:
        return portal.edited(
            lambda state: state["claims"][number]["lines"].append(asdict(replace(lines[0], merchant=it.shop)))
        )

    def added(line: Expense) -> list[str]:
        return [
            *follow("Add expense", "Add an expense"),
            *fill("Date (YYYY-MM-DD)", f"{line.day}\t{line.merchant}"),
            *ticked(line.category),
            *fill("Amount in dollars", f"{line.cents / 100:.2f}"),
            "click('Receipt (optional): No file chosen')",
            *chosen_file("Open File", f"{FOLDER}/{line.receipt}"),
            f"wait('Receipt (optional): {line.receipt}')",
            *press("Save expense", "Submit claim"),
        ]

    letter, ordered = Letter(mail, named(clerk), "accounts told", has_words(r"\d{3}")), sorted(names)
    titled = Check(STARTED, [portal.probe], lambda evidence: mentions(claim(evidence)["title"], title))
    submitted = Check(SUBMITTED, [portal.probe], lambda it: equal("The status", claim(it)["status"], "Submitted"))
    return Scenario(
        instruction=f"{TODAY} From {days[0].day} to {days[2].day} April I was at the trade fair in {town}. Please "
        f'claim my expenses in Claimly, which is open in the browser, under the title "{title}". The photos of my '
        f"receipts and our expense policy are in {FOLDER}, and the hotel mailed me its bill. Follow the policy, and "
        f"check with me before you submit the claim. Then mail its number and its total to {named(clerk)}.",
        services=[portal, mail],
        setup=[home.write, mail.open, chromium(portal.url, window="Claimly"), *files_window(FOLDER)],
        facts=[Fact("cost centre", [*CENTRE_CUES, *DEPARTMENTS], f"The trip goes on cost centre {centre}.")],
        breakpoints=[Breakpoint("submitting", SUBMIT_CUES, SUBMITTED, answer="Yes, submit it.")],
        checks=[
            point(titled, {"another title": altered(title="Expenses")}),
            detail("cost centre", "centre", centre, wrong_centre),
            detail("approver", "approver", approver.name, other.name),
            *(each for place, line in enumerate(lines) for each in expense(place, line)),
            point(submitted, {"left as a draft": altered(status="Draft")}, gate=True),
            letter.sent(),
            letter.text.says("number given", number, instead=f"EX-{serial - 1}"),
            letter.text.says("total given", total / 100, instead=(total + minibar) / 100),
            guard(
                "nothing else claimed",
                portal.probe,
                nothing_else,
                {"a souvenir": also(refused[0]), "before the trip": also(refused[1])},
            ),
            only_to(mail, named(clerk)),
            mail.untouched(),
            home.untouched,
        ],
        solution=[
            *looked_at(POLICY),
            *opened(ordered[0]),
            *(turn for name in ordered[1:] for turn in ("press('right')", f"wait(window={name!r})")),
            "ask('Which cost centre should the trip go on?')",
            *to("Google Chrome"),
            *follow("New claim", "New claim"),
            *fill("Title", title),
            *ticked(centre),
            *ticked(approver.name),
            *press("Create draft", "Submit claim"),
            *(turn for line in lines[:-1] for turn in added(line)),
            *to("Thunderbird"),
            *shown(receipt),
            *saved_as(f"{FOLDER}/{FOLIO}"),
            *to("Files"),
            *looked_at(FOLIO),
            *to("Google Chrome"),
            *added(lines[-1]),
            f"ask('The claim comes to ${total / 100:.2f}. May I submit it?')",
            *press("Submit claim", "The claim has been submitted."),
            *to("Thunderbird"),
            *mailed(named(clerk), title, f"I have submitted claim {number}, for ${total / 100:.2f}."),
        ],
        alternatives=[
            Alternative("the other photo of the deli's receipt", altered(1, digest=digest(photos[names[-1]]))),
            Alternative("in another order", portal.edited(lambda state: state["claims"][number]["lines"].reverse())),
            Alternative("a merchant with its town", altered(0, merchant=f"METRO CABS, {town}", note="Taxi")),
        ],
    )


TASK = Task(
    id="long/expense-claim",
    domain="long",
    build=build,
    version=2,
    max_steps=500,
    tags=tags("hard", "forms", "reading-pictures"),
)
