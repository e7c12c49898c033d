"""Agents."""

import inspect

from deskgym.agents.base import BaseAgent
from deskgym.core import registry
from deskgym.core.errors import UsageError


def load_agent(name: str) -> type[BaseAgent]:
    """The agent class with this name or at this `module:Class`."""
    agent = registry.load("agent", name)
    if not (inspect.isclass(agent) and issubclass(agent, BaseAgent)):
        raise UsageError(f"The agent {name!r} must be a subclass of deskgym.BaseAgent.")
    return agent
