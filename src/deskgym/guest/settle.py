"""Knowing when the desktop has finished reacting.

A still picture is not enough: a program may be working on the next one, or waiting for a processor or a server.
Nor are idle programs enough, since one may be asleep on a short timer. So the desktop must be quiet for a while:
still and idle at once. Timers mostly follow keys, double clicks, and reactions that have kept the picture changing,
so it must be quiet for longer after these. The longest quiet comes before an input that is sent without a new look.
"""

import time
from collections import deque
from collections.abc import Callable, Container
from functools import partial

from deskgym.guest.deadline import growth
from deskgym.guest.programs import Programs
from deskgym.guest.screen import Screen
from deskgym.guest.windows import Windows
from deskgym.guest.xserver import XServer

SHORT_QUIET, USUAL_QUIET = 0.06, 0.2
LONG_QUIET = 0.55  # GTK's file chooser sleeps for up to 0.5 s between Enter and closing.
_STRICT_QUIET = 1.2  # LibreOffice refreshes its toolbars and status bar on timers of up to 1.1 s.
_TICK = 0.01
# Looking takes processor time too. While the end is not near, a pause is this share of the wait so far.
_PAUSE_SHARE, _LONGEST_PAUSE = 0.15, 0.3
_IDLE_WINDOW = 0.03
_IDLE_CPU_NS = 3_000_000
_BACKLOG_SECONDS = 30
_LIMITS_FOR_A_START = 4  # VS Code works for about 13 s when it starts.
_STARTING_CPU_SHARE = 0.25


class _Watch:
    """Samples the picture and the processor, and adds up the quiet time since the picture last changed."""

    def __init__(self, screen: Screen, programs: Programs, awaiting_server: Callable[[], bool]) -> None:
        self._screen, self._programs, self._awaiting_server = screen, programs, awaiting_server
        self.sampled = time.monotonic()
        self._pictures = deque([screen.checksum()], maxlen=2)
        self._history = deque([(self.sampled, programs.cpu())])
        self._first_cpu, self._samples, self._changes = self.cpu, 0, 0
        self._first_change: float | None = None
        self.quiet = self.changing_for = 0.0
        self.busy = self.working = self.timed_out = self._idle = False

    @property
    def cpu(self) -> dict[str, int]:
        """Each process's CPU time at the last sample."""
        return self._history[-1][1]

    def sample(self) -> None:
        self._samples += 1
        now, cpu, was_busy = time.monotonic(), self._programs.cpu(), self.busy
        interval, self.sampled = now - self.sampled, now
        working = growth(self.cpu, cpu) >= _IDLE_CPU_NS * max(1, interval / _IDLE_WINDOW)
        self.busy = self._awaiting_server() or self._programs.any_runnable(main_threads=True)
        # Something that blinks goes back to the picture before the last, and that is no news.
        if (picture := self._screen.checksum()) not in self._pictures:
            self._pictures.append(picture)
            self._changes += 1
            self._first_change = self._first_change or now
            self.quiet, self.changing_for = 0, now - self._first_change
        elif not (working or was_busy or self.busy):
            self.quiet += interval
        while len(self._history) > 1 and now - self._history[1][0] >= _IDLE_WINDOW:
            self._history.popleft()
        then, before = self._history[0]
        self._history.append((now, cpu))
        self._idle = not self.busy and now - then >= _IDLE_WINDOW and growth(before, cpu) < _IDLE_CPU_NS
        self.working = working or self.busy

    def quiet_needed(self, least: float) -> float:
        """The longer the picture has kept changing, the likelier a timer is to change it again."""
        return max(least, min(self.changing_for, USUAL_QUIET))

    def is_idle(self) -> bool:
        """Whether no thread at all has work to do. On a loaded host, one may have had no processor to do it on."""
        if not self._idle or self._programs.any_runnable():
            return False
        used = growth(self.cpu, self._programs.cpu())
        # A thread that ran during the search may have woken one that the search had passed.
        return not used or (used < _IDLE_CPU_NS / 3 and not self._programs.any_runnable())

    def shows_a_start(self, known: Container[str], seconds: float) -> bool:
        """Whether new processes worked hard in these `seconds`, and not to play a video or an animation."""
        new = {process: spent for process, spent in self.cpu.items() if process not in known}
        return growth(self._first_cpu, new) > seconds * _STARTING_CPU_SHARE * 1e9 and self._changes < self._samples / 2


