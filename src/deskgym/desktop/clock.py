"""Setting a desktop's date and time, and knowing them on the host.

The image's `clock` layer does the work inside the desktop. The host keeps its own record of each clock that it has set,
because an agent can change what the desktop says.
"""

import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError, HarnessError, Unavailable

START_FILES_AGE = timedelta(days=1)
_PROGRAM = "/usr/share/deskgym/set-clock"
_START_FILES_STAMP = "/run/deskgym-clock/start-files"  # The daemon gives its times to the files that it writes.


@dataclass(frozen=True)
class Clock:
    """A running clock: its distance from the host's in seconds, and the desktop's time zone."""

    offset: float = 0
    zone: timezone = UTC

    def now(self) -> datetime:
        """Return the present time by this clock."""
        return datetime.fromtimestamp(time.time() + self.offset, self.zone)


_clocks: dict[int, Clock] = {}  # By the desktop's id, because a provider's own desktop need not be hashable.


def _record(desktop: Desktop, clock: Clock) -> None:
    _clocks[id(desktop)] = clock
    weakref.finalize(desktop, _clocks.pop, id(desktop), None)


def clock_of(desktop: Desktop | None) -> Clock | None:
    """Return the clock that was set on a desktop, or None if it keeps the real time."""
    return _clocks.get(id(desktop))


def now(desktop: Desktop) -> datetime:
    """Return the present time on a desktop."""
    return (clock_of(desktop) or Clock()).now()


def _run(desktop: Desktop, *argv: str) -> bytes:
    result = desktop.run(argv, root=True)
    if result.returncode:
        raise HarnessError(f"Cannot set the desktop's clock: {result.stderr.decode(errors='replace').strip()[-500:]}")
    return result.stdout


def prepare(desktop: Desktop) -> None:
    """Let the programs that start from now on follow a clock that is set later. It reads the real time until then."""
    _run(desktop, _PROGRAM)


def set_clock(desktop: Desktop, moment: datetime) -> None:
    """Set the clock, which then runs on. A `moment` without a time zone is in the desktop's.

    Call it before the session starts, or on a desktop on which `prepare` was called before that.
    Raises `Unavailable` if the desktop does not run our image.
    """
    numbers = [int(moment.timestamp())] if moment.tzinfo else moment.timetuple()[:6]
    try:
        seconds, zone = map(int, _run(desktop, _PROGRAM, *map(str, numbers)).split())
    except (GuestError, HarnessError):
        if _has_program(desktop):
            raise
        raise Unavailable("The task sets the date and time, which needs a desktop of deskgym's own image.") from None
    _record(desktop, Clock(seconds - time.time(), timezone(timedelta(seconds=zone))))


def _has_program(desktop: Desktop) -> bool:
    try:
        return bool(desktop.read_file(_PROGRAM))
    except GuestError:
        return False


def inherit(copy: Desktop, original: Desktop) -> None:
    """Record that a desktop which was restored from another's memory has that one's clock."""
    if clock := clock_of(original):
        _record(copy, clock)


@contextmanager
def dating_start_files(desktop: Desktop) -> Iterator[None]:
    """Date the files that `write_file` puts in the home folder a day before the desktop's clock, if that was set."""
    if not (clock := clock_of(desktop)):
        yield
        return
    date = clock.now().replace(second=0, microsecond=0) - START_FILES_AGE
    _run(desktop, "touch", f"--date=@{date.timestamp():.0f}", _START_FILES_STAMP)
    yield
    _run(desktop, "rm", _START_FILES_STAMP)
