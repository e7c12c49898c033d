"""Checking the actions that a script asks for. They come from the agent's process, and may have any shape."""

from typing import Any

from deskgym.core import keys
from deskgym.core.errors import ActionError

WITH_SETTLING = 5
"""A script's time limit leaves out its actions and their settling. With those, it may take this many times as long."""
_MAX_COUNT, _MAX_KEYS, _MAX_TEXT = 1000, 8, 100_000
_FIELDS = {
    "click": {"target", "button", "count", "modifiers"},
    "move": {"target"},
    "drag": {"start", "target", "button"},
    "mouse_down": {"button"},
    "mouse_up": {"button"},
    "scroll": {"target", "dx", "dy"},
    "type": {"text", "interval"},
    "press": {"keys", "count"},
    "key_down": {"key"},
    "key_up": {"key"},
}


def require_on_screen(point: tuple[int, int], size: tuple[int, int]) -> None:
    """Raise `ActionError` for a point beyond the screen's edge."""
    if not (0 <= point[0] <= size[0] and 0 <= point[1] <= size[1]):
        raise ActionError(f"The point {point} is off the screen, which is {size[0]}x{size[1]}.")


def _checked(kind: str, field: str, value: Any, size: tuple[int, int]) -> Any:
    match field, value:
        case ("start", None) | ("modifiers", []) | ("button", "left" | "middle" | "right"):
            return value
        case "target", None if kind in ("click", "scroll"):
            return None
        case "target", [int(x), int(y)]:
            require_on_screen((x, y), size)
            return int(x), int(y)
        case "count", int() if 1 <= value <= _MAX_COUNT:
            return value
        case (("dx" | "dy"), int()) if abs(value) <= _MAX_COUNT:
            return value
        case "interval", float() if value >= 0:
            return value
        case "text", str() if len(value) <= _MAX_TEXT:
            return keys.typeable_text(value)
        case "key", str():
            return keys.known_key(value)
        case "keys", list() if all(isinstance(name, str) for name in value):
            if 1 <= len(names := keys.keys(value)) <= _MAX_KEYS:
                return list(map(keys.known_key, names))
    raise ValueError(f"the {field} cannot be {value!r:.60}")


def checked(action: object, size: tuple[int, int]) -> dict[str, Any]:
    """Return the action with our names for its keys. Raises `ActionError` if it cannot be done."""
    match action:
        case {"type": str(kind), **fields} if fields.keys() == _FIELDS.get(kind):
            try:
                return {"type": kind, **{name: _checked(kind, name, fields[name], size) for name in _FIELDS[kind]}}
            except ValueError as error:
                raise ActionError(f"Malformed {kind} action: {str(error).removesuffix('.')}.") from None
    raise ActionError("That is no mouse or keyboard action.")
