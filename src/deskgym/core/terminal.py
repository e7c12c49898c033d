"""Printing text that a user or a desktop wrote."""

import re

from rich.console import Console


def printable(text: str) -> str:
    """One line, without the control codes that would steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup into what it prints."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)
