"""Agents."""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from deskgym.agents.base import BaseAgent
from deskgym.agents.own import OwnAgent
from deskgym.agents.settings import AgentSettings
from deskgym.agents.shape import check_methods
from deskgym.agents.users import construct
from deskgym.core import registry
from deskgym.core.errors import UsageError
from deskgym.core.observation import ObservationType

Settings = TypeVar("Settings", bound=AgentSettings)
_PREDICTING = "deskgym.osworld.agents.predicting:Predicting"


def load_agent(name: str) -> type:
    """The class with this name or at this `module:Class`: a `BaseAgent`, or one with OSWorld's `predict`."""
    kind = registry.load("agent", name)
    if not (inspect.isclass(kind) and (issubclass(kind, BaseAgent) or hasattr(kind, "predict"))):
        raise UsageError(f"The agent {name!r} must be a subclass of deskgym.BaseAgent, or a class with `predict`.")
    return kind


def default_observation(name: str) -> ObservationType:
    kind = load_agent(name)
    return kind.observations[0] if issubclass(kind, OwnAgent) else "screenshot"


def build_agent(settings: AgentSettings) -> BaseAgent:
    """A new agent, for one episode."""
    kind = load_agent(settings.agent)
    agent: BaseAgent
    if not issubclass(kind, BaseAgent):
        agent = registry.load("agent", _PREDICTING)(kind, settings)
    elif issubclass(kind, OwnAgent):
        agent = kind(settings)
    else:
        agent = construct(kind, settings, {})
    return agent


@contextmanager
def building(name: str) -> Iterator[None]:
    """Whatever keeps an agent from being built before a run is bad usage."""
    try:
        yield
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"The agent {name!r} cannot be built: {type(error).__name__}: {error}") from error


def checked(settings: Settings) -> Settings:
    """The settings, with the agent's defaults filled in."""
    with building(settings.agent):
        agent = build_agent(settings)
    check_methods(settings.agent, agent)
    settings = settings.model_copy(update=agent.completed()) if isinstance(agent, OwnAgent) else settings
    return settings.model_copy(update={"sources": settings.sources | _users_source(load_agent(settings.agent))})


def _users_source(kind: type) -> dict[str, str]:
    """The hash of the file that defines a user's class. deskgym's own go with its version."""
    file = getattr(inspect.getmodule(kind), "__file__", None)
    if kind.__module__.startswith("deskgym.") or not (file and Path(file).is_file()):
        return {}
    return {"agent": hashlib.sha256(Path(file).read_bytes()).hexdigest()[:12]}
