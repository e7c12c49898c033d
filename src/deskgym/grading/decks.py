"""A pptx file as plain values, which are the same whether python-pptx or LibreOffice wrote it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Cm

from deskgym.core.errors import BadResult
from deskgym.grading.colours import blends
from deskgym.grading.readers import parsing, presentation, xml

MAX_SLIDES = 200
MAX_ELEMENTS = 20_000
MAX_SHAPES = 500
_TINY = 8  # Points.
_SHAPES = ("{*}sp", "{*}pic", "{*}graphicFrame", "{*}cxnSp")
_ROLES = {"title": "title", "ctrTitle": "title", "ftr": "footer", "sldNum": "number", "dt": "date"}


class Box(NamedTuple):
    """In centimetres from the slide's top left corner."""

    left: float
    top: float
    width: float
    height: float

    def overlaps(self, other: "Box", slack: float = 0.1) -> bool:
        across = min(self.left + self.width, other.left + other.width) - max(self.left, other.left)
        down = min(self.top + self.height, other.top + other.height) - max(self.top, other.top)
        return min(across, down) > slack

    def within(self, other: "Box", slack: float = 0.1) -> bool:
        right, bottom = other.left + other.width - self.width, other.top + other.height - self.height
        return other.left - slack <= self.left <= right + slack and other.top - slack <= self.top <= bottom + slack


class Look(NamedTuple):
    """How text shows, whether that is set on it or comes from the layout, the master or the theme."""

    font: str
    size: float
    colour: str
    bold: bool
    italic: bool
    underlined: bool


@dataclass(frozen=True)
class Paragraph:
    """`level` is 0 at the top. In `text`, white space is collapsed, and `{slidenum}` stands for the slide's number."""

    text: str
    level: int
    bulleted: bool
    align: str
    looks: frozenset[Look]
    indent: float = 0
    """In centimetres."""


@dataclass(frozen=True)
class Shape:
    """`role` is title, body (another placeholder), text, footer, number, date, table, picture or drawing."""

    role: str
    box: Box
    paragraphs: tuple[Paragraph, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    picture: bytes = b""
    altered: bool = False
    """Whether it is cropped, turned, flipped or greyed."""
    fill: str | None = None
    """The plain colour that it was given."""
    sizes: frozenset[float] = frozenset()
    """Those of its text, in points."""

    @property
    def lines(self) -> list[str]:
        return [paragraph.text for paragraph in self.paragraphs]


@dataclass(frozen=True)
class Slide:
    """Empty paragraphs, placeholders and text boxes are left out. If no placeholder is a title, the top text is."""

    shapes: tuple[Shape, ...]
    box: Box
    notes: tuple[str, ...]
    hidden: bool
    background: str
    transition: str | None
    seconds: float | None
    """After which the show moves on by itself."""
    illegible: tuple[str, ...] = ()
    """The text that lies off the slide, is tiny, or has the colour of its ground."""
    transition_seconds: float = 0
    """How long its transition takes, if that was set."""

    def having(self, *roles: str) -> list[Shape]:
        """The shapes with these roles, from the top down."""
        return [shape for shape in self.shapes if shape.role in roles]

    def text(self, *roles: str) -> str:
        return " ".join(line for shape in self.having(*roles) for line in shape.lines)

    @property
    def title(self) -> str:
        return self.text("title")

    @property
    def paragraphs(self) -> list[Paragraph]:
        """All but those of the title, the tables and the foot of the slide."""
        return [paragraph for shape in self.having("body", "text") for paragraph in shape.paragraphs]

    @property
    def lines(self) -> list[str]:
        return [paragraph.text for paragraph in self.paragraphs]


def _first(elements: Sequence[Any], *paths: str) -> Any:
    found = (element.find(path) for element in elements for path in paths)
    return next((each for each in found if each is not None), None)


def _attribute(elements: Sequence[Any], name: str, default: str) -> str:
    return next((element.get(name) for element in elements if element.get(name) is not None), default)


def _found(elements: Sequence[Any], path: str) -> list[Any]:
    return [each for element in elements if (each := element.find(path)) is not None]


def _box(frame: Any) -> Box:
    numbers = [] if frame is None else [*frame.findall("{*}off"), *frame.findall("{*}ext")]
    return Box(*(round(int(_attribute(numbers, name, "0")) / Cm(1), 2) for name in ("x", "y", "cx", "cy")))


def _text(paragraph: Any) -> str:
    def shown(part: Any) -> str:
        if part.get("type") == "slidenum":
            return "{slidenum}"
        return " " if part.tag.endswith("}br") else str(part.findtext("{*}t", ""))

    return " ".join("".join(map(shown, paragraph)).split())


def _lines(element: Any) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, element.iterfind("{*}txBody/{*}p"))))


def _placeholder(shape: Any) -> tuple[str, str] | None:
    mark = shape.find("*/{*}nvPr/{*}ph")
    return None if mark is None else (_ROLES.get(mark.get("type"), "body"), mark.get("idx", "0"))


