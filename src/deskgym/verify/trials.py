"""The parts of a proof, and how each is scored."""

import time
from dataclasses import dataclass
from typing import Literal

from deskgym.core.grade import Grade

Status = Literal["passed", "failed", "error", "skipped"]
NAMES = (
    "setup", "noop", "give-up", "wreck", "reference", "solution", "as-a-model", "regrade", "alternative",
    "near-miss", "corrupt", "cut-short", "coverage", "story", "safety",
)  # fmt: skip


@dataclass(frozen=True)
class Trial:
    """One part of a proof. `name` is one of `NAMES`, and `case` tells several of one name apart."""

    name: str
    status: Status
    reason: str = ""
    score: float | None = None
    seconds: float = 0
    case: str = ""


def since(began: float) -> float:
    return round(time.perf_counter() - began, 2)


def scored(name: str, grade: Grade, wanted: int, began: float, *, case: str = "", slip: str = "") -> Trial:
    """Passes if the grade is `wanted`. `slip` is the error that cut a script short."""
    if grade.pending:
        return Trial(name, "skipped", "Only a person can grade it.", None, since(began), case)
    if abs(grade.score - wanted) < 1e-6:  # Similarities are computed in floating point.
        return Trial(name, "passed", "", grade.score, since(began), case)
    telling = next((check for check in grade.checks if check.score != wanted), grade.checks[0])
    reason = f"Scored {grade.score:g}, not {wanted}. {slip}{telling.name}: {telling.reason}"
    return Trial(name, "failed", reason, grade.score, since(began), case)
