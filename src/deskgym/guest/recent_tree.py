"""The last accessibility tree, for as long as nothing can be seen to have changed it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from deskgym.guest.deadline import growth
from deskgym.guest.placing import Row
from deskgym.guest.programs import Programs

if TYPE_CHECKING:
    from deskgym.guest.screen import Screen

# A tree can change without a pixel, as when Chromium fills it in late. That takes processor time, but so may an idle
# program's timers, so a little is let pass. The age bounds how long a smaller change can go unseen.
_IDLE_CPU_NS = 5_000_000
_MAX_AGE_SECONDS = 2


@dataclass(frozen=True)
class _Reading:
    rows: list[Row]
    generation: int
    picture: int
    cpu: dict[str, int]
    ended: float


class RecentTree:
    def __init__(self, read: Callable[[], list[Row]], screen: "Screen", programs: Programs) -> None:
        self._read, self._screen, self._programs = read, screen, programs
        self._last: _Reading | None = None
        self._generation = 0

    def forget(self) -> None:
        """After input or a program. A reading that is under way is forgotten too."""
        self._generation += 1

    def elements(self) -> list[Row]:
        last, generation, picture = self._last, self._generation, self._screen.checksum()
        if (
            last
            and (last.generation, last.picture) == (generation, picture)
            and time.monotonic() - last.ended < _MAX_AGE_SECONDS
            and growth(last.cpu, self._programs.cpu()) < _IDLE_CPU_NS
        ):
            return last.rows
        rows = self._read()
        self._last = _Reading(rows, generation, picture, self._programs.cpu(), time.monotonic())
        return rows
