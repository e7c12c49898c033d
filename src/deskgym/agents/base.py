"""The interface that an agent implements."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Sequence

from deskgym.core.actions import ActionLike
from deskgym.core.observation import Observation


class BaseAgent(ABC):
    """Subclass this. Each episode gets a new instance; with workers, in threads.

    Both methods may be `async`. If one raises or exits, the episode is graded as things stand. Raise `HarnessError`
    for an outage that is not the agent's fault: the episode is then played again.
    """

    def reset(self, instruction: str) -> Awaitable[None] | None:
        """Called once, before the first step."""
        self.instruction = instruction
        return None

    @abstractmethod
    def step(
        self, observation: Observation
    ) -> ActionLike | Sequence[ActionLike] | Awaitable[ActionLike | Sequence[ActionLike]]:
        """The next turn: an action, or a list of actions. `"DONE"` or `"FAIL"` ends the episode."""
