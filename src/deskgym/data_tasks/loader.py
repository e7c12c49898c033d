"""Loads data tasks and OSWorld's index files."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from pydantic import ValidationError

from deskgym.core.errors import UsageError, nearest
from deskgym.core.grade import all_or_nothing
from deskgym.core.sources import combined
from deskgym.core.task import Scenario, Task, with_state_found
from deskgym.core.validation import explain
from deskgym.data_tasks import reading
from deskgym.data_tasks.schema import Fields
from deskgym.desktop import setup
from deskgym.osworld import loader as osworld
from deskgym.osworld.index import task_files

_LISTS_OF_A_TASK = {"tags", "eval", "solution", "near_misses", "alternatives", "config", "related_apps"}


def _scenario(build: Callable[[Random], Scenario], fields: Fields, names: list[str], rng: Random) -> Scenario:
    scenario = build(rng)
    if fields.eval:
        scenario = replace(scenario, checks=fields.checks(), feasible=True, combine=all_or_nothing, extra_scores=())
    return replace(
        scenario,
        setup=[setup.write_files(fields.files), *scenario.setup],
        solution=scenario.solution if fields.solution is None else fields.solution,
        near_misses=[miss.near_miss(names) for miss in fields.near_misses],
        alternatives=[variant.alternative() for variant in fields.alternatives],
    )


def _fields(raw: Any, path: Path) -> Fields:
    try:
        return Fields.model_validate(raw)
    except ValidationError as error:
        raise UsageError(f"{path} is not a valid task: {explain(error)}.") from None


def _check_names(fields: Fields, raw: Any, path: Path) -> list[str]:
    functions = None if fields.eval else raw["evaluator"]["func"]
    names = fields.check_names() or ([functions] if isinstance(functions, str) else list(functions or ()))
    for number, miss in enumerate(fields.near_misses):
        at = f"{path} is not a valid task: near_misses.{number}.breaks"
        if not miss.breaks and len(set(names)) > 1:
            raise UsageError(f"{at}: say which of {', '.join(names)}.")
        if unknown := [name for name in miss.breaks if name not in names]:
            raise UsageError(f"{at}: no check is called {unknown[0]!r}.{nearest(unknown[0], names)}")
    return names


def _with_eval(raw: dict[str, Any], path: Path, assets: Path | None) -> Task:
    """OSWorld's part is then the set-up alone. Unlike there, the id may be left out, or hold slashes."""
    name = raw.get("id") or path.stem
    if not isinstance(name, str):
        raise UsageError(f"{path} is not a valid task: id: Input should be a valid string.")
    task = osworld.task(raw | {"id": name.replace("/", "."), "evaluator": {"func": "infeasible"}}, path, assets)
    digest = combined(json.dumps(raw, sort_keys=True), task.digest)
    return replace(task, id=name, digest=digest, tags=frozenset(), max_steps=Task.max_steps, benchmark=None)


def _task(raw: Any, path: Path, assets: Path | None) -> Task:
    fields = _fields(raw, path)
    task = _with_eval(raw, path, assets) if fields.eval else osworld.task(raw, path, assets)
    if not fields.model_fields_set:
        return task
    task = replace(
        task,
        domain=fields.domain or task.domain,
        build=partial(_scenario, task.build, fields, _check_names(fields, raw, path)),
        version=fields.version,
        max_steps=fields.max_steps or task.max_steps,
        tags=task.tags | set(fields.tags),
        image=fields.image.extension() if fields.image else None,
        initial_state=fields.initial_state,
        clock=fields.clock,
        input_only=fields.input_only,
    )
    return with_state_found(task, path)


def _listed(domain: str, path: Path, assets: Path | None) -> Task | UsageError:
    """Load a task of an index. Unless its file names a domain, it has the index's, whatever its folder is called."""
    try:
        task = _task(reading.read(path), path, assets)
    except UsageError as refusal:
        return refusal
    path = path.absolute()
    return replace(task, domain=domain if task.domain == path.parent.name else task.domain, source=str(path))


def _is_index(raw: Any) -> bool:
    """Ids by domain. A task that lacks its instruction may hold nothing but lists too."""
    if not isinstance(raw, dict) or raw.keys() <= _LISTS_OF_A_TASK:
        return False
    return all(isinstance(ids, list) and all(isinstance(name, str) for name in ids) for ids in raw.values())


def load(path: Path, assets: Path | None) -> list[Task | UsageError] | None:
    """The task in a JSON or YAML file, or the tasks of an index, which are in folders beside it."""
    if path.suffix.lower() not in reading.SUFFIXES:
        return None
    raw = reading.read(path)
    if not _is_index(raw):
        return [_task(raw, path, assets)]
    if not any(raw.values()):
        raise UsageError(f"The index {path} lists no task.")
    return [_listed(domain, file, assets) for (domain, _), file in task_files(raw, path.parent).items()]
