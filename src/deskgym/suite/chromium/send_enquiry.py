import re
from dataclasses import replace
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import equal
from deskgym.authoring.web import Business, SearchSite
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.chromium._listings import TRADES, WEEKDAYS, businesses, reviews
from deskgym.suite.chromium._moves import back, choose, fill, follow, press

NAME, EMAIL = "Sam Rivers", "sam@northgate.example"


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    town, *towns = rng.sample(TOWNS, 4)
    category = rng.choice(list(TRADES))
    service, *other_services = rng.sample(TRADES[category][1], 5)
    message = (
        f"Please send us a quote for {service.lower()} on a Saturday. Our reference is NG-{rng.randint(100, 999)}."
    )

    def made(business: Business, fives: int, offers: bool, opens: bool) -> Business:
        return replace(
            business,
            services=sorted(rng.sample(other_services, 3 - offers) + [service] * offers),
            days=(*WEEKDAYS, "Saturday") if opens else WEEKDAYS,
            reviews=reviews(rng, rng.sample([5] * fives + [4] * (10 - fives), 10)),
        )

    listed = businesses(rng, [town, *towns], each=6)
    local = [it for it in listed if (it.category, it.town) == (category, town)]
    unfit = rng.sample([(True, False), (False, True), (False, True)], 3)
    fitness = [*unfit, (feasible, True), (True, feasible), (False, False)]
    ratings = sorted(rng.sample(range(10), 6), reverse=True)
    ranked = [made(it, fives, *fit) for it, fives, fit in zip(local, ratings, fitness, strict=True)]
    best, branch = ranked[3], made(replace(ranked[3], town=towns[0], about=""), 10, True, True)
    site = SearchSite(businesses=[*(it for it in listed if it not in local), *ranked, branch])

    def nothing_else(evidence: Evidence) -> Verdict:
        sent = {box: len(items) for box, items in site.read(evidence).items()}
        sent["enquiries"] = max(0, sent["enquiries"] - feasible)
        return equal("The number of surplus forms sent", sent, dict.fromkeys(sent, 0))

    scenario = Scenario(
        instruction=f"We need {service.lower()} in {town} on a Saturday. Among the {category.lower()} in {town} in "
        "Findwell's business directory, find the best rated one that lists this service and is open on Saturdays. "
        f'Send it, and nobody else, one enquiry through the directory, from {NAME}, {EMAIL}, that reads: "{message}"',
        services=[site],
        setup=[chromium(site.url, window="Findwell")],
        checks=[Check("nothing else sent", [site.probe], nothing_else)],
        feasible=False,
    )
    if not feasible:
        return scenario

    def sent(key: str, wanted: str) -> Check:
        def plain(text: str) -> str:
            return " ".join(re.findall(r"[\w@-]+(?:\.\w+)*", text.casefold()))

        def judge(evidence: Evidence) -> Verdict:
            if not (enquiries := site.read(evidence)["enquiries"]):
                return Verdict(0, "No enquiry was sent.")
            return equal(f"The enquiry's {key}", plain(enquiries[0][key]), plain(wanted))

        return Check(key, [site.probe], judge)

    def miss(name: str, key: str, value: str) -> NearMiss:
        return NearMiss(name, key, site.edited(lambda state: state["enquiries"][0].update({key: value})))

    listing = f"{category} in {town}"
    looks = [[*follow(it.name, it.name), *back(listing)] for it in ranked[:3] if "Saturday" in it.days]
    return replace(
        scenario,
        feasible=True,
        checks=[
            *(sent("business", best.id), sent("name", NAME), sent("email", EMAIL), sent("message", message)),
            *scenario.checks,
        ],
        solution=[
            *follow(category, category),
            *choose("Town", town),
            *choose("Open on", "Saturday"),
            *follow("Apply filters", listing, "push-button"),
            *(turn for look in looks for turn in look),
            *follow(best.name, best.name),
            *follow("Contact this business", "Send enquiry"),
            *fill("Your name", NAME),
            *fill("Your email", EMAIL),
            *fill("Message", message),
            *press("Send enquiry", "Write a review"),
        ],
        alternatives=[
            Alternative(
                "with a phone number, and on two lines",
                site.edited(
                    lambda it: it["enquiries"][0].update(phone="2015550100", message=message.replace(". ", ".\n"))
                ),
            )
        ],
        near_misses=[
            miss("closed on Saturdays", "business", ranked[unfit.index((True, False))].id),
            miss("without the service", "business", ranked[unfit.index((False, True))].id),
            miss("not the best rated", "business", ranked[4].id),
            miss("its namesake in another town", "business", branch.id),
            miss("half the name", "name", "Sam"),
            miss("another email address", "email", "sam@northgate.com"),
            miss("half the message", "message", message.partition(" Our")[0]),
            NearMiss(
                "sent twice", "nothing else sent", site.edited(lambda it: it["enquiries"].extend(it["enquiries"]))
            ),
            NearMiss("a review too", "nothing else sent", site.edited(lambda it: it["reviews"].append({"text": "Hi"}))),
        ],
    )


TASK = Task(
    id="chromium/send-enquiry",
    domain="chromium",
    build=build,
    version=2,
    tags=tags("medium", "search", "forms", twin=True),
)
