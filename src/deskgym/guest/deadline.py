"""Time limits that a busy host does not shorten.

A limit counts the desktop's own time: the time on the clock, less the time in which the desktop had work to do and
the host gave it no processor. A busy loop or a video of the agent's uses the processor, so it uses up the limit.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from deskgym.core.errors import HarnessError

Usage = Sequence[Mapping[str, int]]
"""Two tables of nanoseconds: how long each process has run, and how long each thread has waited for a processor."""

_READING_SECONDS = 0.5  # A reading takes several milliseconds, so most waits end before their first one.
_SHORTEST_SLICE = 0.05
_STARVED_SECONDS = 120
_SMALLEST_SHARE = 0.02


def growth(before: Mapping[str, int], after: Mapping[str, int]) -> int:
    """Return the nanoseconds that were added between two readings of one table."""
    return sum(max(0, spent - before.get(name, 0)) for name, spent in after.items())


class Deadline:
    """Ends after `seconds` of the desktop's own time. `usage` reads the desktop's use of the processor.

    Without `usage`, all time counts.
    """

    def __init__(self, seconds: float, usage: Callable[[], Usage] = lambda: ({}, {})) -> None:
        self._seconds, self._usage = seconds, usage
        self._unmeasured = min(_READING_SECONDS, seconds / 2)
        self._began = self._read_at = time.monotonic()
        self._reading: Usage | None = None
        self._ran = self._waited = self._lost = 0.0

    def extend(self, seconds: float) -> None:
        """Move the end later."""
        self._seconds += seconds

    def remaining(self) -> float:
        """Return the seconds left, or 0. Raises `HarnessError` if the host leaves the desktop next to no time."""
        now = time.monotonic()
        if self._reading is None:
            if now - self._began < self._unmeasured or self._seconds <= 0:
                return max(0, self._seconds - (now - self._began))
            self._reading, self._read_at = self._usage(), now
            self._began = now - self._unmeasured  # If this thread was kept waiting, so was the desktop.
        elif now - self._read_at >= _READING_SECONDS or now - self._began - self._lost >= self._seconds:
            self._measure(self._reading, now)
        return max(0, self._seconds - (now - self._began - self._lost))

    def slices(self) -> Iterator[float]:
        """Yield the lengths of short waits, until the time is over."""
        while left := self.remaining():
            interval = self._unmeasured if self._reading is None else _READING_SECONDS
            yield max(_SHORTEST_SLICE, min(left, interval))

    def _measure(self, before: Usage, now: float) -> None:
        self._reading, self._read_at = self._usage(), now
        ran, waited = (growth(*tables) / 1e9 for tables in zip(before, self._reading, strict=True))
        self._ran += ran
        self._waited += waited
        # The desktop's threads also wait for each other. Time is lost only as far as none of them ran.
        measured = now - self._began - self._unmeasured
        self._lost = max(0, min(measured - self._ran, self._waited))
        if self._lost > _STARVED_SECONDS and self._lost > measured * (1 - _SMALLEST_SHARE):
            raise HarnessError(
                f"The host is overloaded: in {measured:.0f} s it gave this desktop {self._ran:.1f} s of a processor. "
                "Use fewer workers, or stop other programs."
            )
