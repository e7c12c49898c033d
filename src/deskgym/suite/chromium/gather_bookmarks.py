from collections import Counter
from collections.abc import Callable
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import BAR, BOOKMARKS, OTHER, Bookmark, chromium
from deskgym.authoring.compare import all_of, equal, holds, same_items
from deskgym.authoring.web import Article, Articles
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import paragraph
from deskgym.suite.chromium import _profile
from deskgym.suite.chromium._moves import press, refill, visit


def build(rng: Random) -> Scenario:
    firm, dropped, *firms = rng.sample(FIRMS, 8)
    site, old_site = (f"www.{_profile.domain(it)}" for it in (firm, dropped))
    own, old = _profile.pages(rng, firm, rng.randint(5, 7)), _profile.pages(rng, dropped, rng.randint(3, 5))
    press_items = [
        Article(f"https://www.tradepress.example/news/{n}", title, paragraph(rng))
        for n, title in enumerate([f"{firm} opens a new depot", f"What went wrong at {dropped}"], rng.randint(100, 900))
    ]
    articles = [*own, *old, *press_items, *(page for it in firms for page in _profile.pages(rng, it, 3))]
    short = {it.url: it.title.partition(" - ")[0] for it in (*own[:2], old[0])}
    marks = [it._replace(name=short.get(it.url or "", it.name)) for it in _profile.bookmarks(rng, articles)]
    folder = Bookmark(BAR, firm)
    path = f"{BAR}/{firm}"

    def on(host: str, found: list[Bookmark]) -> list[Bookmark]:
        return [it for it in found if (it.url or "").startswith(f"https://{host}/")]

    def rest(found: list[Bookmark]) -> list[Bookmark]:
        """Folder by folder, each in its own order."""
        changed = {folder, *on(site, found), *on(old_site, found)}
        return sorted((it for it in found if it not in changed), key=lambda it: it.folder)

    def gathered(found: list[Bookmark]) -> Verdict:
        wanted = [it._replace(folder=path) for it in on(site, marks)]
        return same_items(f"The count of each bookmark for {site}", Counter(on(site, found)), Counter(wanted))

    def deleted(found: list[Bookmark]) -> Verdict:
        return equal(f"The list of bookmarks for {old_site}", on(old_site, found), [])

    def kept(found: list[Bookmark]) -> Verdict:
        return all_of(
            same_items("The count of each other bookmark and folder", Counter(rest(found)), Counter(rest(marks))),
            holds(rest(found) == rest(marks), "They are in their old order"),
            holds(found.count(folder) < 2, "The new folder is not there twice"),
        )

    def miss(name: str, breaks: str, edit: Callable[[list[Bookmark]], list[Bookmark]]) -> NearMiss:
        return NearMiss(name, breaks, BOOKMARKS.edited(edit))

    def altered(page: Article, **fields: str) -> Callable[[list[Bookmark]], list[Bookmark]]:
        return lambda found: [it._replace(**fields) if it.url == page.url else it for it in found]

    def select(host: str, page: Article, before: str) -> list[str]:
        """`before` is a text that shows until the search has been done."""
        return [
            f"wait({before!r})",
            *refill("Search bookmarks", f"{host}\n"),
            f"wait({before!r}, gone=True)",
            f"wait({page.title!r}, role='table-row')",
            f"click({page.title!r}, role='table-row')",
            "hotkey('ctrl', 'a')",
            f"wait('{len(on(host, marks))} selected')",
        ]

    return Scenario(
        instruction=f"We now buy from {firm} instead of {dropped}, and my bookmarks are scattered over several "
        f'folders. Move every bookmark that leads to {site} into a new folder, "{firm}", directly on the bookmarks '
        f"bar, keeping their names. Delete every bookmark that leads to {old_site}. Leave all other bookmarks and "
        "folders as they are.",
        services=[Articles(articles)],
        setup=[BOOKMARKS.write(marks), chromium(own[2].url, window=own[2].title)],
        checks=[
            BOOKMARKS.check("gathered", gathered),
            BOOKMARKS.check("deleted", deleted),
            BOOKMARKS.check("other bookmarks", kept),
        ],
        solution=[
            *visit("chrome://bookmarks", "Bookmarks"),
            *select(old_site, old[1], "More actions for Purchasing"),
            "press('delete')",
            *select(site, own[2], "No search results found"),
            "hotkey('ctrl', 'x')",
            f"click({BAR!r}, role='tree-item')",
            *press("Organize", "Add new folder"),
            "click('Add new folder')",
            "wait('Save')",
            rf"type('{firm}\n')",
            f"wait({firm!r}, role='table-row')",
            f"click({firm!r}, role='table-row')",
            "press('enter')",
            f"wait({firm!r}, role='table-row', gone=True)",
            "hotkey('ctrl', 'v')",
            f"wait({own[2].title!r}, role='table-row')",
        ],
        alternatives=[
            Alternative(
                "the new folder first, in another order", BOOKMARKS.edited(lambda it: [*on(site, it)[::-1], *rest(it)])
            )
        ],
        near_misses=[
            miss("one without the firm's name stays behind", "gathered", altered(own[0], folder=OTHER)),
            miss("one is renamed", "gathered", altered(own[0], name=own[0].title)),
            miss("copied, not moved", "gathered", lambda found: [*found, *on(site, marks)]),
            miss("one of the old supplier stays", "deleted", lambda found: [*found, on(old_site, marks)[0]]),
            miss("the news about the firm is moved too", "other bookmarks", altered(press_items[0], folder=path)),
            miss(
                "the news about the old supplier is deleted",
                "other bookmarks",
                lambda found: [it for it in found if it.url != press_items[1].url],
            ),
            miss("the others are sorted anew", "other bookmarks", lambda found: found[::-1]),
            miss("a surplus folder", "other bookmarks", lambda found: [*found, Bookmark(BAR, "New folder")]),
        ],
    )


TASK = Task(
    id="chromium/gather-bookmarks",
    domain="chromium",
    build=build,
    version=2,
    tags=tags("medium", "organising", "search"),
)
