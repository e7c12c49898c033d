"""From what the user names to tasks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from deskgym.core import registry
from deskgym.core.errors import UsageError, nearest
from deskgym.core.sources import code_hash, combined, library_hash, module_of
from deskgym.core.task import Task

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
            if isinstance(task, UsageError):
                if refused is None:
                    raise task
                refused.append(str(task))
                continue
            if systems := task.id in chosen and (task.needs - chosen[task.id].needs) & _SYSTEMS:
                task = replace(task, id=f"{task.id}@{min(systems)}")  # OSWorld's Windows tasks reuse its Ubuntu ids.
            if chosen.setdefault(task.id, task).digest != task.digest:
                raise UsageError(f"Two different tasks have the id {task.id!r}.")
    return list(chosen.values())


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


def _file(path: Path, assets: Path | None) -> list[Task | UsageError] | None:
    for name in registry.names("format"):
        try:
            if (tasks := registry.load("format", name)(path, assets)) is not None:
                return [replace(it, source=str(path.absolute())) if isinstance(it, Task) else it for it in tasks]
        except UsageError as refusal:
            return [refusal]
    return None
