"""A docx file as plain values. Formatting is what a reader sees, whether it comes from a style or is set directly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby

from docx.opc.part import Part, XmlPart
from docx.oxml.ns import nsmap, qn
from lxml.etree import _Element

from deskgym.core.errors import BadResult
from deskgym.grading import readers

MAX_PIECES = 100_000
MAX_CHARACTERS = 2_000_000
_MAX_STYLE_DEPTH = 30
_W = f"{{{nsmap['w']}}}"
_OFF = ("0", "false", "off", "none")
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": "\ufffd"}
_ALIGNMENTS = {"start": "left", "end": "right", "both": "justify", "distribute": "justify"}
_REVISIONS = {"ins": "inserted", "moveTo": "inserted", "del": "deleted", "moveFrom": "deleted"}
_WRAPPERS = ("hyperlink", "sdt", "sdtContent", "smartTag", "customXml", "fldSimple", *_REVISIONS)


@dataclass(frozen=True)
class Look:
    """How characters look. `size` is in points, and colours are `RRGGBB`; no highlight is empty."""

    font: str
    size: float
    bold: bool
    italic: bool
    underline: bool
    strike: bool
    hidden: bool
    colour: str
    highlight: str
    script: str = ""
    """`superscript`, `subscript`, or empty."""


@dataclass(frozen=True)
class Span:
    """A piece of a paragraph. If a field shows it, `field` is that field's name, such as `PAGE`."""

    text: str
    look: Look
    field: str = ""


@dataclass(frozen=True)
class Mark:
    """A `footnote`, an `endnote`, a `comment`, or tracked text that is `inserted` or `deleted`.

    `at` is its place in the paragraph's text; for a comment, the start of what it is about.
    """

    kind: str
    text: str
    at: int
    author: str = ""
    emphasised: bool = False
    """Whether some of a note's text was made bold, or larger than running text."""


@dataclass(frozen=True)
class Paragraph:
    """Lengths are in points. The text is as it would be with all tracked changes accepted."""

    spans: tuple[Span, ...]
    style: str
    """The style's name, in lower case."""
    level: int
    """In the outline: 1 for a main heading, and 0 for body text."""
    alignment: str
    """`left`, `center`, `right` or `justify`."""
    indent: int
    spacing: tuple[int, int, float]
    """Above, below, and between lines as a multiple of single spacing."""
    listing: str
    """Empty outside a list, or else `bullet`, `decimal`, `lowerLetter`, ..."""
    number: int
    """Its number in a numbered list, or 0."""
    new_page: bool
    """Whether a page break comes before it. One that follows a paragraph's first words counts for the next."""
    marks: tuple[Mark, ...]
    objects: int
    """Pictures, shapes and text boxes."""
    section: int
    """The index of its section."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def coded(self) -> str:
        """The text with each field as its name in braces: `Page {PAGE} of {NUMPAGES}`."""
        pieces = groupby(self.spans, lambda span: span.field)
        return "".join(f"{{{name}}}" if name else "".join(span.text for span in spans) for name, spans in pieces)

    @property
    def looks(self) -> set[Look]:
        """Those of the characters that are not white space."""
        return {span.look for span in self.spans if span.text.strip()}


@dataclass(frozen=True)
class Table:
    """`cells` holds the paragraphs of each cell of each row, with those of any table inside it."""

    cells: tuple[tuple[tuple[Paragraph, ...], ...], ...]
    header_rows: int
    """How many rows repeat on every page."""
    width: float = 0
    """In points."""
    ruled: bool = False
    """Whether its first cell has a line above it."""
    fill: str = ""
    """That of its first cell, as `RRGGBB`, or empty."""
    columns: tuple[float, ...] = ()
    """The width of each column, in points."""
    indent: float = 0
    """The distance from the left margin, in points."""

    @property
    def rows(self) -> list[list[str]]:
        return [["\n".join(each.text for each in cell).strip() for cell in row] for row in self.cells]


@dataclass(frozen=True)
class Contents:
    """A generated table of contents, with its title if it has one."""

    paragraphs: tuple[Paragraph, ...]


Block = Paragraph | Table | Contents


@dataclass(frozen=True)
class Section:
    """A run of pages with one layout. Lengths are in points."""

    size: tuple[int, int]
    """Width and height, so a landscape page has the greater first."""
    margins: tuple[int, int, int, int]
    """Top, right, bottom and left of the body text."""
    columns: int
    headers: dict[str, tuple[Paragraph, ...]]
    """What shows on the `first` page, on `odd` ones and on `even` ones, without empty paragraphs."""
    footers: dict[str, tuple[Paragraph, ...]]
    restart: int | None
    """The number of its first page, unless it counts on from the section before."""


@dataclass(frozen=True)
class Document:
    """The body's paragraphs, tables and tables of contents in order, and the sections."""

    blocks: tuple[Block, ...]
    sections: tuple[Section, ...]

    @property
    def paragraphs(self) -> list[Paragraph]:
        """Those outside tables and tables of contents that have any text."""
        return [block for block in self.blocks if isinstance(block, Paragraph) and block.text.strip()]

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def all_paragraphs(self) -> list[Paragraph]:
        """With empty ones and those in tables, but not those of a table of contents."""
        return [each for block in self.blocks if not isinstance(block, Contents) for each in _paragraphs(block)]

    @property
    def page_openings(self) -> list[str]:
        """The first text at the start, and after each page or section break. It is empty if the page stays blank."""
        found, section = [""], 0
        for each in self.all_paragraphs:
            found += [""] * (each.new_page or each.section != section)
            found[-1], section = found[-1] or each.text.strip(), each.section
        return found

    @property
    def marks(self) -> list[Mark]:
        return [mark for paragraph in self.all_paragraphs for mark in paragraph.marks]


