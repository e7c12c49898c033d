"""The formatting of paragraphs and pages. Only what is set directly counts, not a style's."""

from statistics import fmean

from docx.document import Document
from docx.enum.text import WD_TAB_ALIGNMENT

from deskgym.core.grade import Verdict
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import BadTask, File
from deskgym.osworld.metrics.documents.reading import read, read_pair, texts
from deskgym.osworld.metrics.documents.text import require_same_text, same_paragraphs
from deskgym.osworld.parts import Object, metric


def _spacings(document: Document) -> list[float | None]:
    return [paragraph.paragraph_format.line_spacing for paragraph in document.paragraphs]


@metric("docs")
def compare_line_spacing(result: File, expected: File) -> Verdict:
    require_same_text(result, expected)
    return same_paragraphs(*read_pair(result, expected, _spacings), "The paragraphs' line spacings")


@metric("docs")
def evaluate_spacing(result: File) -> Verdict:
    return equal("The line spacing of the first three paragraphs", read(result, _spacings)[:3], [1, 2, 1.5])


@metric("docs")
def is_first_line_centered(result: File) -> Verdict:
    alignment = read(result, lambda document: document.element.xpath("w:body/w:p[1]/w:pPr/w:jc/@w:val"))
    return equal("The first paragraph's own alignment", str(alignment[0]) if alignment else None, "center")


@metric("docs")
def evaluate_alignment(result: File) -> Verdict:
    for sentence in (piece for text in read(result, texts) for piece in text.split(".")):
        words = sentence.split()
        if len(words) >= 3 and not 0 <= sentence.find(" ".join(words[:3])) < sentence.find(" ".join(words[3:])):
            return Verdict(0, f"The sentence {sentence!r:.80} is not three words and then the rest.")
    return Verdict(1, "Every sentence is three words and then the rest.")


def _footer_lines(document: Document) -> list[str]:
    return [next((paragraph.text for paragraph in section.footer.paragraphs), "") for section in document.sections]


@metric("docs")
def has_page_numbers_in_footers(result: File) -> Verdict:
    for number, line in enumerate(read(result, _footer_lines), 1):
        if not any(map(str.isdigit, line)):
            return Verdict(0, f"The footer of section {number} has no digit in its first paragraph, {line!r:.80}.")
    return Verdict(1, "The footer of every section has a digit.")


@metric("docs")
def contains_page_break(result: File, rules: Object | None = None) -> Verdict:
    """Tasks that were written for OSWorld's earlier form of this metric have no rules."""
    count = len(read(result, lambda document: document.element.xpath("w:body/w:p/w:r//w:br[@w:type = 'page']")))
    if count and rules and rules.get("page_break_count") is not None:
        return equal("The number of page breaks", count, rules["page_break_count"])
    return Verdict(count > 0, f"The number of page breaks is {count}.")


def _tab_stops(document: Document) -> list[tuple[str, list[tuple[str, int]]]]:
    """The text of each paragraph that has some, with the alignment and position of its stops."""
    return [
        (
            paragraph.text,
            [
                (stop.alignment.name.lower(), stop.position)
                for stop in paragraph.paragraph_format.tab_stops
                if stop.alignment != WD_TAB_ALIGNMENT.CLEAR
                and (stop.alignment != WD_TAB_ALIGNMENT.LEFT or stop.position != 0)
            ],
        )
        for paragraph in document.paragraphs
        if paragraph.text.strip()
    ]


def _text_width(document: Document) -> int:
    page = document.sections[0]
    if page.page_width is None or page.left_margin is None or page.right_margin is None:
        raise ValueError("The first section has no page width or no margins.")
    return page.page_width - page.left_margin - page.right_margin


@metric("docs")
def check_tabstops(
    result: File, expected: File, *, word_number_split_by_tabstop: int | None = None, index: int = 0, **_: object
) -> Verdict:
    width = read(expected, _text_width)
    actual, wanted = read_pair(result, expected, _tab_stops)
    if len(actual) != len(wanted):
        return equal("The number of paragraphs with text", len(actual), len(wanted))
    if not wanted:
        raise BadTask("The reference has no text.")
    penalties = []
    for (text, stops), (_text, wanted_stops) in zip(actual, wanted, strict=True):
        pieces, words = text.split("\t"), word_number_split_by_tabstop
        if words is not None and not (-len(pieces) <= index < len(pieces) and len(pieces[index].split()) == words):
            return Verdict(0, f"Split at tabs, {text!r:.80} does not have {words} words at index {index}.")
        kinds = equal(
            f"The list of tab stops in {text!r:.80}", *([it[0] for it in side] for side in (stops, wanted_stops))
        )
        if not kinds.score:
            return kinds
        penalties.append(sum(abs(one[1] - other[1]) for one, other in zip(stops, wanted_stops, strict=True)) / width)
    return Verdict(
        1 - fmean(penalties), f"A paragraph's tab stops are off by {fmean(penalties):.1%} of the text's width."
    )
