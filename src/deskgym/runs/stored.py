"""A run as reports and the viewer read it: it may be damaged, still being written, or from anyone."""

import gc
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from deskgym.core import registry
from deskgym.core.actions import Action
from deskgym.core.errors import ActionError, UsageError
from deskgym.core.observation import Element
from deskgym.env.parsing import parse
from deskgym.runs.folder import Record, RunFolder, episode_path, names_in, safe_name
from deskgym.runs.records import Index, Key, Manifest, Result, Review, Step
from deskgym.runs.stores import Place, Url

MAX_FILE_BYTES = 1 << 30
MAX_TREE_BYTES = 256 << 20
"""Of a step's elements, unpacked."""
MAX_DEPTH = 6
"""Of the search for runs below a folder."""
_LARGE_BYTES = 1 << 20
DAMAGED = "record"
"""The phase of the error that stands for a result that cannot be read."""


class Damaged(Step):
    """Stands for a step that cannot be read. `error` says why."""


def actions_of(step: Step) -> list[Action]:
    with suppress(ActionError):  # It has none, or none that this release reads.
        return parse(step.actions)
    return []


def _countable(*numbers: float | None) -> bool:
    """No NaN, and nothing that would overflow a sum."""
    return all(abs(number) < 2**63 for number in numbers if number)


def is_sound(record: BaseModel) -> bool:
    """Whether reports can compute with it. Its fields' types allow more."""
    match record:
        case Index(results=results):
            return all(map(is_sound, results))
        case Result(grade=grade) if (record.status == "scored") == (record.score is not None):
            numbers = [record.steps, record.max_steps, record.reference_steps, record.seconds, *record.time.values()]
            numbers += [step for event in record.history.events for step in (event.step, event.cleared)]
            if grade:
                numbers += grade.extra_scores.values()
                numbers += [each for check in grade.checks for each in (check.weight, *check.extra_scores.values())]
            return (record.final or not grade) and _countable(*numbers)
        case Result():
            return False
        case Manifest() | Review() if not datetime.min.year < record.created.year < datetime.max.year:
            return False
        case Manifest(tasks=tasks):
            return all(_countable(it.size, it.human_score) for task in tasks.values() if (it := task.benchmark))
    return True


@cache
def _tree() -> TypeAdapter[tuple[Element, ...]]:
    return TypeAdapter(tuple[Element, ...])


@contextmanager
def _uncollected() -> Iterator[None]:
    """Python would spend longer looking for garbage among a large index's objects than reading them.

    They hold no cycles, so they are still freed when they are dropped.
    """
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if enabled:
            gc.enable()


