"""Plays a run on this machine, with a thread for each worker."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from deskgym.agents import checked
from deskgym.core.task import Task
from deskgym.core.terminal import console, printable
from deskgym.env.user import load_user
from deskgym.models.budget import Budget, Limits
from deskgym.models.journal import Journal
from deskgym.providers import load_provider
from deskgym.runs.episode import EpisodeSpec, play
from deskgym.runs.folder import RunFolder
from deskgym.runs.judging import tried_judge
from deskgym.runs.plan import begun
from deskgym.runs.records import Index, Result, Settings
from deskgym.runs.workers import side_by_side

_INDEX_SECONDS = 30


def _line(result: Result) -> str:
    outcome = f"{result.score:g}" if result.score is not None else f"{result.status}: {result.reason}"
    return printable(f"{result.task}, seed {result.seed}: {outcome}")


def run(
    tasks: Sequence[Task],
    seeds: Sequence[int],
    settings: Settings,
    out: Path,
    *,
    workers: int = 1,
    retries: int = 2,
    limits: Limits | None = None,
    record: bool = False,
) -> list[Result]:
    """Play every task on every seed, except those that `out` already has a grade for. Returns all their results."""
    with Journal(Budget(limits)).opened():
        settings = checked(settings)
        load_user(settings.user)
        if settings.judge:
            tried_judge(settings.judge)
    provider, folder = load_provider(settings.provider), RunFolder(out)
    with begun(folder, tasks, seeds, settings, provider):
        results = folder.results()
        budget = Budget(limits, folder.usage(), partial(folder.write, "usage.json"))
        keys = [(task, seed) for seed in seeds for task in tasks]
        done = {key for key, result in results.items() if result.final}
        specs = [EpisodeSpec(task, seed, settings, record) for task, seed in keys if (task.id, seed) not in done]

        def write_index() -> float:
            folder.write("index.json", Index.of(results.values()))
            return time.monotonic()

        indexed = write_index()
        columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=console(stderr=True), redirect_stdout=False) as progress:
            bar = progress.add_task("Episodes", total=len(keys), completed=len(keys) - len(specs))
            for result in side_by_side(specs, workers, partial(play, provider, folder, budget, retries)):
                results[result.task, result.seed] = result
                progress.console.print(_line(result), soft_wrap=True)
                progress.advance(bar)
                if time.monotonic() - indexed > _INDEX_SECONDS:
                    indexed = write_index()
        write_index()
    return [results[task.id, seed] for task, seed in keys]
