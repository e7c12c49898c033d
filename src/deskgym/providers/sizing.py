"""How many episodes a machine can play side by side."""

import logging
import os
import sys
from collections.abc import Mapping

from deskgym.container import cgroups, memory
from deskgym.core.desktop import DesktopSpec, Footprint, Provider
from deskgym.core.errors import UsageError
from deskgym.providers.containers import ContainerProvider

# What one more desktop with Calc open was measured to add to the host's memory, by session.
_MEASURED_MIB = {"gnome": 378, "light": 284}


def footprint(provider: Provider, spec: DesktopSpec, cpus: float | None = None) -> Footprint:
    """`cpus` is the user's own figure."""
    own: Footprint = getattr(provider, "footprint", lambda _: Footprint())(spec)
    return Footprint(cpus or own.cpus, own.memory_mib)


def fitting(each: Footprint) -> int:
    """In the processors that this process may use, and in the memory that is free for it now."""
    cpus: float = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota, limit = cgroups.own_limits()
    free = min(memory.free_bytes(), limit)
    return max(1, int(min(min(cpus, quota) / each.cpus, free / (each.memory_mib << 20))))


def _memory_mib(provider: Provider, spec: DesktopSpec) -> tuple[int, int]:
    """What a desktop takes, and what is free where the provider runs it."""
    free: int = getattr(provider, "free_bytes", memory.free_bytes)()
    return min(_MEASURED_MIB[spec.session], footprint(provider, spec).memory_mib), free >> 20


def room(provider: Provider, spec: DesktopSpec) -> int:
    """How many more desktops the free memory can hold. A provider without a `footprint` has them elsewhere."""
    if not hasattr(provider, "footprint"):
        return sys.maxsize
    desktop_mib, free_mib = _memory_mib(provider, spec)
    return max(1, free_mib // max(1, desktop_mib))


def automatic(provider: Provider, spec: DesktopSpec, cpus: float | None = None) -> int:
    """The number of workers for a user who gives none."""
    return min(fitting(footprint(provider, spec, cpus)), room(provider, spec))


def require_memory(provider: Provider, spec: DesktopSpec, counts: Mapping[str, int]) -> None:
    """Raise `UsageError` if there is no `room` for that many desktops.

    `counts` maps each flag or argument that asks for desktops to their number.
    """
    if (wanted := sum(counts.values())) > 1 and wanted > (most := room(provider, spec)):
        desktop_mib, free_mib = _memory_mib(provider, spec)
        names = " plus ".join(name for name, count in counts.items() if count)
        raise UsageError(
            f"{wanted:,} desktops at once need about {wanted * desktop_mib:,} MiB of memory, {desktop_mib} MiB each, "
            f"and {free_mib:,} MiB are free: lower {names} to {most:,} or less, or free some memory."
        )


def capacity(provider: Provider) -> int | None:
    """The most desktops that it can have at once, if it tells."""
    most: int | None = getattr(provider, "capacity", lambda: None)()
    return most


def capped(workers: int, provider: Provider, *, asked: bool, across_machines: bool) -> int:
    """No more than the provider has room for."""
    if across_machines and isinstance(provider, ContainerProvider):
        return workers  # Each node has its own room.
    if (most := capacity(provider)) is None or workers <= most:
        return workers
    if asked:
        message = "The provider's machines or quota allow %d desktops at once, so there are not %d workers."
        logging.getLogger("deskgym.runs").warning(message, most, workers)
    return max(1, int(most))
