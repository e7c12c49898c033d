"""Reading a result and its reference, and scores that rise from a base."""

from collections.abc import Callable
from typing import TypeVar

from deskgym.osworld.files import File, Reference, load

T = TypeVar("T")


def load_pair(result: File, expected: File, reader: Callable[[bytes], T], kind: str = "file") -> tuple[T, T]:
    """The reference is read first, on whichever side it stands, so that a missing result cannot hide a broken one."""
    if isinstance(result, Reference):
        return load(result, reader, kind), load(expected, reader, kind)
    second = load(expected, reader, kind)
    return load(result, reader, kind), second


def above(base: float, similarity: float) -> float:
    """The part of the way from `base` to 1. The first hundredth counts as nothing."""
    return (similarity - base) / (1 - base) if similarity >= base + 0.01 else 0
