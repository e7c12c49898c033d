"""What happened during an episode, besides the agent's actions. Steps are turns, and step 0 is the reset."""

from typing import Literal

from deskgym.core.validation import Record


class Turnover(Record):
    """A checkpoint was reached, or lost again."""

    step: int
    checkpoint: str
    reached: bool


class Question(Record):
    """`topics` name the facts and breakpoints that it was about."""

    step: int
    text: str
    reply: str
    topics: tuple[str, ...] = ()


class Happening(Record):
    """A story event or a disturbance. One that never had its occasion has no `step`."""

    name: str
    kind: Literal["story", "disturbance"]
    step: int | None
    detail: str = ""
    blocking: bool = False
    """Whether the work cannot go on until it is cleared."""
    cleared: int | None = None
    """The step after which it was out of the way."""


class History(Record):
    checkpoints: tuple[Turnover, ...] = ()
    questions: tuple[Question, ...] = ()
    events: tuple[Happening, ...] = ()

    def first_reached(self, checkpoint: str) -> int | None:
        return next((each.step for each in self.checkpoints if each.checkpoint == checkpoint), None)
