"""Where this user may make control groups, and the settings that limit one."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
_PREFIX, _NAME_BYTES = "deskgym-", 6
_PATTERN = _PREFIX + "??" * _NAME_BYTES
# `cpu` needs no setting: in a group of their own, a thousand busy threads get one share between them.
_CONTROLLERS = ("memory", "pids", "cpu")


@dataclass(frozen=True)
class Parent:
    """A group in which a new one can be made."""

    path: Path
    controllers: frozenset[str]
    unified: bool

    def settings(self, memory_mib: int, processes: int) -> dict[str, int]:
        """Files of the new group, with their values. The keeper skips those for swap if the kernel has none."""
        limit = memory_mib << 20
        values = {"pids.max": processes} | (
            {"memory.max": limit, "memory.swap.max": 0}
            if self.unified
            else {"memory.limit_in_bytes": limit, "memory.memsw.limit_in_bytes": limit}
        )
        return {file: value for file, value in values.items() if file.split(".")[0] in self.controllers}


def parents(root: Path = ROOT, membership: Path = Path("/proc/self/cgroup")) -> list[Parent]:
    """One parent for each hierarchy that this user can write to; none if the host allows no limits."""
    found = []
    for line in membership.read_text().splitlines():
        _, names, own = line.split(":", 2)
        if not names:
            found += _unified_parent(root, Path(own.lstrip("/")))
        elif wanted := frozenset(names.split(",")).intersection(_CONTROLLERS):
            path = root / names / own.lstrip("/")
            if os.access(path, os.W_OK):
                found.append(Parent(path, wanted, unified=False))
    return found


def _unified_parent(root: Path, own: Path) -> list[Parent]:
    # A version 2 group that holds processes cannot limit children, so ours goes under an ancestor.
    for ancestor in (own, *own.parents):
        control = root / ancestor / "cgroup.subtree_control"
        if control.exists() and os.access(control.with_name("cgroup.procs"), os.W_OK):
            enabled = frozenset(control.read_text().split()).intersection(_CONTROLLERS)
            if "memory" in enabled:
                return [Parent(control.parent, enabled, unified=True)]
    return []


def new_groups(memory_mib: int, processes: int) -> dict[str, dict[str, int]]:
    """The settings of one desktop's groups, by path. The keeper makes them."""
    name = _PREFIX + os.urandom(_NAME_BYTES).hex()
    return {str(each.path / name): each.settings(memory_mib, processes) for each in parents()}


def all_groups() -> list[Path]:
    """Those of any desktop."""
    return list(ROOT.rglob(_PATTERN))


def groups_nearby() -> list[Path]:
    """Those of them that are where this process makes its own."""
    return [path for parent in parents() for path in parent.path.glob(_PATTERN)]


def starved(group: Path) -> bool:
    """Whether the kernel has killed one of its processes for memory, although the group never reached its own limit."""
    try:
        if (events := group / "memory.events").exists():
            counts = _counts(events)
            return bool(counts["oom_kill"] and not counts["oom"])
        if not _counts(group / "memory.oom_control")["oom_kill"]:
            return False
        (limit,), (most,) = (_numbers(group, f"memory.{file}_in_bytes") for file in ("limit", "max_usage"))
        return most < 0.99 * limit
    except FileNotFoundError:  # It limits something else, or has ended with its desktop.
        return False


def _counts(file: Path) -> dict[str, int]:
    return {name: int(count) for name, count in map(str.split, file.read_text().splitlines())}


def own_limits(root: Path = ROOT, membership: Path = Path("/proc/self/cgroup")) -> tuple[float, float]:
    """The processors and the bytes that a pod or a batch job allows this process."""
    cpus, memory = [math.inf], [math.inf]
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, names, own = line.split(":", 2)
        for group in (root / names / each for each in (Path(own.lstrip("/")), *Path(own.lstrip("/")).parents)):
            memory += _numbers(group, "memory.max", "memory.limit_in_bytes")
            if len(share := _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")) == 2:
                cpus.append(share[0] / share[1])
    return min(cpus), min(memory)


def _numbers(group: Path, *files: str) -> list[int]:
    """No limit is written as `max` or -1."""
    texts = ((group / file).read_text() for file in files if os.access(group / file, os.R_OK))
    return [int(word) for text in texts for word in text.split() if word.isdecimal()]
