"""Agents as OSWorld's loop calls them: `reset(logger)` and `predict(instruction, obs)`."""

import argparse
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, cast

from deskgym.agents.base import BaseAgent
from deskgym.agents.scripted import SolutionAgent
from deskgym.core import registry
from deskgym.core.actions import Action, Code, Done, Fail
from deskgym.core.errors import ActionError, UsageError
from deskgym.core.observation import Observation
from deskgym.core.task import Scenario
from deskgym.desktop.elements import table
from deskgym.desktop.marks import draw_marks
from deskgym.env.parsing import parse
from deskgym.osworld.api.environment import DesktopEnv
from deskgym.osworld.parts import Object
from deskgym.osworld.solutions import solution

_PASSED_ON = "model max_tokens top_p temperature action_space observation_type max_trajectory_length"


def _plain(action: Action) -> object:
    if isinstance(action, Done | Fail):
        return action.type.upper()
    return action.source if isinstance(action, Code) else action.model_dump(mode="json")


class Adapted:
    """A `BaseAgent`, of which each episode gets a new one."""

    def __init__(self, kind: type[BaseAgent], env: DesktopEnv, observation: str) -> None:
        self._kind, self._env, self._observation = kind, env, observation
        self._agent = kind()

    def prepare(self, example: Object) -> None:
        """Called before the desktop starts."""
        self._agent = self._kind()
        if isinstance(self._agent, SolutionAgent):
            feasible = example["evaluator"]["func"] != "infeasible"
            self._agent.study(cast(Scenario, SimpleNamespace(feasible=feasible, solution=solution(example["id"]))))

    def reset(self) -> None:
        self._agent.reset(self._env.instruction or "")

    def predict(self, instruction: str, obs: Object) -> tuple[str, list[object]]:
        seen = Observation(instruction=instruction, error=obs.get("error", ""))
        controller = self._env.controller
        if self._observation != "screenshot":
            seen["elements"] = controller.observed = tree = controller.machine.desktop.elements()
            seen["accessibility_tree"], seen["terminal"] = table(tree), controller.get_terminal_output() or ""
        if self._observation != "a11y_tree":
            seen["screenshot"] = (
                draw_marks(obs["screenshot"], tree) if self._observation == "som" else obs["screenshot"]
            )
        turn = self._agent.step(seen)
        try:
            return str(turn), [_plain(action) for action in parse(turn)]
        except ActionError:
            return str(turn), [turn]  # The environment finds the same fault, and the agent is told.


def accepted(function: Callable[..., Any], offered: Object) -> Object:
    """Those of the keywords that `function` names."""
    return {name: value for name, value in offered.items() if name in inspect.signature(function).parameters}


def load(args: argparse.Namespace) -> type:
    if not args.agent:
        lead = f"deskgym has no model agents yet, so it cannot run --model {args.model}. " if args.model else ""
        raise UsageError(f"{lead}Give --agent: {', '.join(registry.names('agent'))}, or module:Class.")
    kind = registry.load("agent", args.agent)
    if not (inspect.isclass(kind) and (issubclass(kind, BaseAgent) or hasattr(kind, "predict"))):
        raise UsageError(f"The agent {args.agent!r} must be a deskgym.BaseAgent, or a class with `predict`.")
    return kind


def build(kind: type, env: DesktopEnv, args: argparse.Namespace) -> Any:
    offered = {name: value for name in _PASSED_ON.split() if (value := getattr(args, name)) is not None}
    offered |= {
        "platform": args.os_type.lower(),
        "client_password": env.client_password,
        "screen_size": env.screen_size,
    }
    try:
        if issubclass(kind, BaseAgent):
            return Adapted(kind, env, args.observation_type)
        return kind(**accepted(kind, offered))
    except Exception as error:
        raise UsageError(f"The agent {args.agent!r} cannot be built: {type(error).__name__}: {error}") from error
