"""From what the user names to tasks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from deskgym.core import registry
from deskgym.core.errors import UsageError, nearest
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
        return list(registry.load("suite", selection)())
    path = Path(selection).expanduser()
    if path.is_file():
        if (tasks := _file(path, assets)) is None:
            raise UsageError(f"{path} is not a task file: those end in .py or .json.")
        return tasks
    if selection and path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file() and _public(file.relative_to(path)))
        if not (tasks := [task for file in files for task in _file(file, assets) or ()]):
            raise UsageError(f"The folder {path} holds no task file.")
        return tasks
    if path.suffix in (".json", ".py"):
        beside = (str(file) for file in path.parent.glob(f"*{path.suffix}"))
        raise UsageError(f"There is no file {path}.{nearest(str(path), beside)}")
    known = {task.id: task for suite in suites for task in registry.load("suite", suite)()}
    if not (matches := [task for name, task in known.items() if fnmatchcase(name, selection)]):
        raise UsageError(f"Unknown task or suite {selection!r}.{nearest(selection, [*suites, *known])}")
    return matches


def _public(path: Path) -> bool:
    return not any(part.startswith(("_", ".")) for part in path.parts)


def _file(path: Path, assets: Path | None) -> list[Task | UsageError] | None:
    for name in registry.names("format"):
        try:
            if (tasks := registry.load("format", name)(path, assets)) is not None:
                return list(tasks)
        except UsageError as refusal:
            return [refusal]
    return None
