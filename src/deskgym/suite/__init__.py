"""The built-in tasks: a folder for each domain, and a module for each task."""

import pkgutil
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from importlib import import_module

from deskgym.core.python_tasks import task_of
from deskgym.core.task import Task

_LONG = f"{__name__}.long."
_CORE_CLOCK = datetime(2025, 12, 31, 10)  # The material is dated throughout 2025, and its plans are for 2026.
_WORKFLOW_CLOCK = datetime(2025, 4, 30, 10)  # The day that their instructions name.
_SMOKE = """
calc.line_totals chromium.bookmark_supplier gimp.shrink_picture impress.drop_slide multi.tracking_number
system.archive_report thunderbird.file_invoice vlc.snapshot_prefix vscode.raise_timeout writer.rename_client
"""


def _tasks(modules: Iterable[str], clock: datetime = _CORE_CLOCK) -> list[Task]:
    """Load the modules' tasks, for mouse and keyboard only. Those that name no date of their own get `clock`."""
    tasks = (task_of(import_module(name)) for name in modules)
    return [replace(task, clock=task.clock or clock, input_only=True) for task in tasks]


def smoke() -> list[Task]:
    """One short task of `core` for each domain."""
    return _tasks(f"{__name__}.{name}" for name in _SMOKE.split())


def _modules() -> list[str]:
    modules = pkgutil.walk_packages(__path__, f"{__name__}.")
    return [each.name for each in modules if not each.ispkg and "._" not in each.name]


def core() -> list[Task]:
    """Everyday work in each application, and across them."""
    return _tasks(name for name in _modules() if not name.startswith(_LONG))


def workflows() -> list[Task]:
    """The suite `long`."""
    return _tasks((name for name in _modules() if name.startswith(_LONG)), _WORKFLOW_CLOCK)
