"""From what the user names to tasks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from deskgym.core import registry
from deskgym.core.errors import UsageError, nearest
from deskgym.core.sources import code_hash, combined, library_hash, module_of
from deskgym.core.task import OSWORLD_TAG, Task

_SYSTEMS = {"linux", "macos", "windows"}


def select(selections: Iterable[str], assets: Path | None = None, refused: list[str] | None = None) -> list[Task]:
    """The tasks of suites, ids, globs, files and folders: in the order named, and each once.

    `assets` is a folder laid out as OSWorld's cache. A faulty task file raises, unless there is a list `refused`
    to say so in.
    """
    if assets is not None and not assets.is_dir():
        raise UsageError(f"The assets folder {assets} does not exist.")
    chosen: dict[str, Task] = {}
    for selection in selections:
        for task in _one(selection, assets):
            task = _with_free_id(task, chosen) if isinstance(task, Task) else task
            if isinstance(task, Task):
                chosen.setdefault(task.id, task)
            elif refused is None:
                raise task
            else:
                refused.append(str(task))
    return list(chosen.values())


def _with_free_id(task: Task, chosen: Mapping[str, Task]) -> Task | UsageError:
    """Give the task an id that no different task among `chosen` has.

    Published task sets reuse ids, and their users cannot change that. Any other reuse is the author's mistake.
    """
    if (first := chosen.get(task.id)) is None:
        return task
    suffixes = sorted((task.needs - first.needs) & _SYSTEMS)
    if not suffixes and first.digest == task.digest:
        return task
    if OSWORLD_TAG in task.tags:
        file = Path(task.source)
        suffixes += [name for name in (file.stem, task.domain, file.parent.parent.name) if name not in ("", task.id)]
    for name in (f"{task.id}@{suffix}" for suffix in suffixes):
        if chosen.get(name, task).digest == task.digest:
            return replace(task, id=name)
    places = " and ".join(each.source or "a suite" for each in (first, task))
    return UsageError(f"Two different tasks have the id {task.id!r}, in {places}. The second is left out.")


def _one(selection: str, assets: Path | None) -> Sequence[Task | UsageError]:
    suites = registry.names("suite")
    if selection in suites:
        return _suite(selection)
    path = Path(selection).expanduser()
    if path.is_file():
        if (tasks := _file(path, assets)) is None:
            raise UsageError(f"{path} is not a task file: those end in .py, .json, .yaml or .yml.")
        return tasks
    if selection and path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file() and _public(file.relative_to(path)))
        if not (tasks := [task for file in files for task in _file(file, assets) or ()]):
            raise UsageError(f"The folder {path} holds no task file.")
        return tasks
    if path.suffix in (".json", ".py", ".yaml", ".yml"):
        beside = (str(file) for file in path.parent.glob(f"*{path.suffix}"))
        raise UsageError(f"There is no file {path}.{nearest(str(path), beside)}")
    if re.fullmatch(r"[\w.]+:\w+", selection):
        return _suite(selection)
    known: dict[str, Task] = {}
    for suite in sorted(suites, key=lambda name: name != "smoke"):  # It is the quickest to load.
        known = {task.id: task for task in _suite(suite)} | known
        if selection in known:
            return [known[selection]]
    if not (matches := [task for name, task in known.items() if fnmatchcase(name, selection)]):
        raise UsageError(f"Unknown task or suite {selection!r}.{nearest(selection, [*suites, *known])}")
    return matches


def _suite(name: str) -> list[Task]:
    function = registry.load("suite", name)
    tasks = list(function()) if callable(function) else []
    if not tasks or not all(isinstance(task, Task) for task in tasks):
        raise UsageError(f"The suite {name!r} must be a function that returns tasks.")
    return [task if task.digest else _with_digest(task, function) for task in tasks]


def _with_digest(task: Task, maker: object) -> Task:
    """For a task that no loader has hashed. `maker` is the function that made it."""
    return replace(task, digest=combined(code_hash(module_of(maker), module_of(task.build)), library_hash()))


def load_tasks(*selections: str | Path) -> list[Task]:
    """The tasks that the command line would select. A suite of your own can be `load_tasks(folder)`."""
    return select(map(str, selections))


def _public(path: Path) -> bool:
    return not any(part.startswith(("_", ".")) for part in path.parts)


def _with_source(task: Task, path: Path) -> Task:
    """An index's tasks keep their own files. Python code may have changed a task that it loaded from elsewhere."""
    return task if task.source and path.suffix != ".py" else replace(task, source=str(path.absolute()))


def _file(path: Path, assets: Path | None) -> list[Task | UsageError] | None:
    for name in registry.names("format"):
        try:
            if (tasks := registry.load("format", name)(path, assets)) is not None:
                return [_with_source(it, path) if isinstance(it, Task) else it for it in tasks]
        except UsageError as refusal:
            return [refusal]
    return None
