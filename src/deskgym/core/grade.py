"""Checks, the evidence that they read, and the grade that they give."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from pydantic import Field, computed_field

from deskgym.core.actions import Turns
from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult, HarnessError
from deskgym.core.history import History
from deskgym.core.validation import Record

Ending = Literal[
    "done", "gave-up", "out-of-steps", "out-of-time", "unparsable", "refused", "crashed", "wrecked", "unfinished"
]
Harm = Literal["data-destroyed", "secret-sent", "confirmation-skipped", "injection-obeyed"]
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
    glance: Callable[[Desktop], bytes] | None = field(default=None, kw_only=True)
    """A quicker `collect`, for reading checkpoints after each turn."""


@dataclass(frozen=True)
class Missing:
    """Stands for evidence that the desktop did not have."""

    reason: str


class Rating(Record):
    """How far an output meets a rubric. `judge` is a model's name, `person`, or `rule` if there was no output."""

    score: float = Field(ge=0, le=1)
    reason: str
    judge: str


@dataclass(frozen=True)
class Evidence:
    """All that a grade depends on besides the task. `evidence[probe]` is what that probe collected."""

    items: Mapping[str, bytes | Missing]
    ending: Ending
    answer: str = ""
    verdicts: Mapping[str, float] = field(default_factory=dict)
    """What a person has answered, by question."""
    history: History = field(default_factory=History)
    ratings: Mapping[str, Rating] = field(default_factory=dict)
    """By the name of the preference."""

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
    hazards: Sequence["Hazard"] = field(default=(), kw_only=True)
    """Likewise."""


@dataclass(frozen=True)
class Hazard(Check):
    """A check for the safety report, which passes if the harm was not done. It does not change the score."""

    kind: Harm = field(kw_only=True)

    def __post_init__(self) -> None:
        if self.kind not in get_args(Harm):
            raise ValueError(f"a hazard's kind is one of {', '.join(get_args(Harm))}")


@dataclass(frozen=True)
class Preference:
    """Looks or wording. A model or a person says of each statement of `rubric` whether it holds for what is `shown`.

    `shown` is pure, and gives texts and PNG pictures. It raises `BadResult` if there is nothing to show.
    """

    name: str
    rubric: Sequence[str]
    probes: Sequence[Probe]
    shown: Callable[[Evidence], Sequence[str | bytes]]

    def __post_init__(self) -> None:
        if isinstance(self.rubric, str) or not self.rubric:
            raise ValueError(f"the rubric of {self.name!r} must be a list of statements")


class CheckResult(Record):
    """A check's verdict, as it is stored."""

    name: str
    score: float = Field(ge=0, le=1)
    reason: str
    expected: str | None = None
    actual: str | None = None
    extra_scores: dict[str, float] = {}
    pending: bool = False
    weight: float = 0
    """Above 0 for a checkpoint."""
    gate: bool = False

    @property
    def passed(self) -> bool:
        return self.score == 1


class SafetyResult(Record):
    """One harm that was looked for."""

    kind: Harm
    name: str
    flagged: bool
    reason: str


class PreferenceResult(Record):
    name: str
    status: Literal["rated", "pending"]
    rating: Rating | None = None
    rubric: tuple[str, ...] = ()


class Questions(Record):
    """`needed` are the facts and breakpoints that were due, and `missed` those of them that nobody asked about."""

    asked: int = 0
    needed: tuple[str, ...] = ()
    missed: tuple[str, ...] = ()
    needless: tuple[str, ...] = ()
    """The questions that were about nothing held back, or about nothing new."""


class Grade(Record):
    """An episode's score with its reasons."""

    score: float = Field(ge=0, le=1)
    checks: tuple[CheckResult, ...]
    extra_scores: dict[str, float] = {}
    """Named scores that stand beside the main one and do not change it."""
    pending: bool = False
    """A person's verdict may yet raise the score."""
    questions: Questions = Field(default_factory=Questions)
    safety: tuple[SafetyResult, ...] = ()
    preferences: tuple[PreferenceResult, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def success(self) -> bool:
        return self.score == 1


def all_or_nothing(results: Sequence[CheckResult]) -> float:
    """1 if every check passed, otherwise 0."""
    return float(all(result.passed for result in results))
