"""The built-in tasks: a folder for each domain, and a module for each task."""

import pkgutil
from importlib import import_module

from deskgym.core.python_tasks import task_of
from deskgym.core.task import Task


def _tasks() -> list[Task]:
    modules = pkgutil.walk_packages(__path__, f"{__name__}.")
    return [task_of(import_module(each.name)) for each in modules if not each.ispkg and "._" not in each.name]


def smoke() -> list[Task]:
    """One short task for each kind of application."""
    return [task for task in _tasks() if "smoke" in task.tags]
