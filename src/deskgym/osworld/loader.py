"""Reads OSWorld's task files."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from deskgym.core.errors import UsageError
from deskgym.core.sources import code_hash, combined, library_hash
from deskgym.core.task import OSWORLD_TAG, Benchmark, Task
from deskgym.osworld import checking, needs, schema
from deskgym.osworld.assets import Assets
from deskgym.osworld.translate import scenario

T = TypeVar("T")
MAX_BYTES = 16 << 20
MAX_DEPTH = 64
_MAX_STEPS = 15  # The default of OSWorld's run scripts.
UBUNTU = Benchmark(name="OSWorld", size=369, protocol="osworld", image="osworld-", human_score=0.7236, human_year=2024)
WINDOWS = Benchmark(name="OSWorld on Windows", size=49, protocol="osworld", image="osworld-")
DOMAINS = re.compile(
    r"chrome|gimp|libreoffice_(calc|impress|writer)|multi_apps?|os|thunderbird|vlc|vs_code|excel|ppt|word"
)
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        containers = (each for each in level if isinstance(each, dict | list))
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    return bool(level)


def storable(value: T) -> T:
    """Raises `ValueError` if parsed JSON holds half a character, which JSON can escape and nothing can store."""
    json.dumps(value, ensure_ascii=False).encode()
    return value


def read_json(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than {MAX_BYTES >> 20} MiB.")
        value = storable(json.loads(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None
    if _too_deep(value):
        raise UsageError(f"{path} is nested more than {MAX_DEPTH} levels deep.")
    return value


def has_windows_paths(task: Any) -> bool:
    """No field names a task's system."""
    return '"C:\\\\' in json.dumps(task, default=str)


def is_published(domain: str, name: str) -> bool:
    """Whether it is named as the benchmark's own tasks are."""
    return bool(DOMAINS.fullmatch(domain) and UUID.fullmatch(name))


def task_hash(raw: Any) -> str:
    """Return a hash of a task file's content, and of deskgym's code that sets such a task up and grades it."""
    return combined(json.dumps(raw, sort_keys=True, default=str), library_hash("data_tasks", "osworld"))


def task(raw: Any, path: Path, assets: Path | None) -> Task:
    """`raw` is the content of the file at `path`."""
    file = schema.parse(raw, str(path))
    checking.check(file, str(path))
    folder = path.absolute().parent
    windows = folder.parent.name == "examples_windows" or has_windows_paths(raw)
    web = needs.web(file)
    return Task(
        id=file.id,
        domain=folder.name,
        build=partial(scenario, file, Assets(file.id, assets, folder)),
        max_steps=_MAX_STEPS,
        needs=frozenset(["windows" if windows else "linux", *["network"] * bool(web), *["root"] * needs.root(file)]),
        why={"network": web} if web else {},
        tags=frozenset({OSWORLD_TAG}),
        digest=combined(task_hash(raw), code_hash(*needs.modules(file))),
        benchmark=(WINDOWS if windows else UBUNTU) if is_published(folder.name, file.id) else None,
    )
