"""Errors, sorted by whose fault they are, since that decides an episode's status and the exit code."""

import errno
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class DeskgymError(Exception):
    """Base of every error that deskgym raises on purpose."""


class UsageError(DeskgymError):
    """The user's input is wrong: a name, a flag or a file."""


class BadPlot(ValueError):
    """A task's checkpoints or events cannot work as they are written. The task is refused when it loads."""


class HarnessError(DeskgymError):
    """The harness failed. The episode is an `error` and has no score."""

    phase = ""
    """Where in an episode: `task`, `start`, `setup`, `agent`, `step`, `event`, `user` or `grade`."""


class HostError(HarnessError):
    """This machine cannot run desktops as it is. The message gives the fix; a retry will not help."""


class NotSetUp(HostError):
    """This machine has nothing of that provider's: no engine, no SDK or no settings."""


class DesktopLost(HarnessError):
    """The desktop was killed from outside, or no longer answers."""


class Reclaimed(DesktopLost):
    """The cloud took a spot machine back. The episode is played again, and that counts as no retry."""


class Unavailable(DeskgymError):
    """The task needs something that is absent. The episode is `skipped`."""


class ActionError(DeskgymError):
    """The agent's action was malformed or could not be done. The agent is told, and the episode goes on."""


class NoSuchElement(ActionError):
    """The action names an element that is not on the screen."""


class GuestError(DeskgymError):
    """A healthy desktop refused a request because of its state, such as a missing file or program."""


class SessionWrecked(GuestError):
    """The display was brought down from inside. Files can still be read, so the episode is graded."""


class BadResult(DeskgymError):
    """What the agent left is missing or unreadable. The check scores 0 with this reason."""


class Stopped(BaseException):
    """The run is ending. The episode gets no result, and is played again when the run is resumed."""


def is_full_disk(error: BaseException) -> bool:
    """Return whether the system refused to write because there is no space left."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def as_harness_error(error: Exception, phase: str) -> HarnessError:
    """Return the error as a fault of the harness in that phase. One that has a phase already keeps it."""
    if isinstance(error, HarnessError):
        fault = error
    elif is_full_disk(error):
        fault = HostError(f"A disk of this machine is full ({error}): free some space, and run again to resume.")
    else:
        fault = HarnessError(str(error) if isinstance(error, DeskgymError) else f"{type(error).__name__}: {error}")
    fault.phase = fault.phase or phase
    return fault


@contextmanager
def during(phase: str) -> Iterator[None]:
    """Whatever fails in the block is a harness error of that phase, unless it skips the task or blames the user."""
    try:
        yield
    except (Unavailable, UsageError):
        raise
    except Exception as error:
        if (fault := as_harness_error(error, phase)) is error:
            raise
        raise fault from error


def located(error: Exception, file: str) -> str:
    """An error of the user's code, with the last line of `file` that it passed through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{file}{f', line {lines[-1]}' if lines else ''}: {type(error).__name__}: {error}"


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence to append to "unknown name" messages. It is empty if nothing is known."""
    matches = get_close_matches(name, sorted(known), n=1, cutoff=0)
    return f" The nearest match is {matches[0]!r}." if matches else ""
