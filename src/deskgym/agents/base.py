"""The interface that an agent implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from deskgym.core.actions import ActionLike
from deskgym.core.observation import Observation


class BaseAgent(ABC):
    """Subclass this. Each episode gets a new instance; with workers, in threads."""

    def reset(self, instruction: str) -> None:
        """Called once, before the first step."""
        self.instruction = instruction

    @abstractmethod
    def step(self, observation: Observation) -> ActionLike | Sequence[ActionLike]:
        """The next turn: an action, or a list of actions. `"DONE"` or `"FAIL"` ends the episode."""
