"""Importing this registers the built-in tasks with Gymnasium: `calc/line-totals` as `deskgym/calc.line-totals-v2`.

The version is the task's own, which goes up when its scoring changes.
"""

import re
from pathlib import Path
from typing import Any

import gymnasium

from deskgym.core.task import Task
from deskgym.env.making import make
from deskgym.training.curriculum import tasks_of
from deskgym.training.vector import VectorEnvironment, make_vec

__all__ = ["register"]


def _vector(**options: Any) -> VectorEnvironment:
    return make_vec(options.pop("task"), **options)


def _register(name: str, *task: Task) -> str:
    gymnasium.register(
        name,
        f"{make.__module__}:make",
        vector_entry_point=_vector,
        nondeterministic=True,  # A clock is on the screen.
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"task": task[0]} if task else {},
    )
    return name


def register(*selections: str | Path | Task) -> list[str]:
    """Register tasks of your own. Returns their ids."""
    return [
        _register(f"deskgym/{re.sub(r'[^A-Za-z0-9_.-]', '.', task.id)}-v{task.version}", task)
        for task in tasks_of(selections)
    ]


_register("deskgym/Task-v0")
register("core", "long")
