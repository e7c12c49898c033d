from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import PREFERENCES, changed_settings, chromium
from deskgym.authoring.compare import all_of, equal, holds, same_items
from deskgym.authoring.web import Article, Articles
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, paragraph
from deskgym.suite.chromium._moves import follow, from_menu, press, refill, visit

HELP = "https://helpdesk.northgate.example"
TOOLS = ("approvals", "calendar", "dashboard", "files", "news", "planner", "reports", "tickets")
MODE, PAGES, BUTTON, HOME = "session.restore_on_startup", "session.startup_urls", "browser.show_home_button", "homepage"
OWN = {"download.prompt_for_download": True, "enable_do_not_track": True, "credentials_enable_service": False}


def plain(url: object) -> str:
    """The sites lead from `http` to `https`, and the settings add the former to a bare address."""
    return str(url).removeprefix("https://").removeprefix("http://").rstrip("/")


def build(rng: Random) -> Scenario:
    teams = rng.sample(DEPARTMENTS, 5)
    tools = {it: [f"https://{tool}.northgate.example/{it.lower()}" for tool in rng.sample(TOOLS, 3)] for it in teams}
    team, former = teams[:2]
    (home, *pages), old = tools[team], tools[former][1:]
    guides = [
        Article(
            f"{HELP}/browser/{it.lower()}",
            f"Browser set-up for {it}",
            f"On startup, the browser opens these pages, and no others:\n{first}\n{second}\n\n"
            f"The toolbar shows the Home button, which leads to:\n{start}",
        )
        for it, (start, first, second) in sorted(tools.items())
    ]
    front = Article(HELP, "IT guides", "Each team has its own browser set-up. Follow the guide for yours.")
    served = [Article(url, f"{it} workspace", paragraph(rng)) for it in teams for url in tools[it]]
    before = {MODE: 4, PAGES: old, HOME: tools[former][0], "homepage_is_newtabpage": True, BUTTON: False}

    def startup(found: dict[str, Any]) -> Verdict:
        urls = found.get(PAGES)
        listed = sorted(map(plain, urls)) if isinstance(urls, list) else []
        return all_of(
            holds(found.get(MODE) == 4, "The browser opens a specific set of pages on startup"),
            equal("The list of those pages", listed, sorted(map(plain, pages))),
        )

    def button(found: dict[str, Any]) -> Verdict:
        return all_of(
            holds(found.get(BUTTON), "The Home button shows"),
            holds(found.get("homepage_is_newtabpage") is False, "It leads to an address, not to the New Tab page"),
            equal("Its address", plain(found.get(HOME)), plain(home)),
        )

    def kept(found: dict[str, Any]) -> Verdict:
        others = {name: value for name, value in changed_settings(found).items() if name not in before}
        return same_items("The other settings", others, OWN)

    def miss(name: str, breaks: str, values: dict[str, Any]) -> NearMiss:
        return NearMiss(name, breaks, PREFERENCES.edited(lambda _: values))

    def add(url: str) -> list[str]:
        return [
            *press("Add a new page", "Site URL", "link"),
            f"type({url!r})",
            *press("Add", f"More actions for {url}"),
        ]

    return Scenario(
        instruction=f"I have moved from {former} to {team}, but my browser is still set up for my old team. Change "
        "its settings to what IT's site, which is open, prescribes for my new team. Keep my other settings.",
        services=[Articles([front, *guides, *served])],
        setup=[PREFERENCES.write(before | OWN), chromium(HELP, window=front.title)],
        checks=[
            PREFERENCES.check("startup pages", startup),
            PREFERENCES.check("home button", button),
            PREFERENCES.check("other settings", kept),
        ],
        solution=[
            *follow(f"Browser set-up for {team}", team),
            *visit("chrome://settings/onStartup", "On startup"),
            *(turn for url in pages for turn in add(url)),
            *(turn for url in old for turn in from_menu(f"More actions for {url}", "Remove")),
            *follow("Appearance", "Appearance", "menu-item"),
            *press("Show home button", "Enter custom web address", "toggle-button"),
            *refill("Enter custom web address", home),
            "click('Appearance', role='heading')",
        ],
        alternatives=[
            Alternative(
                "typed without the scheme, in another order",
                PREFERENCES.edited(lambda _: {PAGES: [f"http://{plain(it)}" for it in pages[::-1]], HOME: plain(home)}),
            ),
            Alternative("a slip was undone", PREFERENCES.edited(lambda _: {"bookmark_bar.show_on_all_tabs": False})),
        ],
        near_misses=[
            miss("the old pages stay", "startup pages", {PAGES: [*old, *pages]}),
            miss("one page twice", "startup pages", {PAGES: [*pages, pages[0]]}),
            miss("one page is missing", "startup pages", {PAGES: pages[:1]}),
            miss("another team's pages", "startup pages", {PAGES: tools[teams[2]][1:]}),
            miss("the last session is restored instead", "startup pages", {MODE: 1}),
            miss("the button is hidden", "home button", {BUTTON: False}),
            miss("it leads to the New Tab page", "home button", {"homepage_is_newtabpage": True}),
            miss("it leads to the old address", "home button", {HOME: before[HOME]}),
            miss("the settings were reset first", "other settings", dict.fromkeys(OWN)),
            miss("another font size", "other settings", {"webkit.webprefs.default_font_size": 20}),
            miss("another theme", "other settings", {"extensions.theme.system_theme": 0}),
        ],
    )


TASK = Task(
    id="chromium/start-pages", domain="chromium", build=build, version=2, tags=tags("medium", "settings", "transfer")
)
