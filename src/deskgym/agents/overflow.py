"""Finds out by trial whether a request is too large for a model, and then sends less.

Servers show an overflow of the context in three ways: they reject the request, they fail on it with a server error,
or they cut the reply short. Each has its own wording, so none is read. The test is whether a smaller request works.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from deskgym.agents.own import EndEpisode
from deskgym.models import journal
from deskgym.models.failures import REJECTIONS, Declined, Outage, ServerError
from deskgym.models.messages import Message, Reply
from deskgym.models.model import single_tries

Send = Callable[[Sequence[Message]], Reply]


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
            raise EndEpisode("refused", f"The model declined ({reply.stop_reason}): {reply.text[:300]}")
        return reply


@dataclass(frozen=True)
class Question:
    """A chat that can be made smaller."""

    messages: Callable[[], list[Message]]
    shrink: Callable[[], bool]
    """Make this and all later questions smaller, or return False if nothing more can be left out."""
    restore: Callable[[], None]
    """Undo what `shrink` has done for this question."""

    def send_with(self, send: Send) -> Reply:
        """Return the reply to as much of the question as the model has room for."""

        def reply_to_current_size() -> Reply:
            return answered(lambda: self._despite_server_errors(send), self.shrink)

        reply = reply_to_current_size()
        if reply.crowded:
            while reply.crowded and self.shrink():
                journal.current().note("overflow", "The reply ran into the end of the context.")
                reply = reply_to_current_size()
            self.restore()  # The next reply may be short.
        return reply

    def _despite_server_errors(self, send: Send) -> Reply:
        """Send the question. If the server keeps failing on it, find out whether its size is the cause.

        It is if the server answers a smaller question, and straight afterwards fails on the whole one again.
        Otherwise the server was down for a while, and that must not cost the agent its history.
        """
        whole = self.messages()
        try:
            return send(whole)
        except ServerError as error:
            failure = error
        with single_tries():
            reply = self._reply_to_less(send, failure)
            try:
                reply = send(whole)
            except (Outage, *REJECTIONS) as error:
                journal.current().note("overflow", str(error))
            else:
                self.restore()
        return reply

    def _reply_to_less(self, send: Send, failure: ServerError) -> Reply:
        """Return the reply to the first smaller question that is answered. Raises the last failure if none is."""
        while self.shrink():
            try:
                return send(self.messages())
            except ServerError as error:
                failure = error
        self.restore()
        raise failure
