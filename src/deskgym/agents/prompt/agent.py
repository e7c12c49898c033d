"""`--agent prompt`"""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from deskgym.agents.dialogue import Dialogue, Seen, Turn
from deskgym.agents.frames import Coordinates, Frame, frame_for
from deskgym.agents.own import ModelAgent, ModelOptions
from deskgym.agents.prompt.replies import read_actions
from deskgym.core.actions import Action
from deskgym.core.observation import Observation
from deskgym.desktop.elements import table


class PromptOptions(ModelOptions):
    actions: Literal["pyautogui", "computer_13", "elements"] = "pyautogui"
    history: int = Field(default=3, ge=0, le=1000)
    tree_tokens: int = Field(default=10_000, ge=100)
    coordinates: Coordinates = "auto"


class PromptAgent(ModelAgent[PromptOptions]):
    schema = PromptOptions

    def reset(self, instruction: str) -> None:
        options, kind, screen = self.options, self.settings.observation, self.desktop.size
        self._frame = frame_for(self.model.endpoint.name, screen, options.scale, options.coordinates)
        if kind == "a11y_tree":
            self._frame = Frame(screen, screen, screen)
        self._dialogue = Dialogue(self.templates, "prompt_turn", options.history, options.tree_tokens, options.repairs)
        self._past: list[Turn] = []
        self._system = self.templates.render(
            "prompt_system",
            system="Linux",
            observation=kind,
            actions=options.actions,
            units=self._frame.units,
            password=self.briefing.password,
        )
        self._system += "\n\n" + self.templates.render("prompt_task", instruction=instruction)

    def step(self, observation: Observation) -> Sequence[Action]:
        frame, tree = self._frame, observation.get("elements")
        seen = Seen(
            picture=frame.picture(observation["screenshot"]) if "screenshot" in observation else None,
            table="" if tree is None else table(frame.elements(tree)),
            error=observation["error"],
            marked=self.settings.observation == "som",
            reply=observation["reply"],
        )
        reply, actions = self._dialogue.answer(
            self.model.chat,
            lambda reply: read_actions(reply.text, self.options.actions, frame, tree),
            self._system,
            self._past,
            seen,
        )
        self._past.append((seen, reply.text))
        del self._past[: -self.options.history - 1]
        return actions
