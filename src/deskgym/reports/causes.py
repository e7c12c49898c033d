"""Why an episode probably failed."""

from collections.abc import Sequence
from typing import NamedTuple

from deskgym.core.grade import INFEASIBLE, Grade
from deskgym.reports.metrics import recoveries
from deskgym.runs.records import PERSON, Cause, Result, Review

CAUSES: dict[Cause, str] = {
    "planning": "Planning",
    "perception": "Perception",
    "execution": "Execution",
    "application": "Not knowing the application",
    "disturbance": "Disturbance not handled",
    "gave-up": "Gave up",
    "out-of-steps": "Out of steps",
}
SIGNALS = "signals"
_SIGNS: dict[Cause, tuple[str, ...]] = {
    "perception": ("no-effect", "typing-no-target", "dialog-ignored"),
    "execution": ("invalid-action",),
    "application": ("no-such-element", "loop"),
}
_TELLING_SHARE = 0.2
"""Of the turns. It is a rule of thumb."""


class Diagnosis(NamedTuple):
    cause: Cause
    reason: str
    by: str = SIGNALS
    """Or `person`, or a model's name."""

    @property
    def automatic(self) -> bool:
        return self.by != PERSON


def _from_signals(result: Result, grade: Grade) -> Diagnosis:
    """The first rule that applies."""
    infeasible = next((check for check in grade.checks if check.name == INFEASIBLE), None)
    if result.ending == "crashed":
        return Diagnosis("execution", f"The agent's code crashed: {result.reason}")
    if missed := [each for each in recoveries(result.history, grade) if not each["recovered"]]:
        return Diagnosis("disturbance", f"It did not recover from {missed[0]['name']} at step {missed[0]['step']}.")
    if infeasible and not infeasible.passed:
        return Diagnosis("planning", "It did not notice that the task cannot be done.")
    if result.ending == "refused" or (result.ending == "gave-up" and not infeasible):
        return Diagnosis("gave-up", f"It {result.ending.replace('-', ' ')} at step {result.steps}.")
    if result.ending in ("unparsable", "wrecked"):
        said = "It wrecked its desktop." if result.ending == "wrecked" else "Its replies held no action."
        return Diagnosis("execution", said)
    if grade.questions.missed:
        return Diagnosis("planning", f"It did not ask about {', '.join(grade.questions.missed)}.")
    slips = {cause: {it: result.mistakes[it] for it in _SIGNS[cause] if result.mistakes.get(it)} for cause in _SIGNS}
    # A loop is counted once for three turns.
    turns = {cause: sum(slips[cause].values()) + 2 * slips[cause].get("loop", 0) for cause in slips}
    cause = max(reversed(turns), key=turns.__getitem__)
    if turns[cause] and turns[cause] >= _TELLING_SHARE * result.steps:
        counts = ", ".join(f"{sign} {count}" for sign, count in slips[cause].items())
        return Diagnosis(cause, f"In {result.steps} steps: {counts}.")
    if result.ending in ("out-of-steps", "out-of-time"):
        return Diagnosis("out-of-steps", f"It was {result.ending.replace('-', ' ')} after {result.steps} steps.")
    return Diagnosis(
        "planning", f"It stopped at step {result.steps} with the task undone, and few slips are on record."
    )


def diagnose(result: Result, reviews: Sequence[Review] = ()) -> Diagnosis | None:
    """None unless it was scored below 1. A person's word counts before a model's, and that before the signals."""
    if result.score is None or result.score == 1 or not result.grade:
        return None
    for review in sorted(reviews, key=lambda review: (review.by == PERSON, review.created), reverse=True):
        if review.cause:
            return Diagnosis(review.cause, review.note, review.by)
    return _from_signals(result, result.grade)
