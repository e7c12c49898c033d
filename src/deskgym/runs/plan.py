"""A run's manifest: made for a new run, or checked and extended for a resumed one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version

from deskgym.core.desktop import Provider
from deskgym.core.errors import Unavailable, UsageError, during
from deskgym.core.task import Task
from deskgym.providers import extended_images
from deskgym.runs.fingerprints import fingerprints, is_built_in
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Key, Manifest, PlannedTask, Result, Settings
from deskgym.runs.repair import repair

_IF_ONLY_GRADING = "If only the grading has changed, run `deskgym regrade` on this folder first, and then resume."


def plan(
    tasks: Sequence[Task], seeds: Sequence[int], settings: Settings, image: str, extended: Mapping[str, str]
) -> Manifest:
    """`extended` has the image of each task that has one of its own."""
    planned = {
        task.id: PlannedTask(
            domain=task.domain,
            version=task.version,
            digest=task.digest,
            max_steps=settings.max_steps or task.max_steps,
            seeds=tuple(seeds),
            benchmark=task.benchmark,
            source=task.source,
            image=extended.get(task.id, ""),
            tags=tuple(sorted(task.tags)),
            input_only=task.input_only,
        )
        for task in tasks
    }
    return Manifest(
        deskgym=version("deskgym"), created=datetime.now(UTC), image=image, settings=settings, tasks=planned
    )


def _facts(manifest: Manifest) -> dict[str, object]:
    settings = manifest.settings.model_dump()
    facts = {"deskgym version": manifest.deskgym, "image": manifest.image, **settings.pop("desktop")}
    options = {f"option {name}": value for name, value in settings.pop("options").items()}
    sources = {f"hash of the {name}": value for name, value in settings.pop("sources").items()}
    facts |= settings | options | sources
    facts |= {f"image of the task {name}": task.image for name, task in manifest.tasks.items() if task.image}
    return facts | {
        f"hash of the task {name}": task.digest[:12] for name, task in manifest.tasks.items() if task.digest
    }


def differences(one: Manifest, other: Manifest) -> list[str]:
    """Whatever shapes a score and is unlike in the two."""
    first, second = _facts(one), _facts(other)
    if one.settings.agent == other.settings.agent:  # A user's agent has only the options that were given.
        for key in (key for key in sorted(first.keys() ^ second.keys()) if key.startswith("option ")):
            first.setdefault(key, None)
            second.setdefault(key, None)
    return [f"{key} ({value} and {second[key]})" for key, value in first.items() if second.get(key, value) != value]


def resume(stored: Manifest, wanted: Manifest) -> Manifest:
    """More tasks and seeds may be added. Anything else would mix unlike scores in one folder."""
    if unlike := differences(stored, wanted):
        advice = f" {_IF_ONLY_GRADING}" if all(item.startswith("hash of the task") for item in unlike) else ""
        told = "; ".join(unlike[:5])
        raise UsageError(f"The run in this folder differs in {told}: choose another with --out.{advice}")
    tasks = dict(stored.tasks)
    for name, task in wanted.tasks.items():
        if (old := tasks.get(name)) and (old.version, old.max_steps) != (task.version, task.max_steps):
            told = f"the version or the step limit of the task {name}"
            raise UsageError(f"The run in this folder differs in {told}: choose another with --out.")
        seeds = {*task.seeds, *(tasks[name].seeds if name in tasks else ())}
        tasks[name] = task.model_copy(update={"seeds": tuple(sorted(seeds))})
    return stored.model_copy(update={"tasks": tasks})


def _require_same_data(task: Task, seeds: Sequence[int], results: Mapping[Key, Result]) -> None:
    """Raise `UsageError` if the task now gives other data for a seed that has been played."""
    played = (result for seed in seeds if (result := results.get((task.id, seed))) and result.fingerprints)
    for result in played:
        try:
            with during("task"):
                now = fingerprints(task, task.scenario(result.seed))
        except Unavailable:  # It cannot be played now either, so no unlike score is added.
            return
        if result.fingerprints and now != result.fingerprints:
            part = "grading" if now.content == result.fingerprints.content else "content"
            told = f"The run in this folder differs in the {part} of the task {task.id}, on seed {result.seed}"
            raise UsageError(f"{told}: choose another with --out." + f" {_IF_ONLY_GRADING}" * (part == "grading"))


@contextmanager
def begun(
    folder: RunFolder, tasks: Sequence[Task], seeds: Sequence[int], settings: Settings, provider: Provider
) -> Iterator[None]:
    """The folder is this process's, and has the manifest."""
    manifest = plan(tasks, seeds, settings, provider.prepare(), extended_images(tasks, provider))
    with folder.locked():
        # Until there is a result, a mistyped model can be put right.
        if folder.exists("manifest.json") and (results := repair(folder)):
            manifest = resume(folder.manifest(), manifest)
            for task in tasks:
                if not is_built_in(task):  # Those read no files, so their hashes say all.
                    _require_same_data(task, manifest.tasks[task.id].seeds, results)
            del results  # A large run's results should not stay in memory.
        folder.write("manifest.json", manifest, durable=True)
        folder.write("packages.json", json.dumps(provider.packages(), indent=1).encode())
        yield
