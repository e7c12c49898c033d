"""Decks in Northgate's house style, and the steps that the solutions share."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from random import Random
from typing import Any

import pptx
from lxml import etree
from pptx.dml.color import RGBColor
from pptx.text.text import Font
from pptx.util import Cm, Pt

from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import Home
from deskgym.authoring.slides import Deck, Edit, Slide, add_slide, applied, plain
from deskgym.core.grade import Verdict
from deskgym.suite._material import saved
from deskgym.suite._world import clutter, sentence

NAVY, TITLE_SIZE, TEXT_SIZE = "1F3864", 36, 22
COVER, BULLETS, TITLE_ONLY = range(3)
TOPICS = (
    "Budget", "Hiring", "Customer feedback", "Warehouse move", "Supplier review", "Training", "Safety", "Pricing",
    "Delivery times", "Website", "Trade fair", "Energy use", "Returns", "Stock levels",
)  # fmt: skip
SAVE = ["hotkey('ctrl', 's')", "wait('Slides View')"]


def _rgb(colour: str) -> RGBColor:
    return RGBColor(*bytes.fromhex(colour))  # type: ignore[no-untyped-call]


def _style(properties: Any, size: int, colour: str) -> None:
    font = Font(properties)
    font.size, font.color.rgb = Pt(size), _rgb(colour)


def _add_band(deck: Any) -> None:
    """python-pptx draws only on slides, so the band is moved to the master from one that is then dropped."""
    band = deck.slides.add_slide(deck.slide_layouts[COVER]).shapes.add_shape(1, 0, 0, deck.slide_width, Cm(0.5))
    band.fill.solid()
    band.fill.fore_color.rgb = _rgb(NAVY)
    # The style would give it a shadow.
    band.element.remove(band.element.xpath("p:style")[0])
    band.line.fill.background()
    band.element.xpath(".//p:cNvPr")[0].set("id", "20")
    deck.slide_master.shapes.element.insert(2, band.element)
    deck.part.drop_rel(deck.slides.element[0].rId)
    del deck.slides.element[0]


@cache
def _template() -> bytes:
    deck: Any = pptx.Presentation()
    deck.slide_width = Cm(33.867)
    for layout in list(deck.slide_layouts):
        if layout.name not in ("Title Slide", "Title and Content", "Title Only"):
            deck.slide_layouts.remove(layout)
    master, cover, listing, _ = pages = [page.element for page in (deck.slide_master, *deck.slide_layouts)]
    # Otherwise Impress gives a new slide a frame for an embedded object, which takes no text.
    listing.set("type", "tx")
    listing.xpath(".//p:ph[@idx='1']")[0].set("type", "body")
    for page in pages:
        for frame in page.xpath(".//p:sp//a:xfrm"):
            frame.off.x, frame.ext.cx = frame.off.x * 4 // 3, frame.ext.cx * 4 // 3
        for fit in page.xpath(".//a:normAutofit"):
            fit.tag = fit.tag.replace("normAutofit", "noAutofit")
    # Impress lays the deck's default style over the master's titles, so that a new slide's would be small and black.
    # It takes away their bold in any case.
    etree.strip_elements(deck.element, "{*}defaultTextStyle")
    _style(master.xpath(".//p:titleStyle//a:defRPr")[0], TITLE_SIZE, NAVY)
    master.xpath(".//p:titleStyle/a:lvl1pPr")[0].set("algn", "l")
    for level, text in enumerate(master.xpath(".//p:bodyStyle//a:defRPr")):
        _style(text, TEXT_SIZE - 4 * bool(level), "000000")
    (subtitle,) = cover.xpath(".//p:sp[.//p:ph[@type='subTitle']]")
    subtitle.x, subtitle.cx = cover.xpath(".//p:sp")[0].x, cover.xpath(".//p:sp")[0].cx
    subtitle.xpath(".//a:lvl1pPr")[0].set("algn", "l")
    _style(subtitle.xpath(".//a:defRPr")[0], TEXT_SIZE, "595959")
    _add_band(deck)
    return saved(deck.save)


def house_deck(title: str, subtitle: str, pages: Sequence[tuple[str, Sequence[str]]], *edits: Edit) -> bytes:
    """A cover, and then a slide for each title with its bullets. So the first of `pages` is slide 2."""
    rest = [add_slide(heading, lines, BULLETS if lines else TITLE_ONLY) for heading, lines in pages]
    return applied(_template(), add_slide(title, [subtitle], COVER), *rest, *edits)


def bullets(rng: Random, count: int = 3) -> list[str]:
    """No two are the same."""
    lines: dict[str, None] = {}
    while len(lines) < count:
        lines[sentence(rng).removesuffix(".")] = None
    return list(lines)


def home_of(rng: Random, deck: Deck, others: dict[str, bytes | str] | None = None) -> Home:
    """The deck among its neighbours."""
    return Home({**clutter(rng, "Documents", 3), **(others or {}), deck.path: deck.start}, results=[deck.path])


def lists(
    slide: Slide,
    wanted: Sequence[str],
    *,
    ordered: bool = True,
    bulleted: bool = True,
    key: Callable[[str], str] = plain,
) -> Verdict:
    """Below its title the slide shows just these lines, compared by `key`. Each tab before one stands for a level."""
    top = min((each.level for each in slide.paragraphs), default=0)
    found = ["\t" * (each.level - top) + key(each.text) for each in slide.paragraphs]
    lines = ["\t" * line.count("\t") + key(line) for line in wanted]
    steps = [(one, other) for one, other in pairwise(slide.paragraphs) if one.level < other.level]
    # A line is a fifth taller than its letters.
    ends = [
        it.box.top + len(it.paragraphs) * 1.2 * Pt(min(it.sizes, default=0)).cm for it in slide.having("body", "text")
    ]
    return all_of(
        equal(f"The text of {slide.title!r}", found if ordered else sorted(found), lines if ordered else sorted(lines)),
        holds(not bulleted or all(each.bulleted for each in slide.paragraphs), "The lines have bullets"),
        holds(all(one.indent < other.indent for one, other in steps), "Lower levels are indented"),
        holds(max(ends, default=0) < slide.box.height, "The text ends on the slide"),
        holds(not slide.having("table", "footer"), "The slide has no table, and no text at its foot"),
        holds(not slide.hidden, "The slide is shown"),
    )


def menu(*names: str) -> list[str]:
    return [*(f"click({name!r}, role='menu')" for name in names[:-1]), f"click({names[-1]!r})"]


def turn_to(number: int, title: str, *, at: int = 1) -> list[str]:
    """From slide `at`, with no shape selected."""
    key = "pagedown" if number > at else "pageup"
    return [f"press({key!r}, count={abs(number - at)})", f"wait({f'PageShape: {title}'!r})"] if number != at else []


def write_slide(title: str, lines: Sequence[str]) -> list[str]:
    """Fills an empty slide."""
    enter, text = "hotkey('ctrl', 'enter')", "\n".join(lines)
    return [enter, f"type({title!r})", enter, f"type({text!r})", "press('esc', count=2)"]


def switch_to(program: str) -> list[str]:
    """Brings an open window of LibreOffice to the front, by the dock."""
    return [
        f"click('LibreOffice {program}', role='push-button')",
        f"wait({'A1' if program == 'Calc' else 'Slides View'!r})",
    ]
