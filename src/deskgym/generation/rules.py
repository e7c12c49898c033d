"""What a generated task may hold. Whatever would make this machine read, fetch or compute anything is refused."""

import re
from pathlib import Path
from typing import Any

from deskgym.core.errors import ActionError, UsageError
from deskgym.core.task import Task
from deskgym.data_tasks import loader, reading
from deskgym.data_tasks.schema import Fields
from deskgym.env.extras import Extras
from deskgym.env.parsing import parse

MAX_TURNS, MAX_PARTS = 40, 10
_FIELDS = ("name", "instruction", "files", "config", "eval", "solution", "near_misses", "alternatives")
_STEPS = {
    "execute": {"command", "shell"},
    "launch": {"command", "shell"},
    "open": {"path"},
    "activate_window": {"window_name"},
}


def _is_allowed(step: object) -> bool:
    match step:
        case {"type": str(kind), "parameters": dict(given)}:
            return kind in _STEPS and given.keys() <= _STEPS[kind]
    return False


def proposal(file: Path) -> dict[str, Any]:
    """Raises `UsageError`, with a reason that is meant for the model."""
    if not isinstance(raw := reading.read(file), dict):
        raise UsageError("The block must hold one task, as keys with values.")
    if unknown := [key for key in raw if key not in _FIELDS]:
        raise UsageError(f"{unknown[0]!r:.60} is not allowed. The fields are {', '.join(_FIELDS)}.")
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,59}", str(raw.get("name", ""))):
        raise UsageError("name must be lower-case words with hyphens, such as sum-prices.")
    for key in ("config", "eval", "near_misses", "alternatives"):
        if isinstance(raw.get(key), list) and len(raw[key]) > MAX_PARTS:
            raise UsageError(f"{key} holds at most {MAX_PARTS} items.")
    steps = raw.get("config") or []
    if not (isinstance(steps, list) and all(map(_is_allowed, steps))):
        known = "; ".join(f"{kind} with {' and '.join(sorted(names))}" for kind, names in _STEPS.items())
        raise UsageError(f"config is a list of steps, each with a type and parameters: {known}.")
    return raw


def provable(file: Path) -> Task:
    """The task in a file that `proposal` has let through, if its proof would show that each check can fail."""
    (task,) = loader.load(file, None) or []
    assert isinstance(task, Task)
    fields = Fields.model_validate(reading.read(file))
    for check in fields.eval:
        if check.type == "human" or check.matches:  # A regular expression would run here, and can take for ever.
            raise UsageError("A check may neither be of the type human nor have `matches`.")
    if not fields.solution or not fields.near_misses:
        raise UsageError("A task needs a solution and near misses.")
    names = fields.check_names()
    if unbroken := set(names).difference(*(miss.breaks or names for miss in fields.near_misses)):
        raise UsageError(f"No near miss breaks the check {min(unbroken)!r}, so nothing shows that it can fail.")
    for turns in filter(None, [fields.solution, *(it.solution for it in (*fields.near_misses, *fields.alternatives))]):
        if len(turns) > MAX_TURNS:
            raise UsageError(f"A solution has at most {MAX_TURNS} turns.")
        try:
            for turn in turns:
                Extras(input_only=True).permit(parse(turn))
        except ActionError as error:
            raise UsageError(f"A solution uses only mouse and keyboard. {error}") from None
    return task
