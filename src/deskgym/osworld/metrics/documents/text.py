"""The text of documents."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from docx.document import Document
from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading.verdicts import equal, same_items
from deskgym.osworld.files import BadTask, File
from deskgym.osworld.metrics.documents.reading import KIND, lines, odt_texts, read, read_pair, tables, texts
from deskgym.osworld.metrics.pairs import above, load_pair
from deskgym.osworld.parts import metric


def _require_ending(result: File, expected: File, *endings: str) -> None:
    for file in result, expected:
        if file and not any(str(file).endswith(end) and str(expected or file).endswith(end) for end in endings):
            raise BadResult(f"The file and its reference must both end in {' or '.join(endings)}.")


def _whole(paragraphs: list[str]) -> str:
    return " ".join("\n".join(paragraphs).split())


def _same_text(what: str, actual: str, expected: str) -> Verdict:
    """Shows the texts from just before their first difference."""
    if actual == expected:
        return Verdict(1, f"{what} is as expected.")
    start = max(0, Prefix.similarity(actual, expected) - 20)
    return equal(f"{what} from character {start + 1}", actual[start : start + 100], expected[start : start + 100])


def same_paragraphs(actual: Sequence[object], expected: Sequence[object], what: str = "The paragraphs") -> Verdict:
    if len(actual) != len(expected):
        return equal("The number of paragraphs", len(actual), len(expected))
    return same_items(what, *({f"number {n}": it for n, it in enumerate(side, 1)} for side in (actual, expected)))


def same_set(what: str, actual: set[str], expected: set[str]) -> Verdict:
    if missing := expected - actual:
        return Verdict(0, f"{what} lack {min(missing)!r:.100}.")
    if surplus := actual - expected:
        return Verdict(0, f"{what} should not include {min(surplus)!r:.100}.")
    return Verdict(1, f"{what} are as expected.")


def _similarity(actual: list[str], expected: list[str]) -> float:
    return fmean([fuzz.ratio(*pair) / 100 for pair in zip(actual, expected, strict=True)] or [1])


@metric("docs")
def compare_docx_files(
    result: File,
    expected: File,
    *,
    ignore_blanks: bool = True,
    ignore_case: bool = False,
    ignore_order: bool = False,
    content_only: bool = False,
    fuzzy_match: bool = False,
    delete_empty_lines: bool = False,
    **_: object,
) -> Verdict:
    whole = content_only or ignore_blanks

    def prepared(paragraphs: list[str]) -> list[str]:
        if ignore_order:
            paragraphs = sorted(paragraphs)
        if delete_empty_lines:
            paragraphs = [text for text in paragraphs if text.strip()]
        return [text.lower() if ignore_case else text for text in ([_whole(paragraphs)] if whole else paragraphs)]

    _require_ending(result, expected, ".docx", ".odt")
    is_odt = str(expected).endswith(".odt")
    sides = load_pair(result, expected, odt_texts, KIND) if is_odt else read_pair(result, expected, texts)
    actual, wanted = map(prepared, sides)
    if (content_only or fuzzy_match) and len(actual) == len(wanted):
        score = _similarity(actual, wanted)
        return Verdict(score, f"The text is {score:.1%} like the reference's.")
    return _same_text("The text", actual[0], wanted[0]) if whole else same_paragraphs(actual, wanted)


def require_same_text(result: File, expected: File) -> None:
    verdict = compare_docx_files(result, expected)
    if not verdict.score:
        raise BadResult(verdict.reason)


@metric("docs")
def compare_docx_files_and_ignore_new_lines(
    result: File, expected: File, *, ignore_blanks: bool = True, **_: object
) -> Verdict:
    _require_ending(result, expected, ".docx")
    actual, wanted = ([text for text in side if text] for side in read_pair(result, expected, texts))
    return _same_text("The text", _whole(actual), _whole(wanted)) if ignore_blanks else same_paragraphs(actual, wanted)


@metric("docs")
def compare_docx_lines(result: File, expected: File) -> Verdict:
    actual, wanted = read_pair(result, expected, lines)
    return same_set("The lines", set(actual), set(wanted))


@metric("docs")
def compare_init_lines(result: File, expected: File) -> Verdict:
    actual, wanted = read_pair(result, expected, texts)
    return same_paragraphs(actual[: len(wanted)], wanted[: len(actual)])


@metric("docs")
def compare_docx_tables(result: File, expected: File) -> Verdict:
    actual, wanted = read_pair(result, expected, tables)
    if len(actual) != len(wanted):
        return equal("The number of tables", len(actual), len(wanted))
    rows = (
        {f"table {t}, row {r}": row for t, table in enumerate(side, 1) for r, row in enumerate(table, 1)}
        for side in (actual, wanted)
    )
    return same_items("The tables' rows", *rows)


@metric("docs")
def compare_references(
    result: File,
    expected: File,
    *,
    reference_indicator: str = "References",
    reference_base_result: float = 0.5,
    **_: object,
) -> Verdict:
    def entries(document: Document) -> list[str] | None:
        found = texts(document)
        if reference_indicator not in found:
            return None
        return [text for text in found[found.index(reference_indicator) + 1 :] if text.strip()]

    _require_ending(result, expected, ".docx")
    actual, wanted = read_pair(result, expected, entries)
    if actual is None or wanted is None:
        return equal(f"Having the heading {reference_indicator!r}", actual is not None, wanted is not None)
    if len(actual) != len(wanted):
        return equal("The number of entries", len(actual), len(wanted))
    if not wanted:
        raise BadTask(f"The reference has no entries after {reference_indicator!r}.")
    mean = _similarity(actual, wanted)
    reason = f"The entries are {mean:.1%} like the reference's, and credit starts at {reference_base_result:.0%}."
    return Verdict(above(reference_base_result, mean), reason)


def _ids(records: list[str]) -> list[str]:
    return [line.split(",")[1].strip() for line in records if line.count(",") == 3]


def _each_once(actual: list[str], wanted: set[str]) -> Verdict:
    return same_items("The count of each id", Counter(actual), dict.fromkeys(sorted(wanted), 1))


def get_unique_train_ids(file: File) -> tuple[set[str], int]:
    """OSWorld exports this among its metrics, but it gives no score, so no task can name it."""
    try:
        ids = set(_ids(read(file, lines)))
    except BadResult:
        ids = set()
    return ids, len(ids)


@metric("docs")
def check_no_duplicates(original: File, processed: File) -> Verdict:
    ids = _ids(read(processed, lines))
    if not original:
        return Verdict(0, "There is no such file on the desktop.")
    return _each_once(ids, get_unique_train_ids(original)[0])


@metric("docs")
def compare_unique_train_records(result: File, expected: list[File], **_: object) -> Verdict:
    if not isinstance(expected, list) or len(expected) != 2:
        return Verdict(0, "The task must give two files: the reference and the original.")
    wanted, original, actual = (read(file, lines) for file in (*expected, result))
    if added := set(actual) - set(original):
        return Verdict(0, f"The line {min(added)!r:.100} is not in the original.")
    ids = _each_once(_ids(actual), set(_ids(wanted)))
    return equal("The number of lines", len(actual), len(wanted)) if ids.score else ids
