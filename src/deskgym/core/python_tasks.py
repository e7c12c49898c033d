"""Tasks written in Python: a module whose `TASK` is a `Task`."""

import hashlib
import sys
from dataclasses import replace
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from deskgym.core.errors import UsageError
from deskgym.core.task import Task


def task_of(module: ModuleType) -> Task:
    """The module's task, with the hash of the module's source."""
    task = getattr(module, "TASK", None)
    if not isinstance(task, Task):
        raise UsageError(f"{module.__file__} must set TASK to a deskgym.Task.")
    return replace(task, digest=hashlib.sha256(Path(str(module.__file__)).read_bytes()).hexdigest())


def load(path: Path, assets: Path | None) -> list[Task] | None:
    """The task in a `.py` file, which is the user's own code and runs on the host."""
    if path.suffix.lower() != ".py":
        return None
    name = "deskgym_task_" + hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]
    spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
    assert spec and spec.loader
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise UsageError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
    return [task_of(module)]
