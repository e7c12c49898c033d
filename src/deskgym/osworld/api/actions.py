"""OSWorld's description of its actions, and the reading of one action."""

import string
from collections.abc import Mapping
from typing import Any

from deskgym.core.keys import KEYSYMS

X_MAX, Y_MAX = 1920, 1080
SPACES = ("pyautogui", "computer_13", "claude_computer_use", "autoglm_computer_use")

_NOT_PYAUTOGUI = "arrowdown arrowleft arrowright arrowup cmd control menu meta page_down page_up space super"
KEYBOARD_KEYS = [
    *"\t\n\r ",
    *sorted(string.punctuation + string.digits + string.ascii_lowercase),
    *sorted(set(KEYSYMS) - set(_NOT_PYAUTOGUI.split())),
]


def _parameter(kind: type, values: object = None, *, optional: bool = False) -> dict[str, Any]:
    return {"type": kind, "range": values, "optional": optional}


def _point(*, optional: bool) -> dict[str, Any]:
    return {name: _parameter(float, [0, most], optional=optional) for name, most in (("x", X_MAX), ("y", Y_MAX))}


_BUTTON = {"button": _parameter(str, ["left", "right", "middle"], optional=True)}
_COUNT = {"num_clicks": _parameter(int, [1, 2, 3], optional=True)}
_KEY = {"key": _parameter(str, KEYBOARD_KEYS)}

ACTION_SPACE: list[dict[str, Any]] = [
    {"action_type": kind, "note": note} | ({"parameters": parameters} if parameters else {})
    for kind, note, parameters in (
        ("MOVE_TO", "Move the pointer to a point.", _point(optional=False)),
        ("CLICK", "Click at a point, or where the pointer is.", _BUTTON | _point(optional=True) | _COUNT),
        ("MOUSE_DOWN", "Hold a button down, by default the left.", _BUTTON),
        ("MOUSE_UP", "Let a button go, by default the left.", _BUTTON),
        ("RIGHT_CLICK", "Click the right button at a point, or where the pointer is.", _point(optional=True)),
        ("DOUBLE_CLICK", "Click twice at a point, or where the pointer is.", _point(optional=True)),
        ("DRAG_TO", "Drag with the left button from the pointer to a point.", _point(optional=False)),
        ("SCROLL", "Turn the wheel. Positive is right and up.", {"dx": _parameter(int), "dy": _parameter(int)}),
        ("TYPING", "Type a text.", {"text": _parameter(str)}),
        ("PRESS", "Press a key and let it go.", _KEY),
        ("KEY_DOWN", "Hold a key down.", _KEY),
        ("KEY_UP", "Let a key go.", _KEY),
        ("HOTKEY", "Press keys together.", {"keys": _parameter(list, [KEYBOARD_KEYS])}),
        ("WAIT", "Do nothing for a moment.", None),
        ("FAIL", "Say that the task cannot be done.", None),
        ("DONE", "Say that the task is done.", None),
    )
]


def special(action: object) -> str | None:
    """`WAIT`, `DONE` or `FAIL`, if the action is exactly that word or has it as its type."""
    word = action.get("action_type") if isinstance(action, Mapping) else action
    return word if isinstance(word, str) and word in ("WAIT", "DONE", "FAIL") else None


def unwrapped(action: object) -> object:
    """The source, if the action is a dictionary that holds some."""
    return action.get("command", action.get("action", action)) if isinstance(action, Mapping) else action


def fix_less_than(command: str) -> str:
    """The source as it is: deskgym's PyAutoGUI types `<` correctly."""
    return command
