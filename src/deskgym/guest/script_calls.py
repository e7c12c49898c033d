"""PyAutoGUI's mouse and keyboard functions, changed to send their actions to the daemon.

A script's calls then take the same way as typed actions: the same keys, the same drags, and settling between them.
The library's other functions, such as `doubleClick` and `hold`, call these.
"""

import functools
import inspect
import time
from collections.abc import Callable, Sequence
from typing import Any

import pyautogui

Send = Callable[[dict[str, Any]], None]

_DOUBLE_CLICK_SECONDS = 0.4
_MAX_COUNT = 1000


class _Calls:
    """The methods have the parameters of the library's functions. Durations and pauses give way to settling."""

    def __init__(self, send: Send) -> None:
        self._send = send

    def _go(self, x: Any, y: Any) -> None:
        if point := _point(x, y):
            self._send({"type": "move", "target": point})

    def click(
        self,
        x: Any = None,
        y: Any = None,
        clicks: int = 1,
        interval: float = 0.0,
        button: str = "primary",
        duration: float = 0.0,
        tween: Any = None,
        logScreenshot: Any = None,
        _pause: bool = True,
    ) -> None:
        action: dict[str, Any] = {"type": "click", "target": _point(x, y), "button": _button(button), "modifiers": []}
        if clicks < 1:
            self._go(x, y)
        elif interval < _DOUBLE_CLICK_SECONDS:
            self._send(action | {"count": clicks})
        else:
            for _ in range(clicks):
                self._send(action | {"count": 1})

    def mouseDown(self, x: Any = None, y: Any = None, button: str = "primary", *_: Any, **_timing: Any) -> None:
        self._go(x, y)
        self._send({"type": "mouse_down", "button": _button(button)})

    def mouseUp(self, x: Any = None, y: Any = None, button: str = "primary", *_: Any, **_timing: Any) -> None:
        self._go(x, y)
        self._send({"type": "mouse_up", "button": _button(button)})

    def moveTo(self, x: Any = None, y: Any = None, *_: Any, **_timing: Any) -> None:
        self._go(x, y)

    def moveRel(self, xOffset: Any = None, yOffset: Any = None, *_: Any, **_timing: Any) -> None:
        self._go(*_beside_pointer(xOffset, yOffset))

    def dragTo(
        self,
        x: Any = None,
        y: Any = None,
        duration: float = 0.0,
        tween: Any = None,
        button: str = "primary",
        logScreenshot: Any = None,
        _pause: bool = True,
        mouseDownUp: bool = True,
    ) -> None:
        if mouseDownUp:
            target = _point(x, y) or tuple(pyautogui.position())
            self._send({"type": "drag", "start": None, "target": target, "button": _button(button)})
        else:
            self._go(x, y)

    def dragRel(self, xOffset: Any = 0, yOffset: Any = 0, *more: Any, **options: Any) -> None:
        if (target := _beside_pointer(xOffset, yOffset)) != tuple(pyautogui.position()):
            self.dragTo(*target, *more, **options)

    def scroll(self, clicks: float, x: Any = None, y: Any = None, *_: Any, **_timing: Any) -> None:
        self._send({"type": "scroll", "target": _point(x, y), "dx": 0, "dy": _notches(clicks)})

    def hscroll(self, clicks: float, x: Any = None, y: Any = None, *_: Any, **_timing: Any) -> None:
        self._send({"type": "scroll", "target": _point(x, y), "dx": _notches(clicks), "dy": 0})

    def press(self, keys: Any, presses: int = 1, *_: Any, **_timing: Any) -> None:
        sequence = [keys] if isinstance(keys, str) else list(keys)
        if len(set(sequence)) == 1:
            for done in range(0, total := presses * len(sequence), _MAX_COUNT):
                self._send({"type": "press", "keys": sequence[:1], "count": min(total - done, _MAX_COUNT)})
        else:
            for key in sequence * presses:
                self.press(key)

    def hotkey(self, *keys: Any, **_timing: Any) -> None:
        if keys := tuple(keys[0]) if keys and not isinstance(keys[0], str) else keys:
            self._send({"type": "press", "keys": keys, "count": 1})

    def typewrite(self, message: Any, interval: float = 0.0, *_: Any, **_timing: Any) -> None:
        if isinstance(message, str):
            self._send({"type": "type", "text": message, "interval": float(interval)})
        else:
            self.press(list(message))


def _point(x: Any, y: Any) -> tuple[int, int] | None:
    """Read any of the library's ways to give a place. None is where the pointer is."""
    if x is None and y is None:
        return None
    if (point := pyautogui._normalizeXYArgs(x, y)) is None:
        raise pyautogui.ImageNotFoundException(x)
    if getattr(pyautogui, "STOP_AT_EDGE", False):  # OSWorld's API has no way to tell the agent of a point beyond it.
        return _on_screen(point)
    return int(point[0]), int(point[1])


def _on_screen(point: Sequence[int]) -> tuple[int, int]:
    x, y = (min(max(int(place), 0), size - 1) for place, size in zip(point, pyautogui.size(), strict=True))
    return x, y


def _beside_pointer(dx: Any, dy: Any) -> tuple[int, int]:
    """A relative move stops at the screen's edge, as a real mouse does."""
    offsets = dx[:2] if isinstance(dx, Sequence) else (dx, dy)
    return _on_screen([place + int(offset or 0) for place, offset in zip(pyautogui.position(), offsets, strict=True)])


def _button(name: str) -> str:
    return {"primary": "left", "secondary": "right"}.get(name.lower(), name.lower())


def _notches(clicks: float) -> int:
    """Models scroll by thousands to reach the end of a page."""
    return max(-_MAX_COUNT, min(int(clicks), _MAX_COUNT))


def _checked(original: Any, replacement: Any) -> Any:
    """Wrong arguments raise the same error as they do in the library."""

    @functools.wraps(original)
    def call(*arguments: Any, **keywords: Any) -> None:
        inspect.signature(original).bind(*arguments, **keywords)
        replacement(*arguments, **keywords)

    return call


def redirect(send: Send) -> None:
    """Make every mouse and keyboard function of the library call `send`."""
    calls = _Calls(send)
    aliases = {"move": "moveRel", "drag": "dragRel", "vscroll": "scroll", "shortcut": "hotkey", "write": "typewrite"}
    names = {name: name for name in vars(_Calls) if not name.startswith("_")} | aliases
    for name, method in names.items():
        setattr(pyautogui, name, _checked(getattr(pyautogui, name), getattr(calls, method)))
    pyautogui.platformModule._keyDown = lambda key: send({"type": "key_down", "key": key})
    pyautogui.platformModule._keyUp = lambda key: send({"type": "key_up", "key": key})
    pyautogui._handlePause = lambda _: None


def keep_timing(send: Send) -> None:
    """Leave the library as it is in OSWorld, but type exactly: on X11 it types `>` for `<`, and drops `é`."""
    keys, original = pyautogui.platformModule.keyboardMapping, pyautogui.typewrite
    keys["<"] = keys[","]

    @functools.wraps(original)
    def typewrite(message: Any, interval: float = 0.0, logScreenshot: Any = None, _pause: bool = True) -> None:
        if not isinstance(message, str) or (interval and message.isascii()):
            original(message, interval, logScreenshot, _pause)
            return
        send({"type": "type", "text": message, "interval": 0.0})
        time.sleep(pyautogui.PAUSE if _pause else 0)

    pyautogui.typewrite = pyautogui.write = typewrite
