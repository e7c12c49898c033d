"""From anything that an agent may send to actions. Nothing here runs what it reads."""

import ast
import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, get_args

from pydantic import ValidationError

from deskgym.core import actions
from deskgym.core.actions import MAX_TEXT, Action
from deskgym.core.errors import ActionError, nearest
from deskgym.core.validation import explain
from deskgym.env.calls import parse_calls
from deskgym.env.computer_13 import parse_computer_13

MAX_BATCH = 100
ASK = "ASK:"
_WORDS: dict[str, Action] = {"WAIT": actions.Wait(), "DONE": actions.Done(), "FAIL": actions.Fail()}
_TYPED = {kind.model_fields["type"].default: kind for kind in get_args(Action)}


def parse(turn: object) -> list[Action]:
    """The actions of one turn: one action in any syntax, or a list of them. Raises `ActionError`."""
    try:
        parsed = list(islice(_batch(turn), MAX_BATCH + 1))
    except ValidationError as error:
        raise ActionError(f"Malformed {error.title.lower()} action: {explain(error)}.") from None
    except (SyntaxError, ValueError) as error:
        raise ActionError(f"The action cannot be parsed: {error}.") from None
    except (RecursionError, MemoryError):  # Python's parser raises either on deep nesting.
        raise ActionError("The action is nested too deeply.") from None
    if not 1 <= len(parsed) <= MAX_BATCH:
        raise ActionError(f"A turn holds from 1 to {MAX_BATCH} actions, and this has {'more' if parsed else 'none'}.")
    return parsed


def _batch(turn: object) -> Iterator[Action]:
    if isinstance(turn, list | tuple):
        for item in turn:
            yield from _batch(item)
    elif isinstance(turn, Action):
        yield turn
    elif isinstance(turn, str):
        yield from _text(turn)
    elif isinstance(turn, Mapping):
        yield _dictionary(turn)
    else:
        raise ActionError(f"An action is text, a dictionary or a typed action, not {type(turn).__name__}.")


def _dictionary(action: Mapping[str, Any]) -> Action:
    if "command" in action and action.get("type") != "shell":
        return actions.Code(source=action["command"])
    if "action_type" in action:
        return parse_computer_13(action)
    if "type" not in action:
        raise ActionError("A dictionary action needs `action_type` or `type`.")
    if (kind := str(action["type"])[:40]) not in _TYPED:
        raise ActionError(f"Unknown action type {kind!r}.{nearest(kind, _TYPED)}")
    typed: Action = _TYPED[kind].model_validate(action)
    return typed


def _text(text: str) -> Iterable[Action]:
    if len(text) > MAX_TEXT:
        raise ActionError(f"The action is longer than {MAX_TEXT} characters.")
    text = (textwrap.dedent(text) if text[:1].isspace() else text).strip()
    if text.upper() in _WORDS:
        return [_WORDS[text.upper()]]
    if text.startswith(ASK):
        return [actions.Ask(question=text.removeprefix(ASK))]
    if text.startswith(("{", "[{")):
        return _batch(json.loads(text))
    calls = parse_calls(ast.parse(text, "<action>"))
    return [actions.Code(source=text)] if calls is None else calls
