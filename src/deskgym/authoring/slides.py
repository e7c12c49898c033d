"""Presentations: checking what became of a pptx file, and editing it for near misses. Slides count from 1."""

import io
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, Literal

from lxml import etree
from pptx.dml.color import RGBColor
from pptx.util import Cm, Pt

from deskgym.authoring import documents
from deskgym.core.grade import Change, Check, Evidence, NearMiss, Probe, Verdict
from deskgym.grading.decks import Box, Slide, read
from deskgym.grading.probes import file
from deskgym.grading.readers import presentation
from deskgym.grading.verdicts import all_of, equal, holds

__all__ = [
    "Aspect", "Box", "Deck", "Edit", "Slide", "add_picture", "add_slide", "add_table", "add_text", "applied", "hide",
    "keep", "place", "plain", "read", "remove", "restyle", "rewrite", "set_lines", "set_notes", "set_transition",
]  # fmt: skip

Aspect = Literal[
    "title", "text", "tables", "pictures", "drawings", "footer", "notes", "visibility", "transition", "background",
    "formatting", "positions",
]  # fmt: skip
"""The parts of a slide that are compared. The last two are those of the text, and with "title" of that too."""
Edit = Callable[[Any], object]
"""Changes a python-pptx presentation."""

_REST = "rest unchanged"
_SLACK = 0.15


def plain(text: str) -> str:
    """Typed text without what AutoCorrect or taste changes: case, kinds of quotes and dashes, a closing full stop."""
    return documents.plain(text).casefold().removesuffix(".")


def _aspects(slide: Slide, but: Collection[Aspect]) -> dict[str, object]:
    def looks(*roles: str) -> Collection[object]:
        """Where the words may change, so may the number of paragraphs."""
        found = [
            (each.level, each.align, each.bulleted, sorted(each.looks), shape.fill, shape.altered)
            for shape in slide.having(*roles)
            for each in shape.paragraphs
        ]
        return sorted(set(map(repr, found))) if "text" in but else found

    free = {"title", "formatting"} <= set(but)
    return {
        "title's formatting": None if free else looks("title"),
        "title": slide.title,
        "text": slide.lines,
        "tables": [shape.rows for shape in slide.having("table")],
        "pictures": [(shape.picture, shape.altered) for shape in slide.having("picture")],
        "drawings": [(shape.fill, shape.altered) for shape in slide.having("drawing")],
        "footer": [slide.text(role) for role in ("date", "footer", "number")],
        "notes": slide.notes,
        "visibility": "hidden" if slide.hidden else "shown",
        "transition": (slide.transition, slide.seconds),
        "background": slide.background,
        "formatting": looks("body", "text"),
    }


def _same_slide(found: Slide, wanted: Slide, but: Collection[Aspect] = ()) -> Verdict:
    """The slides agree in all aspects but these. Places may be 1.5 mm off. The height of text and tables is free."""
    now = _aspects(found, but)
    for aspect, before in _aspects(wanted, but).items():
        if aspect not in but and now[aspect] != before:
            return equal(f"On the slide {wanted.title!r}, what is found for {aspect}", now[aspect], before)
    placed: dict[tuple[Aspect, ...], Sequence[str]] = {
        ("title", "positions"): ("title",), ("positions",): ("body", "text"),
        ("tables",): ("table",), ("pictures",): ("picture",), ("drawings",): ("drawing",),
    }  # fmt: skip
    for roles in (roles for aspects, roles in placed.items() if not set(aspects) <= set(but)):
        for shape, old in zip(found.having(*roles), wanted.having(*roles), strict=False):
            sides = range(3 if old.paragraphs or old.rows else 4)
            if any(abs(shape.box[side] - old.box[side]) > _SLACK for side in sides):
                return equal(f"On the slide {wanted.title!r}, the place of the {old.role}", shape.box, old.box)
    return Verdict(1, f"The slide {wanted.title!r} is as expected.")


def applied(data: bytes, *edits: Edit) -> bytes:
    """A pptx file after these edits."""
    deck = presentation(data)
    for edit in edits:
        edit(deck)
    deck.save(output := io.BytesIO())
    return output.getvalue()


