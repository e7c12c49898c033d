"""The one task type. Every task format is loaded into it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING

from deskgym.core.actions import Turns
from deskgym.core.desktop import Desktop
from deskgym.core.grade import Alternative, Check, CheckResult, NearMiss, all_or_nothing

if TYPE_CHECKING:
    from deskgym.services.hosting import Service

SetupStep = Callable[[Desktop], None]


@dataclass(frozen=True)
class Answer:
    """A right result that can be put in place without an agent, and the checks that it must pass."""

    put: SetupStep
    checks: Sequence[Check]


@dataclass(frozen=True)
class Benchmark:
    """A published set of tasks. Its published scores come from `protocol`, on an image whose id starts with `image`."""

    name: str
    size: int
    protocol: str
    image: str


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """A task as one seed makes it."""

    instruction: str
    setup: Sequence[SetupStep]
    checks: Sequence[Check]
    solution: Turns | None = None
    """A scripted way to do it, one item for each turn, without the closing DONE."""
    feasible: bool = True
    """If not, only giving up scores 1, and only if the checks pass. If so, giving up scores 0."""
    services: Sequence["Service"] = ()
    """Started before the set-up, for this episode alone."""
    near_misses: Sequence[NearMiss] = ()
    alternatives: Sequence[Alternative] = ()
    combine: Callable[[Sequence[CheckResult]], float] = all_or_nothing
    extra_scores: Sequence[str] = ()
    """The names of further scores, each combined from the checks as the main one is."""
    answer: Answer | None = None

    def __post_init__(self) -> None:
        if self.feasible and not self.checks:
            raise ValueError("a feasible task needs at least one check")
        for miss in self.near_misses:
            if not miss.broken or miss.broken - {check.name for check in self.checks}:
                raise ValueError(f"the near miss {miss.name!r} breaks {miss.breaks!r}, which is not among the checks")


@dataclass(frozen=True, kw_only=True)
class Task:
    """A template from which each seed makes a scenario."""

    id: str
    domain: str
    build: Callable[[Random], Scenario]
    """Draws every choice from the generator that it is given. Raises `Unavailable` to skip the task."""
    version: int = 1
    """Goes up when the task's scoring changes."""
    max_steps: int = 50
    """The turns allowed, unless the user sets a limit."""
    needs: frozenset[str] = frozenset({"linux"})
    """Capabilities that the provider must have."""
    why: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The reason for a need, where it is not plain."""
    tags: frozenset[str] = frozenset()
    digest: str = ""
    """A hash of the task's source, set by its loader."""
    benchmark: Benchmark | None = None

    def scenario(self, seed: int) -> Scenario:
        """The same seed always gives the same scenario."""
        return self.build(Random(f"{self.id}:{seed}"))
