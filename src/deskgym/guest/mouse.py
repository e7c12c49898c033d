"""Pointer events through XTEST."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

from Xlib import X

from deskgym.guest.windows import Windows
from deskgym.guest.xserver import XServer

_BUTTONS = {"left": 1, "middle": 2, "right": 3}
_ANY_BUTTON = X.Button1Mask | X.Button2Mask | X.Button3Mask
_UP, _DOWN, _LEFT, _RIGHT = 4, 5, 6, 7
_BETWEEN_CLICKS_MS = 3  # Chromium takes presses within the same millisecond for one.
_DOUBLE_CLICK_SECONDS, _DOUBLE_CLICK_PIXELS = 0.52, 10  # Just above those of any toolkit.
# The points of a drag, in pixels from its start and from its end. A program starts to drag once the pointer is some
# pixels away, mostly while it is still over the item. A target answers each move late, so it needs several.
_LEAVING, _ARRIVING = (3, 10, 20), (12, 4, 2, 1, 0)
# These ignore the drop of a slide that has moved exactly along a row or a column, which no hand does.
_NEEDS_SWERVE, _SWERVE = ("libreoffice-impress", "libreoffice-draw"), 3


class Mouse:
    """The pointer and its buttons."""

    def __init__(self, server: XServer, windows: Windows, wait_until_idle: Callable[[], object]) -> None:
        self._server, self._windows, self._wait_until_idle = server, windows, wait_until_idle
        self._last_click: tuple[float, Sequence[int]] = -math.inf, (0, 0)

    def _outwait_last_click(self, point: Sequence[int]) -> None:
        """A new gesture on the same spot must not count as one more click of the last, however quick the agent is."""
        when, where = self._last_click
        if math.dist(point, where) <= _DOUBLE_CLICK_PIXELS:
            time.sleep(max(0, when + _DOUBLE_CLICK_SECONDS - time.monotonic()))

    def _send(self, point: Sequence[int] | None, events: Sequence[tuple[int, int]] = ()) -> None:
        with self._server.connection() as display:
            if point:
                display.xtest_fake_input(X.MotionNotify, x=point[0], y=point[1])
            for kind, button in events:
                display.xtest_fake_input(kind, button)

    def position(self) -> tuple[int, int]:
        with self._server.connection() as display:
            pointer = display.screen().root.query_pointer()
        return pointer.root_x, pointer.root_y

    def is_held(self) -> bool:
        """Whether a button is down."""
        with self._server.connection() as display:
            return bool(display.screen().root.query_pointer().mask & _ANY_BUTTON)

    def move(self, point: Sequence[int]) -> None:
        """With a button down, it moves in steps that the programs see one by one: a drag is a conversation."""
        start = self.position()
        if math.dist(start, point) <= _LEAVING[0] or not self.is_held():
            self._send(point)
            return
        swerve = any(window.active and window.wm_class.endswith(_NEEDS_SWERVE) for window in self._windows.stack())
        for stop in _stops(start, point, _SWERVE if swerve else 0):
            self._send(stop)
            self._wait_until_idle()

    def down(self, button: str) -> None:
        self._outwait_last_click(self.position())
        self._windows.announce_shapes()
        self._send(None, [(X.ButtonPress, _BUTTONS[button])])

    def up(self, button: str) -> None:
        self._send(None, [(X.ButtonRelease, _BUTTONS[button])])

    def release_all(self) -> None:
        self._send(None, [(X.ButtonRelease, button) for button in _BUTTONS.values()])

    def click(self, point: Sequence[int] | None, button: str, count: int) -> None:
        """The server spaces the clicks. If this process did, a loaded host could turn a double click into two."""
        self._outwait_last_click(spot := point or self.position())
        with self._server.connection() as display:
            if point:
                display.xtest_fake_input(X.MotionNotify, x=point[0], y=point[1])
            for earlier in range(count):
                display.xtest_fake_input(X.ButtonPress, _BUTTONS[button], time=_BETWEEN_CLICKS_MS if earlier else 0)
                display.xtest_fake_input(X.ButtonRelease, _BUTTONS[button])
        self._last_click = time.monotonic(), spot

    def scroll(self, point: Sequence[int] | None, dx: int, dy: int) -> None:
        buttons = [_RIGHT if dx > 0 else _LEFT] * abs(dx) + [_UP if dy > 0 else _DOWN] * abs(dy)
        self._send(point, [(kind, button) for button in buttons for kind in (X.ButtonPress, X.ButtonRelease)])

    def drag(self, start: Sequence[int] | None, end: Sequence[int], button: str) -> None:
        if start:
            self._send(start)
            self._wait_until_idle()
        self.down(button)
        self._wait_until_idle()
        self.move(end)
        self.up(button)


def _stops(start: Sequence[int], end: Sequence[int], swerve: int) -> Iterator[list[int]]:
    """Yield the points of a drag. None is midway, since a folder or a tab opens when a drag rests on it."""
    length = math.dist(start, end)
    side = min((0, 1), key=lambda axis: abs(end[axis] - start[axis]))
    for distance in sorted({*_LEAVING, *(length - short for short in _ARRIVING)}):
        if 0 < distance <= length:
            stop = [round(a + (b - a) * distance / length) for a, b in zip(start, end, strict=True)]
            if distance <= _LEAVING[-1] and distance < length:
                stop[side] += swerve if end[side] < start[side] else -swerve
            yield stop
