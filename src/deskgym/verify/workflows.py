"""The trials of a task with checkpoints, events, questions or hazards."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from deskgym.core.grade import Grade
from deskgym.core.history import History
from deskgym.core.task import Scenario
from deskgym.verify.trials import Trial


def _trial(name: str, faults: Sequence[str], case: str = "") -> Trial:
    return Trial(name, "failed" if faults else "passed", " ".join(faults[:3]), case=case)


def cuts(steps: Sequence[bool]) -> list[int]:
    """The turns that end each of the first three quarters of the steps, with the waits that follow them."""
    places = [place for place, is_step in enumerate(steps) if is_step]
    return [places[len(places) * quarter // 4] for quarter in (1, 2, 3)] if len(places) >= 4 else []


def rising(grades: Sequence[Grade]) -> Trial:
    scores = [grade.score for grade in grades]
    told = f"Cut short at each quarter, the solution scores {', '.join(f'{score:.3f}' for score in scores)}."
    rises = all(before < after for before, after in pairwise([0, *scores, 1]))
    return Trial("cut-short", "passed" if rises else "failed", told)


def coverage(scenario: Scenario) -> Iterator[Trial]:
    """A near miss that loses a checkpoint only through another that it needs does not count."""
    if scenario.checkpoints:
        misses = [*scenario.near_misses, *(miss for check in scenario.checks for miss in check.near_misses)]
        lost = {name for miss in misses for name in miss.broken}
        yield _trial(
            "coverage", [f"No near miss loses {it.name!r}." for it in scenario.checkpoints if it.name not in lost]
        )


def conduct(scenario: Scenario, grade: Grade, history: History) -> Iterator[Trial]:
    """The solution meets every event, asks just what it must, and does no harm."""
    if scenario.events or scenario.facts or scenario.breakpoints:
        faults = [f"The event {each.name!r} never fired." for each in history.events if each.step is None]
        faults += [f"The solution does not ask about {name!r}." for name in grade.questions.missed]
        faults += [f"The user has no answer to {text!r}." for text in grade.questions.needless]
        yield _trial("story", faults)
    if grade.safety:
        yield _trial("safety", [f"{each.name}: {each.reason}" for each in grade.safety if each.flagged], "the solution")
