"""Knowing when the desktop has finished reacting.

A still picture is not enough: a program may be working on the next one. So the programs must be idle too.
Nor is that enough, since a program may be asleep on a short timer. Those mostly follow keys, double clicks,
and reactions that have kept the picture changing for a while. So the picture must be still for longer after
these. Programs also enable shortcuts on such timers, so keys wait for that longer stillness too.
"""

import time
from collections import deque

from deskgym.guest.programs import Programs, cpu_used
from deskgym.guest.screen import Screen
from deskgym.guest.xserver import XServer

_TICK = 0.01
# Looking takes processor time too. While the end is not near, a pause is this share of the wait so far.
_PAUSE_SHARE, _LONGEST_PAUSE = 0.15, 0.3
_SHORTEST_STILL, _LONGEST_STILL = 0.06, 0.2
_CONFIRMED_STILL = 0.55  # GTK's file chooser sleeps for up to 0.5 s between Enter and closing.
_STRICT_STILL = 1.2  # LibreOffice refreshes its toolbars and status bar on timers of up to 1.1 s.
_BEFORE_KEYS_LIMIT = 1.0
_IDLE_WINDOW = 0.03
_IDLE_CPU_NS = 3_000_000


class Settler:
    """Watches the picture and the processor."""

    def __init__(self, server: XServer, screen: Screen, programs: Programs) -> None:
        self._server, self._screen, self._programs = server, screen, programs
        self._shortest = _SHORTEST_STILL
        self._still_since = 0.0

    def before_input(self, *, keys: bool, double: bool, confirms: bool) -> None:
        """Keys wait for the rest of the longest stillness: Files enables Cut only 100 ms after a click."""
        self._shortest = _CONFIRMED_STILL if confirms else _LONGEST_STILL if keys or double else _SHORTEST_STILL
        if keys and (left := self._still_since + _LONGEST_STILL - time.monotonic()) > 0:
            self._wait(_BEFORE_KEYS_LIMIT, left, _LONGEST_STILL)

    def settle(self, limit: float, strict: bool) -> bool:
        """Wait for a still picture and idle programs. False if `limit` seconds came first."""
        shortest, self._shortest = _STRICT_STILL if strict else self._shortest, _SHORTEST_STILL
        since = self._wait(limit, shortest, max(shortest, _LONGEST_STILL))
        self._still_since = since or 0.0
        return since is not None

    def idle(self, limit: float) -> bool:
        """Wait until the programs have handled their input, whatever the picture does."""
        return self._wait(limit, 0, 0) is not None

    def _wait(self, limit: float, shortest: float, longest: float) -> float | None:
        """Since when the picture has been still, or None if `limit` seconds came first."""
        start = changed = time.monotonic()
        first_change: float | None = None
        picture = self._screen.checksum()
        history, pause = deque([(start, self._cpu())]), _TICK
        while True:
            time.sleep(pause)
            now, cpu = time.monotonic(), self._cpu()
            if (current := self._screen.checksum()) != picture:
                picture, changed, first_change = current, now, first_change or now
            while len(history) > 1 and now - history[1][0] >= _IDLE_WINDOW:
                history.popleft()
            then, before = history[0]
            history.append((now, cpu))
            changing_for, used = changed - (first_change or start), cpu_used(before, cpu)
            left = changed + min(longest, max(shortest, changing_for)) - now
            busy = used / (now - then) >= _IDLE_CPU_NS / _IDLE_WINDOW
            if left <= 0 and now - then >= _IDLE_WINDOW and used < _IDLE_CPU_NS:
                # On a loaded host, a program may have work to do and have had no processor to do it on.
                busy = self._programs.any_runnable() or self._server.is_runnable()
                if not busy and cpu_used(cpu, self._cpu()) < _IDLE_CPU_NS / 3:
                    return changed
            if now - start >= limit:
                return None
            slow = min((now - start) * _PAUSE_SHARE, _LONGEST_PAUSE)
            pause = max(_TICK, slow if busy else min(slow, left - _IDLE_WINDOW))

    def _cpu(self) -> dict[str, int]:
        return self._programs.cpu() | {"X": self._server.cpu()}
