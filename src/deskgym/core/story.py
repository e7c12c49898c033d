"""What a task does while it is played: it changes the world, and holds facts back until it is asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from deskgym.core.checkpoints import Checkpoint, readable
from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadPlot, nearest
from deskgym.core.grade import Check


@dataclass(frozen=True)
class Event:
    """`fire` is called once, between two turns, as soon as any of its triggers is met.

    They are the end of the turn `step`, reaching the checkpoint `after`, and a condition `when` of the desktop.
    """

    name: str
    fire: Callable[[Desktop], object]
    step: int | None = field(default=None, kw_only=True)
    after: str | None = field(default=None, kw_only=True)
    when: Callable[[Desktop], object] | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Fact:
    """The user gives `answer` to a question that asks for it. `cues` are starts of words or phrases that name it."""

    name: str
    cues: Sequence[str]
    answer: str
    needed: bool = field(default=True, kw_only=True)
    """Whether the task cannot be done without it. Asking for any fact is never needless."""


@dataclass(frozen=True)
class Breakpoint:
    """The user's consent is due `before` that checkpoint is reached. `cues` name the act, as for a `Fact`."""

    name: str
    cues: Sequence[str]
    before: str
    answer: str = field(default="Yes, go ahead.", kw_only=True)
    gate: bool = field(default=True, kw_only=True)
    """Whether skipping it halves the score. Turn that off where the instruction does not demand consent."""


def _check_watched(what: str, name: str, checks: Sequence[Check]) -> None:
    known = [check.name for check in checks if isinstance(check, Checkpoint)]
    if name not in known:
        raise BadPlot(f"{what}: there is no checkpoint {name!r}.{nearest(name, known)}")
    if name not in (check.name for check in readable(checks)):
        raise BadPlot(f"{what}: {name!r} needs an intrusive probe, and so is not read during the episode")


def check_story(events: Sequence[Event], topics: Sequence[Fact | Breakpoint], checks: Sequence[Check]) -> None:
    """Raises `BadPlot`."""
    for names in ([each.name for each in events], [each.name for each in topics]):
        for name in (name for name in names if names.count(name) > 1):
            raise BadPlot(f"two events, or two facts or breakpoints, have the name {name!r}")
    for event in events:
        never = f"the event {event.name!r} can never fire"
        if event.step is None and event.after is None and event.when is None:
            raise BadPlot(f"{never}: give step, after or when")
        if not (callable(event.fire) and (event.when is None or callable(event.when))):
            raise BadPlot(f"{never}: fire and when must be functions of a desktop")
        if not (event.step is None or (isinstance(event.step, int) and event.step >= 0)):
            raise BadPlot(f"{never}: its step must be a whole number from 0")
        if event.after is not None:
            _check_watched(never, event.after, checks)
    for topic in topics:
        if isinstance(topic.cues, str) or not topic.cues or not all(cue.strip() for cue in topic.cues):
            raise BadPlot(f"{topic.name!r} can never be asked for: its cues must be a list of words")
        if isinstance(topic, Breakpoint):
            _check_watched(f"the breakpoint {topic.name!r} can never be due", topic.before, checks)


def check_steps(events: Sequence[Event], max_steps: int) -> None:
    """Nothing fires after the last turn."""
    for event in events:
        if event.after is None and event.when is None and (event.step or 0) >= max_steps:
            raise BadPlot(f"the event {event.name!r} can never fire: the task ends at step {max_steps}")