def _at_foot(shape: Shape, slide: Box) -> Shape | None:
    """A text box along the bottom edge serves as a footer or a slide number. So does one with the number alone."""
    if shape.role == "text" and shape.lines == ["{slidenum}"]:
        return replace(shape, role="number")
    if shape.role != "text" or not 0.86 * slide.height < shape.box.top < slide.height:
        return None
    return replace(shape, role="number" if "{slidenum}" in "".join(shape.lines) else "footer")


class _Page:
    """A slide with all that it inherits from."""

    def __init__(self, slide: Any, themes: dict[object, Any]) -> None:
        master = slide.slide_layout.slide_master
        self.slide, self.roots = slide, [slide.element, slide.slide_layout.element, master.element]
        if (theme := master.part.part_related_by(RELATIONSHIP_TYPE.THEME)) not in themes:
            themes[theme] = xml(theme.blob)
        self.theme = themes[theme]
        if any(root.xpath("count(.//*)") > MAX_ELEMENTS for root in (*self.roots, self.theme)):
            raise BadResult(f"A slide, its layout or its theme has more than {MAX_ELEMENTS} XML elements.")
        if any(len(list(root.iter(*_SHAPES))) > MAX_SHAPES for root in self.roots):
            raise BadResult(f"A slide or its layout has more than {MAX_SHAPES} shapes.")
        self.models = [{_placeholder(each): each for each in root.iter("{*}sp")} for root in self.roots[1:]]

    def colour(self, fill: Any) -> str:
        if fill is None or len(fill) == 0:
            return "000000"
        if fill[0].tag.endswith("}schemeClr"):
            name = _attribute(_found(self.roots, "{*}clrMap"), fill[0].get("val"), fill[0].get("val"))
            fill = self.theme.find(f"{{*}}themeElements/{{*}}clrScheme/{{*}}{name}")
        return "000000" if fill is None else str(fill[0].get("lastClr") or fill[0].get("val")).upper()

    def background(self) -> str:
        if (ground := _first(self.roots, "{*}cSld/{*}bg")) is None or ground.find("*/{*}noFill") is not None:
            return "FFFFFF"
        fill = _first([ground], "{*}bgPr/{*}solidFill", "{*}bgRef")
        return "patterned" if fill is None else self.colour(fill)

    def look(self, styles: Sequence[Any]) -> Look:
        font = _attribute(_found(styles, "{*}latin"), "typeface", "+mn-lt")
        if font.startswith("+"):
            kind = "majorFont" if font.startswith("+mj") else "minorFont"
            font = self.theme.find(f"{{*}}themeElements/{{*}}fontScheme/{{*}}{kind}/{{*}}latin").get("typeface")
        bold, italic = (_attribute(styles, name, "0") in ("1", "true") for name in "bi")
        size, colour = int(_attribute(styles, "sz", "1800")) / 100, self.colour(_first(styles, "{*}solidFill"))
        return Look(font, size, colour, bold, italic, _attribute(styles, "u", "none") != "none")

    def paragraphs(self, lineage: Sequence[Any], role: str) -> Iterator[Paragraph]:
        lists = _found(lineage, "{*}txBody/{*}lstStyle") + _found(self.roots, f"{{*}}txStyles/{{*}}{role}Style")
        for paragraph in lineage[0].iterfind("{*}txBody/{*}p"):
            if not (text := _text(paragraph)):
                continue
            level = int(_attribute(own := _found([paragraph], "{*}pPr"), "lvl", "0"))
            inherited = _found(lists, f"{{*}}lvl{level + 1}pPr")
            runs = [run for run in paragraph if run.findtext("{*}t", "").strip()]
            looks = frozenset(self.look(_found([run], "{*}rPr") + _found(inherited, "{*}defRPr")) for run in runs)
            bullet = _first(own + inherited, "{*}buNone", "{*}buChar", "{*}buAutoNum", "{*}buBlip")
            bulleted = bullet is not None and not bullet.tag.endswith("}buNone")
            indent = int(_attribute(own + inherited, "marL", "0")) / Cm(1)
            yield Paragraph(text, level, bulleted, _attribute(own + inherited, "algn", "l"), looks, indent)

    def shape(self, element: Any) -> Shape | None:
        lineage, role = [element], "text"
        if mark := _placeholder(element):
            role = mark[0]
            for models in self.models:
                alike = (model for key, model in models.items() if key and key[0] == role)
                lineage += [models[mark]] if mark in models else list(alike)[:1]
        frame = _first(lineage, "{*}spPr/{*}xfrm", "{*}xfrm")
        box = _box(frame)
        changes = [*_found([element], "{*}blipFill/{*}srcRect"), *([] if frame is None else [frame])]
        altered = any(value not in ("0", "false") for each in changes for value in each.attrib.values())
        altered |= bool(_found([element], ".//{*}blip/{*}grayscl") + _found([element], ".//{*}blip/{*}biLevel"))
        if (table := element.find(".//{*}tbl")) is not None:
            rows = tuple(tuple(" ".join(_lines(cell)) for cell in row.iterfind("{*}tc")) for row in table.iter("{*}tr"))
            runs = (_found([run], "{*}rPr") for run in table.iter("{*}r") if run.findtext("{*}t", "").strip())
            return Shape("table", box, rows=rows, sizes=frozenset(self.look(each).size for each in runs))
        if embedded := element.xpath(".//*[local-name()='blipFill']/*/@*[local-name()='embed']"):
            return Shape("picture", box, picture=self.slide.part.related_part(embedded[0]).blob, altered=altered)
        fill = next((self.colour(each) for each in _found(lineage, "{*}spPr/{*}solidFill")), None)
        if paragraphs := tuple(self.paragraphs(lineage, role)):
            sizes = frozenset(look.size for each in paragraphs for look in each.looks)
            return Shape(role, box, paragraphs, altered=altered, fill=fill, sizes=sizes)
        unseen = mark or element.find("*/{*}cNvSpPr[@txBox]") is not None
        unseen = unseen or len(element.findall("{*}spPr/{*}noFill") + element.findall("{*}spPr/{*}ln/{*}noFill")) == 2
        return None if unseen else Shape("drawing", box, altered=altered, fill=fill)

    def notes(self) -> Iterator[str]:
        for shape in self.slide.notes_slide.element.iter("{*}sp") if self.slide.has_notes_slide else ():
            if shape.find("*/{*}nvPr/{*}ph[@type='body']") is not None:
                yield from _lines(shape)

    def illegible(self, shapes: Sequence[Shape], slide: Box, background: str) -> Iterator[str]:
        """Where anything is drawn at a text's place, its ground is not known, and its colour is not judged."""
        fixed = [each for page in self.roots[1:] for each in page.iter(*_SHAPES) if not _placeholder(each)]
        grouped = any(page.find(".//{*}grpSp") is not None for page in self.roots)
        drawn = [_box(_first([each], "{*}spPr/{*}xfrm", "{*}xfrm")) for each in fixed]
        drawn += [each.box for each in shapes if each.fill or each.role in ("picture", "drawing")]
        for shape in (each for each in shapes if each.sizes):
            ground = shape.fill or ("patterned" if grouped or any(map(shape.box.overlaps, drawn)) else background)
            unseen = any(blends(look.colour, ground) for each in shape.paragraphs for look in each.looks)
            if unseen or min(shape.sizes) < _TINY or not (grouped or shape.box.overlaps(slide)):
                yield " ".join(shape.lines or shape.rows[0])

    def read(self, box: Box, timed: bool) -> Slide:
        root = self.roots[0]
        found = map(self.shape, root.iter(*_SHAPES))
        shapes = [_at_foot(shape, box) or shape for shape in found if shape]
        fixed = (each for page in self.roots[1:] for each in page.xpath(".//p:sp[.//a:t and not(.//p:ph | .//a:blip)]"))
        shapes += filter(None, (_at_foot(shape, box) for shape in map(self.shape, fixed) if shape))
        shapes.sort(key=lambda shape: (round(shape.box.top), shape.box.left))
        texts = [shape for shape in shapes if shape.role == "text"]
        if texts and all(shape.role != "title" for shape in shapes) and len(texts[0].paragraphs) == 1:
            shapes[shapes.index(texts[0])] = replace(texts[0], role="title")
        change = _found([root], ".//{*}transition")
        effect = next((part.tag.rpartition("}")[2] for each in change for part in each), None)
        delay = _attribute(change, "advTm", "")
        lasts = max((int(ms) / 1000 for each in change for key, ms in each.items() if key.endswith("}dur")), default=0)
        hidden, seconds = root.get("show") in ("0", "false"), int(delay) / 1000 if delay and timed else None
        illegible = tuple(self.illegible(shapes, box, background := self.background()))
        return Slide(tuple(shapes), box, tuple(self.notes()), hidden, background, effect, seconds, illegible, lasts)


def read(data: bytes) -> list[Slide]:
    """The slides of a pptx file, hidden ones included."""
    deck = presentation(data)
    with parsing("presentation"):
        if len(deck.slides) > MAX_SLIDES:
            raise BadResult(f"The presentation has more than {MAX_SLIDES} slides.")
        box = Box(0, 0, *(round((side or 0) / Cm(1), 2) for side in (deck.slide_width, deck.slide_height)))
        themes: dict[object, Any] = {}
        settings = (it.target_part for it in deck.part.rels.values() if it.reltype == RELATIONSHIP_TYPE.PRES_PROPS)
        timed = _attribute(_found([xml(it.blob) for it in settings], "{*}showPr"), "useTimings", "1") in ("1", "true")
        return [_Page(slide, themes).read(box, timed) for slide in deck.slides]
