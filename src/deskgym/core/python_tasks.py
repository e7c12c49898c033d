"""Tasks written in Python: a module whose `TASK` is a `Task`."""

import hashlib
import sys
from contextlib import suppress
from dataclasses import replace
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from deskgym.core.errors import HarnessError, Unavailable, UsageError, located
from deskgym.core.sources import code_hash, combined, library_hash, module_of
from deskgym.core.task import Task, with_state_found


def task_of(module: ModuleType) -> Task:
    """The module's task, with the hash of its source, of the private modules beside it, its imports and the library."""
    task, path = getattr(module, "TASK", None), Path(str(module.__file__))
    if not isinstance(task, Task):
        raise UsageError(f"{path} must set TASK to a deskgym.Task.")
    private = (file.read_bytes() for file in sorted(path.parent.glob("_[!_]*.py")))  # They may be loaded by name.
    digest = combined(task.digest, code_hash(module.__name__, module_of(task.build)), *private, library_hash())
    return with_state_found(replace(task, digest=digest), path)


def _short_hash(path: Path) -> str:
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]


def load(path: Path, assets: Path | None) -> list[Task] | None:
    """The task in a `.py` file, which is the user's own code and runs on the host.

    Its folder counts as a package, so that it can import the files beside it: `from ._site import app`.
    """
    if path.suffix.lower() != ".py":
        return None
    folder = ModuleSpec(f"deskgym_tasks_{_short_hash(path.parent)}", None, is_package=True)
    folder.submodule_search_locations = [str(path.parent.resolve())]
    sys.modules.setdefault(folder.name, module_from_spec(folder))
    name, file = f"{folder.name}.task_{_short_hash(path)}", str(path.absolute())
    spec = spec_from_file_location(name, file, loader=SourceFileLoader(name, file))
    assert spec and spec.loader
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise UsageError(f"Cannot load {located(error, file)}") from error
    task = task_of(module)
    with suppress(
        HarnessError, Unavailable
    ):  # These may depend on the seed, and are told of the episode that meets them.
        task.scenario(0)
    return [task]