class Settler:
    """Waits for the desktop. Each limit is in the desktop's own time, so a loaded host only makes the wait longer."""

    def __init__(
        self, server: XServer, screen: Screen, programs: Programs, windows: Windows, awaiting_server: Callable[[], bool]
    ) -> None:
        self._server, self._programs, self._windows = server, programs, windows
        self._new_watch = partial(_Watch, screen, programs, awaiting_server)
        self._last: _Watch | None = None
        self._expected = SHORT_QUIET
        self._known_processes: Container[str] = ()

    def expect(self, quiet: float) -> None:
        """Say that an input has been sent, and for how long the desktop must then be quiet to count as settled."""
        self._expected, self._last = quiet, None

    def settle(self, limit: float, strict: bool) -> bool:
        """Wait for a quiet desktop. Returns False if `limit` seconds came first.

        A program that has started since the last wait gets several times as long: input would miss its window.
        """
        quiet, self._expected = _STRICT_QUIET if strict else self._expected, SHORT_QUIET
        for _ in range(_LIMITS_FOR_A_START if limit else 1):
            self._last = watch = self._new_watch()
            settled = self._wait(watch, limit, partial(watch.quiet_needed, quiet))
            if settled or not watch.shows_a_start(self._known_processes, limit):
                break
        self._known_processes = watch.cpu
        return settled

    def top_up(self, quiet: float, limit: float) -> bool:
        """Wait until the desktop has been quiet for `quiet` seconds, including those since it last settled."""
        self._last = watch = self._last or self._new_watch()
        return self._wait(watch, limit, lambda: quiet)

    def lacks_quiet(self, quiet: float) -> bool:
        """Whether it settled so recently that it cannot have been quiet for that long."""
        watch = self._last
        return bool(watch and not watch.timed_out and watch.quiet + time.monotonic() - watch.sampled < quiet)

    @property
    def timed_out(self) -> bool:
        """Whether the last wait since the last input ended at its limit."""
        return bool(self._last and self._last.timed_out)

    def idle(self, limit: float, quiet: float = 0) -> bool:
        """Wait within an action, until the programs have handled their input and been `quiet` for that long."""
        return self._wait(self._new_watch(), limit, lambda: quiet)

    def _wait(self, watch: _Watch, limit: float, quiet: Callable[[], float]) -> bool:
        began, deadline, pause = time.monotonic(), self._programs.deadline(limit), _TICK
        while True:
            time.sleep(pause)
            self._server.check()
            watch.sample()
            left = quiet() - watch.quiet
            watch.timed_out = False
            if left <= 0 and watch.is_idle():
                return True
            if not deadline.remaining():
                watch.timed_out = True
                if limit:
                    self._await_backlog()
                return False
            slow = min((watch.sampled - began) * _PAUSE_SHARE, _LONGEST_PAUSE)
            pause = max(_TICK, slow if watch.working else min(slow, left - _IDLE_WINDOW))

    def _await_backlog(self) -> None:
        """Something keeps the desktop busy. If it is the program in front, still working off its input, wait on."""
        watch, deadline, pause = self._new_watch(), self._programs.deadline(_BACKLOG_SECONDS), _TICK
        with self._windows.pinged() as answered:
            while not (answered() or watch.is_idle()) and deadline.remaining():
                time.sleep(pause := min(pause * (1 + _PAUSE_SHARE), _LONGEST_PAUSE))
                watch.sample()
