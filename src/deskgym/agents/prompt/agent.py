"""`--agent prompt`"""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from deskgym.agents.dialogue import Dialogue, Seen, Turn
from deskgym.agents.frames import Coordinates, Frame, Size, family_of, frame_for
from deskgym.agents.own import ModelAgent, ModelOptions
from deskgym.agents.prompt.replies import read_actions
from deskgym.agents.settings import AgentSettings
from deskgym.agents.templating import Templates
from deskgym.core.actions import Action
from deskgym.core.desktop import PASSWORD
from deskgym.core.observation import Observation
from deskgym.desktop.elements import table

_MAX_FRAMES = 3


def system_prompt(
    templates: Templates, settings: AgentSettings, actions: str, units: Size, instruction: str, password: str = PASSWORD
) -> str:
    values = {"system": "Linux", "observation": settings.observation, "actions": actions, "units": units}
    parts = (
        templates.render("prompt_system", **values, password=password),
        templates.render("prompt_extras", **settings.model_dump(include={"observe", "allow", "input_only"})),
        templates.render("prompt_task", instruction=instruction),
    )
    return "\n\n".join(filter(None, parts))


class PromptOptions(ModelOptions):
    actions: Literal["pyautogui", "computer_13", "elements"] = "pyautogui"
    history: int = Field(default=3, ge=0, le=1000)
    tree_tokens: int = Field(default=10_000, ge=100)
    coordinates: Coordinates = "auto"


class PromptAgent(ModelAgent[PromptOptions]):
    schema = PromptOptions

    def reset(self, instruction: str) -> None:
        options, kind, screen = self.options, self.settings.observation, self.desktop.size
        self._frame = frame_for(family_of(self.model.endpoint), screen, options.scale, options.coordinates)
        if kind == "a11y_tree":
            self._frame = Frame(screen, screen, screen)
        self._dialogue = Dialogue(self.templates, "prompt_turn", options.history, options.tree_tokens, options.repairs)
        self._past: list[Turn] = []
        self._system = system_prompt(
            self.templates, self.settings, options.actions, self._frame.units, instruction, self.briefing.password
        )

    def step(self, observation: Observation) -> Sequence[Action]:
        frame, tree = self._frame, observation.get("elements")
        between, events = observation.get("frames", ())[:-1], observation.get("system_events", ())
        seen = Seen(
            picture=frame.picture(observation["screenshot"]) if "screenshot" in observation else None,
            table="" if tree is None else table(frame.elements(tree)),
            error=observation["error"],
            marked=self.settings.observation == "som",
            reply=observation["reply"],
            more=self.templates.render("prompt_more", output=observation.get("output", ""), events=events),
            frames=[frame.picture(it.screenshot) for it in between[:: math.ceil(len(between) / _MAX_FRAMES) or 1]],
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
