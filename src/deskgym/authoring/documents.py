"""Text documents: reading a docx file, comparing it with the one that is wanted, and editing it for near misses."""

import io
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict
from itertools import groupby, zip_longest
from typing import Any

import docx
from docx.document import Document as Editable
from docx.opc.part import XmlPart
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph as EditableParagraph

from deskgym.core.grade import Change, Check, NearMiss, Probe, Verdict
from deskgym.grading.colours import blends
from deskgym.grading.documents import Contents, Document, Look, Mark, Paragraph, Section, Span, Table, read_document
from deskgym.grading.probes import file
from deskgym.grading.verdicts import all_of, equal, same_items

__all__ = [
    "Contents", "Document", "DocumentFile", "Edit", "Look", "Mark", "Paragraph", "Section", "Span", "Table", "adding",
    "lines", "paragraph_with", "plain", "read_document", "removing", "replacing", "restyling", "same_lines",
]  # fmt: skip

Edit = Callable[[Editable], object]
"""Alters a document of python-docx in place."""

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_TINY = 6  # Points.
_LAYOUT = ("style", "level", "alignment", "indent", "spacing", "listing", "number")


def plain(text: str) -> str:
    """Without what typing alters unseen: quotes are straight, dashes are hyphens, and white space is single spaces."""
    return " ".join(text.translate(_TYPOGRAPHY).split())


def lines(document: Document, *, tables: bool = True) -> list[str]:
    """The `plain` text of each paragraph that has any, and of each table row with ` | ` between its cells."""
    found = []
    for block in document.blocks:
        if isinstance(block, Paragraph):
            found.append(block.text)
        elif isinstance(block, Table) and tables:
            found += [" | ".join(row) for row in block.rows]
    return [text for text in map(plain, found) if text]


def same_lines(what: str, actual: Sequence[str], expected: Sequence[str]) -> Verdict:
    """Fails on the first line that differs, and quotes it from shortly before the difference."""
    for number, (found, wanted) in enumerate(zip_longest(actual, expected), 1):
        if found is None:
            return Verdict(0, f"{what}: {wanted!r:.120} is missing at the end.")
        if wanted is None:
            return Verdict(0, f"{what}: {found!r:.120} should not be there.")
        if found != wanted:
            at = max(0, next(n for n, (one, other) in enumerate(zip_longest(found, wanted)) if one != other) - 30)
            reason = f"{what}: line {number} has {found[at : at + 90]!r}, not {wanted[at : at + 90]!r}."
            return Verdict(0, reason, wanted, found)
    return Verdict(1, f"{what}: all {len(expected)} lines are as expected.")


def _formats(paragraph: Paragraph, ignore: Collection[str]) -> dict[str, object]:
    found: dict[str, object] = {name: getattr(paragraph, name) for name in _LAYOUT}
    spans = [(asdict(span.look), plain(span.text).replace(" ", "")) for span in paragraph.spans if span.text.strip()]
    for name in Look.__annotations__:
        pieces = groupby([(look[name], text) for look, text in spans], lambda piece: piece[0])
        runs = [(value, "".join(text for _, text in group)) for value, group in pieces]
        found[name] = runs[0][0] if len(runs) == 1 else [(value, len(text)) for value, text in runs]
    return {name: value for name, value in found.items() if name not in ignore}


def _same_formatting(
    actual: Document, expected: Document, *, ignore: Collection[str] = (), but: Collection[str] = ()
) -> Verdict:
    found: dict[str, list[Paragraph]] = defaultdict(list)
    wanted: dict[str, list[Paragraph]] = defaultdict(list)
    for side, document in ((found, actual), (wanted, expected)):
        for paragraph in document.all_paragraphs:
            side[plain(paragraph.text)].append(paragraph)
    free = {"", *map(plain, but)}
    for text, paragraphs in wanted.items():
        if text not in free and len(found[text]) == len(paragraphs):
            for one, other in zip(found[text], paragraphs, strict=True):
                verdict = same_items(f"The formatting of {text!r:.50}", _formats(one, ignore), _formats(other, ignore))
                if not verdict.score:
                    return verdict
    return Verdict(1, "The formatting is as expected.")


def _unreadable(document: Document) -> set[str]:
    """In a table, white text may lie on a fill."""

    def lost(look: Look, paper: str) -> bool:
        return look.hidden or look.strike or look.size < _TINY or blends(look.colour, look.highlight or paper)

    on_white = {id(each) for each in document.paragraphs}
    return {
        plain(each.text)
        for each in document.all_paragraphs
        if any(lost(look, "FFFFFF" if id(each) in on_white else "") for look in each.looks)
    }


def _surroundings(document: Document) -> dict[str, object]:
    def running(kind: str) -> list[dict[str, list[str]]]:
        return [
            {page: [plain(each.coded) for each in shown] for page, shown in getattr(section, kind).items()}
            for section in document.sections
        ]

    def marks(*kinds: str) -> list[tuple[str, str, str]]:
        pieces = groupby(document.marks, lambda mark: (mark.kind, mark.author, mark.text))
        return [key for key, _ in pieces if key[0] in kinds]

    by_section: dict[str, Sequence[object]] = {
        "pages": [(each.size, each.columns) for each in document.sections],
        "margins": [each.margins for each in document.sections],
        "headers": running("headers"),
        "footers": running("footers"),
    }
    return {name: [each for each, _ in groupby(values)] for name, values in by_section.items()} | {
        "breaks": sum(each.new_page for each in document.all_paragraphs),
        "notes": marks("footnote", "endnote"),
        "comments": marks("comment"),
        "changes": marks("inserted", "deleted"),
        "objects": sum(each.objects for each in document.all_paragraphs),
        "contents": sum(isinstance(block, Contents) for block in document.blocks),
    }


