"""A run's manifest: made for a new run, or checked and extended for a resumed one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version

from deskgym.core.desktop import Provider
from deskgym.core.errors import UsageError
from deskgym.core.task import Task
from deskgym.providers import extended_images
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Manifest, PlannedTask, Settings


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
        raise UsageError(f"The run in this folder differs in {'; '.join(unlike[:5])}: choose another with --out.")
    tasks = dict(stored.tasks)
    for name, task in wanted.tasks.items():
        seeds = {*task.seeds, *(tasks[name].seeds if name in tasks else ())}
        tasks[name] = task.model_copy(update={"seeds": tuple(sorted(seeds))})
    return stored.model_copy(update={"tasks": tasks})


@contextmanager
def begun(
    folder: RunFolder, tasks: Sequence[Task], seeds: Sequence[int], settings: Settings, provider: Provider
) -> Iterator[None]:
    """The folder is this process's, and has the manifest."""
    manifest = plan(tasks, seeds, settings, provider.prepare(), extended_images(tasks, provider))
    with folder.locked():
        if folder.exists("manifest.json") and folder.results():  # Until then, a mistyped model can be put right.
            manifest = resume(folder.manifest(), manifest)
        folder.write("manifest.json", manifest, durable=True)
        folder.write("packages.json", json.dumps(provider.packages(), indent=1).encode())
        yield
