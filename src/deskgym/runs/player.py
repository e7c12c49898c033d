"""The agent of one episode, as the episode loop calls it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from deskgym.agents import build_agent
from deskgym.agents.base import BaseAgent
from deskgym.agents.calling import Overdue, call_agent
from deskgym.agents.own import Briefing, EndEpisode, OwnAgent
from deskgym.agents.scripted import SolutionAgent
from deskgym.agents.shape import check_turn
from deskgym.core.errors import during
from deskgym.core.observation import Observation
from deskgym.core.task import Task
from deskgym.env.environment import Environment
from deskgym.models import journal
from deskgym.runs.person import Person
from deskgym.runs.records import Settings


class Player:
    """Builds an agent and keeps its time. `reset` and `step` raise `EndEpisode` if it crashes or hangs."""

    def __init__(self, settings: Settings, task: Task, seed: int, person: Person | None) -> None:
        self._settings, self._journal, self._deadline = settings, journal.current(), math.inf
        self.agent: BaseAgent | None = person
        self._crash: EndEpisode | None = None
        """Of the constructor. The episode is still set up, so that it can be graded."""
        try:
            self.agent = person or self._call(partial(self._built, task, seed))
        except EndEpisode as crash:
            self._crash = crash

    def _built(self, task: Task, seed: int) -> BaseAgent:
        agent, desktop = build_agent(self._settings.for_task(task.input_only)), self._settings.desktop
        if isinstance(agent, OwnAgent):
            agent.prepare(Briefing(task.id, seed, (desktop.width, desktop.height)))
        return agent

    @property
    def out_of_time(self) -> str:
        """The reason that a result gives when the time limit has ended it."""
        return f"The limit of {self._settings.max_seconds:g} s was reached."

    def time_left(self) -> float:
        """Return the seconds until the time limit, which runs from `reset` on."""
        return self._deadline - self._journal.agents_time()

    def _call(self, method: Callable[[], Any]) -> Any:
        if isinstance(self.agent, Person):  # All code that runs for a person is the harness's.
            with during("agent"):
                return method()
        try:
            return call_agent(method, self.time_left if self._settings.max_seconds else None)
        except Overdue as overdue:
            raise EndEpisode("out-of-time", self.out_of_time, overdue.stack) from None

    def reset(self, environment: Environment, instruction: str) -> None:
        """Join the agent to an environment that has just been reset, and give it the instruction."""
        if self._crash:
            raise self._crash
        assert self.agent
        with during("agent"):
            if isinstance(self.agent, OwnAgent):
                self.agent.attach(environment.desktop)
                environment._acted = self.agent.acted
            if isinstance(self.agent, SolutionAgent):
                self.agent.remedies = environment._director.schedule.remedies
            if isinstance(self.agent, Person):
                self.agent.sit(environment)
        self._deadline = self._journal.agents_time() + (self._settings.max_seconds or math.inf)
        self._call(partial(self.agent.reset, instruction))

    def step(self, observation: Observation) -> object:
        """Return the agent's next turn. Raises `UsageError` if the agent has the wrong shape."""
        assert self.agent
        turn: object = self._call(partial(self.agent.step, observation))
        check_turn(self._settings.agent, turn)
        return turn
