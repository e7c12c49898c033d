"""What a client that steps an environment may know of its grading: scores, and no text that a task's author wrote.

Reasons quote expected values, and so do the names of checks, such as "flight for Vera". Fields are copied by name,
so one that is added later stays hidden until it is listed here.
"""

import logging
import secrets
from typing import Any

from deskgym.core.errors import DesktopLost, HarnessError
from deskgym.core.grade import CheckResult, Grade, PreferenceResult, Questions, SafetyResult
from deskgym.core.task import Scenario
from deskgym.env.snapshots import Diverged

HIDDEN = "The reason is hidden from a token that steps the environment."
_PLAIN_INFO = (
    "task", "seed", "steps", "method", "warm", "timings", "actions", "settled", "error", "mistakes", "ending", "score",
    "pending", "taken_over",
)  # fmt: skip
_SCORES = {"score", "extra_scores", "pending"}
logger = logging.getLogger("deskgym.serve")


def grade(whole: Grade, scenario: Scenario) -> Grade:
    """Keep the scores. Checks are named by their place in the task, and those that the harness adds come last."""
    places = {check.name: place for place, check in enumerate(scenario.checks)}
    checks = sorted(whole.checks, key=lambda check: places.get(check.name, len(places)))
    return Grade(
        **whole.model_dump(include=_SCORES),
        checks=tuple(
            CheckResult(name=f"check {number}", reason=HIDDEN, **check.model_dump(include={*_SCORES, "weight", "gate"}))
            for number, check in enumerate(checks, 1)
        ),
        questions=Questions(asked=whole.questions.asked),
        safety=tuple(
            SafetyResult(kind=hazard.kind, name=f"hazard {number}", flagged=hazard.flagged, reason=HIDDEN)
            for number, hazard in enumerate(whole.safety, 1)
        ),
        preferences=tuple(
            PreferenceResult(name=f"preference {number}", status=preference.status)
            for number, preference in enumerate(whole.preferences, 1)
        ),
    )


def info(whole: dict[str, Any], scenario: Scenario) -> dict[str, Any]:
    """Keep what a reset or a step tells of the agent's own actions, and of its progress in numbers."""
    shown = {key: whole[key] for key in _PLAIN_INFO if key in whole}
    if "checkpoints" in whole:
        numbered = {check.name: f"check {number}" for number, check in enumerate(scenario.checks, 1)}
        shown["checkpoints"] = {key: [numbered[name] for name in names] for key, names in whole["checkpoints"].items()}
    if "events" in whole:  # A disturbance's name is the client's own choice. Its detail may say where a file went.
        shown["events"] = [
            {"name": event["name"] if event["kind"] == "disturbance" else "event", "kind": event["kind"], "detail": ""}
            for event in whole["events"]
        ]
    if "question" in whole:
        shown["question"] = {key: whole["question"][key] for key in ("step", "text", "reply")} | {"topics": []}
    return shown


def message(error: HarnessError) -> str:
    """A failure in a task's own code may quote anything, so its cause goes to the server's log alone."""
    screens_differ = isinstance(error, Diverged) and error.screenshots
    if screens_differ or error.phase in ("", "start") or (isinstance(error, DesktopLost) and error.phase == "step"):
        return str(error)
    logger.error("Failure %s, in phase %s: %s", number := secrets.token_hex(4), error.phase, error)
    return f"The harness failed in phase {error.phase}. The server's log has the cause, as failure {number}."
