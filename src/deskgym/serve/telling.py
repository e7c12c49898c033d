"""An episode in words and pictures, for a model that calls tools."""

from deskgym.agents.frames import Coordinates, Frame, frame_for, frame_for_any_model
from deskgym.agents.prompt.replies import turn_on_screen
from deskgym.agents.templating import our_templates
from deskgym.agents.tokens import trim_rows
from deskgym.core.errors import ActionError
from deskgym.core.observation import Observation
from deskgym.desktop.elements import table
from deskgym.env.environment import Environment
from deskgym.env.playing import Info
from deskgym.models.messages import Picture

_TREE_TOKENS = 10_000


class ModelView:
    """An environment as one model sees it.

    Screenshots have a size that the model's service does not shrink again, and all points are in the model's units.
    Without the model's name, the size is one that suits any model.
    """

    def __init__(self, environment: Environment, model: str | None, coordinates: Coordinates = "auto") -> None:
        self.environment = environment
        screen = environment._spec.width, environment._spec.height
        self.frame = frame_for(model, screen, 1, coordinates) if model else frame_for_any_model(screen)
        if environment._kind == "a11y_tree":
            self.frame = Frame(screen, screen, screen)

    def manual(self) -> str:
        """Return the text that tells the model how to write actions."""
        templates, (width, height) = our_templates(), self.frame.units
        size = f"{width}x{height} pixels"
        if self.frame.units != self.frame.size:
            size = f"{width}x{height} units, whatever the size of its screenshot"
        parts = (
            f"Drives the mouse and keyboard of a Linux desktop of {size}. Give one action on each line:",
            templates.render("action_list"),
            "A TARGET is a point, (200, 150); or an element's name, 'Save' or 'Save', role='push-button'.",
            "wait('Save') and wait(window='Export', gone=True) wait for an element or a window.",
            templates.render("prompt_extras", **self.environment._extras.model_dump() | {"observe": ()}),
        )
        return "\n".join(filter(None, parts))

    def step(self, turn: object) -> tuple[Observation, Info]:
        """Carry out a turn whose points are in the model's units."""
        try:
            actions = turn_on_screen(turn, self.frame)
        except ActionError as error:
            observation, _, _, _, info = self.environment.step([])  # A faulty turn does nothing, but it is counted.
            return observation | {"error": str(error)}, info
        observation, _, _, _, info = self.environment.step(actions)
        return observation, info

    def told(self, observation: Observation, *, task: bool = False) -> list[str | Picture]:
        """Return an observation as text, and then its picture."""
        more = {"output": observation.get("output", ""), "events": observation.get("system_events", ())}
        tree, screenshot = observation.get("elements"), observation.get("screenshot")
        texts = (
            task and f"The task: {observation['instruction']}",
            observation["error"] and f"The action failed: {observation['error']}",
            observation["reply"] and f"The user answers: {observation['reply']}",
            our_templates().render("prompt_more", **more),
            tree is not None and trim_rows(table(self.frame.elements(tree)), _TREE_TOKENS),
        )
        text = "\n\n".join(each for each in texts if each).encode(errors="replace").decode()
        return [text or "The screen:", *([self.frame.picture(screenshot)] if screenshot else [])]