def _same_surroundings(actual: Document, expected: Document, *, ignore: Collection[str] = ()) -> Verdict:
    found, wanted = _surroundings(actual), _surroundings(expected)
    faults = [equal(f"The record of {name}", found[name], wanted[name]) for name in wanted if name not in ignore]
    if "tables" not in ignore and len(actual.tables) == len(expected.tables):
        now, before = ([(it.ruled, it.fill) for it in each.tables] for each in (actual, expected))
        faults.append(equal("The record of tables' lines and fills", now, before))
    return next((each for each in faults if not each.score), Verdict(1, "The pages and notes are as expected."))


def _editable_paragraphs(document: Editable) -> Iterator[EditableParagraph]:
    related = [part.element for part in document.part.related_parts.values() if isinstance(part, XmlPart)]
    for root in (document.element, *related):
        yield from (EditableParagraph(each, document) for each in root.iter(qn("w:p")))


def paragraph_with(document: Editable, text: str, *, last: bool = False) -> EditableParagraph:
    """The first or `last` paragraph that holds `text`. Headers, footers and comments come after the body."""
    if not (found := [paragraph for paragraph in _editable_paragraphs(document) if text in paragraph.text]):
        raise ValueError(f"no paragraph holds {text!r}")
    return found[-1 if last else 0]


def replacing(old: str, new: str) -> Edit:
    """Replaces the first `old`, and keeps the formatting of its first character."""

    def edit(document: Editable) -> None:
        pieces: list[Any] = list(paragraph_with(document, old)._p.iter(qn("w:t")))
        start = "".join(piece.text or "" for piece in pieces).index(old)
        for piece in pieces:
            text = piece.text or ""
            piece.text = text[: max(0, start)] + new * (0 <= start < len(text)) + text[max(0, start + len(old)) :]
            piece.set(qn("xml:space"), "preserve")
            start -= len(text)

    return edit


def removing(text: str) -> Edit:
    """Removes the first paragraph that holds `text`, or its whole row if it is in a table."""

    def edit(document: Editable) -> None:
        paragraph = paragraph_with(document, text)._p
        element = next(paragraph.iterancestors(qn("w:tr")), paragraph)
        for parent in element.xpath(".."):
            parent.remove(element)

    return edit


def adding(text: str, *, before: str | None = None) -> Edit:
    """Adds a paragraph at the end, or before the first that holds `before`."""
    if before is None:
        return lambda document: document.add_paragraph(text)
    return lambda document: paragraph_with(document, before).insert_paragraph_before(text)


def restyling(text: str, style: str) -> Edit:
    """Gives a style to the first paragraph that holds `text`, outside any table of contents."""

    def edit(document: Editable) -> None:
        styles = {each.name.lower(): each for each in document.styles}  # Programs differ in the names' case.
        next(each for each in document.paragraphs if text in each.text).style = styles[style.lower()]

    return edit


def _emphasising(text: str) -> Edit:
    def edit(document: Editable) -> None:
        for run in paragraph_with(document, text).runs:
            run.bold = run.italic = run.underline = True

    return edit


class DocumentFile:
    """A docx file that a task judges, by its path on the desktop."""

    def __init__(self, path: str) -> None:
        self.probe = file(path)

    def check(self, name: str, judge: Callable[[Document], Verdict], *misses: NearMiss) -> Check:
        """A check of the document as it was last saved."""
        return Check(name, [self.probe], lambda evidence: judge(read_document(evidence[self.probe])), misses)

    def worded(self, name: str, wanted: bytes, *, tables: bool = True) -> Check:
        """The document has the `lines` of the docx file `wanted`. It brings a near miss with a surplus paragraph."""

        def judge(found: Document) -> Verdict:
            return same_lines("The text", lines(found, tables=tables), lines(read_document(wanted), tables=tables))

        return self.check(name, judge, NearMiss("a surplus paragraph", name, self.edited(adding("Done, as asked."))))

    def styled(self, name: str, wanted: bytes, *, ignore: Collection[str] = (), but: Collection[str] = ()) -> Check:
        """The formatting, and all that surrounds the body's text, is as in `wanted`. It brings a near miss.

        Only paragraphs with the same text in both are compared, so wrong wording is left to another check. `but` holds
        the texts of paragraphs that are free. `ignore` names fields of `Paragraph` and `Look`, and any of `pages`,
        `margins`, `headers`, `footers`, `breaks`, `notes`, `comments`, tracked `changes`, `objects`, `tables` and
        `contents`. Free or not, no text may have become unreadable.
        """

        def judge(found: Document) -> Verdict:
            expected = read_document(wanted)
            return all_of(
                _same_formatting(found, expected, ignore=ignore, but=but),
                _same_surroundings(found, expected, ignore=ignore),
                equal("The list of unreadable text", sorted(_unreadable(found) - _unreadable(expected)), []),
            )

        def spoil(document: Editable) -> None:
            kept = {each.text for each in read_document(wanted).paragraphs} - set(but)
            _emphasising(max((each.text for each in document.paragraphs if each.text in kept), key=len))(document)

        return self.check(name, judge, NearMiss("other text is formatted anew", name, self.edited(spoil)))

    def edited(self, *edits: Edit) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative."""

        def change(data: bytes) -> bytes:
            document, output = docx.Document(io.BytesIO(data)), io.BytesIO()
            for edit in edits:
                edit(document)
            document.save(output)
            return output.getvalue()

        return {self.probe: change}
