"""Asking a model until its reply can be read."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from deskgym.agents.own import EndEpisode
from deskgym.agents.templating import Templates
from deskgym.core.errors import ActionError
from deskgym.models import journal
from deskgym.models.failures import ContextOverflow, Declined
from deskgym.models.messages import Message, Reply
from deskgym.models.usage import Usage

Read = TypeVar("Read")
_FAULTS = {"cut-short": "It was cut off at the limit on its length: be briefer.", "malformed": "It was malformed."}
_MAX_ECHO = 4000


def answered(call: Callable[[], Reply], shrink: Callable[[], bool]) -> Reply:
    """`shrink` makes the next request smaller, or says that it cannot. A refusal ends the episode."""
    while True:
        try:
            reply = call()
        except ContextOverflow as overflow:
            if not shrink():
                raise ContextOverflow(
                    f"{overflow} Nothing more can be left out: lower scale or --max-tokens."
                ) from None
            journal.current().note("overflow", str(overflow))
            continue
        except Declined as declined:
            raise EndEpisode("refused", str(declined)) from None
        if reply.outcome == "refused":
            raise EndEpisode("refused", f"The model declined ({reply.stop_reason}). {reply.text}".strip())
        return reply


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
    send: Callable[[Sequence[Message]], Reply],
    question: Callable[[], list[Message]],
    read: Callable[[Reply], Read],
    *,
    shrink: Callable[[], bool],
    templates: Templates,
    repairs: int,
) -> tuple[Reply, Read]:
    """A reply for which `read` raises `ActionError` goes back to the model with the reason."""
    corrections: list[Message] = []
    budget = Repairs(repairs)

    def smaller() -> bool:
        if len(corrections) > 2:
            del corrections[:-2]
            return True
        return shrink()

    while True:
        reply = answered(lambda: send(question() + corrections), smaller)
        try:
            require_whole(reply)
            return reply, read(reply)
        except ActionError as error:
            budget.spend(str(error))
            corrections.append(Message("assistant", [reply.text[:_MAX_ECHO] or "No valid action"]))
            corrections.append(Message("user", [templates.render("repair", reason=str(error))]))
