"""OSWorld's `computer_13` dictionaries."""

from collections.abc import Callable, Mapping
from typing import Any

from deskgym.core import actions
from deskgym.core.actions import Action
from deskgym.core.errors import ActionError, nearest

Parameters = Mapping[str, Any]


def _point(given: Parameters) -> Any:
    return (given["x"], given["y"]) if "x" in given or "y" in given else None


def _click(given: Parameters, button: Any = "left", count: int = 1) -> Action:
    return actions.Click(target=_point(given), button=given.get("button", button), count=given.get("num_clicks", count))


def _scroll(given: Parameters) -> Action:
    if "dx" not in given and "dy" not in given:
        raise ActionError("SCROLL needs dx or dy.")
    return actions.Scroll(dx=given.get("dx", 0), dy=given.get("dy", 0), target=_point(given))


_TYPES: dict[str, Callable[[Parameters], Action]] = {
    "MOVE_TO": lambda given: actions.Move(target=_point(given)) if _point(given) else actions.Wait(seconds=0),
    "CLICK": _click,
    "RIGHT_CLICK": lambda given: _click(given, button="right"),
    "DOUBLE_CLICK": lambda given: _click(given, count=2),
    "MOUSE_DOWN": lambda given: actions.MouseDown(button=given.get("button", "left")),
    "MOUSE_UP": lambda given: actions.MouseUp(button=given.get("button", "left")),
    "DRAG_TO": lambda given: actions.Drag(target=(given["x"], given["y"])),
    "SCROLL": _scroll,
    "TYPING": lambda given: actions.Type(text=given["text"]),
    "PRESS": lambda given: actions.Press(keys=(given["key"],)),
    "KEY_DOWN": lambda given: actions.KeyDown(key=given["key"]),
    "KEY_UP": lambda given: actions.KeyUp(key=given["key"]),
    "HOTKEY": lambda given: actions.Press(keys=given["keys"]),
    "WAIT": lambda _: actions.Wait(),
    "ASK": lambda given: actions.Ask(question=given["question"]),
    "DONE": lambda _: actions.Done(),
    "FAIL": lambda _: actions.Fail(),
}


def parse_computer_13(action: Parameters) -> Action:
    """Parameters stand under `parameters`, or else beside `action_type`."""
    kind, given = str(action["action_type"]), action.get("parameters", action)
    if kind not in _TYPES:
        raise ActionError(f"Unknown action_type {kind[:40]!r}.{nearest(kind[:40].upper(), _TYPES)}")
    if not isinstance(given, Mapping | None):
        raise ActionError("The parameters must be a dictionary.")
    try:
        return _TYPES[kind](given or {})
    except KeyError as missing:
        raise ActionError(f"{kind} needs the parameter {missing}.") from None
