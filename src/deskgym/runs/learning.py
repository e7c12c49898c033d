"""Skills for the planner, from the episodes of a run that passed."""

import gzip
import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from filelock import FileLock

from deskgym.agents.planner.skills import MAX_STEPS, Library, Skill
from deskgym.core.errors import UsageError
from deskgym.core.observation import Box
from deskgym.runs.folder import RunFolder, attempt_path
from deskgym.runs.records import Result, Step

_CLICKS = {("left", 1): "click", ("left", 2): "double_click", ("right", 1): "right_click"}
_MAX_NAMED_AREA = 100_000


def _named(point: Sequence[int] | None, tree: list[dict[str, Any]]) -> str:
    """The smallest element there that has a name. A point means little on another screen."""
    if not point:
        return ""
    boxes = [(Box(*row["box"]), row["name"]) for row in tree if row["box"] and row["name"] and not row["covered"]]
    found = [(box.width * box.height, name) for box, name in boxes if box.holds(*point)]
    return repr(min(found)[1]) if found and min(found)[0] < _MAX_NAMED_AREA else str(tuple(point))


def _written(action: dict[str, Any], tree: list[dict[str, Any]]) -> str:
    """As an element action. Waits and endings teach nothing."""
    target = _named(action.get("target"), tree)
    match action:
        case {"type": "click", "button": button, "count": count, "modifiers": held}:
            name = _CLICKS.get((button, count))
            more = [f"button={button!r}, count={count}"] * (not name) + [f"modifiers={held!r}"] * bool(held)
            return f"{name or 'click'}({', '.join(filter(None, [target, *more]))})"
        case {"type": "move"}:
            return f"move({target})"
        case {"type": "drag", "start": start}:
            return f"drag({', '.join(filter(None, [_named(start, tree), target]))})"
        case {"type": "scroll", "dx": dx, "dy": dy}:
            return f"scroll({', '.join(filter(None, [str(dy), target, f'dx={dx}' * bool(dx)]))})"
        case {"type": "press", "keys": keys, "count": count}:
            return f"press({'+'.join(keys)!r}{f', count={count}' * (count > 1)})"
        case {"type": "code", "source": source}:
            return str(source)
        case {"type": "wait" | "done" | "fail"}:
            return ""
    return f"{action['type']}({next(value for key, value in action.items() if key != 'type')!r})"


def _whole(folder: RunFolder, result: Result, steps: Sequence[Step]) -> Iterator[str]:
    for before, step in pairwise(steps):
        if isinstance(step.turn, str) and not step.error and step.actions[-1]["type"] not in ("done", "fail"):
            yield step.turn
            continue
        tree = []
        if name := before.files.get("elements"):
            tree = json.loads(gzip.decompress((folder.path / attempt_path(result) / Path(name).name).read_bytes()))
        for place, action in enumerate(step.actions[: -1 if step.error else None]):
            yield _written(action, [] if place else tree)


def _skills(folder: RunFolder, result: Result) -> Iterator[Skill]:
    """The sub-goals that a planner reached; of any other agent, the whole task."""
    steps = folder.steps(result)
    reached = [(note["goal"], note["steps"]) for step in steps for note in step.notes.get("reached", ())]
    for goal, taken in reached or [(result.instruction, list(filter(None, _whole(folder, result, steps))))]:
        if goal and 0 < len(taken) <= MAX_STEPS:
            yield Skill(goal=goal, steps=tuple(taken), task=result.task)


def learn(runs: Sequence[Path], file: Path) -> tuple[int, int]:
    """Add to the library in `file`. Returns how many skills it had, and has now."""
    found = []
    for folder in map(RunFolder, runs):
        passed = (each for each in folder.results().values() if each.score == 1 and each.ending != "gave-up")
        found += [skill for result in passed for skill in _skills(folder, result)]
    try:
        with FileLock(file.with_name(f".{file.name}.lock")):
            before = Library.read(file) if file.exists() else Library()
            RunFolder(file.parent).write(file.name, after := before.grown(found), durable=True)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot write the skills to {file}: {error}") from None
    return len(before.skills), len(after.skills)
