"""Pointer events through XTEST."""

import time
from collections.abc import Callable, Sequence

from Xlib import X

from deskgym.guest.xserver import XServer

_BUTTONS = {"left": 1, "middle": 2, "right": 3}
_UP, _DOWN, _LEFT, _RIGHT = 4, 5, 6, 7
_DRAG_STEPS = 6
_BETWEEN_CLICKS = 0.003  # Chromium takes presses within the same millisecond for one.


class Mouse:
    """The pointer and its buttons."""

    def __init__(self, server: XServer, wait_until_idle: Callable[[], object]) -> None:
        self._server, self._wait_until_idle = server, wait_until_idle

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

    def move(self, point: Sequence[int]) -> None:
        self._send(point)

    def down(self, button: str) -> None:
        self._send(None, [(X.ButtonPress, _BUTTONS[button])])

    def up(self, button: str) -> None:
        self._send(None, [(X.ButtonRelease, _BUTTONS[button])])

    def release_all(self) -> None:
        self._send(None, [(X.ButtonRelease, button) for button in _BUTTONS.values()])

    def click(self, point: Sequence[int] | None, button: str, count: int) -> None:
        for earlier in range(count):
            if earlier:
                time.sleep(_BETWEEN_CLICKS)
            self._send(point, [(X.ButtonPress, _BUTTONS[button]), (X.ButtonRelease, _BUTTONS[button])])

    def scroll(self, point: Sequence[int] | None, dx: int, dy: int) -> None:
        buttons = [_RIGHT if dx > 0 else _LEFT] * abs(dx) + [_UP if dy > 0 else _DOWN] * abs(dy)
        self._send(point, [(kind, button) for button in buttons for kind in (X.ButtonPress, X.ButtonRelease)])

    def drag(self, start: Sequence[int] | None, end: Sequence[int], button: str) -> None:
        """Moves in steps that the programs see one by one: drag and drop is a conversation between them."""
        self._send(start, [(X.ButtonPress, _BUTTONS[button])])
        x, y = self.position()
        for step in range(1, _DRAG_STEPS + 1):
            self._wait_until_idle()
            self.move((x + (end[0] - x) * step // _DRAG_STEPS, y + (end[1] - y) * step // _DRAG_STEPS))
        self._wait_until_idle()
        self.up(button)
