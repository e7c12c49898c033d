"""Agents without a model. They show that a task can be passed, and is not passed for free."""

from collections import deque
from collections.abc import Sequence

from deskgym.agents.base import BaseAgent
from deskgym.core.actions import ActionLike, Done, Fail, Turns, Wait
from deskgym.core.errors import Unavailable
from deskgym.core.observation import Observation
from deskgym.core.task import Scenario
from deskgym.env.parsing import parse


def is_step(turn: ActionLike | Sequence[ActionLike]) -> bool:
    """Whether it does more than wait."""
    return any(not isinstance(action, Wait) for action in parse(turn))


def reference_steps(solution: Turns) -> int:
    return sum(map(is_step, solution))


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
        self.remedies: deque[ActionLike | Sequence[ActionLike]] = deque()
        """Turns against a disturbance, which go first."""
        self._turns = iter([*(scenario.solution or ()), Done() if scenario.feasible else Fail()])

    def step(self, observation: Observation) -> ActionLike | Sequence[ActionLike]:
        # After a slip the rest of a script is pointless. The desktop is graded as it stands.
        return Done() if observation["error"] else self.remedies.popleft() if self.remedies else next(self._turns)