class Deck:
    """A pptx file that a task is to change or make. `start` is its content at the start, if it has any."""

    def __init__(self, path: str, start: bytes = b"") -> None:
        self.path, self.start, self.probe = path, start, file(path)

    def check(self, name: str, judge: Callable[[list[Slide]], Verdict]) -> Check:
        """A check of your own on the slides."""
        return Check(name, [self.probe], lambda evidence: judge(read(evidence[self.probe])))

    def titles(self, name: str, wanted: Sequence[str]) -> Check:
        """The slides have these titles, in this order, and there are no others. They are compared as `plain` text."""
        titles = [plain(title) for title in wanted]
        return self.check(name, lambda slides: equal("The list of titles", [plain(s.title) for s in slides], titles))

    def on(self, name: str, titles: Iterable[str], judge: Callable[[Slide], Verdict]) -> Check:
        """Each of these titles is some slide's, and `judge` passes the first slide that has it."""
        wanted = list(titles)

        def each(slides: list[Slide]) -> Verdict:
            found = {plain(slide.title): slide for slide in reversed(slides)}
            missing = [title for title in wanted if plain(title) not in found]
            if missing:
                return Verdict(0, f"No slide has the title {missing[0]!r}.")
            return all_of(*(judge(found[plain(title)]) for title in wanted))

        return self.check(name, each)

    def unchanged(self, but: Mapping[int, Collection[Aspect]] | None = None, *, order: bool = True) -> Check:
        """The check "rest unchanged": each slide is as it was, `but` for some aspects, by its number at the start.

        With `order=False` slides are known by their titles, and it is left to `titles` which there are and where.
        """

        def judge(evidence: Evidence) -> Verdict:
            before, now = read(self.start), read(evidence[self.probe])
            if order and len(now) != len(before):
                return equal("The number of slides", len(now), len(before))
            numbers = {plain(slide.title): number for number, slide in enumerate(before, 1)}
            known = ((numbers[title], slide) for slide in now if (title := plain(slide.title)) in numbers)
            pairs = enumerate(now, 1) if order else known
            verdict = all_of(*(_same_slide(slide, before[n - 1], (but or {}).get(n, ())) for n, slide in pairs))
            return holds(True, "The rest of the presentation is as it was") if verdict.score else verdict

        misses = [NearMiss("a stray text box", _REST, self.edited(add_text(1, "Text", Box(1, 16, 4, 1))))]
        if order:
            misses.append(NearMiss("a surplus slide", _REST, self.edited(add_slide(""))))
        return Check(_REST, [self.probe], judge, misses)

    def edited(self, *edits: Edit) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: these edits, on what the solution saved."""
        return {self.probe: lambda data: applied(data, *edits)}

    def redone(self, *edits: Edit) -> dict[Probe, Change]:
        """As `edited`, but on the file as it was at the start."""
        return {self.probe: lambda _: applied(self.start, *edits)}


def _lengths(box: Box) -> list[Cm]:
    return [Cm(side) for side in box]


def _shape(deck: Any, number: int, holding: str) -> Any:
    for shape in deck.slides[number - 1].shapes:
        if holding in "".join(shape.element.xpath(".//a:t/text()")) if holding else shape.element.xpath("p:blipFill"):
            return shape
    raise ValueError(f"slide {number} has no shape that holds {holding or 'a picture'!r}")


def _fill(frame: Any, lines: Sequence[str]) -> None:
    frame.text = "\n".join(line.lstrip("\t") for line in lines)
    for paragraph, line in zip(frame.paragraphs, lines, strict=False):
        paragraph.level = len(line) - len(line.lstrip("\t"))


def keep(numbers: Iterable[int]) -> Edit:
    """Leaves these slides, in this order."""
    order = list(numbers)

    def edit(deck: Any) -> None:
        listed = deck.slides.element
        listed[:] = [listed[number - 1] for number in order]

    return edit


def add_slide(title: str, lines: Sequence[str] = (), layout: int = 1) -> Edit:
    """Appends a slide with the layout of that index, or the last. Each tab before a line takes it down a level."""

    def edit(deck: Any) -> None:
        slide = deck.slides.add_slide(deck.slide_layouts[min(layout, len(deck.slide_layouts) - 1)])
        holders = list(slide.placeholders)
        for index, content in enumerate([[title], lines] if lines else [[title]]):
            box = Box(2, 1 + 4 * index, 20, 3)
            shape = holders[index] if index < len(holders) else slide.shapes.add_textbox(*_lengths(box))
            _fill(shape.text_frame, content)

    return edit


def add_text(number: int, text: str, box: Box) -> Edit:
    """Adds a text box."""

    def edit(deck: Any) -> None:
        frame = deck.slides[number - 1].shapes.add_textbox(*_lengths(box)).text_frame
        frame.word_wrap = True
        _fill(frame, text.split("\n"))

    return edit


def add_picture(number: int, data: bytes, box: Box) -> Edit:
    """Adds a picture, stretched to the box."""
    return lambda deck: deck.slides[number - 1].shapes.add_picture(io.BytesIO(data), *_lengths(box))


def add_table(number: int, rows: Sequence[Sequence[str]], box: Box) -> Edit:
    """Adds a table."""

    def edit(deck: Any) -> None:
        table = deck.slides[number - 1].shapes.add_table(len(rows), len(rows[0]), *_lengths(box)).table
        for cell, text in zip(table.iter_cells(), (text for row in rows for text in row), strict=True):
            cell.text = text

    return edit


def remove(number: int, holding: str = "") -> Edit:
    """Removes the first shape that holds this text, or without one the first picture."""

    def edit(deck: Any) -> None:
        element = _shape(deck, number, holding).element
        element.getparent().remove(element)

    return edit


def place(number: int, box: Box, holding: str = "") -> Edit:
    """Moves and sizes a shape, which is found as for `remove`."""

    def edit(deck: Any) -> None:
        shape = _shape(deck, number, holding)
        shape.left, shape.top, shape.width, shape.height = _lengths(box)

    return edit


def rewrite(number: int, old: str, new: str) -> Edit:
    """Replaces the first `old` in a shape or a table. Its paragraph takes the formatting of its first run."""

    def edit(deck: Any) -> None:
        for paragraph in deck.slides[number - 1].element.iterfind(".//{*}p"):
            runs = paragraph.findall("*/{*}t")
            if old in (text := "".join(run.text or "" for run in runs)):
                for run in runs:
                    run.text = text.replace(old, new, 1) if run is runs[0] else ""
                return
        raise ValueError(f"slide {number} does not hold {old!r}")

    return edit


def set_lines(number: int, holding: str, lines: Sequence[str]) -> Edit:
    """Replaces all text of the shape that holds this text, in each level's formatting. Tabs are as for `add_slide`."""

    def edit(deck: Any) -> None:
        frame = _shape(deck, number, holding).text_frame
        models = {old.level: old.runs[0]._r for old in reversed(frame.paragraphs) if old.runs}
        _fill(frame, lines)
        for paragraph in (each for each in frame.paragraphs if each.runs):
            level, run = paragraph.level, paragraph.runs[0]._r
            model = models.get(level, models[min(models)])
            run.getparent().replace(run.getparent().pPr, deepcopy(model.getparent().get_or_add_pPr()))
            run.insert(0, deepcopy(model.get_or_add_rPr()))
            paragraph.level = level

    return edit


