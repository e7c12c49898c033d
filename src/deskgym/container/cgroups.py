"""Where this user may make control groups, and the settings that limit one."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
_PREFIX, _NAME_BYTES = "deskgym-", 6
_PATTERN = _PREFIX + "??" * _NAME_BYTES
# `cpu` needs no setting: in a group of their own, a thousand busy threads get one share between them.
_CONTROLLERS = ("memory", "pids", "cpu")
# Each pair has the file of version 2, and that of version 1.
KILL_COUNTS = ("memory.events", "memory.oom_control")
MEMORY_LIMITS = ("memory.max", "memory.limit_in_bytes")
MEMORY_FILES = (*KILL_COUNTS, *MEMORY_LIMITS, "memory.max_usage_in_bytes")
_NO_LIMIT = 1 << 62  # Version 1 writes it as a number above this.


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
        return show_starving({name: (group / name).read_text() for name in MEMORY_FILES if (group / name).exists()})
    except FileNotFoundError:  # It has just ended with its desktop.
        return False


def show_starving(files: Mapping[str, str]) -> bool:
    """The same, from the texts of those of a group's `MEMORY_FILES` that it has."""
    if "memory.events" in files:
        events = counts(files["memory.events"])
        return bool(events["oom_kill"] and not events["oom"])
    if not counts(files.get("memory.oom_control", "")).get("oom_kill"):
        return False
    return int(files["memory.max_usage_in_bytes"]) < 0.99 * int(files["memory.limit_in_bytes"])


def counts(text: str) -> dict[str, int]:
    """Reads a file that has a name and a number on each line."""
    return {name: int(count) for name, count in map(str.split, text.splitlines())}


def own_groups(root: Path = ROOT, membership: Path = Path("/proc/self/cgroup")) -> list[Path]:
    """The groups that this process is in, each followed by its ancestors."""
    groups = []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, names, own = line.split(":", 2)
        if not names or {"memory", "cpu"}.intersection(names.split(",")):
            path = Path(own.lstrip("/"))
            groups += [root / names / ancestor for ancestor in (path, *path.parents)]
    return groups


def own_limits(root: Path = ROOT, membership: Path = Path("/proc/self/cgroup")) -> tuple[float, float]:
    """The processors and the bytes that a pod or a batch job allows this process."""
    cpus, memory = [math.inf], [math.inf]
    for group in own_groups(root, membership):
        memory += _numbers(group, *MEMORY_LIMITS)
        if len(share := _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")) == 2:
            cpus.append(share[0] / share[1])
    return min(cpus), min(memory)


def own_room(root: Path = ROOT, membership: Path = Path("/proc/self/cgroup")) -> float:
    """The bytes that those limits still leave. Cached files count as free, since the kernel can drop them."""
    room = [math.inf]
    for group in own_groups(root, membership):
        for limit in _numbers(group, *MEMORY_LIMITS):
            if limit < _NO_LIMIT:
                stat = counts((group / "memory.stat").read_text())
                held = ("anon", "shmem") if "anon" in stat else ("total_rss", "total_shmem")
                room.append(limit - sum(stat.get(name, 0) for name in held))
    return max(0, min(room))


def _numbers(group: Path, *files: str) -> list[int]:
    """No limit is written as `max` or -1."""
    texts = ((group / file).read_text() for file in files if os.access(group / file, os.R_OK))
    return [int(word) for text in texts for word in text.split() if word.isdecimal()]
