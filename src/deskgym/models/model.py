"""A model, called with retries, within the run's limits, and on the record."""

import logging
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from itertools import chain, combinations

from deskgym.core.errors import Stopped, UsageError
from deskgym.models import journal
from deskgym.models.endpoints import Endpoint
from deskgym.models.failures import REJECTIONS, Failed, Outage, Rejected, ServerError, diagnose
from deskgym.models.messages import Fields, Json, Message, Picture, Reply, Sampling, with_pictures, without
from deskgym.models.services import connect
from deskgym.models.usage import Usage, cost

FIRST_PAUSE_SECONDS = 0.5
FIRST_THROTTLED_PAUSE_SECONDS = 1.5  # Six pauses then outlast a limit per minute.
MAX_PAUSE_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 600
logger = logging.getLogger("deskgym.models")
_RETRYING = ContextVar("retrying", default=True)


@contextmanager
def single_tries() -> Iterator[None]:
    """In this block, a call that meets an outage is not tried again."""
    token = _RETRYING.set(False)
    try:
        yield
    finally:
        _RETRYING.reset(token)


def _choices(groups: Sequence[Fields]) -> list[Fields]:
    """Return every way to leave out some of these groups of fields, beginning with those that leave out fewest."""
    return [tuple(chain(*chosen)) for count in range(len(groups)) for chosen in combinations(groups, count + 1)]


def _is_crowded(reply: Reply, request: Json) -> bool:
    """Whether a chat's reply was cut short by the end of the context, and the prompt took most of that context."""
    limit = request.get("max_tokens") or request.get("max_completion_tokens")
    written = reply.usage.output_tokens
    early = not limit or written < 0.9 * limit  # Servers differ a little in how they count.
    return reply.outcome == "cut-short" and "messages" in request and early and written < reply.usage.input_tokens


class Model:
    """Building one checks the SDK and that there is a key, and sends nothing."""

    def __init__(self, endpoint: Endpoint, sampling: Sampling) -> None:
        self.endpoint, self.sampling = endpoint, sampling
        if sampling.logprobs and endpoint.wire != "openai":
            raise UsageError(f"--logprobs needs a server of chat completions, which {endpoint.service} is not.")
        self._service = connect(endpoint)
        self._answered = False
        self._left_out: Fields = ()
        self._service.chat_request([], sampling)  # Settings that the model cannot take are refused now.
        journal.current().endpoints.add(endpoint)
        limits = journal.current().budget.limits
        if limits.max_cost is not None and cost(Usage(), endpoint.name, endpoint.vendor, limits.price) is None:
            raise UsageError(f"A limit on cost needs the price of {endpoint.name!r}: give --price INPUT,OUTPUT.")

    def chat(self, messages: Sequence[Message], purpose: str = "act", sampling: Sampling | None = None) -> Reply:
        sampling = sampling or self.sampling
        return self.call(self._service.chat_request(messages, sampling), purpose, self._service.optional(sampling))

    def call(self, request: Json, purpose: str = "act", optional: Sequence[Fields] = ()) -> Reply:
        """`request` is in the service's own form, with a `Picture` for each image.

        `optional` lists groups of its fields that the user did not ask for, and that a service may object to.
        """
        book, began = journal.current(), time.monotonic()
        record: Json = {"purpose": purpose, "service": self.endpoint.service, "model": self.endpoint.name}
        record |= {"request": request, "failures": []}
        try:
            reply = self._negotiate(request, optional, record, book)
            price = cost(reply.usage, self.endpoint.name, self.endpoint.vendor, book.budget.limits.price)
            usage = reply.usage + Usage(calls=1, cost=price or 0, unpriced_calls=int(price is None))
            book.count(usage)
            record |= {"reasoning": reply.reasoning, "reply": reply.text, "stop_reason": reply.stop_reason}
            record["usage"] = usage.model_dump()
            if book.budget.limits.max_cost is not None and not usage.input_tokens and reply.outcome == "complete":
                raise UsageError(f"{self.endpoint.place} does not count tokens, so no limit on cost can be kept.")
            if reply.outcome == "overflowed":
                raise Rejected(f"The reply of {self.endpoint.name!r} ran into the end of its context.")
            return replace(reply, crowded=_is_crowded(reply, record["request"]))
        finally:
            if "response" in record or record["failures"]:
                book.record(record | {"seconds": round(time.monotonic() - began, 3)})

    def _negotiate(self, request: Json, optional: Sequence[Fields], record: Json, book: journal.Journal) -> Reply:
        """Send the request. If it is rejected, find out whether its optional fields are the cause.

        The fields without which it is answered stay out of later requests. A rejected request that has none is sent
        once more as it is, so that a passing fault is not mistaken for an overflow of the context.
        """

        def send(left_out: Fields) -> Reply:
            record["request"] = without(request, left_out)
            reply = self._persist(with_pictures(record["request"], Picture.encoded), record, book)
            self._answered, self._left_out = True, left_out
            return reply

        choices = _choices([group for group in optional if group[0] not in self._left_out])
        try:
            return send(self._left_out)
        except ServerError:
            for fields in choices:
                with single_tries(), suppress(Outage, *REJECTIONS):  # The record lists each failure.
                    return send(self._left_out + fields)
            raise
        except REJECTIONS:
            *earlier, last = choices or [()]
        for fields in earlier:
            with suppress(*REJECTIONS):
                return send(self._left_out + fields)
        return send(self._left_out + last)

    def _persist(self, request: Json, record: Json, book: journal.Journal) -> Reply:
        tries = 0
        proven = self._answered or book.budget.spent.calls > 0
        while True:
            last_try = tries >= book.budget.limits.retries
            with book.slot():
                sent = time.monotonic()
                try:
                    reply = self._exchange(request, record)
                except Failed as failed:
                    book.waited += time.monotonic() - sent
                    error = diagnose(failed, self.endpoint, proven=proven, last_try=last_try)
                    first_pause = FIRST_THROTTLED_PAUSE_SECONDS if failed.status == 429 else FIRST_PAUSE_SECONDS
                    if (asked := failed.retry_after()) and asked <= MAX_RETRY_AFTER_SECONDS:
                        book.budget.pause(asked)
                else:
                    return reply
            # Raised out here, it has no context: the SDK's own error may quote the key.
            record["failures"].append(str(error))
            if not isinstance(error, Outage) or last_try or not _RETRYING.get():
                raise error
            if asked and asked > MAX_RETRY_AFTER_SECONDS:
                raise Outage(f"{error} It asks for a pause of {asked:.0f} s.")
            backoff = min(first_pause * 2**tries, MAX_PAUSE_SECONDS) * random.uniform(0.75, 1)
            pause = backoff if asked is None else asked
            logger.warning("%s Trying again in %.1f s.", error, pause)
            with book.waiting():
                if book.stop.wait(pause):
                    raise Stopped
            tries += 1
            book.count(Usage(retries=1))

    def _exchange(self, request: Json, record: Json) -> Reply:
        record["response"] = response = self._service.send(request)
        try:
            return self._service.read(response)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            del record["response"]
            raise Failed(None, f"the answer is not the API's ({error!r}): {response}") from None
