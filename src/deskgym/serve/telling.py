"""An episode in words and pictures, for a model that calls tools."""

from deskgym.agents.templating import our_templates
from deskgym.agents.tokens import trim_rows
from deskgym.core.observation import Observation
from deskgym.env.environment import Environment

_TREE_TOKENS = 10_000


def manual(environment: Environment) -> str:
    """How to write actions."""
    templates, size = our_templates(), f"{environment._spec.width}x{environment._spec.height}"
    parts = (
        f"Drives the mouse and keyboard of a Linux desktop of {size} pixels. Give one action on each line:",
        templates.render("action_list"),
        "A TARGET is a point, (200, 150); or an element's name, 'Save' or 'Save', role='push-button'.",
        "wait('Save') and wait(window='Export', gone=True) wait for an element or a window.",
        templates.render("prompt_extras", **environment._extras.model_dump() | {"observe": ()}),
    )
    return "\n".join(filter(None, parts))


def told(observation: Observation, *, task: bool = False) -> list[str | bytes]:
    """Text, and then the pictures."""
    more = {"output": observation.get("output", ""), "events": observation.get("system_events", ())}
    texts = (
        task and f"The task: {observation['instruction']}",
        observation["error"] and f"The action failed: {observation['error']}",
        observation["reply"] and f"The user answers: {observation['reply']}",
        our_templates().render("prompt_more", **more),
        trim_rows(observation.get("accessibility_tree", ""), _TREE_TOKENS),
    )
    text = "\n\n".join(each for each in texts if each).encode(errors="replace").decode()
    return [text or "The screen:", *filter(None, [observation.get("screenshot")])]
