"""The episodes of an export, and their turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import zip_longest
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from deskgym.core.actions import Action
from deskgym.core.errors import UsageError
from deskgym.core.observation import Element
from deskgym.reports.run import Run
from deskgym.runs.folder import safe_name
from deskgym.runs.records import Result, Step
from deskgym.runs.stored import Damaged, actions_of

Json = dict[str, Any]


class _Part(BaseModel):
    text: str | None = None
    image: str = Field(default="", validation_alias=AliasPath("image_url", "url", "$image"))


class _Message(BaseModel):
    role: str
    content: str | list[_Part]


class _Token(BaseModel):
    token: str
    logprob: float


def _of_choice(*path: str) -> Any:
    return Field(default=None, validation_alias=AliasPath("response", "choices", 0, *path))


class Call(BaseModel):
    """The record of a model's call. The fields after `reply` are those of a chat completion."""

    purpose: str
    reasoning: str = ""
    reply: str | None = None
    messages: list[_Message] = Field(default=[], validation_alias=AliasPath("request", "messages"))
    answer: Json | None = _of_choice("message")
    logprobs: list[_Token] | None = _of_choice("logprobs", "content")
    token_ids: list[int] | None = _of_choice("token_ids")
    prompt_token_ids: list[int] | None = Field(default=None, validation_alias=AliasPath("response", "prompt_token_ids"))

    @property
    def tokens(self) -> Json:
        """As far as the server gave them: OpenAI's log-probabilities, and token ids where vLLM puts them."""
        return {
            "prompt_token_ids": self.prompt_token_ids,
            "token_ids": self.token_ids,
            "tokens": self.logprobs and [each.token for each in self.logprobs],
            "logprobs": self.logprobs and [each.logprob for each in self.logprobs],
        }


@dataclass(frozen=True)
class Turn:
    """An observation, and what was done on it. After the last observation nothing was."""

    seen: Step
    done: Step | None

    @cached_property
    def actions(self) -> list[Action]:
        return actions_of(self.done) if self.done else []

    @property
    def role(self) -> str:
        return next((role for role in ("slip", "recovery") if self.done and role in self.done.notes), "")


@dataclass(frozen=True)
class Episode:
    number: int
    """That of its run, among those of the export."""
    run: Run
    result: Result

    @property
    def id(self) -> str:
        return f"{self.number}-{safe_name(self.result.task)}-{self.result.seed}"

    @property
    def about(self) -> Json:
        return {"episode": self.id, **self.result.model_dump(include={"task", "domain", "seed", "score"})}

    @property
    def place(self) -> str:
        return self.run.folder.place((self.result.task, self.result.seed), self.result.attempt)

    def turns(self) -> list[Turn]:
        result = self.result
        steps = self.run.folder.trail((result.task, result.seed), result.attempt, result.steps)
        for step in (step for step in steps if isinstance(step, Damaged)):
            raise UsageError(step.error)
        if not steps:
            raise UsageError(f"{self.run.path / self.place} has no steps.")
        return [Turn(seen, done) for seen, done in zip_longest(steps, steps[1:])]

    def read(self, name: str) -> bytes:
        return self.run.folder.read_bytes(f"{self.place}/{name}")

    def part(self, step: Step, key: str) -> bytes | None:
        return self.read(step.files[key]) if key in step.files else None

    def table(self, step: Step) -> str:
        return (self.part(step, "accessibility_tree") or b"").decode(errors="replace")

    def elements(self, step: Step) -> tuple[Element, ...]:
        return self.run.folder.elements(self.place, step)

    def calls(self, turn: Turn) -> list[Call]:
        """Those that were answered."""
        calls = (self.run.folder.read(f"{self.place}/{name}", Call) for name in (turn.done.calls if turn.done else ()))
        return [call for call in calls if call.reply is not None]


def chosen(runs: Sequence[Run], lowest: float, highest: float, task: str | None, seed: int | None) -> Iterator[Episode]:
    """Only scored episodes, with a reviewer's score where there is one. `task` may be a glob."""
    for number, run in enumerate(runs):
        for result in run.results:
            named = fnmatchcase(result.task, task or "*") and seed in (None, result.seed)
            if named and result.score is not None and lowest <= result.score <= highest:
                yield Episode(number, run, result)