class StoredRun(RunFolder):
    """A subclass in the entry point group `deskgym.readers` reads another harness's results."""

    knows_feasibility = True
    """Whether its grades say which tasks cannot be done."""

    def __init__(self, path: Place) -> None:
        super().__init__(path)
        self._root = path if isinstance(path, Url) else path.resolve()
        self._seen: tuple[int, Manifest, dict[Key, Result]] | None = None
        self.notices: set[str] = set()
        """About damaged files that cost no episode its score."""

    @classmethod
    def holds(cls, path: Place) -> bool:
        return (path / "manifest.json").is_file() and any((path / it).exists() for it in ("packages.json", "episodes"))

    def inside(self, name: str) -> Place:
        """Neither a name nor a link may lead out of the folder."""
        if "\0" not in name:
            if isinstance(self._root, Url):
                if ".." not in name.split("/") and "?" not in name:
                    return self._root / name
            elif (path := Path(os.path.realpath(self._root / name))).is_relative_to(self._root):
                return path
        raise UsageError(f"{self.path} names a file outside itself: {name}.")

    def file(self, name: str) -> Place:
        if not (path.is_file() if isinstance(path := self.inside(name), Url) else os.path.isfile(path)):
            raise UsageError(f"{self.path / name} is missing.")
        return path

    def stamp(self, name: str) -> object:
        """Changes when the file or the folder does."""
        if isinstance(path := self.inside(name), Url) and (entries := path.entries()):
            return len(entries)
        return path.stat().st_mtime_ns if path.exists() else 0

    def read_bytes(self, name: str) -> bytes:
        try:
            if (path := self.file(name)).stat().st_size > MAX_FILE_BYTES:
                raise UsageError(f"{self.path / name} is larger than {MAX_FILE_BYTES >> 30} GiB.")
            return path.read_bytes()
        except OSError as error:
            raise UsageError(f"Cannot read {self.path / name}: {error.strerror}.") from None

    def read(self, name: str, kind: type[Record]) -> Record:
        if not is_sound(record := super().read(name, kind)):
            raise UsageError(f"{self.path / name} is damaged: it holds values that no run can have.")
        return record

    def elements(self, place: str, step: Step) -> tuple[Element, ...]:
        """The tree that was seen after a step of the attempt in `place`, if it was kept."""
        if "elements" not in step.files:
            return ()
        packed = self.read_bytes(name := f"{place}/{step.files['elements']}")
        try:
            return _tree().validate_json(gzip.GzipFile(fileobj=io.BytesIO(packed)).read(MAX_TREE_BYTES))
        except (OSError, EOFError, zlib.error, ValidationError):
            raise UsageError(f"{self.path / name} is damaged.") from None

    def write(self, name: str, content: bytes | BaseModel | Path, *, durable: bool = False) -> None:
        self.inside(name)
        super().write(name, content, durable=durable)

    def names(self, folder: str) -> list[str]:
        """What is in a folder, if it exists."""
        return names_in(self.inside(folder))

    def look(self) -> tuple[Manifest, dict[Key, Result]]:
        """The manifest and the complete episodes. A later look reads only what may have changed."""
        stamp = (self.path / "manifest.json").stat().st_mtime_ns if self.exists("manifest.json") else 0
        if not self._seen or self._seen[0] != stamp:  # Resuming and regrading both write the manifest.
            self.notices.clear()
            self._seen = stamp, self.manifest(), self._indexed()
        _, manifest, settled = self._seen
        found, complete = {}, self.completeness(())
        for key in manifest.episodes:
            if result := settled.get(key) or (complete(key) and self._result(*key, manifest.tasks[key[0]].domain)):
                found[key] = result
        self._seen = stamp, manifest, {key: result for key, result in found.items() if result.settled}
        return manifest, found

    def _indexed(self) -> dict[Key, Result]:
        if not self.exists("index.json"):
            return {}
        try:
            with _uncollected() if self.file("index.json").stat().st_size > _LARGE_BYTES else nullcontext():
                results = self.read("index.json", Index).results
        except UsageError as damage:
            self.notices.add(f"{damage} Each episode is read instead.")
            return {}
        settled = {(it.task, it.seed): it for it in results if it.settled}
        return {key: settled[key] for key in filter(self.completeness(settled), settled)}

    def _result(self, task: str, seed: int, domain: str) -> Result:
        try:
            result = self.read(name := f"{episode_path(task, seed)}/result.json", Result)
            if (result.task, result.seed) != (task, seed):
                raise UsageError(f"{self.path / name} is damaged: it is of another episode.")
        except UsageError as damage:
            return Result(task=task, domain=domain, seed=seed, status="error", phase=DAMAGED, reason=str(damage))
        return result

    def attempts(self, key: Key) -> int:
        return _highest(r"attempt-(\d{1,6})", self.names(episode_path(*key))) or 0

    def place(self, key: Key, attempt: int) -> str:
        """The folder that an attempt's files are named from."""
        return f"{episode_path(*key)}/attempt-{attempt}"

    def trail(self, key: Key, attempt: int, turns: int = 0) -> list[Step]:
        """The steps that an attempt has so far, from the reset on. `turns` are known to have been played."""
        place = self.place(key, attempt)
        names = self.names(place)
        if (last := _highest(r"step-(\d{4,6})\.json", names)) is None and not turns:
            return []
        steps = []
        for number in range(min(max(last or 0, turns), 2 * len(names)) + 1):
            try:
                steps.append(self.read(f"{place}/step-{number:04d}.json", Step))
            except UsageError as damage:
                files = {"screenshot": f"step-{number:04d}.png"}
                steps.append(Damaged(number=number, error=str(damage), files=files))
        return steps

    def reviews(self) -> list[Review]:
        """From the oldest on."""
        found = []
        for name in self.names("reviews"):
            try:
                found.append(self.read(f"reviews/{name}", Review))
            except UsageError as damage:
                self.notices.add(str(damage))
        return sorted(found, key=lambda review: review.created)

    def add(self, review: Review) -> None:
        name = f"{safe_name(review.task)}.seed-{review.seed}.{review.created:%Y%m%d-%H%M%S-%f}"
        self.write(f"reviews/{name}.json", review, durable=True)


def _highest(pattern: str, names: list[str]) -> int | None:
    return max((int(match[1]) for name in names if (match := re.fullmatch(pattern, name))), default=None)


@cache
def _readers() -> list[type[StoredRun]]:
    return [registry.load("reader", name) for name in registry.names("reader")]


def find_runs(path: Place, depth: int = MAX_DEPTH) -> Iterator[StoredRun]:
    """The run in a folder, or else those below it. Links are not followed."""
    if StoredRun.holds(path):
        yield StoredRun(path)
    elif isinstance(path, Url):
        for name in sorted(name for name, is_folder in path.entries().items() if is_folder) if depth else ():
            yield from find_runs(path / name, depth - 1)
    elif reader := next((each for each in _readers() if each.holds(path)), None):
        yield reader(path)
    elif depth and os.access(path, os.R_OK | os.X_OK):
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                yield from find_runs(path / entry.name, depth - 1)


def runs_in(path: Place) -> list[StoredRun]:
    if not path.is_dir():
        raise UsageError(f"{path} is not a run: there is no such folder.")
    if (path / "manifest.json").exists():
        return [StoredRun(path)]
    if not (found := list(find_runs(path))):
        raise UsageError(f"{path} is not a run: it has no manifest.json, and no results below it.")
    return found
