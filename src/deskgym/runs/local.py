"""Plays a run on this machine, with a thread for each worker."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from queue import SimpleQueue

from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from deskgym.agents import load_agent
from deskgym.core.errors import UsageError
from deskgym.core.task import Task
from deskgym.core.terminal import console, printable
from deskgym.providers import load_provider
from deskgym.runs.episode import EpisodeSpec, play
from deskgym.runs.folder import RunFolder
from deskgym.runs.plan import plan, resume
from deskgym.runs.records import Index, Result, Settings

_INDEX_SECONDS = 30
_STOP_SECONDS = 3


def _side_by_side(
    specs: Sequence[EpisodeSpec], workers: int, work: Callable[[EpisodeSpec, threading.Event], Result]
) -> Iterator[Result]:
    """Results as they come. The threads are daemons: an agent stuck in a call must not keep Ctrl+C waiting."""
    waiting, stop = deque(specs), threading.Event()
    finished: SimpleQueue[Result | BaseException] = SimpleQueue()
    taking = threading.Lock()

    def take() -> EpisodeSpec | None:
        with taking:
            return waiting.popleft() if waiting and not stop.is_set() else None

    def worker() -> None:
        try:
            while spec := take():
                finished.put(work(spec, stop))
        except BaseException as error:  # noqa: BLE001 - raised again in the main thread
            finished.put(error)

    threads = [threading.Thread(target=worker, daemon=True) for _ in range(min(workers, len(specs)))]
    for thread in threads:
        thread.start()
    try:
        for _ in specs:
            if isinstance(outcome := finished.get(), BaseException):
                raise outcome
            yield outcome
    finally:
        stop.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


def _try_agent(name: str) -> None:
    kind = load_agent(name)
    try:
        kind()
    except Exception as error:
        raise UsageError(f"The agent {name!r} cannot be built: {type(error).__name__}: {error}") from error


def _line(result: Result) -> str:
    outcome = f"{result.score:g}" if result.score is not None else f"{result.status}: {result.reason}"
    return printable(f"{result.task}, seed {result.seed}: {outcome}")


def run(
    tasks: Sequence[Task], seeds: Sequence[int], settings: Settings, out: Path, *, workers: int = 1, retries: int = 2
) -> list[Result]:
    """Play every task on every seed, except those that `out` already has a grade for. Returns all their results."""
    _try_agent(settings.agent)
    provider, folder = load_provider(settings.provider), RunFolder(out)
    manifest = plan(tasks, seeds, settings, provider.prepare())
    with folder.locked():
        if folder.exists("manifest.json"):
            manifest = resume(folder.manifest(), manifest)
        folder.write("manifest.json", manifest, durable=True)
        folder.write("packages.json", json.dumps(provider.packages(), indent=1).encode())
        results = folder.results()
        keys = [(task, seed) for seed in seeds for task in tasks]
        done = {key for key, result in results.items() if result.final}
        specs = [EpisodeSpec(task, seed, settings) for task, seed in keys if (task.id, seed) not in done]

        def write_index() -> float:
            folder.write("index.json", Index(results=[result for result in results.values() if result.final]))
            return time.monotonic()

        indexed = write_index()
        columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=console(stderr=True), redirect_stdout=False) as progress:
            bar = progress.add_task("Episodes", total=len(keys), completed=len(keys) - len(specs))
            for result in _side_by_side(specs, workers, lambda spec, stop: play(spec, provider, folder, retries, stop)):
                results[result.task, result.seed] = result
                progress.console.print(_line(result), soft_wrap=True)
                progress.advance(bar)
                if time.monotonic() - indexed > _INDEX_SECONDS:
                    indexed = write_index()
        write_index()
    return [results[task.id, seed] for task, seed in keys]
