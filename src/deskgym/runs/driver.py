"""Plays a run, with a thread for each worker. A worker's attempts are made here, or on a node of a Ray cluster."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial

from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from deskgym.agents import checked
from deskgym.core.task import Task
from deskgym.core.terminal import console, printable
from deskgym.env.pool import Pool
from deskgym.env.user import load_user
from deskgym.live import broadcast
from deskgym.models.budget import Budget, Limits
from deskgym.models.journal import Journal
from deskgym.providers import load_provider, sizing
from deskgym.runs.crashes import CrashWatch
from deskgym.runs.episode import Attempt, EpisodeSpec, attempt, retried
from deskgym.runs.folder import RunFolder
from deskgym.runs.indexing import indexed
from deskgym.runs.judging import tried_judge
from deskgym.runs.parcels import Belongings
from deskgym.runs.plan import begun
from deskgym.runs.records import Result, Settings, Status
from deskgym.runs.stores import Place
from deskgym.runs.warming import announced, pool_size
from deskgym.runs.workers import side_by_side


def _line(result: Result) -> str:
    outcome = f"{result.score:g}" if result.score is not None else f"{result.status}: {result.reason}"
    if result.traceback:
        outcome += f" ({result.ending}: {result.reason})"
    return printable(f"{result.task}, seed {result.seed}: {outcome}")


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
    with (trial := Journal(Budget(limits))).opened():
        settings = checked(settings)
        load_user(settings.user)
        if settings.judge:
            tried_judge(settings.judge)
    provider, folder = load_provider(settings.provider), RunFolder(out)
    each = sizing.footprint(provider, settings.desktop, cpus)
    broadcast.clean()
    with ExitStack() as stack:
        cluster = None
        if ray:
            from deskgym.runs import variables
            from deskgym.runs.cluster import Cluster

            belongings = belongings or Belongings()
            sent = variables.for_nodes(tasks, settings, provider, out, trial.endpoints, belongings.variables)
            cluster = stack.enter_context(Cluster(ray, each, sent))
            cluster.pack(tasks, settings, belongings)
        wanted = workers or (cluster.fitting() if cluster else sizing.automatic(provider, settings.desktop, cpus))
        stack.enter_context(begun(folder, tasks, seeds, settings, provider))
        index, done = stack.enter_context(indexed(folder))
        counts = Counter(done[task.id, seed] for seed in seeds for task in tasks if (task.id, seed) in done)
        specs: Iterable[EpisodeSpec]
        specs = (EpisodeSpec(it, seed, settings, record) for seed in seeds for it in tasks if (it.id, seed) not in done)
        keys = ((task.id, seed) for seed in seeds for task in tasks)
        crashes = CrashWatch(settings.agent, (key for key in keys if key not in done))
        total = len(tasks) * len(seeds)
        wanted = min(wanted, total - counts.total())
        threads = sizing.capped(wanted, provider, asked=bool(workers), across_machines=bool(cluster))
        play: Attempt
        if cluster:
            play = cluster.player(folder, provider, limits)
        else:
            budget, pool = Budget(limits, folder.usage(), partial(folder.write, "usage.json")), None
            waiting = total - counts.total() - threads
            size = min(waiting, pool_size(warm, threads, provider, settings.desktop)) if waiting else 0
            sizing.require_memory(provider, settings.desktop, {"--workers": threads, "--warm": size})
            if size:
                pool = Pool(size)
                stack.callback(pool._shut)
                specs = announced(specs, pool, provider, threads)
            play = partial(attempt, provider, folder, budget, pool=pool)
        columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=console(stderr=True), redirect_stdout=False) as progress:
            bar = progress.add_task("Episodes", total=total, completed=counts.total())
            traceback_shown = False
            for result in side_by_side(specs, threads, partial(retried, play, folder, retries)):
                counts[result.status] += 1
                index.add(result)
                progress.console.print(_line(result), soft_wrap=True)
                if result.traceback and not traceback_shown:
                    progress.console.print("\n".join(map(printable, result.traceback.splitlines())), soft_wrap=True)
                    traceback_shown = True
                progress.advance(bar)
                crashes.add((result.task, result.seed), result.ending, result.traceback)
        if not cluster and pool:
            pool.close()
    return counts
