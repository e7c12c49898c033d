"""Resets with the warm pool, through the server and the thin client."""

import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from statistics import median

from deskgym.bench.applications import CALC
from deskgym.bench.timing import Figures, duration, verdict
from deskgym.core.desktop import Provider
from deskgym.core.optional import needing

with needing("This part of the benchmark", "'deskgym[serve]' deskgym-client"):
    import deskgym_client

    from deskgym.serve.api import application
    from deskgym.serve.listening import Listener
    from deskgym.serve.offer import Offer


@contextmanager
def served(provider: Provider, desktops: int) -> Iterator[tuple[Offer, deskgym_client.Server]]:
    token = secrets.token_hex()
    with (
        closing(Offer([CALC.task], provider, desktops=desktops, warm=desktops)) as offer,
        Listener(application(offer), [token], "127.0.0.1", 0) as listener,
    ):
        yield offer, deskgym_client.Server(listener.url, token)


def measure(provider: Provider, repeats: int) -> Figures:
    """Medians. Drained, a reset follows at once on one that took the pool's last desktop, and waits for the next."""
    with served(provider, 1) as (offer, server), deskgym_client.make(CALC.task.id, server=server) as env:

        def timed(seed: int) -> float:
            began = time.perf_counter()
            env.reset(seed=seed)
            return time.perf_counter() - began

        timed(0)
        rounds = []
        for _ in range(max(1, repeats // 4)):
            cold = timed(0)
            env.prepare(1, 2)
            offer.pool.wait()
            rounds.append((cold, timed(1), timed(2)))
    cold, full, drained = map(median, zip(*rounds, strict=True))
    return {"cold_seconds": cold, "full_seconds": full, "drained_seconds": drained, "ratio": cold / full, "target": 50}


def describe(found: Figures) -> str:
    cold, drained, full = (duration(found[f"{state}_seconds"]) for state in ("cold", "drained", "full"))
    target = verdict(found["target"], found["ratio"] >= found["target"])
    return (
        f"Through the server, a reset takes {cold} cold, {drained} with the pool drained and {full} with it full: "
        f"{found['ratio']:.0f} times as fast (target {target})."
    )
