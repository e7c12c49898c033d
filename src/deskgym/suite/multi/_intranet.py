"""The ordinary pages of Northgate's wiki, and the turns that edit a page."""

from collections.abc import Mapping
from random import Random

from deskgym.suite._world import paragraph

EDIT = ["click('Edit this page [e]')", "wait('Preview')", "click((900, 500))", "hotkey('ctrl', 'home')"]
PUBLISH = ["click('Save', role='push-button')", "wait('Preview', gone=True)", "wait('Edit this page [e]')"]
_TOPICS = ("Parking", "Canteen", "Meeting rooms", "Printers", "Fire drill", "Recycling", "Lost property")


def page_id(namespace: str, title: str) -> str:
    return f"{namespace}:{title.lower().replace(' ', '_')}"


def page(title: str, *lines: str) -> str:
    return "\n".join([f"====== {title} ======", "", *lines, ""])


def intranet(rng: Random, featured: Mapping[str, str]) -> dict[str, str]:
    """A start page that links to `featured`, which are titles by id, and a few pages about the office."""
    titles = {page_id("office", topic): topic for topic in rng.sample(_TOPICS, 5)}
    links = [f"  * [[{name}|{title}]]" for name, title in sorted({**titles, **featured}.items())]
    pages = {name: page(title, paragraph(rng), "", paragraph(rng, 3)) for name, title in titles.items()}
    return {"start": page("Welcome", "How we do things at Northgate. Anyone may edit.", "", *links), **pages}
