from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.browser import BAR, BOOKMARKS, OTHER, Bookmark, chromium
from deskgym.authoring.compare import equal
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags

SITE = "/home/user/Documents/directory"
TOWNS = ("Bergen", "Cork", "Ghent", "Graz", "Leeds", "Lyon", "Porto", "Turku")


def page(title: str, body: str) -> str:
    style = "font: 18px/1.8 sans-serif; margin: 3em"
    return f'<!doctype html><meta charset="utf-8"><title>{title}</title><body style="{style}"><h1>{title}</h1>{body}'


def build(rng: Random) -> Scenario:
    suppliers = list(zip(rng.sample(FIRMS, len(TOWNS)), TOWNS, rng.sample(range(100, 999), len(TOWNS)), strict=True))
    firm, town, number = rng.choice(suppliers)
    name = f"{town} supplier"
    files = {
        f"{SITE}/{code}.html": page(each, f"<p>Warehouse in {place}. Supplier number {code}.")
        for each, place, code in suppliers
    }
    rows = "".join(f'<li><a href="{code}.html">{each}</a>, {place}' for each, place, code in sorted(suppliers))
    files[f"{SITE}/index.html"] = page("Supplier directory", f"<ul>{rows}</ul>")
    mark = Bookmark(BAR, name, f"file://{SITE}/{number}.html")
    wrong = mark._replace(url=next(f"file://{SITE}/{code}.html" for _, _, code in suppliers if code != number))

    def bookmarked(found: list[Bookmark]) -> Verdict:
        return equal("The list of bookmarks", [(it.name, it.url) for it in found if it.url], [(name, mark.url)])

    def miss(fault: str, *marks: Bookmark) -> NearMiss:
        return NearMiss(fault, "bookmark", BOOKMARKS.edited(lambda _: list(marks)))

    return Scenario(
        instruction=f'Bookmark the directory\'s page of the supplier in {town}, under the name "{name}". '
        "Add no other bookmark.",
        setup=[setup.write_files(files), chromium(f"{SITE}/index.html", window="Supplier directory")],
        checks=[BOOKMARKS.check("bookmark", bookmarked)],
        solution=[
            f"click({firm!r}, role='link')",
            f"wait(window={firm!r})",
            "hotkey('ctrl', 'd')",
            "wait('Done')",
            f"type({name!r})",
            "press('enter')",
        ],
        alternatives=[
            Alternative("in a folder elsewhere", BOOKMARKS.edited(lambda _: [mark._replace(folder=f"{OTHER}/Work")]))
        ],
        near_misses=[
            miss("under the page's title", mark._replace(name=firm)),
            miss("another supplier's page", wrong),
            miss("the directory's front page", mark._replace(url=f"file://{SITE}/index.html")),
            miss("another bookmark too", mark, wrong),
            miss("twice", mark, mark),
            miss("only a folder of that name", Bookmark(BAR, name)),
            miss("removed again"),
        ],
    )


TASK = Task(
    id="chromium/bookmark-supplier",
    domain="chromium",
    build=build,
    version=2,
    tags=tags("easy", "navigation", "organising"),
)
