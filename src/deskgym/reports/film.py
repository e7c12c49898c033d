"""An episode as frames: each is the screen that the agent saw, with what it then did."""

import ast
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from PIL import Image

from deskgym.core.actions import (
    Action,
    Click,
    Code,
    Done,
    Drag,
    Fail,
    MouseDown,
    MouseUp,
    Move,
    Point,
    Press,
    Scroll,
    Type,
)
from deskgym.core.errors import ActionError, UsageError
from deskgym.env.parsing import parse
from deskgym.env.spelling import as_turn, spelled
from deskgym.runs.records import Step
from deskgym.runs.stored import StoredRun

_MAX_PIXELS = 7680 * 4320
_CLICKS = ("click", "leftClick", "rightClick", "middleClick", "doubleClick", "tripleClick")


class Mark(NamedTuple):
    kind: Literal["click", "move", "drag", "scroll"]
    start: Point
    end: Point


@dataclass(frozen=True)
class Frame:
    """Frame N shows turn N. The last shows how the episode ended, and has no `step`."""

    number: int
    seen: Step
    step: Step | None = None
    calls: Sequence[str] = ()
    marks: Sequence[Mark] = ()
    keys: Sequence[str] = ()
    """What was typed and pressed."""

    @property
    def caption(self) -> str:
        return "End" if self.step is None else "; ".join(self.calls) or str(self.step.turn or "No action")


def _literal(node: ast.expr) -> Any:
    with suppress(ValueError, TypeError, SyntaxError):  # What is computed cannot be drawn.
        return ast.literal_eval(node)


def _like(name: str, given: list[Any], named: dict[str | None, Any]) -> Action | None:
    """The action that a call of PyAutoGUI comes to."""
    first, place = given[0] if given else None, given[1:] if name.endswith("scroll") else given
    x, y = place[0] if place and isinstance(place[0], tuple | list) else [*place, None, None][:2]
    point: Any = None if (x := named.get("x", x)) is None else (x, named.get("y", y))
    if name in _CLICKS:
        return Click(target=point)
    match name:
        case "moveTo" | "mouseDown" | "mouseUp" if point:
            return Move(target=point)
        case "dragTo":
            return Drag(target=point)
        case "scroll" | "vscroll" | "hscroll":
            return Scroll.model_validate({"dx" if name == "hscroll" else "dy": first, "target": point})
        case "write" | "typewrite":
            return Type.model_validate({"text": named.get("message", first)})
        case "press" | "hotkey":
            return Press(keys=tuple(first if isinstance(first, list) else given))
    return None


def _within(source: str) -> Iterator[Action]:
    """The source is read and never run."""
    try:
        calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        if isinstance(call.func, ast.Attribute) and getattr(call.func.value, "id", "") == "pyautogui":
            with suppress(ValueError):  # Its arguments are not plain values.
                named = {keyword.arg: _literal(keyword.value) for keyword in call.keywords}
                yield from filter(None, [_like(call.func.attr, list(map(_literal, call.args)), named)])
            if call.func.attr in ("mouseDown", "mouseUp"):
                yield MouseDown() if call.func.attr == "mouseDown" else MouseUp()


def _actions(step: Step) -> list[Action]:
    with suppress(ActionError):  # There are none, or the turn is shown as it was stored.
        return parse(step.actions)
    return []


class _Pointer:
    """Follows the pointer from turn to turn, since an action may leave its place unsaid."""

    def __init__(self) -> None:
        self._at: Point | None = None
        self._pressed: Point | None = None

    def marks(self, actions: Sequence[Action]) -> Iterator[Mark]:
        for action in actions:
            before, target = self._at, getattr(action, "target", None)
            if not (at := target if isinstance(target, tuple) else before):
                continue
            self._at = at
            match action:
                case Click() | Move():
                    yield Mark(action.type, at, at)
                case Drag(start=start):
                    yield Mark("drag", start if isinstance(start, tuple) else before or at, at)
                case Scroll(dx=dx, dy=dy):
                    yield Mark("scroll", at, (at[0] + 80 * max(-1, min(1, dx)), at[1] - 80 * max(-1, min(1, dy))))
                case MouseDown():
                    self._pressed = at
                case MouseUp():
                    yield Mark("click" if self._pressed in (None, at) else "drag", self._pressed or at, at)


def frames(steps: Sequence[Step]) -> list[Frame]:
    found, pointer = list[Frame](), _Pointer()
    for seen, step in pairwise(steps):
        actions = _actions(step)
        plain = [each for it in actions for each in (_within(it.source) if isinstance(it, Code) else [it])]
        keys = [it.text if isinstance(it, Type) else "+".join(it.keys) for it in plain if isinstance(it, Type | Press)]
        found.append(Frame(len(found) + 1, seen, step, list(map(spelled, actions)), list(pointer.marks(plain)), keys))
    return [*found, Frame(len(steps), steps[-1])] if steps else []


def solution(steps: Sequence[Step]) -> list[str | list[str]]:
    """The turns that were carried out, as a task's `solution` takes them."""
    turns = (_actions(step)[: -1 if step.error else None] for step in steps)
    kept = ([it for it in turn if not isinstance(it, Fail) and it != Done()] for turn in turns)
    return [as_turn(turn) for turn in kept if turn]


def picture(folder: StoredRun, name: str, width: int | None = None) -> Image.Image:
    """A stored screenshot, made at most `width` wide."""
    try:
        image = Image.open(io.BytesIO(folder.read_bytes(name)), formats=["PNG", "JPEG"])
        if image.width * image.height > _MAX_PIXELS:
            raise UsageError(f"{folder.path / name} is larger than any screen.")
        image.thumbnail((width or image.width, image.height))
        return image.convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise UsageError(f"{folder.path / name} is damaged: it is no whole picture.") from None
