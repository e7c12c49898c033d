"""The trial `as-a-model`: a solution's actions in the form in which a model sends them.

A model names points, not elements. It puts several PyAutoGUI calls in one script, and waits for nothing between
them. So the points at which the solution acted are played again in scripts, and its waits are left out.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from deskgym.core import actions
from deskgym.core.actions import Action, Code, Done, Input, Wait
from deskgym.env.environment import Environment
from deskgym.env.parsing import parse

ACTIONS_IN_A_SCRIPT = 3
_CLICKS = {1: "click", 2: "doubleClick", 3: "tripleClick"}


@dataclass(frozen=True)
class Turn:
    """A turn of the replay, and the story's events that must have fired before the next one."""

    action: Action
    events: frozenset[str] = frozenset()


def _call(name: str, *arguments: object, **keywords: object) -> str:
    listed = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in keywords.items())]
    return f"pyautogui.{name}({', '.join(listed)})"


def calls(action: Input) -> list[str]:
    """Return the PyAutoGUI calls that do what a located action does."""
    point = getattr(action, "target", None) or ()
    button = {} if (name := getattr(action, "button", "left")) == "left" else {"button": name}
    match action:
        case actions.Click(count=count, modifiers=held):
            click = _call(_CLICKS[count], *point, **button)
            return [*(_call("keyDown", key) for key in held), click, *(_call("keyUp", key) for key in reversed(held))]
        case actions.Move():
            return [_call("moveTo", *point)]
        case actions.Drag(start=start):
            first = [_call("moveTo", *start)] if isinstance(start, tuple) else []
            return [*first, _call("dragTo", *point, **button)]
        case actions.MouseDown() | actions.MouseUp():
            return [_call("mouseDown" if isinstance(action, actions.MouseDown) else "mouseUp", **button)]
        case actions.Scroll(dx=dx, dy=dy):
            return [_call(name, notches, *point) for name, notches in (("hscroll", dx), ("scroll", dy)) if notches]
        case actions.Type(text=text):
            return [_call("write", text)]
        case actions.Press(keys=(key,), count=count):
            return [_call("press", key, **({"presses": count} if count > 1 else {}))]
        case actions.Press(keys=keys, count=count):
            return [_call("hotkey", *keys)] * count
    assert isinstance(action, actions.KeyDown | actions.KeyUp)
    return [_call("keyDown" if isinstance(action, actions.KeyDown) else "keyUp", action.key)]


def _events(info: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(event["name"] for event in info["events"])


def batched(steps: Sequence[Mapping[str, Any]]) -> Iterator[Turn]:
    """Yield the replay's turns, given the `info` of each step of the solution.

    A script ends where an event fired. A question, a script and the closing word are turns of their own.
    """
    pending: list[Input] = []

    def script() -> Iterator[Turn]:
        if pending:
            yield Turn(Code(source="\n".join(line for action in pending for line in calls(action))))
            pending.clear()

    for info in steps:
        for action in parse(info["actions"]):
            if isinstance(action, Input):
                pending.append(action)
            if not isinstance(action, Input | Wait) or len(pending) == ACTIONS_IN_A_SCRIPT:
                yield from script()
            if not isinstance(action, Input | Wait):
                yield Turn(action)
        if events := _events(info):
            yield from script()
            yield Turn(Wait(seconds=0), events)


def applies(steps: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the solution has any mouse or keyboard action to replay."""
    return any(isinstance(action, Input) for info in steps for action in parse(info["actions"]))


def play(environment: Environment, steps: Sequence[Mapping[str, Any]]) -> str:
    """Play to the end of a new episode. Returns the error that cut the replay short, if one did."""
    fired: set[str] = set()
    for turn in batched(steps):
        # Scripts take fewer turns, so an event that is due at a certain step is brought on by empty ones.
        for _ in steps if turn.events else [turn]:
            if turn.events and turn.events <= fired:
                break
            observation, _, _, _, info = environment.step(turn.action)
            fired |= _events(info)
            if observation["error"]:
                if "ending" not in info:
                    environment.step(Done())
                return f"A script failed: {observation['error']} "
    return ""
