"""Episodes for each hour of a core, through the whole run loop, with GNOME Shell and without."""

import os
import tempfile
import time
from pathlib import Path
from typing import get_args

from deskgym.bench.timing import Figures
from deskgym.core.desktop import DesktopSpec, Provider, Session
from deskgym.core.errors import HarnessError
from deskgym.core.selection import select
from deskgym.models.budget import Budget
from deskgym.runs.episode import EpisodeSpec, play
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Settings
from deskgym.runs.workers import side_by_side


def _rate(provider: Provider, session: Session, seeds: int) -> Figures:
    """With two workers for each core, so that none is idle while a desktop settles."""
    settings, cores = Settings(agent="solution", desktop=DesktopSpec(session=session)), os.cpu_count() or 1
    tasks = [task for task in select(["smoke"]) if "gnome" not in task.needs]
    specs = [EpisodeSpec(task, seed, settings) for seed in range(seeds) for task in tasks]
    with tempfile.TemporaryDirectory() as scratch:
        folder, began = RunFolder(Path(scratch)), time.perf_counter()
        results = list(side_by_side(specs, 2 * cores, lambda *job: play(provider, folder, Budget(), 0, *job)))
        hours = cores * (time.perf_counter() - began) / 3600
    for result in results:
        if result.score is None:
            raise HarnessError(f"{result.task} has no score in the {session} session: {result.reason}")
    passed, steps = sum(each.score == 1 for each in results), sum(each.steps for each in results)
    return {"episodes": len(results), "passed": passed, "steps": steps, "per_core_hour": len(results) / hours}


def measure(provider: Provider, repeats: int) -> Figures:
    rates = {session: _rate(provider, session, max(1, repeats // 5)) for session in get_args(Session)}
    return {"sessions": rates, "ratio": rates["light"]["per_core_hour"] / rates["gnome"]["per_core_hour"]}


def describe(found: Figures) -> str:
    rates = (
        f"{it['per_core_hour']:.0f} in the {name} session ({it['passed']} of {it['episodes']} passed, "
        f"{it['steps'] / it['episodes']:.1f} steps each)"
        for name, it in found["sessions"].items()
    )
    return f"Smoke solutions for each hour of a core: {' and '.join(rates)}: {found['ratio']:.2f} times."
