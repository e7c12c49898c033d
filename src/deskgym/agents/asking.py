"""Asking a model until its reply can be read."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from deskgym.agents.own import EndEpisode
from deskgym.agents.templating import Templates
from deskgym.core.errors import ActionError
from deskgym.models import journal
from deskgym.models.failures import REJECTIONS, Declined, Outage, ServerError
from deskgym.models.messages import Message, Reply
from deskgym.models.model import single_tries
from deskgym.models.usage import Usage

Read = TypeVar("Read")
_FAULTS = {"cut-short": "It was cut off at the limit on its length: be briefer.", "malformed": "It was malformed."}
_MAX_ECHO = 4000


def answered(call: Callable[[], Reply], shrink: Callable[[], bool]) -> Reply:
    """Call the model, and send less for as long as the request is rejected. A refusal ends the episode.

    `shrink` makes the next request smaller, or returns False if it cannot.
    """
    while True:
        try:
            reply = call()
        except REJECTIONS as rejection:
            if not shrink():
                advice = "Nothing more can be left out of it. If it is too large, lower scale or --max-tokens."
                raise type(rejection)(f"{rejection} {advice}") from None
            journal.current().note("overflow", str(rejection))
            continue
        except Declined as declined:
            raise EndEpisode("refused", str(declined)) from None
        if reply.outcome == "refused":
            raise EndEpisode("refused", f"The model declined ({reply.stop_reason}). {reply.text}".strip())
        return reply


def _despite_server_errors(
    send: Callable[[Sequence[Message]], Reply],
    question: Callable[[], list[Message]],
    shrink: Callable[[], bool],
    restore: Callable[[], None],
) -> Reply:
    """Send the question. If the server keeps failing on it, find out whether its size is the cause.

    It is if the server answers a smaller question, and straight afterwards fails on the whole one again.
    """
    whole = question()
    try:
        return send(whole)
    except ServerError as error:
        failure = error
    reply = None
    with single_tries():
        while reply is None and shrink():
            with suppress(ServerError):
                reply = send(question())
        if reply is None:
            raise failure
        try:
            reply = send(whole)
        except (Outage, *REJECTIONS) as error:
            journal.current().note("overflow", str(error))
        else:
            restore()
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
    restore: Callable[[], None],
    templates: Templates,
    repairs: int,
) -> tuple[Reply, Read]:
    """A reply for which `read` raises `ActionError` goes back to the model with the reason.

    `shrink` makes this and all later questions smaller, and `restore` undoes what it has done for this question.
    """
    corrections: list[Message] = []
    budget = Repairs(repairs)

    def smaller() -> bool:
        if len(corrections) > 2:
            del corrections[:-2]
            return True
        return shrink()

    def call() -> Reply:
        return _despite_server_errors(send, lambda: question() + corrections, smaller, restore)

    while True:
        reply = answered(call, smaller)
        if reply.crowded:
            while reply.crowded and smaller():
                journal.current().note("overflow", "The reply ran into the end of the context.")
                reply = answered(call, smaller)
            restore()  # The next reply may be short.
        try:
            require_whole(reply)
            return reply, read(reply)
        except ActionError as error:
            budget.spend(str(error))
            corrections.append(Message("assistant", [reply.text[:_MAX_ECHO] or "No valid action"]))
            corrections.append(Message("user", [templates.render("repair", reason=str(error))]))
