"""An episode as frames: each is the screen that the agent saw, with what it then did."""

import ast
import io
import json
from collections.abc import Iterator, Mapping, Sequence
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
    Wait,
)
from deskgym.core.errors import UsageError
from deskgym.env.spelling import as_turn, spelled
from deskgym.runs.records import Step
from deskgym.runs.stored import StoredRun, actions_of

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


def _literal(node: ast.expr, names: Mapping[str, Any]) -> Any:
    """What is computed cannot be drawn, and gives a value that no action takes."""
    with suppress(ValueError, TypeError, SyntaxError, OverflowError):
        return names.get(node.id, ...) if isinstance(node, ast.Name) else ast.literal_eval(node)
    return ...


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
        module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    nodes, names = (node for node in ast.walk(module) if isinstance(node, ast.Call | ast.Assign)), dict[str, Any]()
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]):  # As Set-of-Mark's `tag_7` is.
                names[name] = _literal(node.value, names)
            case ast.Call(func=ast.Attribute(value=ast.Name(id="pyautogui"), attr=name)):
                with suppress(ValueError):  # Its arguments are not plain values.
                    named = {keyword.arg: _literal(keyword.value, names) for keyword in node.keywords}
                    yield from filter(None, [_like(name, [_literal(each, names) for each in node.args], named)])
                if name in ("mouseDown", "mouseUp"):
                    yield MouseDown() if name == "mouseDown" else MouseUp()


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
        actions = actions_of(step)
        plain = [each for it in actions for each in (_within(it.source) if isinstance(it, Code) else [it])]
        keys = [it.text if isinstance(it, Type) else "+".join(it.keys) for it in plain if isinstance(it, Type | Press)]
        found.append(Frame(len(found) + 1, seen, step, list(map(spelled, actions)), list(pointer.marks(plain)), keys))
    return [*found, Frame(len(steps), steps[-1])] if steps else []


def solution(steps: Sequence[Step]) -> bytes:
    """The turns that were carried out, as a JSON list that a task's `solution` takes."""
    turns = []
    for step in steps:
        actions = [each for each in actions_of(step) if not isinstance(each, Fail) and each != Done()]
        if step.error and actions and isinstance(actions[-1], Code | Wait):  # Other actions fail before they begin.
            actions.pop()
        turns += [as_turn(actions)] if actions else []
    return f"{json.dumps(turns, indent=1, ensure_ascii=False)}\n".encode()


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
