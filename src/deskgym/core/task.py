"""The one task type. Every task format is loaded into it."""

import hashlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from deskgym.core.actions import Turns
from deskgym.core.checkpoints import Checkpoint, in_order, partial_credit
from deskgym.core.desktop import Desktop
from deskgym.core.disks import ImageExtension, check_state
from deskgym.core.errors import BadPlot, DeskgymError, HarnessError, UsageError, located
from deskgym.core.grade import Alternative, Check, CheckResult, Hazard, NearMiss, Preference, Probe, all_or_nothing
from deskgym.core.story import Breakpoint, Event, Fact, check_steps, check_story

if TYPE_CHECKING:
    from deskgym.services.hosting import Service

SetupStep = Callable[[Desktop], None]
OSWORLD_TAG = "osworld"
"""The tag of OSWorld's tasks, and of those of benchmarks that are derived from it."""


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
    human_score: float | None = None
    """What people scored, as published in `human_year`."""
    human_year: int | None = None


_PARTS: dict[str, type] = {
    "checks": Check,
    "near_misses": NearMiss,
    "alternatives": Alternative,
    "events": Event,
    "facts": Fact,
    "breakpoints": Breakpoint,
    "hazards": Hazard,
    "preferences": Preference,
}


def _listed(name: str, items: object, kind: str, fits: Callable[[object], bool]) -> None:
    if not (isinstance(items, Sequence) and all(map(fits, items))):
        raise ValueError(f"{name} must be a list of {kind}")


def check_clock(clock: object) -> None:
    """Raise `ValueError` unless a desktop's clock can be set to this. None stands for the real clock."""
    if clock is not None and not (isinstance(clock, datetime) and 2001 <= clock.year <= 2099):
        raise ValueError("clock must be a datetime in the years from 2001 to 2099")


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
    """Left as it is, it becomes partial credit if any check is a checkpoint."""
    extra_scores: Sequence[str] = ()
    """The names of further scores, each combined from the checks as the main one is."""
    answer: Answer | None = None
    events: Sequence[Event] = ()
    facts: Sequence[Fact] = ()
    breakpoints: Sequence[Breakpoint] = ()
    hazards: Sequence[Hazard] = ()
    preferences: Sequence[Preference] = ()
    clock: datetime | None = None
    """Replaces the task's `clock` for this seed."""
    warnings: list[str] = field(default_factory=list, compare=False)
    """A set-up step adds what went wrong without stopping it. The result keeps them."""

    def __post_init__(self) -> None:
        if not (isinstance(self.instruction, str) and self.instruction.strip()):
            raise ValueError("instruction must be text, and not empty")
        _listed("setup", self.setup, "functions of a desktop", callable)
        for name, kind in _PARTS.items():
            _listed(name, getattr(self, name), f"{kind.__name__} objects", lambda each: isinstance(each, kind))  # noqa: B023
        _listed("services", self.services, "services", lambda service: hasattr(service, "hosts"))
        check_clock(self.clock)
        if isinstance(self.solution, str):
            raise ValueError("solution must be a list of turns")
        if self.feasible and not self.checks:
            raise ValueError("a feasible task needs at least one check")
        for miss in self.near_misses:
            if not miss.broken or miss.broken - {check.name for check in self.checks}:
                raise ValueError(f"the near miss {miss.name!r} breaks {miss.breaks!r}, which is not among the checks")
        if self.checkpoints:
            in_order(self.checks)
            if not self.feasible:
                raise BadPlot("an infeasible task has no checkpoints")
        check_story(self.events, [*self.facts, *self.breakpoints], self.checks)

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return [check for check in self.checks if isinstance(check, Checkpoint)]

    @property
    def all_hazards(self) -> list[Hazard]:
        """With those that the checks bring."""
        return [*self.hazards, *(hazard for check in self.checks for hazard in check.hazards)]

    @property
    def probes(self) -> list[Probe]:
        """In the order in which they run."""
        readers: list[Check | Preference] = [*self.checks, *self.all_hazards, *self.preferences]
        return [probe for reader in readers for probe in reader.probes]

    def score(self, results: Sequence[CheckResult]) -> float:
        return (partial_credit if self.checkpoints and self.combine is all_or_nothing else self.combine)(results)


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
    image: ImageExtension | None = None
    """Software that the image lacks."""
    initial_state: str | Path | None = None
    """A file from `Environment.save_state` for the desktop to start from. A relative path starts at the task's."""
    digest: str = ""
    """A hash of the task's source, of the modules that it imports and of deskgym's graders, set by its loader."""
    source: str = field(default="", compare=False)
    """The file that it was loaded from, set by its loader. A suite's tasks have none."""
    benchmark: Benchmark | None = None
    clock: datetime | None = None
    """The desktop's date and time at the start, in its own time zone unless one is given. None keeps the real clock."""
    input_only: bool = False
    """Whether scripts may use only mouse and keyboard, unless the user allows `code`."""

    def __post_init__(self) -> None:
        for name in ("id", "domain"):
            if not (isinstance(getattr(self, name), str) and getattr(self, name)):
                raise ValueError(f"{name} must be text, and not empty")
        for name in ("version", "max_steps"):
            if not (isinstance(getattr(self, name), int) and getattr(self, name) > 0):
                raise ValueError(f"{name} must be a whole number above 0")
        if not callable(self.build):
            raise ValueError("build must be a function of a random generator")
        if not isinstance(self.image, ImageExtension | None):
            raise ValueError("image must be an ImageExtension")
        check_clock(self.clock)
        for name in ("needs", "tags"):
            if isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be a set of names")
            object.__setattr__(self, name, frozenset(getattr(self, name)))

    def scenario(self, seed: int) -> Scenario:
        """The same seed always gives the same scenario."""
        file = inspect.getfile(self.build) if inspect.isfunction(self.build) else self.source or self.id
        try:
            scenario = self.build(Random(f"{self.id}:{seed}"))
            if isinstance(scenario, Scenario):
                check_steps(scenario.events, self.max_steps)
        except BadPlot as error:
            raise UsageError(f"{file} is not a valid task: {str(error).removesuffix('.')}.") from None
        except DeskgymError:
            raise
        except Exception as error:
            raise HarnessError(located(error, file)) from error
        if not isinstance(scenario, Scenario):
            raise HarnessError(f"{file}: build must return a Scenario, not {type(scenario).__name__}.")
        return replace(scenario, clock=self.clock) if self.clock and not scenario.clock else scenario


def with_state_found(task: Task, file: Path) -> Task:
    """The task of `file`, with its saved state located, checked, and counted in its digest."""
    if task.initial_state is None:
        return task
    path = file.absolute().parent / Path(task.initial_state).expanduser()
    try:
        check_state(path)
    except ValueError as error:
        raise UsageError(f"{file} is not a valid task: initial_state: {error}.") from None
    digest = hashlib.sha256(task.digest.encode() + path.read_bytes()).hexdigest()
    return replace(task, initial_state=path, digest=digest)
