"""What the models' vocabularies have in common, as actions."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from deskgym.agents.frames import number
from deskgym.core.actions import (
    MAX_QUESTION,
    MAX_TEXT,
    MAX_WAIT_SECONDS,
    Action,
    Ask,
    Done,
    Fail,
    KeyDown,
    KeyUp,
    Scroll,
    Wait,
)
from deskgym.core.errors import ActionError
from deskgym.core.validation import explain

PIXELS_PER_NOTCH = 100
USUAL_NOTCHES = 5
"""How far a scroll goes for which the model gives only a direction."""
CLICKS: dict[str, dict[str, Any]] = {
    "left_click": {},
    "right_click": {"button": "right"},
    "middle_click": {"button": "middle"},
    "double_click": {"count": 2},
    "triple_click": {"count": 3},
}
_MAX_PAUSE_SECONDS = 300
_DIRECTIONS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
_INFEASIBLE = re.compile(r"^[^\w\n]*\[INFEASIBLE\]|\[INFEASIBLE\]\W*\Z", re.MULTILINE)
_QUESTION = re.compile(r"^[^\w\n]*\[ASK\][*:\s]*(\S.*)", re.MULTILINE | re.DOTALL)


def holding(held: Sequence[str], actions: Sequence[Action]) -> list[Action]:
    return [*(KeyDown(key=each) for each in held), *actions, *(KeyUp(key=each) for each in reversed(held))]


def pause(seconds: object) -> list[Action]:
    if not 0 <= (total := number(seconds)) <= _MAX_PAUSE_SECONDS:
        raise ActionError(f"A duration is from 0 to {_MAX_PAUSE_SECONDS} seconds.")
    parts = max(1, math.ceil(total / MAX_WAIT_SECONDS))
    return [Wait(seconds=total / parts)] * parts


def notches(pixels: object) -> int:
    """Any distance is at least one."""
    distance = number(pixels)
    return int(math.copysign(max(1, int(abs(distance) / PIXELS_PER_NOTCH + 0.5)), distance)) if distance else 0


def scroll(direction: str, amount: float, target: tuple[int, int] | None) -> Scroll:
    if direction.lower() not in _DIRECTIONS:
        raise ActionError(f"The direction is up, down, left or right, not {direction[:40]!r}.")
    dx, dy = _DIRECTIONS[direction.lower()]
    return Scroll(dx=dx * round(amount), dy=dy * round(amount), target=target)


def last_word(text: str) -> Action:
    """Only the marker gives a task up: words such as "impossible" do not. Likewise for a question."""
    if asked := _QUESTION.search(text):
        return Ask(question=asked[1][:MAX_QUESTION])
    return Fail(reason=text[:MAX_TEXT]) if _INFEASIBLE.search(text) else Done(answer=text[:MAX_TEXT])


@contextmanager
def reading(action: object) -> Iterator[None]:
    """For code that takes a model's arguments as they should be. Whatever they are instead is the model's fault."""
    name = repr(str(action)[:40])
    try:
        yield
    except ValidationError as error:
        raise ActionError(f"The action {name} is malformed: {explain(error)}.") from None
    except KeyError as missing:
        raise ActionError(f"The action {name} needs {missing}.") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise ActionError(f"The action {name} has an argument of the wrong kind: {str(error)[:200]}.") from None
