"""Plays a run, with a thread for each worker. A worker's attempts are made here, or on a node of a Ray cluster."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from deskgym.agents import checked
from deskgym.core.task import Task
from deskgym.core.terminal import console, printable
from deskgym.env.pool import Pool
from deskgym.env.user import load_user
from deskgym.models.budget import Budget, Limits
from deskgym.models.journal import Journal
from deskgym.providers import load_provider, sizing
from deskgym.runs.episode import Attempt, EpisodeSpec, attempt, retried
from deskgym.runs.folder import RunFolder
from deskgym.runs.judging import tried_judge
from deskgym.runs.parcels import Belongings
from deskgym.runs.plan import begun
from deskgym.runs.records import Result, Settings, Status
from deskgym.runs.stores import Place
from deskgym.runs.warming import announced, pool_size
from deskgym.runs.workers import side_by_side

_INDEX_SECONDS = 30
_INDEX_SHARE = 50


def _line(result: Result) -> str:
    outcome = f"{result.score:g}" if result.score is not None else f"{result.status}: {result.reason}"
    return printable(f"{result.task}, seed {result.seed}: {outcome}")


class _Indexer:
    """The index grows in a file, so that no result stays in memory. Writing it takes a fiftieth of the time at most."""

    def __init__(self, folder: RunFolder, spool: IO[bytes]) -> None:
        self._folder, self._spool = folder, spool
        self._separator, self._due = b"", 0.0
        spool.write(b'{"results":[')

    def add(self, result: Result) -> None:
        if result.settled:
            self._spool.write(self._separator + result.model_dump_json(exclude_defaults=True).encode())
            self._separator = b","
        if 0 < self._due < time.monotonic():
            self.write()

    def write(self) -> None:
        began, end = time.monotonic(), self._spool.tell()
        self._spool.write(b"]}")
        self._spool.flush()
        self._folder.write("index.json", Path(self._spool.name))
        self._spool.seek(end)
        self._due = began + max(_INDEX_SECONDS, _INDEX_SHARE * (time.monotonic() - began))


@contextmanager
def _indexed(folder: RunFolder) -> Iterator[tuple[_Indexer, dict[tuple[str, int], Status]]]:
    """With the status of each episode that is not played again."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "index").open("wb") as spool:
        index, done = _Indexer(folder, spool), dict[tuple[str, int], Status]()
        for key, result in folder.results().items():
            index.add(result)
            done |= {key: result.status} if result.final else {}
        index.write()
        yield index, done
        index.write()


def run(
    tasks: Sequence[Task],
    seeds: Sequence[int],
    settings: Settings,
    out: Place,
    *,
    workers: int | None = 1,
    warm: int | None = None,
    cpus: float | None = None,
    retries: int = 2,
    limits: Limits | None = None,
    record: bool = False,
    ray: str | None = None,
    belongings: Belongings | None = None,
) -> Counter[Status]:
    """Play every task on every seed, except those that `out` already has a grade for. Counts them all by status.

    Without a number of `workers`, there are as many as fit, each with `cpus` processors. Up to `warm` further desktops
    are set up ahead.
    """
    with Journal(Budget(limits)).opened():
        settings = checked(settings)
        load_user(settings.user)
        if settings.judge:
            tried_judge(settings.judge)
    provider, folder = load_provider(settings.provider), RunFolder(out)
    each = sizing.footprint(provider, settings.desktop, cpus)
    with ExitStack() as stack:
        cluster = None
        if ray:
            from deskgym.runs.cluster import Cluster

            cluster = stack.enter_context(Cluster(ray, each))
            cluster.pack(tasks, settings, belongings or Belongings())
        wanted = workers or (cluster.fitting() if cluster else sizing.fitting(each))
        stack.enter_context(begun(folder, tasks, seeds, settings, provider))
        index, done = stack.enter_context(_indexed(folder))
        counts = Counter(done[task.id, seed] for seed in seeds for task in tasks if (task.id, seed) in done)
        specs: Iterable[EpisodeSpec]
        specs = (EpisodeSpec(it, seed, settings, record) for seed in seeds for it in tasks if (it.id, seed) not in done)
        total = len(tasks) * len(seeds)
        wanted = min(wanted, total - counts.total())
        threads = sizing.capped(wanted, provider, asked=bool(workers), across_machines=bool(cluster))
        play: Attempt
        if cluster:
            play = cluster.player(folder, provider, limits)
        else:
            budget, pool = Budget(limits, folder.usage(), partial(folder.write, "usage.json")), None
            if total - counts.total() > threads and (size := pool_size(warm, threads, provider, each)):
                pool = Pool(size)
                stack.callback(pool._shut)
                specs = announced(specs, pool, provider, threads)
            play = partial(attempt, provider, folder, budget, pool=pool)
        columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=console(stderr=True), redirect_stdout=False) as progress:
            bar = progress.add_task("Episodes", total=total, completed=counts.total())
            for result in side_by_side(specs, threads, partial(retried, play, folder, retries)):
                counts[result.status] += 1
                index.add(result)
                progress.console.print(_line(result), soft_wrap=True)
                progress.advance(bar)
        if not cluster and pool:
            pool.close()
    return counts
