"""From a reply's text to actions on the screen. Nothing here runs what it reads."""

import ast
import json
import re
import textwrap
from collections.abc import Sequence

from deskgym.agents import loose_json
from deskgym.agents.frames import Frame
from deskgym.agents.gestures import reading
from deskgym.agents.prompt.scripts import for_screen
from deskgym.core.actions import Action, Code, Selector
from deskgym.core.errors import ActionError
from deskgym.core.observation import Element
from deskgym.env.calls import CALLS
from deskgym.env.parsing import ASK, parse

WORDS = ("WAIT", "DONE", "FAIL")
NO_BLOCK = "It has no fenced block with an action. Write the action itself between two lines of three backticks."
_SYSTEM_ACTION = re.compile(r"(shell|dbus|uno)\(")
_LANGUAGE = re.compile(r"(?!WAIT|DONE|FAIL|ASK)(?:[\w+-]+[ \t]*\r?\n|(?:python3?|json)\s+)")
# How a reply begins that is nothing but an action, in each space of actions.
_BARE = {
    "pyautogui": re.compile(r"pyautogui\.\w+\(|import (pyautogui|time)\b"),
    "computer_13": re.compile(r"[{\[]"),
    "elements": re.compile(rf"({'|'.join(CALLS)})\("),
}


def fenced(text: str) -> list[str]:
    """The content of each fenced block, without its language."""
    blocks = [block[len(tag[0]) :] if (tag := _LANGUAGE.match(block)) else block for block in text.split("```")[1:-1:2]]
    return [content for block in blocks if (content := textwrap.dedent(block).strip())]


def pieces(text: str) -> list[str]:
    """Blocks and special words, in order. A word may stand alone, or be the last line of a block."""
    found = []
    for block in fenced(text):
        code, _, last = block.rpartition("\n")
        found += [code.strip(), last.strip()] if last.strip() in WORDS else [block]
    closing = text.strip().rpartition("\n")[2].strip("*`. ")
    return [piece for piece in found if piece] or [closing] * (closing in WORDS)


def on_screen(action: Action, frame: Frame, tree: Sequence[Element] | None) -> Action:
    """With its points in screen pixels."""
    places = {name: getattr(action, name, None) for name in ("start", "target", "element")}
    if tree is None and any(isinstance(place, Selector) for place in places.values()):
        raise ActionError("You are not shown elements, so give a point.")
    return action.model_copy(update={name: frame.point(at) for name, at in places.items() if isinstance(at, tuple)})


def element_actions(source: str) -> list[Action]:
    actions = parse(source)
    if any(isinstance(action, Code) for action in actions):
        raise ActionError("Only the listed actions can be used, one call on each line.")
    return actions


def _script(source: str, frame: Frame, tree: Sequence[Element] | None) -> list[Action]:
    try:
        module = ast.parse(source, "<action>")
    except (SyntaxError, ValueError, MemoryError) as error:
        raise ActionError(f"The code is not valid Python: {error}.") from None
    if not any(isinstance(node, ast.Call) for node in ast.walk(module)):
        raise ActionError("The code calls nothing.")
    return [Code(source=for_screen(source, module, frame, tree or ()))]


def _dictionaries(source: str) -> list[Action]:
    try:
        decoded = loose_json.read(source)
    except ValueError as error:
        raise ActionError(f"The block is not valid JSON: {error}.") from None
    if not all(
        isinstance(it, dict) and "action_type" in it for it in (decoded if type(decoded) is list else [decoded])
    ):
        raise ActionError("An action is a JSON object with an action_type.")
    return element_actions(json.dumps(decoded))


def turn_on_screen(turn: object, frame: Frame) -> list[Action]:
    """Return the actions of a turn in any syntax, with their points in screen pixels. Raises `ActionError`."""
    if frame.units == frame.screen:
        return parse(turn)
    actions = []
    for action in parse(turn):
        with reading(action.type):
            actions += _script(action.source, frame, ()) if isinstance(action, Code) else [on_screen(action, frame, ())]
    return actions


def read_actions(text: str, space: str, frame: Frame, tree: Sequence[Element] | None) -> list[Action]:
    """Raises `ActionError`, with a reason that is meant for the model."""
    if "```" not in text and (_BARE[space].match(text) or text.startswith(ASK)):
        text = f"```\n{text}"
    closed = f"{text}\n```" if text.count("```") % 2 else text  # Models often stop before the closing fence.
    if not (found := pieces(closed) or pieces(text)):
        raise ActionError(NO_BLOCK)
    actions: list[Action] = []
    for piece in found:
        with reading(piece):
            if piece in WORDS or piece.startswith(ASK):
                actions += parse(piece)
            elif _SYSTEM_ACTION.match(piece):
                actions += [on_screen(action, frame, tree) for action in element_actions(piece)]
            elif space == "pyautogui":
                actions += _script(piece, frame, tree)
            else:
                typed = _dictionaries(piece) if space == "computer_13" else element_actions(piece)
                actions += [on_screen(action, frame, tree) for action in typed]
    return parse(actions)
