"""The formatting of runs. Only what is set on the run itself counts, not a style's."""

from collections.abc import Callable, Iterable

from docx.document import Document
from docx.oxml.ns import qn
from docx.shared import Pt
from docx.text.run import Run

from deskgym.core.grade import Verdict
from deskgym.osworld.files import File, load
from deskgym.osworld.metrics.documents.reading import KIND, odt_highlights, read, read_pair, runs, table_runs
from deskgym.osworld.metrics.documents.text import require_same_text, same_set
from deskgym.osworld.metrics.pictures.measures import colour_distance
from deskgym.osworld.parts import Object, metric

_RED, _BLUE = (255, 0, 0), (0, 0, 255)


def _every(found: Iterable[Run], holds: Callable[[Run], object], wanted: str) -> Verdict:
    for run in found:
        if not holds(run):
            return Verdict(0, f"The text {run.text!r:.80} is not {wanted}.")
    return Verdict(1, f"All the text in question is {wanted}.")


def paired_runs(result: File, expected: File, has: Callable[[Run], object]) -> list[tuple[bool, bool]]:
    """What `has` says of the runs that stand at the same place in both documents."""
    sides = read_pair(result, expected, lambda it: [[bool(has(run)) for run in p.runs] for p in it.paragraphs])
    return [pair for paragraphs in zip(*sides, strict=False) for pair in zip(*paragraphs, strict=False)]


@metric("docs")
def compare_font_names(result: File, rules: Object) -> Verdict:
    name = rules["font_name"]
    return _every(read(result, runs), lambda run: run.font.name == name, f"in {name}")


@metric("docs")
def compare_subscript_contains(result: File, expected: File) -> Verdict:
    found = (True, True) in paired_runs(result, expected, lambda run: run.font.subscript)
    return Verdict(found, f"{'A' if found else 'No'} subscript stands where the reference has one.")


@metric("docs")
def evaluate_strike_through_last_paragraph(result: File, expected: File) -> Verdict:
    require_same_text(result, expected)
    paragraphs = read(result, lambda document: document.paragraphs)
    if not paragraphs:
        return Verdict(0, "The document has no paragraphs.")
    return _every(paragraphs[-1].runs, lambda run: run.font.strike, "struck through")


@metric("docs")
def check_italic_font_size_14(result: File, expected: File) -> Verdict:
    require_same_text(result, expected)
    return _every((run for run in read(result, runs) if run.italic), lambda run: run.font.size == Pt(14), "14 pt")


@metric("docs")
def evaluate_colored_words_in_tables(result: File, expected: File, *, threshold: float = 3.5, **_: object) -> Verdict:
    def is_right(run: Run) -> bool:
        colour, wanted = run.font.color.rgb, _RED if run.text[0].lower() in "aeiou" else _BLUE
        return colour is not None and colour_distance(tuple(colour), wanted) <= threshold

    require_same_text(result, expected)
    words = (run for run in read(result, table_runs) if run.text)
    return _every(words, is_right, "red for a first vowel and blue otherwise")


@metric("docs")
def evaluate_conversion(result: File) -> Verdict:
    found = read(result, lambda document: runs(document) + table_runs(document))
    return _every(found, lambda run: not run.text.isupper(), "in lower or mixed case")


@metric("docs")
def check_highlighted_words(result: File, expected: File) -> Verdict:
    load(expected, odt_highlights, "ODT document")  # A docx reference would pass the next line.
    require_same_text(result, expected)
    if found := load(result, odt_highlights, KIND):
        return Verdict(0, f"The text {found[0]!r:.80} is highlighted in yellow.")
    return Verdict(1, "No text is highlighted in yellow.")


def _highlights(document: Document) -> set[str]:
    found = set()
    for run in document.element.iter(qn("w:r")):
        mark, text = (run.find(f".//{qn(tag)}") for tag in ("w:highlight", "w:t"))
        if mark is not None and mark.get(qn("w:val")) != "none" and text is not None:
            found.add(text.text or "")
    return found


@metric("docs")
def compare_highlighted_text(result: File, expected: File) -> Verdict:
    return same_set("The highlighted texts", *read_pair(result, expected, _highlights))
