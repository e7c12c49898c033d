"""A run's warm pool."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

import psutil

from deskgym.container import cgroups
from deskgym.core.desktop import Footprint, Provider
from deskgym.env.pool import Pool
from deskgym.providers import sizing
from deskgym.providers.containers import ContainerProvider
from deskgym.runs.episode import EpisodeSpec


def pool_size(warm: int | None, workers: int, provider: Provider, each: Footprint) -> int:
    """Unasked, only containers on this machine are kept waiting, which cost no money, and only in spare memory."""
    if warm is None:
        if not isinstance(provider, ContainerProvider):
            return 0
        free = min(psutil.virtual_memory().available, cgroups.own_limits()[1])
        warm = min(workers, int(free / (each.memory_mib << 20)) - workers)
    most = sizing.capacity(provider) if warm > 0 else None
    return max(0, warm if most is None else min(warm, int(most) - workers))


def announced(specs: Iterable[EpisodeSpec], pool: Pool, provider: Provider, workers: int) -> Iterator[EpisodeSpec]:
    """The same, each told to the pool while the workers play those before it."""
    source = iter(specs)
    waiting = deque(islice(source, workers))

    def announce(count: int) -> None:
        for spec in islice(source, count):
            pool._add(spec.recipe(provider), spec.seed)
            waiting.append(spec)

    announce(pool.size)
    for _ in range(min(workers, len(waiting))):
        yield waiting.popleft()
    while waiting:
        announce(1)
        yield waiting.popleft()
