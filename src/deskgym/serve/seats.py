"""A server's places for desktops, each leased to one client."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from deskgym.core.desktop import Desktop
from deskgym.core.errors import DeskgymError
from deskgym.env.environment import Environment
from deskgym.env.snapshots import Snapshot

MAX_BOXES = 8
logger = logging.getLogger("deskgym.serve")


class Refusal(DeskgymError):
    """With its HTTP status. The names of its subclasses go to clients, as `error`."""

    status = 409


class Busy(Refusal):
    pass


class OverLimit(Refusal):
    """Asking again will not help."""


class NotFound(Refusal):
    status = 404


class NoSuchEnvironment(NotFound):
    def __init__(self) -> None:
        super().__init__("There is no such environment: it was closed, or its lease has ended.")


class Forbidden(Refusal):
    status = 403

    def __init__(self) -> None:
        super().__init__("A grader's token only reads grades.")


class ServerFull(Refusal):
    status = 429


@dataclass(eq=False)
class Seat:
    owner: int
    """The number of the token that took it."""
    expires: float
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    environment: Environment | None = None
    desktop: Desktop | None = None
    """One that is lent as it is."""
    boxes: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MAX_BOXES))
    snapshots: dict[str, Snapshot] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def close(self) -> None:
        with ExitStack() as stack:
            for each in filter(None, (self.environment, self.desktop, *self.snapshots.values())):
                stack.callback(each.close)


class Seats:
    """A lease runs for `seconds` from the last request, and does not end during one."""

    def __init__(self, capacity: int, seconds: float) -> None:
        self.capacity, self.seconds = capacity, seconds
        self._seats: dict[str, Seat] = {}
        self._changed, self._closed = threading.Condition(), False
        self.taken = 0
        """With those whose desktops are still being destroyed."""
        threading.Thread(target=self._expire, name="deskgym-leases", daemon=True).start()

    def take(self, owner: int, count: int) -> list[Seat]:
        """All or none, so that two groups cannot each hold half of the server."""
        with self._changed:
            if count > self.capacity:
                raise OverLimit(f"The server has {self.capacity} desktops in all, and never room for {count}.")
            if self._closed or self.taken + count > self.capacity:
                raise ServerFull(f"{self.taken} of the server's {self.capacity} desktops are taken.")
            seats = [Seat(owner, time.monotonic() + self.seconds) for _ in range(count)]
            self._seats |= {seat.id: seat for seat in seats}
            self.taken += count
            return seats

    def renewed(self, owner: int | None, name: str) -> Seat:
        """Another client's seat is one that does not exist. None stands for a grader, who reaches any."""
        with self._changed:
            if not (seat := self._seats.get(name)) or owner not in (None, seat.owner):
                raise NoSuchEnvironment
            seat.expires = time.monotonic() + self.seconds
            return seat

    @contextmanager
    def holding(self, owner: int | None, name: str) -> Iterator[Seat]:
        with self._changed:
            if not (seat := self.renewed(owner, name)).lock.acquire(blocking=False):
                raise Busy("The environment is still busy with another request.")
        try:
            yield seat
        finally:
            seat.expires = time.monotonic() + self.seconds
            seat.lock.release()

    def release(self, seat: Seat) -> None:
        """Waits for a request under way."""
        with self._changed:
            if not self._seats.pop(seat.id, None):
                return
        try:
            with seat.lock:
                seat.close()
        finally:
            with self._changed:
                self.taken -= 1
                self._changed.notify_all()

    def _release_all(self, seats: list[Seat]) -> None:
        for seat in seats:
            try:
                self.release(seat)
            except Exception:  # No client is left to tell, and the other leases must still end.
                logger.exception("A desktop could not be destroyed.")

    def _expire(self) -> None:
        while not self._closed:
            with self._changed:
                self._changed.wait(min(1, self.seconds / 4))
                over = [it for it in self._seats.values() if it.expires < time.monotonic() and not it.lock.locked()]
            if over:
                logger.warning("Leases that have ended: %d.", len(over))
            self._release_all(over)

    def close(self) -> None:
        """A desktop that is still in a request ends with the process."""
        with self._changed:
            self._closed = True
            idle = [seat for seat in self._seats.values() if not seat.lock.locked()]
        self._release_all(idle)
