"""A task's start and reference files, fetched on the host."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Assets:
    """`given` is a read-only folder laid out as OSWorld's cache, and is looked in before any download."""

    task: str
    given: Path | None = None

    def fetch(self, url: str, name: str) -> Path:
        """The file that OSWorld's cache calls `name`. Raises `Unavailable` if it cannot be had."""
        raise NotImplementedError
