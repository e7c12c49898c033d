"""Rollouts in groups, as a trainer collects them: through the server and the thin client."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from deskgym.bench.applications import CALC
from deskgym.bench.pool import served
from deskgym.bench.timing import Figures
from deskgym.core.desktop import Provider
from deskgym.core.optional import needing

with needing("This part of the benchmark", "deskgym-client"):
    import deskgym_client

_TURNS = ("click(600, 500)", "type('=6*7\\n')", "press('up')", "hotkey('ctrl', 's')", "DONE")


def _rollout(seed: int, env: deskgym_client.Environment) -> None:
    env.reset(seed=seed)
    for turn in _TURNS:
        env.step(turn)


def measure(provider: Provider, repeats: int) -> Figures:
    """The pool starts empty and ends empty, so that every desktop's set-up is within the time."""
    groups = size = min(repeats, 8)
    with served(provider, size) as (_, server), ThreadPoolExecutor(size) as threads:
        envs = deskgym_client.make_group(CALC.task.id, size, server=server)
        began, _ = time.perf_counter(), psutil.cpu_percent()
        for seed in range(groups):
            envs[0].prepare(*[seed + 1] * size * (seed + 1 < groups))
            list(threads.map(partial(_rollout, seed), envs))
        seconds, busy = time.perf_counter() - began, psutil.cpu_percent() / 100
        list(threads.map(deskgym_client.Environment.close, envs))
    found = {"groups": groups, "size": size, "turns": len(_TURNS), "seconds": seconds, "busy": busy}
    return found | {"per_minute": 60 * groups * size / seconds}


def describe(found: Figures) -> str:
    return (
        f"{found['groups']} groups of {found['size']} rollouts of {found['turns']} turns take "
        f"{found['seconds']:.0f} s: {found['per_minute']:.1f} a minute, with the processors {found['busy']:.0%} busy."
    )
