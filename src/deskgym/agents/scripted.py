"""Agents without a model. They show that a task can be passed, and is not passed for free."""

from collections.abc import Sequence

from deskgym.agents.base import BaseAgent
from deskgym.core.actions import ActionLike, Done, Fail
from deskgym.core.errors import Unavailable
from deskgym.core.observation import Observation
from deskgym.core.task import Scenario


class NoopAgent(BaseAgent):
    """Claims at once that the task is done."""

    def step(self, observation: Observation) -> ActionLike:
        return Done()


class GiveUpAgent(BaseAgent):
    """Claims at once that the task cannot be done."""

    def step(self, observation: Observation) -> ActionLike:
        return Fail()


class SolutionAgent(BaseAgent):
    """Plays the task's scripted solution. It is the only agent that is shown the scenario."""

    def study(self, scenario: Scenario) -> None:
        """Called before the desktop starts."""
        if scenario.feasible and scenario.solution is None:
            raise Unavailable("The task has no scripted solution.")
        self._turns = iter([*(scenario.solution or ()), Done() if scenario.feasible else Fail()])

    def step(self, observation: Observation) -> ActionLike | Sequence[ActionLike]:
        # After a slip the rest of a script is pointless. The desktop is graded as it stands.
        return Done() if observation["error"] else next(self._turns)
