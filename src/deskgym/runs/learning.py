"""Skills for the planner, from the episodes of a run that passed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from deskgym.agents.planner.skills import Library, Skill
from deskgym.core.actions import Action, Done, Fail, Point, Selector, Wait
from deskgym.core.errors import UsageError
from deskgym.core.observation import Element
from deskgym.env.spelling import spelled
from deskgym.runs.folder import RunFolder, attempt_path
from deskgym.runs.records import Result, Step
from deskgym.runs.stored import StoredRun, actions_of

_MAX_NAMED_AREA, _MAX_NAME = 100_000, 200


def _element_at(point: Point, tree: Sequence[Element]) -> Selector | Point:
    """The smallest that has a name. A point means little on another screen."""
    named = [(it.box, it.name) for it in tree if it.box and 0 < len(it.name) <= _MAX_NAME and not it.covered]
    found = [(box.width * box.height, name) for box, name in named if box.holds(*point)]
    return Selector(name=min(found)[1]) if found and min(found)[0] < _MAX_NAMED_AREA else point


def _with_names(action: Action, tree: Sequence[Element]) -> Action:
    places = {field: at for field in ("start", "target") if isinstance(at := getattr(action, field, None), tuple)}
    return action.model_copy(update={field: _element_at(at, tree) for field, at in places.items()})


def _taken(folder: StoredRun, result: Result, steps: Sequence[Step]) -> Iterator[str]:
    """What was done. Waits and endings teach nothing."""
    for before, step in pairwise(steps):
        actions = actions_of(step)
        if isinstance(step.turn, str) and not step.error and actions and not isinstance(actions[-1], Done | Fail):
            yield step.turn
            continue
        tree = folder.elements(attempt_path(result), before)
        for place, action in enumerate(actions[: -1 if step.error else None]):
            if not isinstance(action, Wait | Done | Fail):
                yield spelled(_with_names(action, () if place else tree))


def _skills(folder: StoredRun, result: Result) -> Iterator[Skill]:
    """The sub-goals that a planner reached; of any other agent, the whole task."""
    steps = folder.steps(result)
    reached = [note for step in steps for note in step.notes.get("reached", ()) if isinstance(note, dict)]
    for way in reached or [{"goal": result.instruction, "steps": list(_taken(folder, result, steps))}]:
        with suppress(ValidationError):  # A way of no steps, or of too many, is no skill.
            yield Skill.model_validate(way | {"task": result.task})


def learn(runs: Sequence[Path], file: Path) -> tuple[int, int]:
    """Add to the library in `file`. Returns how many skills it had, and has now."""
    found = []
    for folder in map(StoredRun, runs):
        passed = (each for each in folder.results().values() if each.score == 1 and each.ending != "gave-up")
        found += [skill for result in passed for skill in _skills(folder, result)]
    try:
        with FileLock(file.with_name(f".{file.name}.lock")):
            before = Library.read(file) if file.exists() else Library()
            RunFolder(file.parent).write(file.name, after := before.grown(found), durable=True)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot write the skills to {file}: {error}") from None
    return len(before.skills), len(after.skills)
