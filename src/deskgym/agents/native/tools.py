"""The conversation that the vendors' computer tools have in common.

It is only ever appended to. That keeps the vendor's cache warm, and keeps valid the signatures that tie a model's
thinking to all that came before it. When it has grown too large, a new one starts from a log of the earlier turns.
"""

import json
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from pydantic import Field

from deskgym.agents.asking import NO_ANSWER, Repairs, require_whole
from deskgym.agents.frames import Frame
from deskgym.agents.gestures import last_word, reading
from deskgym.agents.overflow import answered
from deskgym.agents.own import ModelAgent, ModelOptions
from deskgym.agents.recap import MAX_LOG, MAX_SAID, opening, recent_log
from deskgym.agents.settings import AgentSettings
from deskgym.core.actions import Action
from deskgym.core.errors import ActionError, HarnessError, Unavailable, UsageError
from deskgym.core.observation import Observation
from deskgym.env.parsing import MAX_BATCH
from deskgym.models import journal
from deskgym.models.messages import Fields, Json, Picture, Reply, with_pictures
from deskgym.models.usage import Usage

NOT_EXECUTED = "Not executed: an earlier computer action in this turn failed."
_MAX_IMAGE_BYTES = 12_000_000  # As base64, with the text, below Gemini's 20 MB for a request.
_MAX_CALLS_IN_A_TURN = 30


class ToolOptions(ModelOptions):
    history: int = Field(default=20, ge=1, le=100)


class ConfirmOptions(ToolOptions):
    confirm: bool = False


Chosen = TypeVar("Chosen", bound=ToolOptions)


@dataclass
class Call:
    """One use of the tool, and what came of it."""

    source: Json
    name: str
    arguments: Json
    actions: list[Action] = field(default_factory=list)
    look: Callable[[], Picture | str] | None = None
    """What it asks to see once its actions are done, though later calls of the batch change the screen."""
    seen: Picture | str | None = None
    error: str = ""

    def __str__(self) -> str:
        failed = f" [failed: {self.error}]" * bool(self.error)
        return f"{self.name} {json.dumps(self.arguments, ensure_ascii=False)[:MAX_SAID]}{failed}"


def confirm(allowed: bool, question: object) -> None:
    """Vendors mean these for a person. Without the setting nobody gives one, which is not the model's failure."""
    journal.current().note("confirmations", {"asked": question, "given": allowed})
    if not allowed:
        raise Unavailable(f"The model's service asks a person to confirm {question}: --set confirm=on gives consent.")


