"""Whether text can be seen on its ground."""

import re

_FAINT = 32  # Of 255.


def blends(ink: str, ground: str) -> bool:
    """Both are written as `1F3864`. Nothing blends with a ground that is no plain colour."""
    if not re.fullmatch("[0-9A-Fa-f]{12}", ink + ground):
        return False
    return all(abs(one - other) < _FAINT for one, other in zip(bytes.fromhex(ink), bytes.fromhex(ground), strict=True))
