"""Checks a task that a program passes in, whose steps, getters and metrics may be the program's own."""

import logging
from collections.abc import Callable
from typing import Any

from deskgym.core.errors import Unavailable, UsageError
from deskgym.osworld import checking, needs, schema
from deskgym.osworld.api.evaluators import getters, metrics
from deskgym.osworld.assets import Assets
from deskgym.osworld.loader import has_windows_paths
from deskgym.osworld.schema import Getter, TaskFile

_GRANT = "--network, network=True or DESKGYM_NETWORK=1"
logger = logging.getLogger("desktopenv.env")


class UnknownName(UsageError, AttributeError):
    """Also the exception that OSWorld raises for an unknown metric or getter."""


class Malformed(UsageError, AssertionError):
    """Also the exception that OSWorld raises for lists of unequal length or an unknown step."""


def _without_own(file: TaskFile, own_step: Callable[[str], bool]) -> TaskFile:
    """A copy with harmless built-in parts in place of the program's, of whose parameters and needs nothing is known."""
    file, anything = file.model_copy(deep=True), Getter.model_validate({"type": "rule", "rules": {}})
    for _, step in file.steps():
        if own_step(step.type):
            step.type, step.parameters = "sleep", {"seconds": 0}
    for entry in file.evaluator.entries:
        if getters.is_custom(entry.result.type):
            entry.result = anything
        if entry.expected and getters.is_custom(entry.expected.type):
            entry.expected = anything
        if metrics.is_custom(entry.func):
            entry.func, entry.expected, entry.options = "exact_match", entry.expected or anything, {}
    return file


def checked(raw: Any, source: str, own_step: Callable[[str], bool]) -> TaskFile:
    """The task, as far as it uses registered parts. Raises a `UsageError` that names the faulty field."""
    try:
        file = _without_own(schema.parse(raw, source), own_step)
        checking.check(file, source)
    except UsageError as error:
        unknown = "unknown metric" in str(error) or "unknown getter" in str(error)
        raise (UnknownName if unknown else Malformed)(str(error)) from None
    return file


def offline(why: str) -> Unavailable:
    return Unavailable(f"The task needs the internet ({_GRANT}): {why}.")


def require(file: TaskFile, assets: Assets, *, network: bool, windows: bool) -> None:
    """Fetch what the task needs. Raises `Unavailable` if it certainly needs more than there is."""
    if not windows and has_windows_paths(file.model_dump()):
        raise Unavailable("The task needs Windows.")
    if not network and (why := needs.known_web(file)):
        raise offline(why)
    if not network and (why := needs.guessed_web(file)):
        logger.warning("The task %s may need the internet, which its desktop lacks (%s): %s.", file.id, _GRANT, why)
    needs.prepare(file, assets)
