"""The value rule, `{"method": ..., "ref": ...}`, which metrics of every kind use."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.osworld.files import BadTask

Test = Callable[[Any], object]
RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
BOUNDS = {"t": operator.lt, "e": operator.le}


def _pattern(method: str, ref: str) -> Test:
    flags = re.NOFLAG
    for name in method.split(".")[1:]:
        flags |= re.RegexFlag[name]
    return re.compile(ref, flags).search


def _near(ref: Any, tolerance: float) -> Test:
    def test(value: Any) -> bool:
        try:
            number = float(value)
        except (TypeError, ValueError):
            return False
        return bool(abs(number - ref) <= tolerance)

    return test


def _between(ends: str, low: Any, high: Any) -> Test:
    above, below = BOUNDS[ends[0]], BOUNDS[ends[1]]
    return lambda value: above(low, value) and below(value, high)


def _covers(least: str, most: str) -> Test:
    from openpyxl.worksheet.cell_range import MultiCellRange

    inner, outer = MultiCellRange(least), MultiCellRange(most)
    return lambda value: all(part in value for part in inner) and all(part in outer for part in value)


def _items(kind: Callable[[Any], object], ref: object) -> Test:
    return lambda value: kind(value.strip("\"'").split(",")) == ref


def _test(method: str, ref: Any) -> Test:
    if method.startswith("re"):
        return _pattern(method, ref)
    if method in RELATIONS:
        return lambda value: getattr(operator, method)(value, ref)
    if method.startswith("approx"):
        return _near(ref, float(method.split(":")[1]))
    if method.startswith("range."):
        return _between(method.removeprefix("range."), ref[0], ref[1])
    if method == "spreadsheet_range":
        return _covers(ref[0], ref[1])
    if method == "str_list_eq":
        return _items(list, ref)
    if method == "str_set_eq":
        return _items(set, set(ref))
    raise ValueError("there is no such method")


def holds(rule: Mapping[str, Any], value: Any) -> bool:
    """Raises `BadTask` if the rule is malformed, and `BadResult` if it cannot be applied to such a value."""
    try:
        test = _test(rule["method"], rule["ref"])
    except (AttributeError, LookupError, TypeError, ValueError, re.error) as error:
        raise BadTask(f"The rule {rule!r:.200} cannot be used: {type(error).__name__}: {error}") from error
    try:
        return bool(test(value))
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise BadResult(f"The value {value!r:.80} cannot be tested by {rule['method']} {rule['ref']!r:.80}.") from error
