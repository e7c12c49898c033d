"""Open models, which write their actions as text and are served by a compatible server."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, TypeVar

from pydantic import Field

from deskgym.agents.dialogue import Dialogue, Seen, Turn
from deskgym.agents.frames import Coordinates, Frame
from deskgym.agents.own import ModelAgent, ModelOptions
from deskgym.core.actions import Action
from deskgym.core.observation import Observation
from deskgym.env.parsing import parse
from deskgym.models.messages import Reply

_EARLIER_PER_TURN = 10
_MAX_LINE = 300


class ChatOptions(ModelOptions):
    history: int = Field(default=4, ge=0, le=100)
    coordinates: Coordinates = "auto"


Chosen = TypeVar("Chosen", bound=ChatOptions)


class ChatAgent(ModelAgent[Chosen]):
    """The last turns are sent with their screenshots, and those before them as a line each."""

    observations = ("screenshot",)
    default_service = "openai"
    task_template: ClassVar[str]
    frame: Frame
    system = ""

    @abstractmethod
    def read(self, reply: Reply) -> list[Action]:
        """Raises `ActionError`."""

    @abstractmethod
    def replayed(self, reply: Reply) -> str:
        """The reply in the form that the model was trained to find in its history."""

    def reset(self, instruction: str) -> None:
        self.instruction = instruction
        self._dialogue = Dialogue(self.templates, "chat_turn", self.options.history, 0, self.options.repairs)
        self._past: list[Turn] = []
        self._lines: list[str] = []

    def _opening(self, shown: int) -> str:
        # The list shrinks with the history after an overflow.
        earlier = self._lines[: len(self._lines) - shown][-_EARLIER_PER_TURN * (self._dialogue.history + 1) :]
        values = {"instruction": self.instruction, "password": self.briefing.password, "earlier": earlier}
        return self.templates.render(self.task_template, **values)

    def step(self, observation: Observation) -> Sequence[Action]:
        seen = Seen(
            self.frame.picture(observation["screenshot"]), error=observation["error"], reply=observation["reply"]
        )
        reply, actions = self._dialogue.answer(
            self.model.chat, lambda reply: parse(self.read(reply)), self.system, self._past, seen, self._opening
        )
        self._past.append((seen, said := self.replayed(reply)))
        del self._past[: -self.options.history - 1]
        line = " ".join((said.partition("<tool_call>")[0].strip() or said).split())
        self._lines.append(f"Step {len(self._lines) + 1}: {line[-_MAX_LINE:]}")
        return actions
