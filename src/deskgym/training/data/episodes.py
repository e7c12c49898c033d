"""The episodes of an export, and their turns."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from deskgym.core.actions import Action
from deskgym.core.errors import ActionError, UsageError
from deskgym.core.observation import Element
from deskgym.env.parsing import parse
from deskgym.reports.run import Run
from deskgym.runs.folder import safe_name
from deskgym.runs.records import Result, Step
from deskgym.runs.stored import Damaged

Json = dict[str, Any]
_MAX_TREE_BYTES = 256 << 20
_TREE = TypeAdapter(tuple[Element, ...])


class Call(BaseModel):
    """The record of a model's call."""

    purpose: str
    request: Json
    response: Json = {}
    reasoning: str = ""
    reply: str | None = None

    @property
    def choice(self) -> Json:
        """That of a chat completion. Empty for any other service."""
        return dict((self.response.get("choices") or [{}])[0])

    @property
    def tokens(self) -> Json:
        """As far as the server gave them: OpenAI's log-probabilities, and token ids where vLLM puts them."""
        entries = (self.choice.get("logprobs") or {}).get("content")
        return {
            "prompt_token_ids": self.response.get("prompt_token_ids"),
            "token_ids": self.choice.get("token_ids"),
            "tokens": entries and [entry["token"] for entry in entries],
            "logprobs": entries and [entry["logprob"] for entry in entries],
        }


@dataclass(frozen=True)
class Turn:
    """An observation, and what was done on it. After the last observation nothing was."""

    seen: Step
    done: Step | None

    @cached_property
    def actions(self) -> list[Action]:
        with suppress(ActionError):  # There are none.
            return parse(self.done.actions if self.done else [])
        return []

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
        return [Turn(seen, done) for seen, done in zip_longest(steps, steps[1:])]

    def read(self, name: str) -> bytes:
        return self.run.folder.read_bytes(f"{self.place}/{name}")

    def part(self, step: Step, key: str) -> bytes | None:
        return self.read(step.files[key]) if key in step.files else None

    def table(self, step: Step) -> str:
        return (self.part(step, "accessibility_tree") or b"").decode(errors="replace")

    def elements(self, step: Step) -> tuple[Element, ...]:
        if not (packed := self.part(step, "elements")):
            return ()
        try:
            return _TREE.validate_json(gzip.GzipFile(fileobj=io.BytesIO(packed)).read(_MAX_TREE_BYTES))
        except (OSError, EOFError, zlib.error, ValidationError):
            raise UsageError(f"{self.run.path / self.place / step.files['elements']} is damaged.") from None

    def calls(self, turn: Turn) -> list[Call]:
        """Those that were answered."""
        calls = []
        for name in turn.done.calls if turn.done else ():
            try:
                calls.append(Call.model_validate(json.loads(self.read(name))))
            except (ValueError, RecursionError):
                raise UsageError(f"{self.run.path / self.place / name} is damaged.") from None
        return [call for call in calls if call.reply is not None]


def chosen(runs: Sequence[Run], lowest: float, highest: float, task: str | None, seed: int | None) -> Iterator[Episode]:
    """Only scored episodes, with a reviewer's score where there is one. `task` may be a glob."""
    for number, run in enumerate(runs):
        for result in run.results:
            named = fnmatchcase(result.task, task or "*") and seed in (None, result.seed)
            if named and result.score is not None and lowest <= result.score <= highest:
                yield Episode(number, run, result)
