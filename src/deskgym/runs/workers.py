"""Work shared out among threads."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from typing import TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
_STOP_SECONDS = 3


def side_by_side(
    jobs: Sequence[Job], workers: int, work: Callable[[Job, threading.Event], Outcome]
) -> Iterator[Outcome]:
    """Outcomes as they come. The threads are daemons: an agent stuck in a call must not keep Ctrl+C waiting."""
    waiting, stop = deque(jobs), threading.Event()
    finished: SimpleQueue[Outcome | BaseException] = SimpleQueue()
    taking = threading.Lock()

    def take() -> Job | None:
        with taking:
            return waiting.popleft() if waiting and not stop.is_set() else None

    def worker() -> None:
        try:
            while job := take():
                finished.put(work(job, stop))
        except BaseException as error:  # noqa: BLE001 - raised again in the main thread
            finished.put(error)

    threads = [threading.Thread(target=worker, daemon=True) for _ in range(min(workers, len(jobs)))]
    for thread in threads:
        thread.start()
    try:
        for _ in jobs:
            if isinstance(outcome := finished.get(), BaseException):
                raise outcome
            yield outcome
    finally:
        stop.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
