"""A wiki for a task, and the markup of its pages as plain values."""

import re
from dataclasses import dataclass

from deskgym.core.errors import BadResult
from deskgym.services.wiki import Revision, Wiki

__all__ = ["Line", "Revision", "Wiki", "read_page"]

MAX_CHARACTERS = 200_000
_LINK = re.compile(r"\[\[([^\[\]|]{1,300})(?:\|([^\[\]]{0,300}))?\]\]")
_EMPHASIS = re.compile(r"\*\*|(?<!:)//|__|''|%%|</?nowiki>")
_ITEM = re.compile(r"(?: {2,}|\t+)([*-])(.*)")


@dataclass(frozen=True)
class Line:
    """A line of a page, without its markup. A link shows as its label, or else as what it names."""

    kind: str
    """`heading`, `bullet`, `numbered`, `row` or `text`."""
    cells: tuple[str, ...]
    """A table row's cells. Any other line has one."""
    links: tuple[str, ...]
    """The ids of the pages that it links to."""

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
    for line in filter(str.strip, markup.splitlines()):
        links = tuple(_resolved(target, page) for target, _ in _LINK.findall(line))
        line = _EMPHASIS.sub("", _LINK.sub(lambda link: link[2] or link[1], line)).rstrip()
        if item := _ITEM.fullmatch(line):
            kind, cells = "bullet" if item[1] == "*" else "numbered", [item[2]]
        elif line.lstrip().startswith("==") and line.endswith("=="):
            kind, cells = "heading", [line.strip().strip("=")]
        elif line.startswith(("|", "^")):
            kind, cells = "row", re.split(r"[|^]", line)[1:-1]  # DokuWiki drops what follows the last bar.
        else:
            kind, cells = "text", [line]
        found.append(Line(kind, tuple(" ".join(cell.split()) for cell in cells), links))
    return found
