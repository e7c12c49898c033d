import re
from collections import Counter
from dataclasses import replace
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring.browser import TABS, chromium
from deskgym.authoring.compare import equal, same_items
from deskgym.authoring.web import Articles, Product, Shop
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite.chromium import _goods, _profile
from deskgym.suite.chromium._account import rest_unchanged

BLANK = ("about:blank", "chrome://newtab/", "chrome://new-tab-page/", "chrome://new-tab-page-third-party/")
WINDOWS = Probe("windows", lambda desktop: b"%d" % sum("- Google Chrome" in it.title for it in desktop.windows()))


def one_window(evidence: Evidence) -> Verdict:
    return equal("The number of browser windows", int(evidence[WINDOWS]), 1)


def page(url: str) -> str:
    return re.split("[?#]", url)[0]


def build(rng: Random) -> Scenario:
    category, other_category = rng.sample(list(_goods.KINDS), 2)
    noun, _, _, features = _goods.KINDS[category]
    feature, color = rng.choice(features), rng.choice(_goods.COLORS)
    goods, offices = _goods.products(rng), _goods.addresses(rng)

    def made(product: Product, fitted: bool, stocked: bool) -> Product:
        specs = {**product.specs, feature: "Yes" if fitted else "No"}
        return replace(product, specs=specs, stock={**product.stock, color: rng.randint(1, 40) * stocked})

    fitness = [(True, True)] * 3 + [(False, True), (True, False)] * 2
    shelf = rng.sample([it for it in goods if it.category == category], len(fitness))
    models = [made(it, *fit) for it, fit in zip(shelf, fitness, strict=True)]
    stray = made(rng.choice([it for it in goods if it.category == other_category]), False, False)
    stray = replace(stray, specs={key: value for key, value in stray.specs.items() if key != feature})
    bent = {it.name: it for it in (*models, stray)}
    shop = Shop([bent.get(it.name, it) for it in goods], offices, _goods.orders(rng, goods, offices))
    articles = [_profile.pages(rng, firm, 1)[0] for firm in rng.sample(FIRMS, 2)]
    titles = {f"{shop.url}/product/{it.id}": it.name for it in bent.values()} | {it.url: it.title for it in articles}
    urls = list(titles)
    fit, unfit, others = urls[:3], urls[3:7], urls[7:]
    tabs = [*rng.sample([*urls[:-1], fit[0]], len(urls)), urls[-1]]

    def models_left(found: list[str]) -> Verdict:
        left = Counter(it for it in map(page, found) if it in urls[:7])
        return same_items(f"The number of tabs for each {noun}", left, Counter(fit))

    def others_left(found: list[str]) -> Verdict:
        left = Counter(it for it in map(page, found) if it not in (*urls[:7], *BLANK))
        return same_items("The number of tabs for each other page", left, Counter(others))

    def miss(name: str, breaks: str, left: list[str]) -> NearMiss:
        return NearMiss(name, breaks, TABS.edited(lambda _: left))

    solution = []
    for n, url in enumerate(tabs[:-1]):
        key = "w" if url in unfit or url in tabs[:n] else "tab"
        solution += [f"hotkey('ctrl', {key!r})", f"wait(window={titles[tabs[n + 1]]!r})"]
    return Scenario(
        instruction=f"I have opened too many tabs while comparing {category.lower()}. Keep one tab for each of these "
        f'models that has the feature "{feature}" and is in stock in {color.lower()}, and close the other {noun} '
        "tabs. My tabs about anything else must stay open. Keep it all in this window, leave no new web page open, and "
        "order nothing yet.",
        services=[shop, Articles(articles)],
        setup=[chromium(*tabs, window=titles[tabs[0]])],
        checks=[
            Check("one window", [WINDOWS], one_window),
            TABS.check("shortlist", models_left),
            TABS.check("other tabs", others_left),
            rest_unchanged(shop),
        ],
        solution=solution,
        alternatives=[
            Alternative("reordered, with an empty tab", TABS.edited(lambda it: [*it[::-1], BLANK[1]])),
            Alternative("at a place in the page", TABS.edited(lambda it: [f"{url}#top" for url in it])),
        ],
        near_misses=[
            miss("one without the feature stays", "shortlist", [*fit, unfit[0], *others]),
            miss("one that is sold out stays", "shortlist", [*fit, unfit[1], *others]),
            miss("one is still open twice", "shortlist", [*fit, fit[0], *others]),
            miss("both tabs of one are closed", "shortlist", [*fit[1:], *others]),
            miss("another kind of product is closed", "other tabs", [*fit, *others[1:]]),
            miss("a new page is left open", "other tabs", [*fit, *others, f"{shop.url}/cart"]),
            NearMiss("a second window", "one window", {WINDOWS: "2"}),
            NearMiss("the browser is closed", "one window", {WINDOWS: "0"}),
        ],
    )


TASK = Task(
    id="chromium/shortlist-tabs", domain="chromium", build=build, version=2, tags=tags("medium", "navigation", "lookup")
)
