"""Checks, the evidence that they read, and the grade that they give."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from deskgym.core.actions import Turns
from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult, HarnessError

Ending = Literal["done", "gave-up", "out-of-steps", "out-of-time", "unparsable", "refused", "wrecked", "unfinished"]
INFEASIBLE = "infeasible"
"""The name of the check that every grade of an infeasible scenario starts with."""


@dataclass(frozen=True)
class Probe:
    """Takes one piece of evidence from a desktop. Probes with the same `key` run once.

    `collect` raises `BadResult` if the thing is not there to be had.
    """

    key: str
    collect: Callable[[Desktop], bytes]
    intrusive: bool = False
    """Whether it changes the desktop, and so must not run in mid-episode."""


@dataclass(frozen=True)
class Missing:
    """Stands for evidence that the desktop did not have."""

    reason: str


@dataclass(frozen=True)
class Evidence:
    """All that a grade depends on besides the task. `evidence[probe]` is what that probe collected."""

    items: Mapping[str, bytes | Missing]
    ending: Ending
    answer: str = ""
    verdicts: Mapping[str, float] = field(default_factory=dict)
    """What a person has answered, by question."""

    def __getitem__(self, probe: Probe) -> bytes:
        if probe.key not in self.items:
            raise HarnessError(f"The evidence {probe.key!r} was never collected.")
        item = self.items[probe.key]
        if isinstance(item, Missing):
            raise BadResult(item.reason)
        return item


@dataclass(frozen=True)
class Verdict:
    """A judge's answer: a score from 0 to 1, which may be a bool, and why."""

    score: float
    reason: str
    expected: str | None = None
    actual: str | None = None
    extra_scores: Mapping[str, float] = field(default_factory=dict)
    """Other ways to score this check, by name. One that is not listed equals `score`."""
    pending: bool = False
    """A person has yet to decide. `reason` is the question, and `score` is 0 meanwhile."""


Change = bytes | str | None | Callable[[bytes], bytes | str]
"""New content, a function from the old content to the new, or None for no content at all."""


@dataclass(frozen=True)
class Alternative:
    """Another right result, told by how it differs from what the task's solution leaves. It must score 1."""

    name: str
    changes: "Mapping[Probe, Change] | Mapping[str, Change]" = field(default_factory=dict)
    """By probe, they edit the evidence. By path, they edit files on the desktop, and the probes run again."""
    answer: str | None = None
    """In place of the solution's closing answer."""
    solution: Turns | None = None
    """Played on a new desktop, in place of the task's own. It is slow: prefer `changes`."""


@dataclass(frozen=True)
class NearMiss:
    """A result that is right in all but one way. It must fail the checks named in `breaks`, and no other.

    The other fields are as for `Alternative`.
    """

    name: str
    breaks: str | Sequence[str]
    changes: "Mapping[Probe, Change] | Mapping[str, Change]" = field(default_factory=dict)
    answer: str | None = None
    solution: Turns | None = None

    @property
    def broken(self) -> frozenset[str]:
        return frozenset([self.breaks] if isinstance(self.breaks, str) else self.breaks)


@dataclass(frozen=True)
class Check:
    """One requirement of a task. Its probes run in order on the desktop; `judge` is pure."""

    name: str
    probes: Sequence[Probe]
    judge: Callable[[Evidence], Verdict]
    near_misses: Sequence[NearMiss] = ()
    """Those that come with it from a library. A task lists its own in its scenario."""


class CheckResult(BaseModel):
    """A check's verdict, as it is stored."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    score: float = Field(ge=0, le=1)
    reason: str
    expected: str | None = None
    actual: str | None = None
    extra_scores: dict[str, float] = {}
    pending: bool = False

    @property
    def passed(self) -> bool:
        return self.score == 1


class Grade(BaseModel):
    """An episode's score with its reasons."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    score: float = Field(ge=0, le=1)
    checks: tuple[CheckResult, ...]
    extra_scores: dict[str, float] = {}
    """Named scores that stand beside the main one and do not change it."""
    pending: bool = False
    """A person's verdict may yet raise the score."""

    @property
    def success(self) -> bool:
        return self.score == 1


def all_or_nothing(results: Sequence[CheckResult]) -> float:
    """1 if every check passed, otherwise 0."""
    return float(all(result.passed for result in results))
