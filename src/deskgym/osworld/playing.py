"""Carrying out the steps of `config` and `postconfig`."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError, HarnessError, SessionWrecked
from deskgym.osworld.context import Context
from deskgym.osworld.parts import GETTERS, STEPS, Object
from deskgym.osworld.schema import Evaluator, Step

_log = logging.getLogger(__name__)


def run_step(context: Context, kind: str, parameters: Object) -> None:
    acted = context.acted
    STEPS[kind].function(context, **parameters)
    if context.acted == acted:
        context.acted = time.monotonic()


def set_up(context: Context, steps: Sequence[Step]) -> None:
    """A step that cannot be done is an error: the agent would start from the wrong state."""
    for number, step in enumerate(steps, start=1):
        try:
            run_step(context, step.type, step.parameters)
        except GuestError as error:
            raise HarnessError(f"Set-up step {number} ({step.type}) failed: {error}") from error


def await_late_saves(desktop: Desktop, evaluator: Evaluator) -> None:
    """In place of OSWorld's pause before grading. VS Code, for one, writes a setting a second after it was typed."""
    kinds = {getter.type for entry in evaluator.entries for getter in entry.getters}
    due = time.monotonic() + max((GETTERS[kind].late for kind in kinds if kind in GETTERS), default=0)
    with suppress(SessionWrecked):  # The files are still there to be read.
        if desktop.windows():
            desktop.settle(limit=3, strict=True)
            time.sleep(max(0, due - time.monotonic()))


def finish(context: Context, steps: Sequence[Step]) -> list[str]:
    """`postconfig`. The agent may have defeated a step; grading goes on. Returns what went wrong."""
    faults = []
    for number, step in enumerate(steps, start=1):
        try:
            run_step(context, step.type, step.parameters)
        except GuestError as error:
            faults.append(f"step {number} ({step.type}): {error}")
            _log.info("postconfig %s", faults[-1])
    return faults