def restyle(number: int, holding: str, *, colour: str = "", size: float = 0) -> Edit:
    """Gives the shape that holds this text a colour, such as `C00000`, or a size in points."""

    def edit(deck: Any) -> None:
        for paragraph in _shape(deck, number, holding).text_frame.paragraphs:
            for run in paragraph.runs:
                if size:
                    run.font.size = Pt(size)
                if colour:
                    run.font.color.rgb = RGBColor(*bytes.fromhex(colour))  # type: ignore[no-untyped-call]

    return edit


def set_notes(number: int, text: str) -> Edit:
    """Replaces a slide's speaker notes."""

    def edit(deck: Any) -> None:
        page = deck.slides[number - 1].notes_slide
        if page.notes_text_frame is None:
            page.shapes.element.add_placeholder(99, "Notes", 2, "horz", "full", 1)
        page.notes_text_frame.text = text

    return edit


def hide(number: int, hidden: bool = True) -> Edit:
    """Hides a slide from the show, or shows it again."""
    return lambda deck: deck.slides[number - 1].element.set("show", str(int(not hidden)))


def set_transition(number: int, effect: str | None, seconds: float | None = None) -> Edit:
    """`effect` is the file format's name, such as `fade`. After `seconds` the show moves on by itself."""

    def edit(deck: Any) -> None:
        root = deck.slides[number - 1].element
        etree.strip_elements(root, "{*}AlternateContent", "{*}transition")
        space = f"{{{root.nsmap['p']}}}"
        change = etree.Element(f"{space}transition", {} if seconds is None else {"advTm": str(round(seconds * 1000))})
        if effect:
            etree.SubElement(change, space + effect)
        root.xpath("p:cSld | p:clrMapOvr")[-1].addnext(change)

    return edit
