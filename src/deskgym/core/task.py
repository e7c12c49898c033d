"""The one task type. Every task format is loaded into it."""

import hashlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from deskgym.core.actions import Turns
from deskgym.core.desktop import Desktop
from deskgym.core.disks import ImageExtension, check_state
from deskgym.core.errors import DeskgymError, HarnessError, UsageError, located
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


def _listed(name: str, items: object, kind: str, fits: Callable[[object], bool]) -> None:
    if not (isinstance(items, Sequence) and all(map(fits, items))):
        raise ValueError(f"{name} must be a list of {kind}")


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
        if not (isinstance(self.instruction, str) and self.instruction.strip()):
            raise ValueError("instruction must be text, and not empty")
        _listed("setup", self.setup, "functions of a desktop", callable)
        _listed("checks", self.checks, "Check objects", lambda each: isinstance(each, Check))
        _listed("near_misses", self.near_misses, "NearMiss objects", lambda each: isinstance(each, NearMiss))
        _listed("alternatives", self.alternatives, "Alternative objects", lambda each: isinstance(each, Alternative))
        _listed("services", self.services, "services", lambda service: hasattr(service, "hosts"))
        if isinstance(self.solution, str):
            raise ValueError("solution must be a list of turns")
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
    image: ImageExtension | None = None
    """Software that the image lacks."""
    initial_state: str | Path | None = None
    """A file from `Environment.save_state` for the desktop to start from. A relative path starts at the task's."""
    digest: str = ""
    """A hash of the task's source, set by its loader."""
    source: str = field(default="", compare=False)
    """The file that it was selected by, set by its loader. A suite's tasks have none."""
    benchmark: Benchmark | None = None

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
        for name in ("needs", "tags"):
            if isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be a set of names")
            object.__setattr__(self, name, frozenset(getattr(self, name)))

    def scenario(self, seed: int) -> Scenario:
        """The same seed always gives the same scenario."""
        file = inspect.getfile(self.build) if inspect.isfunction(self.build) else self.source or self.id
        try:
            scenario = self.build(Random(f"{self.id}:{seed}"))
        except DeskgymError:
            raise
        except Exception as error:
            raise HarnessError(located(error, file)) from error
        if not isinstance(scenario, Scenario):
            raise HarnessError(f"{file}: build must return a Scenario, not {type(scenario).__name__}.")
        return scenario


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
