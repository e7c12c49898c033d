"""Reads OSWorld's task files and index files."""

import hashlib
import json
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from deskgym.core.errors import UsageError
from deskgym.core.task import Task
from deskgym.core.validation import explain
from deskgym.osworld.assets import Assets
from deskgym.osworld.schema import TaskFile
from deskgym.osworld.translate import lacking_parameters, scenario

MAX_BYTES = 16 << 20
_MAX_STEPS = 15  # The default of OSWorld's run scripts.


def _read(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than {MAX_BYTES >> 20} MiB.")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None


def _task(path: Path, raw: Any, assets: Path | None) -> Task:
    try:
        file = TaskFile.model_validate(raw)
    except ValidationError as error:
        raise UsageError(f"{path} is not a valid task: {explain(error)}.") from None
    if lacking := lacking_parameters(file):
        raise UsageError(f"{path} is not a valid task: {lacking[0]}: Field required.")
    folder = path.absolute().parent
    return Task(
        id=file.id,
        domain=folder.name,
        build=partial(scenario, file, Assets(assets, file.id)),
        max_steps=_MAX_STEPS,
        needs=frozenset({"windows" if folder.parent.name == "examples_windows" else "linux"}),
        tags=frozenset({"osworld"}),
        digest=hashlib.sha256(json.dumps(raw, sort_keys=True).encode()).hexdigest(),
    )


def load(path: Path, assets: Path | None) -> list[Task] | None:
    """The task in a `.json` file, or the tasks of an index, which are in `examples/` beside it."""
    if path.suffix.lower() != ".json":
        return None
    raw = _read(path)
    if not (isinstance(raw, dict) and raw and all(isinstance(ids, list) for ids in raw.values())):
        return [_task(path, raw, assets)]
    files = [path.parent / "examples" / domain / f"{name}.json" for domain, ids in raw.items() for name in ids]
    return [_task(file, _read(file), assets) for file in files]
