from collections.abc import Iterator
from random import Random
from typing import Any

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import equal
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags

SITE = "/home/user/Documents/directory"
CLOSED = probes.after_closing("Google-chrome", "--class=Google-chrome")
BOOKMARKS = probes.file("~/.config/google-chrome/Default/Bookmarks")
TOWNS = ("Bergen", "Cork", "Ghent", "Graz", "Leeds", "Lyon", "Porto", "Turku")


def page(title: str, body: str) -> str:
    style = "font: 18px/1.8 sans-serif; margin: 3em"
    return f'<!doctype html><meta charset="utf-8"><title>{title}</title><body style="{style}"><h1>{title}</h1>{body}'


def bookmarks(node: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if node["type"] == "url":
        yield node["name"], node["url"]
    for child in node.get("children", ()):
        yield from bookmarks(child)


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

    def bookmarked(evidence: Evidence) -> Verdict:
        with readers.parsing("bookmarks file"):
            found = [
                each for root in readers.json_value(evidence[BOOKMARKS])["roots"].values() for each in bookmarks(root)
            ]
        return equal("The list of bookmarks", found, [(name, f"file://{SITE}/{number}.html")])

    return Scenario(
        instruction=f'Bookmark the directory\'s page of the supplier in {town}, under the name "{name}". '
        "Add no other bookmark.",
        setup=[
            setup.write_files(files),
            setup.start("google-chrome", f"{SITE}/index.html", window="Supplier directory"),
        ],
        checks=[Check("bookmark", [CLOSED, BOOKMARKS], bookmarked)],
        solution=[
            f"click({firm!r}, role='link')",
            f"wait(window={firm!r})",
            "hotkey('ctrl', 'd')",
            "wait('Done')",
            f"type({name!r})",
            "press('enter')",
        ],
    )


TASK = Task(id="chromium/bookmark-supplier", domain="chromium", build=build, tags=tags("easy", "editing"))
