"""Tells an agent that cannot work at all from one that makes a mistake. The first kind stops the run."""

import inspect
from collections.abc import Mapping
from typing import Any

from deskgym.agents.base import BaseAgent
from deskgym.core.actions import Action
from deskgym.core.errors import UsageError


def _wrong_shape(name: str, fault: str) -> UsageError:
    return UsageError(f"The agent {name!r} has the wrong shape: {fault}.")


def _described(value: object) -> str:
    return "None" if value is None else f"a value of the type {type(value).__name__}"


def check_methods(name: str, agent: object) -> None:
    """Raise `UsageError` unless the agent's methods take the arguments that an episode gives them."""
    ours = {"reset": ["instruction"], "step": ["observation"]}
    for method, arguments in (ours if isinstance(agent, BaseAgent) else {"predict": ["instruction", "obs"]}).items():
        try:
            inspect.signature(getattr(agent, method)).bind(*arguments)
        except TypeError as error:
            raise _wrong_shape(name, f"it is called as `{method}({', '.join(arguments)})` ({error})") from None


def check_turn(name: str, turn: object) -> None:
    """Raise `UsageError` if what `step` returned is of a type that no action has."""
    if not isinstance(turn, str | Mapping | list | tuple | Action):
        fault = f"`step` returned {_described(turn)}, and must return an action or a list of actions"
        raise _wrong_shape(name, fault)


def split_prediction(name: str, prediction: object) -> tuple[Any, Any]:
    """Return the response and the actions that `predict` gave. Raises `UsageError` if it gave anything else."""
    if not isinstance(prediction, list | tuple) or len(prediction) < 2:
        raise _wrong_shape(name, f"`predict` returned {_described(prediction)}, and must return (response, actions)")
    return prediction[0], prediction[1]
