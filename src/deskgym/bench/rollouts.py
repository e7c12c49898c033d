"""Training's figures, through the server and the thin client: resets with the warm pool, and rollouts in groups."""

import secrets
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from statistics import median
from typing import Any

import psutil

from deskgym.bench.spreadsheet import TASK
from deskgym.core.desktop import Provider
from deskgym.core.optional import needing

with needing("This part of the benchmark", "'deskgym[serve]' deskgym-client"):
    import deskgym_client

    from deskgym.serve.api import application
    from deskgym.serve.listening import Listener
    from deskgym.serve.offer import Offer

_TURNS = ("click(600, 500)", "type('=6*7\\n')", "press('up')", "hotkey('ctrl', 's')", "DONE")


@contextmanager
def _served(provider: Provider, desktops: int) -> Iterator[tuple[Offer, deskgym_client.Server]]:
    token = secrets.token_hex()
    with (
        closing(Offer([TASK], provider, desktops=desktops, warm=desktops)) as offer,
        Listener(application(offer), [token], "127.0.0.1", 0) as listener,
    ):
        yield offer, deskgym_client.Server(listener.url, token)


def resets(provider: Provider, repeats: int) -> dict[str, float]:
    """Medians. Drained, a reset follows at once on one that took the pool's last desktop, and waits for the next."""
    with _served(provider, 1) as (offer, server), deskgym_client.make(TASK.id, server=server) as env:

        def timed(seed: int) -> float:
            began = time.perf_counter()
            env.reset(seed=seed)
            return time.perf_counter() - began

        timed(0)
        rounds = []
        for _ in range(repeats):
            cold = timed(0)
            env.prepare(1, 2)
            offer.pool.wait()
            rounds.append((cold, timed(1), timed(2)))
    cold, full, drained = map(median, zip(*rounds, strict=True))
    return {"cold_seconds": cold, "full_seconds": full, "drained_seconds": drained, "ratio": cold / full, "target": 50}


def _rollout(seed: int, env: deskgym_client.Environment) -> None:
    env.reset(seed=seed)
    for turn in _TURNS:
        env.step(turn)


def rate(provider: Provider, groups: int, size: int) -> dict[str, Any]:
    """The pool starts empty and ends empty, so that every desktop's set-up is within the time."""
    with _served(provider, size) as (_, server), ThreadPoolExecutor(size) as threads:
        envs = deskgym_client.make_group(TASK.id, size, server=server)
        began, _ = time.perf_counter(), psutil.cpu_percent()
        for seed in range(groups):
            envs[0].prepare(*[seed + 1] * size * (seed + 1 < groups))
            list(threads.map(partial(_rollout, seed), envs))
        seconds, busy = time.perf_counter() - began, psutil.cpu_percent() / 100
        list(threads.map(deskgym_client.Environment.close, envs))
    found = {"groups": groups, "size": size, "turns": len(_TURNS), "seconds": seconds, "busy": busy}
    return found | {"per_minute": 60 * groups * size / seconds}
