"""Carrying out mouse and keyboard actions, and the waits between them. An action is the dictionary of a typed one."""

import threading
from collections.abc import Callable
from typing import Any

from deskgym.core.errors import HarnessError
from deskgym.core.keys import KEYSYMS
from deskgym.guest.keyboard import Keyboard
from deskgym.guest.mouse import Mouse
from deskgym.guest.settle import LONG_QUIET, SHORT_QUIET, USUAL_QUIET, Settler
from deskgym.guest.windows import Windows

Action = dict[str, Any]

_KEYBOARD_ACTIONS = ("type", "press", "key_down", "key_up")
_CARET_KEYS = frozenset({"up", "down", "left", "right", "backspace"})
_BEFORE_KEYS_SECONDS = 1
_SETTLE_SECONDS = 5


class Hands:
    """`changed` is called after each action."""

    def __init__(
        self, mouse: Mouse, keyboard: Keyboard, windows: Windows, settler: Settler, changed: Callable[[], None]
    ) -> None:
        self._mouse, self._keyboard, self._windows = mouse, keyboard, windows
        self._settler, self._changed = settler, changed
        self._lock = threading.Lock()
        self._previous: Action = {"type": ""}

    def perform(self, action: Action) -> None:
        """Send the action's events. The next settling waits for its effect."""
        with self._lock:
            typing = action["type"] in _KEYBOARD_ACTIONS
            # Programs enable shortcuts on timers: Files enables Cut only 100 ms after a click.
            if typing and self._settler.lacks_quiet(USUAL_QUIET):
                self._settler.top_up(USUAL_QUIET, _BEFORE_KEYS_SECONDS)
            enter = "Return" in map(KEYSYMS.get, action.get("keys", ())) or "\n" in action.get("text", "")
            if enter and self._windows.in_dialog():
                quiet = LONG_QUIET
            else:
                quiet = USUAL_QUIET if typing or action.get("count") == 2 else SHORT_QUIET
            try:
                self._send(action)
            finally:
                self._previous = action
                self._settler.expect(quiet)
                self._changed()

    def settle(self) -> None:
        """Wait for the last action's effect, within a script. A held button must not become a long press."""
        if self._mouse.is_held() or self._previous["type"] == "key_down":
            self._settler.idle(_SETTLE_SECONDS)
        else:
            self._settler.settle(_SETTLE_SECONDS, strict=False)

    def catch_up(self, following: Action) -> None:
        """Wait for late reactions to the last action, since `following` was chosen without a look at them."""
        previous = self._previous
        within_gesture = (
            self._mouse.is_held()
            or previous["type"] == "key_down"
            or following["type"] == "key_up"
            or (previous["type"] == "move" and _starts_at_pointer(following))
        )
        only_moves = following["type"] == "scroll" or _CARET_KEYS.issuperset(following.get("keys", [""]))
        repeated = only_moves and following == previous
        if not (within_gesture or repeated or self._settler.timed_out):
            self._settler.top_up(LONG_QUIET, _SETTLE_SECONDS)

    def release(self) -> None:
        """Let go of every key and button."""
        self._keyboard.release_all()
        self._mouse.release_all()

    def _send(self, action: Action) -> None:
        mouse, keyboard = self._mouse, self._keyboard
        match action:
            case {"type": "click", "target": point, "button": button, "count": count, "modifiers": []}:
                mouse.click(point, button, count)
            case {"type": "click", "target": point, "button": button, "count": count, "modifiers": keys}:
                keyboard.down(keys)
                mouse.click(point, button, count)
                keyboard.up(keys)
            case {"type": "move", "target": point}:
                mouse.move(point)
            case {"type": "drag", "start": start, "target": point, "button": button}:
                mouse.drag(start, point, button)
            case {"type": "mouse_down", "button": button}:
                mouse.down(button)
            case {"type": "mouse_up", "button": button}:
                mouse.up(button)
            case {"type": "scroll", "target": point, "dx": dx, "dy": dy}:
                mouse.scroll(point, dx, dy)
            case {"type": "type", "text": text}:
                path = "/" in text and (text.startswith(("/", "~")) or self._windows.in_dialog())
                keyboard.type(text, action.get("interval", 0), path=path)
            case {"type": "press", "keys": keys, "count": count}:
                keyboard.press(keys, count)
            case {"type": "key_down", "key": key}:
                keyboard.down([key])
            case {"type": "key_up", "key": key}:
                keyboard.up([key])
            case _:
                raise HarnessError(f"The daemon knows no input of the type {action['type']!r}.")


def _starts_at_pointer(action: Action) -> bool:
    if action["type"] == "drag":
        return action["start"] is None
    return action["type"] in ("click", "scroll", "mouse_down") and action.get("target") is None
