"""Building a class that a user wrote."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

from deskgym.agents.settings import AgentSettings
from deskgym.core.errors import UsageError


def accepted(function: Callable[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the keywords that `function` names."""
    return {name: value for name, value in offered.items() if name in inspect.signature(function).parameters}


def _value(text: object) -> object:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(str(text), str(text)))
    except ValueError:
        return text


def _taken(kind: type, offered: Mapping[str, Any]) -> dict[str, Any]:
    """A constructor with `**keywords` is taken to pass them on to its base class."""
    taken: dict[str, Any] = {}
    for each in kind.__mro__[:-1]:
        taken |= accepted(each, offered)
        if not any(it.kind == it.VAR_KEYWORD for it in inspect.signature(each).parameters.values()):
            break
    return taken


def construct(kind: type, settings: AgentSettings, offered: Mapping[str, Any]) -> Any:
    """It gets all that the user set, and what it names of `offered`. An option is JSON, or else text."""
    chosen = settings.about_the_model() | {name: _value(text) for name, text in settings.options.items()}
    if not any(it.kind == it.VAR_KEYWORD for it in inspect.signature(kind).parameters.values()):
        for name in chosen.keys() - accepted(kind, chosen):
            raise UsageError(f"The agent {settings.agent!r} takes no {name!r}.")
    return kind(**_taken(kind, offered) | chosen)


def refuse_model(settings: AgentSettings) -> None:
    """For an agent that has no model."""
    for name in settings.about_the_model():
        raise UsageError(f"The agent {settings.agent!r} takes no {name!r}.")
