import re
from collections import Counter
from dataclasses import replace
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import equal, same_items
from deskgym.authoring.web import Article, Business, SearchSite
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, phone, spelt_out
from deskgym.suite.chromium._goods import street
from deskgym.suite.chromium._listings import businesses
from deskgym.suite.chromium._moves import fill, follow

FIELDS = ("Street", "Phone", "Email")
NO_MORE = "nothing else sent"


def plain(field: str, value: str) -> str:
    """A street may be followed by its town."""
    if field == "Phone":
        return re.sub(r"[\s().+-]", "", value).removeprefix("1")
    return re.sub(
        rf",? ({'|'.join(TOWNS).casefold()})$",
        "",
        " ".join((spelt_out(value) if field == "Street" else value.casefold()).split()).rstrip("."),
    )


def stale(rng: Random, business: Business, field: str) -> Business:
    """With one detail a little off."""
    if field == "Street":
        number, road = business.street.split(" ", 1)
        return replace(business, street=f"{int(number) + rng.choice([2, 10, 100])} {road}")
    if field == "Phone":
        return replace(
            business, phone=f"{business.phone[:-2]}{(int(business.phone[-2:]) + rng.randint(1, 99)) % 100:02}"
        )
    return replace(business, email=f"{rng.choice(['info', 'office'])}@{business.email.partition('@')[2]}")


def build(rng: Random) -> Scenario:
    towns = rng.sample(TOWNS, 5)
    firm, *listed = rng.sample(everyone := businesses(rng, towns, each=4), len(everyone))
    host = firm.email.partition("@")[2]
    branches = [
        replace(firm, town=town, street=street(rng), phone=phone(rng), email=f"{town.lower()}@{host}", about="")
        for town in towns[:3]
    ]
    faults = list(zip([branches[0], branches[0], branches[1]], rng.sample(FIELDS, 3), strict=True))
    shown = {it.id: it for it in branches}
    for branch, field in faults:
        shown[branch.id] = stale(rng, shown[branch.id], field)
    text = "\n\n".join(sorted(f"{it.town}\n{it.street}\nPhone: {it.phone}\nEmail: {it.email}" for it in branches))
    contact = Article(f"https://www.{host}/branches", "Our branches", text)
    site = SearchSite([contact], [*listed, *shown.values()])
    wanted = {(it.id, field): str(getattr(it, field.lower())) for it, field in faults}

    def suggested(evidence: Evidence) -> Verdict:
        sent = {(it["business"], it["field"]): it["value"] for it in site.read(evidence)["edits"]}
        found = {key: plain(key[1], value) for key, value in sent.items() if key in wanted}
        return same_items("The suggestions", found, {key: plain(key[1], it) for key, it in wanted.items()})

    def nothing_else(evidence: Evidence) -> Verdict:
        state = site.read(evidence)
        sent = Counter((it["business"], it["field"]) for it in state["edits"])
        surplus = [*(sent - Counter(wanted.keys())), *state["enquiries"], *state["reviews"]]
        return equal("The list of surplus forms sent", surplus, [])

    def edit(business: Business, field: str, value: str) -> dict[str, str]:
        return {"business": business.id, "field": field, "value": value}

    def sending(name: str, box: str, form: dict[str, str]) -> NearMiss:
        return NearMiss(name, NO_MORE, site.edited(lambda state: state[box].append(form)))

    def giving(name: str, at: int, form: dict[str, str]) -> NearMiss:
        forms = [*right[:at], form, *right[at + 1 :]]
        return NearMiss(name, "suggestions", site.edited(lambda state: state.update(edits=forms)))

    right = [edit(it, field, wanted[it.id, field]) for it, field in faults]
    old = [edit(it, field, getattr(shown[it.id], field.lower())) for it, field in faults]
    written = {"Street": "{0}, {1}", "Phone": "+1 {0}", "Email": "{0}."}
    loose = [edit(it, field, written[field].format(wanted[it.id, field], it.town).upper()) for it, field in faults]
    solution = ["hotkey('ctrl', '2')", *follow("Business directory", "Businesses"), *fill("Business name", firm.name)]
    solution += ["press('enter')", "wait('3 businesses found')"]
    for n, branch in enumerate(sorted(branches, key=lambda it: it.id)):
        page = f"{firm.name}, {branch.town}"
        solution += [f"click({firm.name!r}, role='link', index={n}, button='middle')"]
        solution += ["hotkey('ctrl', '3')", f"wait(window={page!r})"]
        for field in (field for it, field in faults if it is branch):
            solution += [
                *follow("Suggest an edit", "Send suggestion"),
                *fill("Correct value", wanted[branch.id, field]),
            ]
            solution += [f"click({field!r}, role='radio-button')", *follow("Send suggestion", page, "push-button")]
        solution += ["hotkey('ctrl', 'w')", "wait(window='Businesses')", "wait('3 businesses found')"]
    return Scenario(
        instruction=f"Customers say that Findwell's business directory has wrong details for {firm.name}. Compare the "
        "street, phone and email of each branch there with the firm's own page in the first tab, which is right. For "
        "each detail that is wrong, suggest one edit on that branch's listing, giving just the correct value. Send "
        "nothing else.",
        services=[site],
        setup=[chromium(contact.url, site.url, window=contact.title)],
        checks=[Check("suggestions", [site.probe], suggested), Check(NO_MORE, [site.probe], nothing_else)],
        solution=solution[:-3],
        alternatives=[
            Alternative("written otherwise", site.edited(lambda it: it.update(edits=loose))),
            Alternative("in another order", site.edited(lambda it: it["edits"].reverse())),
        ],
        near_misses=[
            NearMiss("one is overlooked", "suggestions", site.edited(lambda it: it["edits"].pop())),
            *(giving(f"the old {it['field'].lower()}", n, it) for n, it in enumerate(old)),
            *(
                giving(f"the {it['field'].lower()} in a sentence", n, it | {"value": f"It is {it['value']}"})
                for n, it in enumerate(right)
            ),
            sending("one is sent twice", "edits", right[0]),
            NearMiss(
                "all on one branch's listing",
                ["suggestions", NO_MORE],
                site.edited(lambda state: state.update(edits=[it | {"business": branches[0].id} for it in right])),
            ),
            sending("a needless edit", "edits", edit(branches[2], "Phone", branches[2].phone)),
            sending("an enquiry too", "enquiries", {"business": branches[0].id, "message": "Please check"}),
        ],
    )


TASK = Task(
    id="chromium/correct-listings",
    domain="chromium",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("medium", "lookup", "forms"),
)
