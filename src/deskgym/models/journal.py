"""The model calls of one attempt at an episode.

The episode loop opens a journal, and every call that its thread makes meanwhile finds it. So an agent that a
user built on ours is limited and recorded too, without passing anything on.
"""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from deskgym.core.errors import Stopped
from deskgym.models.budget import Budget
from deskgym.models.endpoints import Endpoint
from deskgym.models.messages import Json, Picture, with_pictures
from deskgym.models.usage import Usage


@dataclass
class Entries:
    """What one turn added."""

    calls: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    notes: dict[str, Any] = field(default_factory=dict)


class Journal:
    """`write` stores a file by its relative name. Without it, nothing is kept."""

    def __init__(
        self,
        budget: Budget | None = None,
        stop: threading.Event | None = None,
        write: Callable[[str, bytes], None] | None = None,
    ) -> None:
        self.budget, self.stop, self._write = budget or Budget(), stop or threading.Event(), write
        self.usage = Usage()
        self.waited = 0.0
        """Seconds lost to the service's failures and to other workers, which are not the agent's."""
        self.endpoints: set[Endpoint] = set()
        """Those of the models that were built while it was open."""
        self._waiting_since: list[float] = []
        self._shut_out: set[threading.Thread] = set()
        self._turn = Entries()
        self._images: dict[str, str] = {}
        self._count = 0

    @contextmanager
    def opened(self) -> Iterator[None]:
        token = _OPEN.set(self)
        try:
            yield
        finally:
            _OPEN.reset(token)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """The time in this block is not the agent's."""
        self._waiting_since.append(began := time.monotonic())
        try:
            yield
        finally:
            self.waited += time.monotonic() - began
            self._waiting_since.remove(began)

    def agents_time(self) -> float:
        """Read a clock, in seconds, that stands still while the agent is kept waiting."""
        return min(self._waiting_since.copy(), default=time.monotonic()) - self.waited

    @contextmanager
    def slot(self) -> Iterator[None]:
        """Hold one of the budget's slots for a request."""
        with ExitStack() as held:
            with self.waiting():
                held.enter_context(self.budget.slot(self.stop))
            if threading.current_thread() in self._shut_out:
                raise Stopped
            yield

    def shut_out(self, thread: threading.Thread) -> None:
        """Let no further request start in this thread, whose agent has run out of time."""
        self._shut_out.add(thread)

    def know(self, image: bytes, name: str) -> None:
        """An image that is stored already, so that calls can refer to it."""
        self._images.setdefault(Picture(image).digest, name)

    def count(self, usage: Usage) -> None:
        self.usage += usage
        self._turn.usage += usage
        self.budget.add(usage)

    def note(self, subject: str, value: object) -> None:
        """Something that the agent did or thought in this turn, besides calling its model."""
        self._turn.notes.setdefault(subject, []).append(value)

    def record(self, call: Json) -> None:
        """A call is written as soon as it ends, so that a failed attempt has its calls too."""
        if not (write := self._write):
            return

        def refer(picture: Picture) -> Json:
            if picture.digest not in self._images:
                self._images[picture.digest] = name = f"images/{picture.digest[:16]}.{picture.kind}"
                write(name, picture.data)
            return {"$image": self._images[picture.digest], "prefix": picture.prefix}

        self._count += 1
        self._turn.calls.append(name := f"calls/{self._count:04d}.json")
        write(name, json.dumps(with_pictures(call, refer), indent=1, ensure_ascii=False).encode())

    def close_turn(self) -> Entries:
        turn, self._turn = self._turn, Entries()
        return turn


_OPEN: ContextVar[Journal | None] = ContextVar("journal", default=None)


def current() -> Journal:
    """Outside an episode, a journal that limits and keeps nothing."""
    return _OPEN.get() or Journal()
