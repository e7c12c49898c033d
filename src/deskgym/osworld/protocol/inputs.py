"""Typed input as PyAutoGUI source. Every value goes in as a literal."""

import re

from deskgym.core import actions
from deskgym.core.keys import CONTROL_KEYS, KEYSYMS

# The first name that a key has is PyAutoGUI's.
_NAMES = {keysym: name for name, keysym in reversed(KEYSYMS.items()) if keysym != "VoidSymbol"}
_WINDOWS_NOTCH = 120
_DRAG_SECONDS = 0.5


def _call(function: str, *values: object, **options: object) -> str:
    arguments = [*map(ascii, values), *(f"{name}={value!a}" for name, value in options.items())]
    return f"pyautogui.{function}({', '.join(arguments)})"


def _key(key: str, system: str) -> str:
    name = CONTROL_KEYS.get(key) or _NAMES.get(KEYSYMS.get(key, ""), key)
    return "command" if system == "Darwin" and name in ("win", "winright") else name


def _move(point: object) -> list[str]:
    if isinstance(point, actions.Selector):
        raise TypeError("a target must be located before it is sent")
    return [_call("moveTo", *point)] if isinstance(point, tuple) else []


def _holding(keys: list[str], lines: list[str]) -> list[str]:
    return [*(_call("keyDown", key) for key in keys), *lines, *(_call("keyUp", key) for key in reversed(keys))]


def _scroll(dx: int, dy: int, system: str) -> list[str]:
    """On Windows the library counts in parts of a notch, and has no horizontal wheel."""
    if system == "Windows":
        across, dy = _holding(["shift"], [_call("scroll", -dx * _WINDOWS_NOTCH)]), dy * _WINDOWS_NOTCH
    else:
        across = [_call("hscroll", dx)]
    return (across if dx else []) + ([_call("scroll", dy)] if dy else [])


def _type(text: str, system: str) -> list[str]:
    lines = []
    for plain, other in re.findall(r"([ -~\n\t]+)|(.)", text.replace("\r\n", "\n")):
        if plain:
            lines.append(_call("write", plain))
        elif other in CONTROL_KEYS:
            lines.append(_call("press", CONTROL_KEYS[other]))
        else:
            lines.append(f"type_unicode({other!a}, {system!a})")
    return lines


def source(action: actions.Input, system: str) -> str:
    """For `run` of `inside.keyboard`."""
    match action:
        case actions.Click():
            click = _call("click", button=action.button, clicks=action.count)
            lines = _move(action.target) + _holding([_key(key, system) for key in action.modifiers], [click])
        case actions.Move():
            lines = _move(action.target)
        case actions.Drag():
            assert isinstance(action.target, tuple)
            lines = [*_move(action.start), _call("dragTo", *action.target, _DRAG_SECONDS, button=action.button)]
        case actions.MouseDown() | actions.MouseUp():
            lines = [_call("mouseDown" if action.type == "mouse_down" else "mouseUp", button=action.button)]
        case actions.Scroll():
            lines = _move(action.target) + _scroll(action.dx, action.dy, system)
        case actions.Type():
            lines = _type(action.text, system)
        case actions.Press(keys=[key]) if len(key) == 1:
            lines = _type(key * action.count, system)
        case actions.Press():
            lines = [_call("hotkey", *(_key(key, system) for key in action.keys))] * action.count
        case actions.KeyDown() | actions.KeyUp():
            lines = [_call("keyDown" if action.type == "key_down" else "keyUp", _key(action.key, system))]
    return "\n".join(["pyautogui.PAUSE = 0.02", *lines])
