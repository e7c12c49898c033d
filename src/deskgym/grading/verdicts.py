"""Comparisons that explain themselves."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from deskgym.core.grade import Verdict


def equal(what: str, actual: object, expected: object) -> Verdict:
    """`what` names the thing compared, as the subject of a sentence."""
    if actual == expected:
        return Verdict(1, f"{what} is as expected.", repr(expected), repr(actual))
    return Verdict(0, f"{what} is {actual!r:.200}, not {expected!r:.200}.", repr(expected), repr(actual))


def same_items(what: str, actual: Mapping[Any, object], expected: Mapping[Any, object]) -> Verdict:
    """Fails on a missing, a surplus or a different item, and names the first few. True is not 1."""
    faults = [f"{key} is missing" for key in expected if key not in actual]
    faults += [f"{key} should not be there" for key in actual if key not in expected]
    faults += [
        f"{key} is {actual[key]!r:.80}, not {value!r:.80}"
        for key, value in expected.items()
        if key in actual and (actual[key] != value or {type(actual[key]), type(value)} == {bool, int})
    ]
    if not faults:
        return Verdict(1, f"{what}: all {len(expected)} are as expected.")
    more = f"; and {len(faults) - 3} more" if len(faults) > 3 else ""
    reason = f"{what}: {'; '.join(faults[:3])}{more}."
    return Verdict(0, reason, _unlike(expected, actual), _unlike(actual, expected))


def _unlike(items: Mapping[Any, object], others: Mapping[Any, object]) -> str:
    keys = (key for key in items if key not in others or others[key] != items[key])
    return "\n".join(f"{key}: {items[key]!r:.200}" for key in islice(keys, 20)) or "nothing"


def holds(condition: object, claim: str, found: object = None) -> Verdict:
    """`claim` is a statement without its full stop. `found` is shown if it is false."""
    if condition:
        return Verdict(1, f"{claim}.")
    if found is None:
        return Verdict(0, f"Not so: {claim}.")
    return Verdict(0, f"Not so: {claim}. Found {found!r:.200}.", claim, repr(found))


def all_of(*verdicts: Verdict) -> Verdict:
    """The first that fails, or else all their reasons."""
    failed = (verdict for verdict in verdicts if verdict.score < 1)
    return next(failed, Verdict(1, " ".join(verdict.reason for verdict in verdicts)))
