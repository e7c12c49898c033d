"""The rule `sheet_data`: two sheets as pandas reads them."""

from functools import cache
from typing import Any

from deskgym.core.grade import Verdict
from deskgym.osworld.files import BadTask
from deskgym.osworld.metrics.table.book import Sheet
from deskgym.osworld.parts import Object


def _table(sheet: Sheet, precision: int, ignore_case: bool) -> Any:
    sheet.required()
    with sheet.reading():
        table: Any = sheet.book.tables.parse(sheet.name)
        table = table.round(precision)
    if not ignore_case:
        return table
    lowered = cache(str.lower)  # Any number of cells can share one long text.

    def lower(value: object) -> object:
        return lowered(value) if isinstance(value, str) else value

    for label in table.select_dtypes(object):
        table[label] = table[label].map(lower).astype(object)
    return table.rename(columns=lower)


def _difference(actual: Any, expected: Any) -> str:
    if actual.shape != expected.shape:
        return "there are {} rows under the header and {} columns, not {} and {}".format(*actual.shape, *expected.shape)
    for (label, column), (wanted_label, wanted) in zip(actual.items(), expected.items(), strict=True):
        if label != wanted_label:
            return f"a column is headed {label!r:.80}, not {wanted_label!r:.80}"
        missing = column.isna() & wanted.isna()
        for row, (value, other, both) in enumerate(zip(column, wanted, missing, strict=True), 2):
            if not both and value != other:
                return f"row {row} of column {label!r:.80} is {value!r:.80}, not {other!r:.80}"
        if column.dtype != wanted.dtype:
            return f"column {label!r:.80} is of type {column.dtype}, not {wanted.dtype}"
    return "the headers are of different types"


def sheet_data(first: Sheet, second: Sheet, rule: Object, corrected: bool) -> Verdict:
    """OSWorld ignores `ignore_case` here."""
    if first.loaded is None:
        return Verdict(0, f"There is no {first.label}.")
    if not isinstance(precision := rule.get("precision", 4), int):
        raise BadTask(f"The precision {precision!r} is not an integer.")
    actual, expected = (_table(it, precision, corrected and rule.get("ignore_case", False)) for it in (first, second))
    if actual.equals(expected):
        return Verdict(1, "The data are equal.")
    return Verdict(0, f"Against {second.label}, {_difference(actual, expected)}.")
