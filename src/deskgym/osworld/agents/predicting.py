"""An agent with OSWorld's `predict(instruction, obs)`, in our episode loop."""

import inspect
import logging
from collections.abc import Callable, Sequence
from typing import Any

from deskgym.agents.calling import awaited
from deskgym.agents.own import Options, OwnAgent
from deskgym.agents.settings import AgentSettings
from deskgym.agents.shape import check_methods, split_prediction
from deskgym.agents.users import accepted, construct
from deskgym.core.actions import ActionLike, Wait
from deskgym.core.desktop import PASSWORD
from deskgym.core.observation import Observation
from deskgym.models import journal
from deskgym.osworld.agents.prompt_agent import check_model
from deskgym.osworld.api.actions import unwrapped
from deskgym.osworld.protocol import tree

_MAX_RESPONSE = 100_000


def reset_agent(agent: Any, logger: logging.Logger, vm_ip: Callable[[], object]) -> None:
    """Each agent gets what its own `reset` takes."""
    if reset := getattr(agent, "reset", None):
        taken = inspect.signature(reset).parameters.values()
        logs = any(each.name != "vm_ip" and each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD) for each in taken)
        awaited(reset(*[logger] * logs, **{name: vm_ip() for name in accepted(reset, {"vm_ip": None})}))


class Predicting(OwnAgent[Options]):
    """It is shown OSWorld's observation: a screenshot without marks, and the tree as XML."""

    def __init__(self, kind: type, settings: AgentSettings) -> None:
        self.settings = settings
        offered = {"platform": "ubuntu", "action_space": "pyautogui", "client_password": PASSWORD}
        desktop = getattr(settings, "desktop", None)
        screen = {"screen_size": (desktop.width, desktop.height)} if desktop else {}
        self._agent = construct(kind, settings, offered | screen | {"observation_type": settings.observation})
        check_methods(settings.agent, self._agent)
        check_model(self._agent)

    def completed(self) -> dict[str, object]:
        return {}

    def reset(self, instruction: str) -> None:
        reset_agent(self._agent, logging.getLogger("desktopenv.agent"), lambda: None)

    def step(self, observation: Observation) -> ActionLike | Sequence[ActionLike]:
        kind = self.settings.observation
        obs = {
            "screenshot": self.desktop.screenshot() if kind in ("som", "a11y_tree") else observation["screenshot"],
            "accessibility_tree": None if kind == "screenshot" else tree.write(self.desktop.accessibles(hidden=False)),
            "terminal": observation.get("terminal"),
            "instruction": observation["instruction"],
        } | {key: text for key, text in (("error", observation["error"]), ("reply", observation["reply"])) if text}
        prediction = awaited(self._agent.predict(observation["instruction"], obs))
        response, actions = split_prediction(self.settings.agent, prediction)
        journal.current().note("response", str(response)[:_MAX_RESPONSE])
        turn: list[Any] = [unwrapped(each) for each in (actions if isinstance(actions, list | tuple) else [actions])]
        return turn if actions else Wait(seconds=0)
