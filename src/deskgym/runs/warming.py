"""A run's warm pool."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from deskgym.container import memory
from deskgym.core.desktop import DesktopSpec, Provider
from deskgym.env.pool import Pool
from deskgym.providers import sizing
from deskgym.providers.containers import ContainerProvider
from deskgym.runs.episode import EpisodeSpec


def pool_size(warm: int | None, workers: int, provider: Provider, spec: DesktopSpec) -> int:
    """Unasked, only containers on this machine are kept waiting, which cost no money, and only in spare memory."""
    if warm is None:
        if not isinstance(provider, ContainerProvider):
            return 0
        held = memory.free_bytes() // (sizing.footprint(provider, spec).memory_mib << 20)
        warm = min(workers, min(held, sizing.room(provider, spec)) - workers)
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