def _paragraphs(*blocks: Block) -> Iterator[Paragraph]:
    for block in blocks:
        if isinstance(block, Table):
            yield from (each for row in block.cells for cell in row for each in cell)
        else:
            yield from [block] if isinstance(block, Paragraph) else block.paragraphs


def _name(element: _Element) -> str:
    return str(element.tag).removeprefix(_W)


def _settings(element: _Element | None) -> dict[str, str]:
    """Properties by name, such as `b` and `spacing.after`. The attribute `val` has no name of its own."""
    found: dict[str, str] = {}
    for child in () if element is None else element[:200]:
        name = _name(child)
        found[name] = child.get(f"{_W}val", "on")
        found |= {f"{name}.{str(key).removeprefix(_W)}": str(value) for key, value in child.items()[:20]}
        if name == "numPr":
            found |= _settings(child)
        if name == "rFonts" and (font := found.get("rFonts.asciiTheme", found.get("rFonts.ascii"))):
            found["font"] = font
    return found


def _points(settings: dict[str, str], *names: str) -> int:
    return round(float(next((settings[name] for name in names if name in settings), 0)) / 20)


def _children(parent: _Element, name: str) -> Iterator[_Element]:
    for child in parent:
        if _name(child) == name:
            yield child
        elif _name(child) in _WRAPPERS:
            yield from _children(child, name)


@dataclass
class _Line:
    """A paragraph while it is read."""

    style: str
    spans: list[Span] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    length: int = 0
    objects: int = 0
    new_page: bool = False