class ToolAgent(ModelAgent[Chosen]):
    """A subclass knows one vendor's forms. `messages` holds the conversation in them."""

    observations = ("screenshot",)
    wire: ClassVar[str]
    optional: ClassVar[Sequence[Fields]] = ()
    """The fields of a request that are left out if the service rejects them."""
    frame: Frame

    def __init__(self, settings: AgentSettings) -> None:
        super().__init__(settings)
        if self.model.endpoint.wire != self.wire:
            raise UsageError(f"The agent {settings.agent!r} cannot use a model at {self.model.endpoint.service}.")

    @abstractmethod
    def request(self) -> Json: ...

    @abstractmethod
    def said_by_user(self, text: str, picture: Picture | None = None) -> Json: ...

    @abstractmethod
    def said_by_model(self, reply: Reply) -> list[Json]: ...

    @abstractmethod
    def calls(self, reply: Reply) -> list[Call]:
        """Raises `ActionError` if the reply as a whole is of no use."""

    @abstractmethod
    def translate(self, call: Call) -> list[Action]:
        """At least one action."""

    @abstractmethod
    def results(self, calls: Sequence[Call], picture: Picture) -> list[Json]:
        """An answer to every call. `picture` is the screen after the last."""

    def goes_on(self, reply: Reply) -> bool:
        """Whether a reply without a call is only a pause."""
        return False

    def reset(self, instruction: str) -> None:
        self.instruction = instruction
        self.system = self.templates.render("native_system", password=self.briefing.password)
        self.messages: list[Json] = []
        self._log: list[tuple[str, list[Call]]] = []
        self._calls: list[Call] = []
        self._replies: list[str] = []
        self._done = 0
        self._max_images, self._max_log = self.options.history, MAX_LOG

    def screenshot(self) -> Picture:
        return self.frame.picture(self.desktop.screenshot())

    def acted(self) -> None:
        self._done += 1
        end = 0
        for call in self._calls:
            end += len(call.actions)
            if end == self._done and call.actions and call.look:
                call.seen = call.look()

    def step(self, observation: Observation) -> Sequence[Action]:
        self._picture = self.frame.picture(observation["screenshot"])
        self._blame(observation["error"])
        if answered_with := observation["reply"]:
            self._replies.append(answered_with)
            self.messages.append(self.said_by_user(self.templates.render("user_reply", reply=answered_with)))
        repairs = Repairs(self.options.repairs)
        for _ in range(_MAX_CALLS_IN_A_TURN):
            self._answer()
            reply = answered(lambda: self.model.call(self.request(), optional=self.optional), self._shrink)
            try:
                require_whole(reply)
                with reading("computer"):
                    calls = self.calls(reply)
                    ending = None if calls or self.goes_on(reply) else last_word(reply.text)
                if ending and not reply.text:
                    raise ActionError(NO_ANSWER)
            except ActionError as error:
                repairs.spend(str(error))
                self.messages.append(self.said_by_user(self.templates.render("repair", reason=str(error))))
                continue
            self.messages += self.said_by_model(reply)
            self._log.append((reply.text[:MAX_SAID] or reply.reasoning[-MAX_SAID:], calls))
            if ending:
                return [ending]
            actions, fault = self._accept(calls)
            if actions:
                if fault:
                    journal.current().count(Usage(unparsable=1))
                return actions
            if fault:
                repairs.spend(fault)
        raise HarnessError(f"The model paused {_MAX_CALLS_IN_A_TURN} times in one turn.")

    def _accept(self, calls: list[Call]) -> tuple[list[Action], str]:
        """The actions up to the first call that is at fault, and that fault."""
        self._calls, self._done = calls, 0
        actions: list[Action] = []
        for place, call in enumerate(calls):
            try:
                with reading(call.name):
                    more = self.translate(call)
                if len(actions) + len(more) > MAX_BATCH:
                    raise ActionError(f"A turn holds at most {MAX_BATCH} actions.")
            except ActionError as error:
                self._fail(place, str(error))
                return actions, str(error)
            call.actions = more
            actions += more
        return actions, ""

    def _fail(self, place: int, reason: str) -> None:
        for later, call in enumerate(self._calls[place:]):
            call.error = NOT_EXECUTED if later else reason

    def _blame(self, error: str) -> None:
        """An action that failed on the desktop belongs to the first call that was not seen through."""
        end = 0
        for place, call in enumerate(self._calls):
            if (end := end + len(call.actions)) > self._done:
                self._fail(place, error or "The action failed.")
                return

    def _images(self) -> list[Picture]:
        found: list[Picture] = []
        with_pictures(self.messages, found.append)
        return found

    def _answer(self) -> None:
        calls, self._calls = self._calls, []
        if calls:
            self.messages += self.results(calls, self._picture)
        for call in calls:
            call.seen = call.look = None  # The log outlives the pictures.
        images = self._images()
        if not 0 < len(images) <= self._max_images or sum(len(each.data) for each in images) > _MAX_IMAGE_BYTES:
            self._restart()

    def _restart(self) -> None:
        lines = recent_log(self._log, self._max_log)
        task = opening(self.templates, self.instruction, len(self._log), lines, self._replies)
        self.messages, self._logged = [self.said_by_user(task, self._picture)], sum(map(len, lines))

    def _shrink(self) -> bool:
        if len(self.messages) > 1:
            self._max_images = max(1, len(self._images()) - 1)
        elif self._logged:
            self._max_log = self._logged // 2
        else:
            return False
        self._restart()
        return True
