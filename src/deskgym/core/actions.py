"""The one action type. Every syntax that an agent may use is parsed into these."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from deskgym.core.keys import known_key, typeable_text

MAX_TEXT = 100_000
MAX_QUESTION = 4000
MAX_WAIT_SECONDS = 60
MAX_NUMBER = 1_000_000
"""Of a coordinate, an element's id or an index, either way from 0."""


def _whole(value: object) -> object:
    return round(value) if isinstance(value, float) and abs(value) < 1e9 else value


Key = Annotated[str, AfterValidator(known_key)]
Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Button = Literal["left", "middle", "right"]
Number = Annotated[int, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Point = tuple[Annotated[Number, BeforeValidator(_whole)], Annotated[Number, BeforeValidator(_whole)]]
Notches = Annotated[int, BeforeValidator(_whole), Field(ge=-1000, le=1000)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Selector(_Frozen):
    """An element on the screen: by its `id` in the last observation, or by name and role."""

    id: Number | None = None
    name: str | None = Field(default=None, max_length=1000)
    role: str | None = Field(default=None, max_length=100)
    index: Number | None = None
    """Which of several matches, counted from 0 in tree order. Without it, several are an error."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if (self.id is None) == (self.name is None and self.role is None):
            raise ValueError("give either an element id, or a name or role")
        return self


def _target(value: object) -> object:
    return Selector(name=value) if isinstance(value, str) else value


Target = Annotated[Point | Selector, BeforeValidator(_target)]


class Click(_Frozen):
    """Click on `target`, or where the pointer is, while `modifiers` are held."""

    type: Literal["click"] = "click"
    target: Target | None = None
    button: Button = "left"
    count: int = Field(default=1, ge=1, le=3)
    modifiers: tuple[Key, ...] = Field(default=(), max_length=8)


class Move(_Frozen):
    """Move the pointer."""

    type: Literal["move"] = "move"
    target: Target


class Drag(_Frozen):
    """Drag to `target` from `start`, or from where the pointer is."""

    type: Literal["drag"] = "drag"
    target: Target
    start: Target | None = None
    button: Button = "left"


class MouseDown(_Frozen):
    """Press a button and keep it down."""

    type: Literal["mouse_down"] = "mouse_down"
    button: Button = "left"


class MouseUp(_Frozen):
    """Release a button."""

    type: Literal["mouse_up"] = "mouse_up"
    button: Button = "left"


class Scroll(_Frozen):
    """Turn the wheel by notches. Positive is right and up, as in PyAutoGUI."""

    type: Literal["scroll"] = "scroll"
    dx: Notches = 0
    dy: Notches = 0
    target: Target | None = None


class Type(_Frozen):
    """Type any Unicode text. A line break is Enter."""

    type: Literal["type"] = "type"
    text: Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(typeable_text)]


class Press(_Frozen):
    """Press keys in order and release them in reverse: one key, or a shortcut."""

    type: Literal["press"] = "press"
    keys: tuple[Key, ...] = Field(min_length=1, max_length=8)
    count: int = Field(default=1, ge=1, le=1000)


class KeyDown(_Frozen):
    """Press a key and keep it down."""

    type: Literal["key_down"] = "key_down"
    key: Key


class KeyUp(_Frozen):
    """Release a key."""

    type: Literal["key_up"] = "key_up"
    key: Key


class Code(_Frozen):
    """Python source, run inside the desktop with `pyautogui` and `time` imported."""

    type: Literal["code"] = "code"
    source: str = Field(max_length=MAX_TEXT)


class Shell(_Frozen):
    """A line for bash, run in the desktop as its user. It must be allowed."""

    type: Literal["shell"] = "shell"
    command: Word = Field(min_length=1, max_length=MAX_TEXT)


class DBus(_Frozen):
    """A call of a D-Bus method, such as `org.freedesktop.DBus.ListNames`. It must be allowed."""

    type: Literal["dbus"] = "dbus"
    destination: Word = Field(max_length=255)
    path: Word = Field(max_length=1000)
    method: Word = Field(max_length=511)
    arguments: tuple[Annotated[Word, Field(max_length=MAX_QUESTION)], ...] = Field(default=(), max_length=32)
    """Each in GVariant's text form."""
    bus: Literal["session", "system"] = "session"


class Uno(_Frozen):
    """Python source, run in the desktop with LibreOffice's `document`, `desktop` and `office`. It must be allowed."""

    type: Literal["uno"] = "uno"
    source: Word = Field(max_length=MAX_TEXT)


class Wait(_Frozen):
    """Wait for `seconds`; or at most that long for an element, or a part of a window's title, to show."""

    type: Literal["wait"] = "wait"
    seconds: float = Field(default=1, ge=0, le=MAX_WAIT_SECONDS)
    element: Annotated[Selector, BeforeValidator(_target)] | None = None
    window: str | None = Field(default=None, max_length=1000)
    gone: bool = False
    """Wait for it to disappear instead."""


class Ask(_Frozen):
    """Put a question to the user. It ends the turn, and the next observation has the reply."""

    type: Literal["ask"] = "ask"
    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUESTION)]


class Done(_Frozen):
    """End the episode: the task is done."""

    type: Literal["done"] = "done"
    answer: str = Field(default="", max_length=MAX_TEXT)


class Fail(_Frozen):
    """End the episode: the task cannot be done."""

    type: Literal["fail"] = "fail"
    reason: str = Field(default="", max_length=MAX_TEXT)


Input = Click | Move | Drag | MouseDown | MouseUp | Scroll | Type | Press | KeyDown | KeyUp
SystemAction = Shell | DBus | Uno
Action = Input | Code | SystemAction | Wait | Ask | Done | Fail
ActionLike = Action | str | Mapping[str, Any]
Turns = Sequence[ActionLike | Sequence[ActionLike]]
