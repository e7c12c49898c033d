"""Tables compared as text: CSV files, and cells in ranges."""

import re
import unicodedata
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from openpyxl.utils.cell import get_column_letter
from openpyxl.worksheet.cell_range import MultiCellRange
from rapidfuzz import fuzz

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.osworld.files import BadTask, File, beside, limited, load, plain_name
from deskgym.osworld.metrics.pairs import same_lines
from deskgym.osworld.metrics.table.book import Book, Sheet
from deskgym.osworld.parts import Object, metric

MATCHES: dict[str, Callable[[str, str, Object], bool]] = {
    "exact_match": lambda first, second, _: first == second,
    "includes": lambda first, second, _: second in first,
    "included_by": lambda first, second, _: first in second,
    "fuzzy_match": lambda first, second, rule: fuzz.ratio(first, second) >= rule.get("threshold", 85),
}
CITY_ROWS = range(2, 23)


def _decode(data: bytes) -> str:
    """As OSWorld reads a CSV file."""
    try:
        return limited(data).decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _lines(file: File, trim: bool, ignore_case: bool) -> list[str]:
    text = load(file, _decode, "CSV file")
    lines = (text.lower() if ignore_case else text).splitlines()
    return [line.strip() for line in lines] if trim else lines


@metric("table")
def compare_csv(
    result: File, expected: File | list[File], *, strict: bool = True, ignore_case: bool = False, **_: object
) -> Verdict:
    candidates: list[list[str]] = []
    faults: list[BadResult | BadTask] = []
    for file in expected if isinstance(expected, list) else [expected]:
        try:
            candidates.append(_lines(file, not strict, ignore_case))
        except (BadResult, BadTask) as fault:
            faults.append(fault)
    actual = _lines(result, not strict, ignore_case)
    verdicts = [same_lines(actual, lines) for lines in candidates]
    best = max(verdicts, key=lambda it: it.score, default=Verdict(0, "There is no file to compare with."))
    if faults and not best.score:  # The file that could not be read may have been the match.
        raise faults[0]
    return best


def _printed(sheet: Sheet, ignore_case: bool) -> list[str]:
    name = plain_name(f"{Path(sheet.book.file).stem}-{sheet.name}.csv")
    lines = _lines(beside(sheet.book.file, name), True, ignore_case)
    while lines and not lines[-1]:
        lines.pop()
    return lines


def sheet_print(first: Sheet, second: Sheet, rule: Object) -> Verdict:
    expected = _printed(second, rule.get("ignore_case", False))
    return same_lines(_printed(first, rule.get("ignore_case", False)), expected)


def _cleaned(sheet: Sheet, coordinate: str, rule: Object) -> str:
    with sheet.reading():
        text = str(sheet.raw(coordinate))
    for old, new in rule.get("normalization", []):
        text = text.replace(old, new)
    text = text.lstrip(rule.get("trim_leadings") or "").rstrip(rule.get("trim_trailings") or "")
    ignored = set(rule.get("ignore_chars") or "")
    text = "".join(letter for letter in text if letter not in ignored)
    return text.lower() if rule.get("ignore_case") else text


def _coordinates(ranges: str | list[str]) -> list[str]:
    try:
        parts = MultiCellRange(ranges if isinstance(ranges, str) else " ".join(ranges)).sorted()
    except (TypeError, ValueError) as error:
        raise BadTask(f"The range {ranges!r} cannot be used: {error}") from error
    return [
        f"{get_column_letter(column)}{row}"
        for it in parts
        for row, column in product(range(it.min_row, it.max_row + 1), range(it.min_col, it.max_col + 1))
    ]


def sheet_fuzzy(first: Sheet, second: Sheet, rule: Object, follows_a_rule: bool) -> Verdict:
    """An unknown kind of match repeats the verdict before it, which is always a pass."""
    judged = follows_a_rule
    for part in rule["rules"]:
        for coordinate in _coordinates(part["range"]):
            actual, expected = (_cleaned(sheet, coordinate, part) for sheet in (first, second))
            if part["type"] not in MATCHES and not judged:
                raise BadTask(f"There is no sheet_fuzzy type {part['type']!r}.")
            if part["type"] in MATCHES and not MATCHES[part["type"]](actual, expected, part):
                return Verdict(0, f"{coordinate} is {actual!r:.100}, which fails {part['type']} {expected!r:.100}.")
            judged = True
    return Verdict(1, "The cells match.")


def _plain(value: Any) -> str:
    letters = unicodedata.normalize("NFKD", "" if value is None else str(value))
    return re.sub("[^a-z0-9]+", " ", "".join(it for it in letters if not unicodedata.combining(it)).lower()).strip()


@metric("table")
def compare_conference_city_in_order(result: File, rules: Object) -> Verdict:
    entries = rules["expected"]
    sheet: Any = Book(result).loaded.active
    if len(entries) < len(CITY_ROWS):
        return Verdict(0, f"The task lists {len(entries)} cities, not {len(CITY_ROWS)}.")
    for row, entry in zip(CITY_ROWS, entries, strict=False):
        names = [entry] if isinstance(entry, str) else entry if isinstance(entry, list) else []
        value = sheet[f"C{row}"].value
        if not any(name and name in _plain(value) for name in map(_plain, names)):
            return Verdict(0, f"C{row} is {value!r:.100}, which does not name {entry!r}.")
    return Verdict(1, "Every row names its city.")
