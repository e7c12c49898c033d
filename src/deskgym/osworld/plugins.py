"""Users' own steps, getters and metrics."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from deskgym.osworld.context import Context
from deskgym.osworld.parts import GETTERS, METRICS, STEPS, Function, Part


def register_step(function: Function) -> Function:
    """Add `function(context, **parameters)` as a step, under the function's name."""
    STEPS.replace(Part(function.__name__, function))
    return function


def register_getter(function: Callable[[Context, dict[str, Any]], Any]) -> Callable[[Context, dict[str, Any]], Any]:
    """Add `function(context, config)` as a getter, under the function's name without a leading `get_`."""
    name = function.__name__.removeprefix("get_")

    @wraps(function, assigned=("__module__", "__name__", "__doc__"))
    def getter(context: Context, /, **keys: object) -> Any:
        return function(context, {"type": name, **keys})

    del getter.__wrapped__  # Task files are held to the signature of `getter`.
    GETTERS.replace(Part(name, getter))
    return function


def register_metric(function: Function) -> Function:
    """Add `function(result[, expected], **options)`, which returns a number or a `Verdict`, as a metric."""
    METRICS.replace(Part(function.__name__, function))
    return function
