"""A wiki for a task, and the markup of its pages as plain values."""

import re
from dataclasses import dataclass
from itertools import pairwise

from deskgym.core.errors import BadResult
from deskgym.services.wiki import Revision, Wiki

__all__ = ["Line", "Revision", "Wiki", "read_page"]

MAX_CHARACTERS = 200_000
_LINK = re.compile(r"\[\[([^\[\]|]{1,300})(?:\|([^\[\]]{0,300}))?\]\]")
_ADDRESS = re.compile(r"https?://[\w.-]{1,100}/doku\.php\?id=[\w:-]+")
_EMPHASIS = re.compile(r"\*\*|(?<!:)//|__|''|%%|</?nowiki>")
_ITEM = re.compile(r"( {2,}|\t+)([*-])(.*)")


@dataclass(frozen=True)
class Line:
    """A line of a page, without its markup. A link shows as its label, or else as what it names."""

    kind: str
    """`heading`, `bullet`, `numbered`, `row` or `text`."""
    cells: tuple[str, ...]
    """A table row's cells. Any other line has one."""
    links: tuple[str, ...]
    """The ids of the pages that it links to."""
    depth: int
    """In a list: 1 for a main item. Otherwise 0."""
    spaced: bool
    """Whether a blank line is above it, which ends a table or a list."""

    @property
    def text(self) -> str:
        return " | ".join(self.cells)


def _resolved(target: str, page: str) -> str:
    target = re.sub(r"^https?://[^/]+/doku\.php\?id=", "", target.strip().lower()).partition("#")[0]
    target = "_".join(target.split()) or f":{page}"
    if ":" in target and not target.startswith("."):
        names = []
    else:
        names, target = page.split(":")[:-1], re.sub(r"^(\.+)(?=[^.:])", r"\1:", target)
    for name in (target + "start" * target.endswith(":")).split(":"):
        names = names[:-1] if name == ".." else names + [name] * (name not in ("", "."))
    return ":".join(names)


def read_page(markup: str, page: str = "start") -> list[Line]:
    """The lines that are not blank. `page` is the page's id, from which relative links are resolved."""
    if len(markup) > MAX_CHARACTERS:
        raise BadResult(f"The page has more than {MAX_CHARACTERS} characters.")
    found = []
    for above, line in pairwise(["", *markup.splitlines()]):
        if not line.strip():
            continue
        targets = [target for target, _ in _LINK.findall(line)] + _ADDRESS.findall(_LINK.sub(" ", line))
        links = tuple(_resolved(target, page) for target in targets)
        line = _EMPHASIS.sub("", _LINK.sub(lambda link: link[2] or link[1], line)).rstrip()
        if item := _ITEM.fullmatch(line):
            kind, cells = "bullet" if item[2] == "*" else "numbered", [item[3]]
        elif line.lstrip().startswith("==") and line.endswith("=="):
            kind, cells = "heading", [line.strip().strip("=")]
        elif line.startswith(("|", "^")):
            kind, cells = "row", re.split(r"[|^]", line)[1:-1]  # DokuWiki drops what follows the last bar.
        else:
            kind, cells = "text", [line]
        depth = len(item[1].expandtabs(2)) // 2 if item else 0
        found.append(Line(kind, tuple(" ".join(cell.split()) for cell in cells), links, depth, not above.strip()))
    return found
