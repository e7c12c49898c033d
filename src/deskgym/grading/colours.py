"""Compares colours that are written as `1F3864`."""

import re

_FAINT = 32  # Of 255.


def distance(one: str, other: str) -> int:
    """In the channel in which they differ most."""
    return max(abs(a - b) for a, b in zip(bytes.fromhex(one), bytes.fromhex(other), strict=True))


def blends(ink: str, ground: str) -> bool:
    """Whether text cannot be seen on its ground. Nothing blends with a ground that is no plain colour."""
    return bool(re.fullmatch("[0-9A-Fa-f]{12}", ink + ground)) and distance(ink, ground) < _FAINT
