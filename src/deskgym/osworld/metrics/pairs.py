"""Reading a result and its reference, and plain ways to score one against the other."""

from collections.abc import Callable
from itertools import zip_longest
from typing import TypeVar

from deskgym.core.grade import Verdict
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import File, Reference, load

T = TypeVar("T")


def load_pair(result: File, expected: File, reader: Callable[[bytes], T], kind: str = "file") -> tuple[T, T]:
    """The reference is read first, on whichever side it stands, so that a missing result cannot hide a broken one."""
    if isinstance(result, Reference):
        return load(result, reader, kind), load(expected, reader, kind)
    second = load(expected, reader, kind)
    return load(result, reader, kind), second


def same_lines(actual: list[str], expected: list[str]) -> Verdict:
    for number, (line, wanted) in enumerate(zip_longest(actual, expected), start=1):
        if line != wanted:
            return equal(f"Line {number}", line, wanted)
    return Verdict(1, f"All {len(expected)} lines are as expected.")


def above(base: float, similarity: float) -> float:
    """The part of the way from `base` to 1. The first hundredth counts as nothing."""
    return (similarity - base) / (1 - base) if similarity >= base + 0.01 else 0
