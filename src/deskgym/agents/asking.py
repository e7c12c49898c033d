"""Asking a model until its reply can be read."""

from collections.abc import Callable
from typing import TypeVar

from deskgym.agents.overflow import Question, Send
from deskgym.agents.own import EndEpisode
from deskgym.agents.templating import Templates
from deskgym.core.errors import ActionError
from deskgym.models import journal
from deskgym.models.messages import Message, Reply
from deskgym.models.usage import Usage

Read = TypeVar("Read")
_FAULTS = {"cut-short": "It was cut off at the limit on its length: be briefer.", "malformed": "It was malformed."}
NO_ANSWER = "It had neither an action nor an answer."
_MAX_ECHO = 4000


def require_whole(reply: Reply) -> None:
    """Nothing of a partial reply is carried out."""
    if reply.outcome in _FAULTS:
        raise ActionError(_FAULTS[reply.outcome])


class Repairs:
    """Counts the replies to one question that could not be used."""

    def __init__(self, allowed: int) -> None:
        self._allowed, self._used = allowed, 0

    def spend(self, reason: str) -> None:
        journal.current().count(Usage(unparsable=1))
        journal.current().note("unparsable", reason)
        self._used += 1
        if self._used > self._allowed:
            raise EndEpisode("unparsable", f"Replies in a row that could not be used: {self._used}. The last: {reason}")


def ask(
    send: Send, question: Question, read: Callable[[Reply], Read], *, templates: Templates, repairs: int
) -> tuple[Reply, Read]:
    """A reply for which `read` raises `ActionError` goes back to the model with the reason."""
    corrections: list[Message] = []
    budget = Repairs(repairs)

    def smaller() -> bool:
        if len(corrections) > 2:
            del corrections[:-2]
            return True
        return question.shrink()

    corrected = Question(lambda: question.messages() + corrections, smaller, question.restore)
    while True:
        reply = corrected.send_with(send)
        try:
            require_whole(reply)
            return reply, read(reply)
        except ActionError as error:
            budget.spend(str(error))
            corrections.append(Message("assistant", [reply.text[:_MAX_ECHO] or "No valid action"]))
            corrections.append(Message("user", [templates.render("repair", reason=str(error))]))
