"""A model, called with retries, within the run's limits, and on the record."""

import logging
import random
import time
from collections.abc import Sequence

from deskgym.core.errors import Stopped, UsageError
from deskgym.models import journal
from deskgym.models.endpoints import Endpoint
from deskgym.models.failures import ContextOverflow, Failed, Outage, diagnose
from deskgym.models.messages import Json, Message, Picture, Reply, Sampling, with_pictures
from deskgym.models.services import connect
from deskgym.models.usage import Usage, cost

FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 600
logger = logging.getLogger("deskgym.models")


class Model:
    """Building one checks the SDK and that there is a key, and sends nothing."""

    def __init__(self, endpoint: Endpoint, sampling: Sampling) -> None:
        self.endpoint, self.sampling = endpoint, sampling
        if sampling.logprobs and endpoint.wire != "openai":
            raise UsageError(f"--logprobs needs a server of chat completions, which {endpoint.service} is not.")
        self._service = connect(endpoint)
        self._service.chat_request([], sampling)  # Settings that the model cannot take are refused now.
        limits = journal.current().budget.limits
        if limits.max_cost is not None and cost(Usage(), endpoint.name, endpoint.vendor, limits.price) is None:
            raise UsageError(f"A limit on cost needs the price of {endpoint.name!r}: give --price INPUT,OUTPUT.")

    def chat(self, messages: Sequence[Message], purpose: str = "act", sampling: Sampling | None = None) -> Reply:
        return self.call(self._service.chat_request(messages, sampling or self.sampling), purpose)

    def call(self, request: Json, purpose: str = "act") -> Reply:
        """`request` is in the service's own form, with a `Picture` for each image."""
        book, began = journal.current(), time.monotonic()
        record: Json = {"purpose": purpose, "service": self.endpoint.service, "model": self.endpoint.name}
        record |= {"request": request, "failures": []}
        try:
            reply = self._persist(with_pictures(request, Picture.encoded), record, book)
            price = cost(reply.usage, self.endpoint.name, self.endpoint.vendor, book.budget.limits.price)
            usage = reply.usage + Usage(calls=1, cost=price or 0, unpriced_calls=int(price is None))
            book.count(usage)
            record |= {"reasoning": reply.reasoning, "reply": reply.text, "stop_reason": reply.stop_reason}
            record["usage"] = usage.model_dump()
            if book.budget.limits.max_cost is not None and not usage.input_tokens and reply.outcome == "complete":
                raise UsageError(f"{self.endpoint.place} does not count tokens, so no limit on cost can be kept.")
            if reply.outcome == "overflowed":
                raise ContextOverflow(f"The reply of {self.endpoint.name!r} ran into the end of its context.")
            return reply
        finally:
            if "response" in record or record["failures"]:
                book.record(record | {"seconds": round(time.monotonic() - began, 3)})

    def _persist(self, request: Json, record: Json, book: journal.Journal) -> Reply:
        tries = 0
        while True:
            with book.slot():
                sent = time.monotonic()
                try:
                    reply = self._exchange(request, record)
                except Failed as failed:
                    book.waited += time.monotonic() - sent
                    error = diagnose(failed, self.endpoint, proven=book.budget.spent.calls > 0)
                    if (asked := failed.retry_after()) and asked <= MAX_RETRY_AFTER_SECONDS:
                        book.budget.pause(asked)
                else:
                    return reply
            # Raised out here, it has no context: the SDK's own error may quote the key.
            record["failures"].append(str(error))
            if not isinstance(error, Outage) or tries >= book.budget.limits.retries:
                raise error
            if asked and asked > MAX_RETRY_AFTER_SECONDS:
                raise Outage(f"{error} It asks for a pause of {asked:.0f} s.")
            backoff = min(FIRST_PAUSE_SECONDS * 2**tries, MAX_PAUSE_SECONDS) * random.uniform(0.75, 1)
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
