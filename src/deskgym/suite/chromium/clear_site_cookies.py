from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import (
    BOOKMARKS,
    COOKIES,
    HISTORY,
    PREFERENCES,
    Cookie,
    chromium,
    permissions,
    permitting,
)
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.web import Article, Articles
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite.chromium import _profile
from deskgym.suite.chromium._moves import fill, press, visit

NAMES = ("session", "consent", "lang", "cart", "visitor", "theme", "region")
HANDLING = ("profile.cookie_controls_mode", "profile.default_content_setting_values.cookies")
"""At the start both are 1: third parties are blocked, and sites may store data."""


def build(rng: Random) -> Scenario:
    firm, *firms = rng.sample(FIRMS, 10)
    site = _profile.domain(firm)
    lookalikes = [f"my{site}", site.replace(".example", "-outlet.example")]

    def jar(*hosts: str) -> list[Cookie]:
        return [Cookie(host, name) for host in hosts for name in rng.sample(NAMES, rng.randint(1, 3))]

    stale = jar(f".{site}", f"www.{site}", f"{rng.choice(['login', 'account', 'portal'])}.{site}")
    others = jar(*(f"{prefix}.{it}" for it in (*lookalikes, *map(_profile.domain, firms)) for prefix in ("", "www")))
    articles = [page for it in (firm, *firms) for page in _profile.pages(rng, it, 3)]
    marks, visits = _profile.bookmarks(rng, articles[:15]), _profile.visits(rng, articles)
    trouble = Article(f"https://www.{site}/sign-in", "Sign-in failed", "Your session is not valid. Error 4012.")

    def cleared(found: list[Cookie]) -> Verdict:
        left = [it for it in found if it.host == site or it.host.endswith(f".{site}")]
        return equal(f"The list of cookies of {site}", left, [])

    def kept(found: list[Cookie]) -> Verdict:
        return equal("The list of other sites' lost cookies", [it for it in others if it not in found], [])

    def no_rule(found: dict[str, Any]) -> Verdict:
        """A rule that clears cookies on exit would take effect when the probes close the browser."""
        return all_of(
            equal("The list of rules for cookies", list(permissions(found, ["cookies"])), []),
            equal("The list of changed settings", [name for name in HANDLING if found.get(name, 1) != 1], []),
        )

    on_exit = permitting({("cookies", f"[*.]{site}"): "session"}, ["cookies"])
    return Scenario(
        instruction=f"I cannot sign in at {firm} any more, and their support blames stale cookies. Delete all of this "
        f"browser's cookies for {site}, including those of its subdomains. I want to stay signed in everywhere else, "
        "so keep every other site's cookies, and my history and bookmarks too. Do not change how cookies are handled.",
        services=[Articles([*articles, trouble])],
        setup=[
            COOKIES.write([*stale, *others]),
            HISTORY.write(visits),
            BOOKMARKS.write(marks),
            chromium(trouble.url, window=trouble.title),
        ],
        checks=[
            COOKIES.check("cookies deleted", cleared),
            COOKIES.check("other cookies kept", kept),
            PREFERENCES.check("no rule", no_rule),
            _profile.history_kept(visits),
            _profile.bookmarks_kept(marks),
        ],
        solution=[
            *visit("chrome://settings/content/all", "Settings"),
            *fill("Filter sites on page", site),
            *press(f"Delete site data and permissions for {site}", "Cancel"),
            "click('Delete', role='push-button')",
            f"wait('Delete site data and permissions for {site}', gone=True)",
        ],
        alternatives=[
            Alternative("another site sets a cookie", COOKIES.edited(lambda it: [*it, Cookie(lookalikes[0], "new")]))
        ],
        near_misses=[
            NearMiss("a subdomain's cookie stays", "cookies deleted", COOKIES.edited(lambda it: [*it, stale[-1]])),
            NearMiss("a domain-wide cookie stays", "cookies deleted", COOKIES.edited(lambda it: [*it, stale[0]])),
            NearMiss("set to be cleared on exit", "no rule", PREFERENCES.edited(lambda _: on_exit)),
            NearMiss("third parties are let in", "no rule", PREFERENCES.edited(lambda _: {HANDLING[0]: 2})),
            NearMiss("all cookies are deleted", "other cookies kept", COOKIES.edited(lambda _: [])),
            NearMiss(
                "a site with a similar name loses its cookies",
                "other cookies kept",
                COOKIES.edited(lambda found: [it for it in found if not it.host.endswith(site)]),
            ),
        ],
    )


TASK = Task(id="chromium/clear-site-cookies", domain="chromium", build=build, version=2, tags=tags("easy", "settings"))
