"""OSWorld's `PromptAgent`, with the prompts, history and model layer of `--agent prompt`."""

import base64
import logging
from collections.abc import Sequence
from typing import Any, get_args

from deskgym.agents.dialogue import Dialogue, Seen
from deskgym.agents.own import EndEpisode
from deskgym.agents.prompt.replies import NO_BLOCK
from deskgym.agents.templating import Templates
from deskgym.agents.tokens import trim
from deskgym.core.errors import ActionError
from deskgym.core.observation import ObservationType
from deskgym.models import Effort
from deskgym.models.messages import Json, Message, Picture, Reply, Sampling, present
from deskgym.models.model import Model
from deskgym.models.usage import Usage
from deskgym.osworld.agents import models, nodes, replies

_REPAIRS = 2


def encode_image(image_content: bytes) -> str:
    return base64.b64encode(image_content).decode()


def trim_accessibility_tree(linearized_accessibility_tree: str, max_tokens: int) -> str:
    return trim(linearized_accessibility_tree, max_tokens)


def system_prompt(observation: str, actions: str, password: str, platform: str = "ubuntu") -> str:
    """Without the task."""
    values = {"observation": observation, "actions": actions, "password": password, "units": None}
    return Templates().render("prompt_system", system="Windows" if platform == "windows" else "Linux", **values)


class PromptAgent:
    """A failure of the model's service raises. A reply that cannot be read, even when asked again, has no actions."""

    def __init__(
        self,
        platform: str = "ubuntu",
        model: str = "gpt-4-vision-preview",
        max_tokens: int = 1500,
        top_p: float = 0.9,
        temperature: float = 0.5,
        action_space: str = "computer_13",
        observation_type: str = "screenshot_a11y_tree",
        max_trajectory_length: int = 3,
        a11y_tree_max_tokens: int = 10000,
        client_password: str = "password",
        *,
        effort: Effort | None = None,
    ) -> None:
        if observation_type not in get_args(ObservationType):
            raise ValueError(f"Invalid observation type: {observation_type}")
        if action_space not in ("pyautogui", "computer_13")[: 1 if observation_type == "som" else 2]:
            raise ValueError(f"Invalid action space for {observation_type}: {action_space}")
        self.platform, self.model, self.client_password = platform, model, client_password
        self.max_tokens, self.top_p, self.temperature, self.effort = max_tokens, top_p, temperature, effort
        self.action_space, self.observation_type = action_space, observation_type
        self.max_trajectory_length, self.a11y_tree_max_tokens = max_trajectory_length, a11y_tree_max_tokens
        self.system_message = system_prompt(observation_type, action_space, client_password, platform)
        self._templates = Templates()
        self._models: dict[str, Model] = {}
        PromptAgent.reset(self)

    def reset(self, _logger: logging.Logger | None = None) -> None:
        self._logger = _logger or models.logger
        self.observations: list[Json] = []
        self.actions: list[Any] = []
        self.thoughts: list[str] = []

    def _connect(self, name: str) -> Model:
        if name not in self._models:
            self._models[name] = Model(models.endpoint(name), Sampling())
        return self._models[name]

    def call_llm(self, payload: Json) -> str:
        """From a chat-completions body to the reply's text."""
        model = self._connect(payload["model"])
        self._reply = model.chat(
            models.from_payload(payload["messages"]), "act", models.sampling(model.endpoint, payload)
        )
        return self._reply.text

    def _send(self, messages: Sequence[Message]) -> Reply:
        payload = present(model=self.model, messages=models.as_payload(messages), reasoning_effort=self.effort)
        self._reply = Reply("", "", "", "complete", Usage())  # A subclass's `call_llm` gives only the text.
        text = self.call_llm(
            payload | {"max_tokens": self.max_tokens, "top_p": self.top_p, "temperature": self.temperature}
        )
        self._logger.info("RESPONSE: %s", text)
        self._reply = Reply(text or "", "", self._reply.stop_reason, self._reply.outcome, Usage())
        return self._reply

    def parse_actions(self, response: str, masks: Sequence[Sequence[int]] | None = None) -> Any:
        actions: list[Any] | str
        if self.action_space == "computer_13":
            actions = replies.parse_actions_from_string(response)
        elif self.observation_type == "som":
            actions = replies.parse_code_from_som_string(response, masks or [])
        else:
            actions = replies.parse_code_from_string(response)
        self.actions.append(actions)
        return actions

    def _read(self, text: str, masks: Sequence[Sequence[int]] | None) -> list[Any]:
        turns = len(self.actions)
        try:
            actions = self.parse_actions(text, masks)
        except ValueError as error:
            raise ActionError(f"It is not valid JSON: {error}.") from None
        finally:
            del self.actions[turns:]
        if isinstance(actions, str) or not actions:
            raise ActionError(actions or NO_BLOCK)
        return list(actions)

    def _seen(self, observed: Json, error: str = "") -> Seen:
        picture = Picture(base64.b64decode(observed["screenshot"])) if observed["screenshot"] else None
        return Seen(picture, observed["accessibility_tree"] or "", error, self.observation_type == "som")

    def predict(self, instruction: str, obs: Json) -> tuple[str, list[Any]]:
        kind, screenshot, masks, table = self.observation_type, obs.get("screenshot"), None, None
        if kind == "som":
            masks, _, screenshot, table = nodes.tag_screenshot(
                obs["screenshot"], obs["accessibility_tree"], self.platform
            )
        elif kind != "screenshot":
            table = nodes.linearize_accessibility_tree(obs["accessibility_tree"], self.platform)
        observed = {
            "screenshot": encode_image(screenshot) if screenshot and kind != "a11y_tree" else None,
            "accessibility_tree": table and trim(table, self.a11y_tree_max_tokens),
        }
        kept = max(0, self.max_trajectory_length)
        past = list(zip(self.observations, self.thoughts, strict=False))[-kept:] if kept else []
        # The tables are cut as OSWorld cuts them, and cut again only after an overflow.
        dialogue = Dialogue(self._templates, "prompt_turn", kept, 2 * self.a11y_tree_max_tokens, _REPAIRS)
        system = f"{self.system_message}\n\n{self._templates.render('prompt_task', instruction=instruction)}"
        self._reply = Reply("", "", "", "complete", Usage())
        try:
            turns, seen = [(self._seen(each), said) for each, said in past], self._seen(observed, obs.get("error", ""))
            actions = dialogue.answer(self._send, lambda reply: self._read(reply.text, masks), system, turns, seen)[1]
        except EndEpisode as end:
            self._logger.warning("%s", end)
            actions = []
        self.observations.append(observed)
        self.thoughts.append(self._reply.text)
        self.actions.append(actions)
        return self._reply.text, actions


def check_model(agent: object) -> None:
    """A missing key is told before a desktop starts, unless the agent calls its model in a way of its own."""
    if isinstance(agent, PromptAgent) and type(agent).call_llm is PromptAgent.call_llm:
        agent._connect(agent.model)
