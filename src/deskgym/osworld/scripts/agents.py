"""Agents as OSWorld's loop calls them: `reset(logger)` and `predict(instruction, obs)`."""

import argparse
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, cast

from deskgym.agents import building, load_agent
from deskgym.agents.base import BaseAgent
from deskgym.agents.calling import awaited
from deskgym.agents.own import Briefing, ModelAgent, OwnAgent
from deskgym.agents.scripted import SolutionAgent
from deskgym.agents.settings import AgentSettings, parse_options
from deskgym.agents.shape import check_methods, check_turn
from deskgym.agents.users import construct
from deskgym.core.actions import Action, Ask, Code, Done, Fail, Wait
from deskgym.core.errors import ActionError
from deskgym.core.observation import Observation
from deskgym.core.task import Scenario
from deskgym.desktop.elements import table
from deskgym.desktop.marks import draw_marks
from deskgym.env.parsing import parse
from deskgym.env.user import NOTHING_TO_ADD
from deskgym.osworld.agents.prompt_agent import PromptAgent, check_model
from deskgym.osworld.api.environment import DesktopEnv
from deskgym.osworld.parts import Object
from deskgym.osworld.solutions import solution

_PASSED_ON = "model max_tokens top_p temperature effort action_space observation_type max_trajectory_length"


def _plain(action: Action) -> object:
    if isinstance(action, Done | Fail):
        return action.type.upper()
    return action.source if isinstance(action, Code) else action.model_dump(mode="json")


class Adapted:
    """A `BaseAgent`, of which each episode gets a new one."""

    def __init__(self, name: str, make: Callable[[], BaseAgent], env: DesktopEnv, observation: str) -> None:
        self._name, self._make, self._env, self._observation = name, make, env, observation
        self._agent, self._reply = make(), ""
        check_methods(name, self._agent)

    def prepare(self, example: Object) -> None:
        """Called before the desktop starts."""
        self._agent, env = self._make(), self._env
        if isinstance(self._agent, OwnAgent):
            self._agent.prepare(Briefing(example["id"], 0, env.screen_size, env.client_password))
        if isinstance(self._agent, SolutionAgent):
            feasible = example["evaluator"]["func"] != "infeasible"
            self._agent.study(cast(Scenario, SimpleNamespace(feasible=feasible, solution=solution(example["id"]))))

    def reset(self) -> None:
        if isinstance(self._agent, OwnAgent):
            self._agent.attach(self._env.controller.machine.desktop)
        self._reply = ""
        awaited(self._agent.reset(self._env.instruction or ""))

    def acted(self) -> None:
        if isinstance(self._agent, OwnAgent):
            self._agent.acted()

    def predict(self, instruction: str, obs: Object) -> tuple[str, list[object]]:
        seen = Observation(instruction=instruction, error=obs.get("error", ""), reply=self._reply)
        controller = self._env.controller
        if self._observation != "screenshot":
            seen["elements"] = controller.observed = tree = controller.machine.desktop.elements()
            seen["accessibility_tree"], seen["terminal"] = table(tree), controller.get_terminal_output() or ""
        if self._observation != "a11y_tree":
            seen["screenshot"] = (
                draw_marks(obs["screenshot"], tree) if self._observation == "som" else obs["screenshot"]
            )
        check_turn(self._name, turn := awaited(self._agent.step(seen)))
        try:
            actions = parse(turn)
        except ActionError:
            return str(turn), [turn]  # The environment finds the same fault, and the agent is told.
        self._reply = NOTHING_TO_ADD * any(isinstance(action, Ask) for action in actions)
        return str(turn), [_plain(Wait(seconds=0) if isinstance(action, Ask) else action) for action in actions]


def load(args: argparse.Namespace) -> type:
    return load_agent(args.agent) if args.agent else PromptAgent


def _factory(kind: type[BaseAgent], args: argparse.Namespace, offered: Object) -> Callable[[], BaseAgent]:
    """OSWorld's defaults for sampling are not forced on a built-in agent: it gets what the user gave."""
    settings = AgentSettings.given(agent=args.agent, observation=args.observation_type, options=parse_options(args.set))
    if not issubclass(kind, OwnAgent):
        return lambda: construct(kind, settings, offered)
    if issubclass(kind, ModelAgent):
        settings = AgentSettings.given(**dict(settings) | {name: getattr(args, name) for name in args.given})
    return lambda: kind(settings)


def build(kind: type, env: DesktopEnv, args: argparse.Namespace) -> Any:
    offered = {name: value for name in _PASSED_ON.split() if (value := getattr(args, name)) is not None}
    offered |= {
        "platform": args.os_type.lower(),
        "client_password": env.client_password,
        "screen_size": env.screen_size,
    }
    name = args.agent or "PromptAgent"
    with building(name):
        if issubclass(kind, BaseAgent):
            return Adapted(name, _factory(kind, args, offered), env, args.observation_type)
        check_model(agent := construct(kind, AgentSettings(agent=name, options=parse_options(args.set)), offered))
        check_methods(name, agent)
        return agent