class _Reader:
    def __init__(self, part: Part) -> None:
        self._part, self._pieces, self._characters, self._section = part, 0, 0, 0
        self._broken = False
        self._fields: list[str] = []
        self._counts: dict[str, list[int]] = {}
        self._commented: set[str] = set()
        self._restarted: set[tuple[str, int]] = set()
        self._styles = self._by_id("styles", "style", "styleId")
        self._lists = self._by_id("numbering", "num", "numId")
        self._schemes = self._by_id("numbering", "abstractNum", "abstractNumId")
        self._notes = {kind: self._by_id(f"{kind}s", kind, "id") for kind in ("footnote", "endnote", "comment")}
        self._defaults = {
            kind: _settings(each.find(f"{_W}docDefaults/{_W}{kind}Default/{_W}{kind}"))
            for each in self._related("styles")
            for kind in ("pPr", "rPr")
        }
        self._theme = {
            f"{kind}{script}": latin.get("typeface", "")
            for theme in self._related("theme")
            for kind in ("major", "minor")
            for latin in theme.findall(f".//{qn(f'a:{kind}Font')}/{qn('a:latin')}")
            for script in ("HAnsi", "Ascii")
        }
        self._mirrored = any(
            _settings(each).get("evenAndOddHeaders", "0") not in _OFF for each in self._related("settings")
        )
        self._inherited = cache(self._through_styles)

    def _related(self, kind: str) -> list[_Element]:
        parts = [each.target_part for each in self._part.rels.values() if each.reltype.endswith(f"/{kind}")]
        return [part.element if isinstance(part, XmlPart) else readers.xml(part.blob) for part in parts[:1]]

    def _by_id(self, kind: str, name: str, key: str) -> dict[str, _Element]:
        return {each.get(_W + key, ""): each for root in self._related(kind) for each in root.iterfind(_W + name)}

    def _spend(self, pieces: int = 1, characters: int = 0) -> None:
        self._pieces, self._characters = self._pieces + pieces, self._characters + characters
        if self._pieces > MAX_PIECES or self._characters > MAX_CHARACTERS:
            raise BadResult(f"The document has more than {MAX_PIECES} pieces or {MAX_CHARACTERS} characters.")

    def _through_styles(self, style: str, kind: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for _ in range(_MAX_STYLE_DEPTH):
            if style not in self._styles:
                break
            self._spend()
            found = _settings(self._styles[style].find(_W + kind)) | found
            style = _settings(self._styles[style]).get("basedOn", "")
        return found

    def _look(self, run: _Element, style: str) -> Look:
        own = _settings(run.find(f"{_W}rPr"))
        styled = self._inherited(style, "rPr") | self._inherited(own.get("rStyle", ""), "rPr")
        has = self._defaults.get("rPr", {}) | styled | own
        bold, italic, underline, strike, hidden = (
            has.get(name, "0") not in _OFF for name in ("b", "i", "u", "strike", "vanish")
        )
        font, colour = has.get("font", ""), has.get("color", "auto").replace("auto", "000000").upper()
        fills = [has.get("highlight", "none"), has.get("shd.fill", "auto")]
        highlight = next((fill.upper() for fill in fills if fill.lower() not in ("none", "auto", "ffffff")), "")
        size, highlight = float(has.get("sz", 20)) / 2, highlight.replace("YELLOW", "FFFF00")
        font, script = self._theme.get(font, font), has.get("vertAlign", "").replace("baseline", "")
        return Look(font, size, bold, italic, underline, strike, hidden, colour, highlight, script)

    def _words(self, element: _Element) -> str:
        pieces = list(element.iter())
        words = "".join(
            each.text or "" if _name(each) in ("t", "delText") else "\n" * (_name(each) == "p") for each in pieces
        )
        self._spend(len(pieces), len(words))
        return words

    def _note(self, kind: str, key: str, line: _Line) -> None:
        if kind == "comment":  # One on a range is met twice, at its start and at its end.
            if key in self._commented:
                return
            self._commented.add(key)
        note = self._notes[kind][key]
        runs = (_settings(run.find(f"{_W}rPr")) for run in note.iter(f"{_W}r") if run.findtext(f"{_W}t", "").strip())
        emphasised = any(run.get("b", "0") not in _OFF or float(run.get("sz", 0)) / 2 > 12 for run in runs)
        line.marks.append(Mark(kind, self._words(note).strip(), line.length, note.get(f"{_W}author", ""), emphasised))

    def _run(self, run: _Element, line: _Line) -> None:
        look = self._look(run, line.style)
        for child in run:
            name, kind = _name(child), child.get(f"{_W}fldCharType") or child.get(f"{_W}type")
            text = child.text or "" if name == "t" else _SIGNS.get(name, "")
            self._spend(characters=len(child.text or ""))
            if name == "fldChar":
                self._fields = {"begin": [*self._fields[:50], ""], "end": self._fields[:-1]}.get(
                    kind or "", self._fields
                )
            elif name == "instrText" and self._fields:
                self._fields[-1] = (self._fields[-1] + (child.text or ""))[:200]
                line.spans.append(Span("", look, self._field()))
            elif name == "br" and kind == "page":
                self._broken = True
            elif text:
                if self._broken and not line.length:
                    line.new_page, self._broken = True, False
                line.spans.append(Span(text, look, self._field()))
                line.length += len(text)
            elif (about := name.removesuffix("Reference")) in self._notes:
                self._note(about, child.get(f"{_W}id", ""), line)
            elif name in ("drawing", "pict", "object") or name.endswith("}AlternateContent"):
                line.objects += 1

    def _field(self) -> str:
        return "".join("".join(self._fields[:1]).upper().split()[:1])

    def _inline(self, parent: _Element, line: _Line) -> None:
        for child in parent:
            self._spend()
            name = _name(child)
            if name == "r":
                self._run(child, line)
            elif name == "commentRangeStart":
                self._note("comment", child.get(f"{_W}id", ""), line)
            elif name == "fldSimple":
                self._fields.append(child.get(f"{_W}instr", "")[:200])
                self._inline(child, line)
                self._fields = self._fields[:-1]
            elif name in _WRAPPERS:
                if kind := _REVISIONS.get(name):
                    line.marks.append(Mark(kind, self._words(child), line.length, child.get(f"{_W}author", "")))
                if kind != "deleted":
                    self._inline(child, line)

    def _item(self, has: dict[str, str]) -> tuple[str, int, dict[str, str]]:
        """A paragraph's kind of list, its number, and the properties that the list gives it."""
        name, depth = has.get("numId", ""), int(has.get("ilvl", 0))
        if name not in self._lists or not 0 <= depth < 9:
            return "", 0, {}
        scheme, at = _settings(self._lists[name])["abstractNumId"], f"[@{_W}ilvl='{depth}']"
        self._spend(len(self._schemes[scheme]) + len(self._lists[name]))
        level = self._schemes[scheme].find(f"{_W}lvl{at}")
        kind = _settings(level).get("numFmt", "decimal")
        if level is None or kind == "none":
            return "", 0, {}
        counts = self._counts.setdefault(scheme, [0] * 9)
        number = counts[depth] + 1 if counts[depth] else int(_settings(level).get("start", 1))
        if (name, depth) not in self._restarted:
            number = int(_settings(self._lists[name].find(f"{_W}lvlOverride{at}")).get("startOverride", number))
            self._restarted.add((name, depth))
        counts[depth:] = [number] + [0] * (8 - depth)
        return kind, 0 if kind == "bullet" else number, _settings(level.find(f"{_W}pPr"))

    def _paragraph(self, element: _Element) -> Paragraph:
        own = _settings(element.find(f"{_W}pPr"))
        line, self._broken = _Line(own.get("pStyle", "Normal"), new_page=self._broken), False
        self._inline(element, line)
        styled = self._defaults.get("pPr", {}) | self._inherited(line.style, "pPr")
        listing, number, listed = self._item(styled | own)
        has = styled | listed | own
        lines = round(float(has.get("spacing.line", 240)) / 240, 2)
        section, self._section = self._section, self._section + ("sectPr" in own)
        return Paragraph(
            spans=tuple(line.spans),
            style=_settings(self._styles.get(line.style)).get("name", "normal").lower(),
            level=(int(has.get("outlineLvl", 9)) + 1) % 10,
            alignment=_ALIGNMENTS.get(alignment := has.get("jc", "left"), alignment),
            indent=_points(has, "ind.left", "ind.start"),
            spacing=(_points(has, "spacing.before"), _points(has, "spacing.after"), lines),
            listing=listing,
            number=number,
            new_page=line.new_page or has.get("pageBreakBefore", "0") not in _OFF,
            marks=tuple(line.marks),
            objects=line.objects,
            section=section,
        )

    def _table(self, element: _Element) -> Table:
        rows = list(_children(element, "tr"))
        self._spend(len(rows))
        cells = [[tuple(_paragraphs(*self.blocks(cell))) for cell in _children(row, "tc")] for row in rows]
        repeated = [_settings(row.find(f"{_W}trPr")).get("tblHeader", "0") not in _OFF for row in rows]
        columns = tuple(float(it.get(f"{_W}w", 0)) / 20 for it in element.iterfind(f"{_W}tblGrid/{_W}gridCol"))
        indent = sum(float(it.get(f"{_W}w", 0)) / 20 for it in element.iterfind(f"{_W}tblPr/{_W}tblInd"))
        first, style = f"{_W}tr/{_W}tc/{_W}tcPr", _settings(element.find(f"{_W}tblPr")).get("tblStyle", "")
        sources = [
            self._styles.get(style, element).find(f"{_W}tblPr/{_W}tblBorders"),
            element.find(f"{_W}tblPr/{_W}tblBorders"),
            *(each.find(f"{_W}tcBorders") for each in element.findall(first)[:1]),
        ]
        line = next((it["top"] for it in map(_settings, reversed(sources)) if "top" in it), "nil")
        fill = re.sub("AUTO|FFFFFF", "", _settings(element.find(first)).get("shd.fill", "").upper())
        header_rows, ruled = [*repeated, False].index(False), line not in ("nil", "none")
        return Table(tuple(map(tuple, cells)), header_rows, sum(columns), ruled, fill, columns, indent)

    def blocks(self, parent: _Element) -> Iterator[Block]:
        self._spend(1 + len(parent))
        for child in parent:
            if _name(child) == "p":
                yield self._paragraph(child)
            elif _name(child) == "tbl":
                yield self._table(child)
            elif _name(child) in _WRAPPERS:
                inner = list(self.blocks(child))
                gallery = _settings(child.find(f"{_W}sdtPr/{_W}docPartObj")).get("docPartGallery")
                yield from [Contents(tuple(_paragraphs(*inner)))] if gallery == "Table of Contents" else inner

    def sections(self, body: _Element) -> Iterator[Section]:
        parts: dict[tuple[str, str | None], tuple[Paragraph, ...]] = {}
        for element in body.iter(f"{_W}sectPr"):
            self._spend()
            for each in element.iterchildren(f"{_W}headerReference", f"{_W}footerReference"):
                self._fields = []
                found = _paragraphs(*self.blocks(self._part.related_parts[each.get(qn("r:id"))].element))
                shown = tuple(it for it in found if it.coded.strip() or it.objects)
                parts[_name(each).removesuffix("Reference"), each.get(f"{_W}type")] = shown
            has = _settings(element)
            first = "default" if has.get("titlePg", "0") in _OFF else "first"
            pages = {"first": first, "odd": "default", "even": "even" if self._mirrored else "default"}
            headers, footers = (
                {page: parts.get((kind, which), ()) for page, which in pages.items()} for kind in ("header", "footer")
            )
            top, right, bottom, left = (_points(has, f"pgMar.{side}") for side in ("top", "right", "bottom", "left"))
            size = _points(has, "pgSz.w"), _points(has, "pgSz.h")
            restart = int(has["pgNumType.start"]) if "pgNumType.start" in has else None
            yield Section(size, (top, right, bottom, left), int(has.get("cols.num", 1)), headers, footers, restart)


def _is_entry(block: Block) -> bool:
    return isinstance(block, Paragraph) and {span.field for span in block.spans} == {"TOC"}


def read_document(data: bytes) -> Document:
    """A docx file. Table styles are not followed, and the text inside text boxes is not read."""
    file = readers.document(data)
    with readers.parsing("text document"):
        reader = _Reader(file.part)
        blocks: list[Block] = []
        for entries, group in groupby(reader.blocks(file.element.body), _is_entry):
            found = list(group)
            blocks += [Contents(tuple(_paragraphs(*found)))] if entries else found
        return Document(tuple(blocks), tuple(reader.sections(file.element.body)))
