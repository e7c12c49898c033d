"""The host's memory: how much is free, and whether the lack of it has killed a program of a desktop."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from deskgym.container import cgroups

_MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.05, 1.0
_BYTES_A_SECOND = 4 << 30  # About the fastest that a program can take memory.
_HELD = ("RssAnon", "RssShmem", "VmSwap")
_FOLDERS_IN_MEMORY = ("dev/shm", "run")
_SIGKILL_BIT = 1 << 8


def free_bytes() -> int:
    """What this process and its desktops can still take, within the limits of a pod or a batch job."""
    return int(min(psutil.virtual_memory().available, cgroups.own_room()))


def _kills() -> int:
    """How many processes the kernel has killed for memory: in this process's control group, or else on the host."""
    files = (group / name for group in cgroups.own_groups() for name in cgroups.KILL_COUNTS)
    counter = next((file for file in files if os.access(file, os.R_OK)), Path("/proc/vmstat"))
    return cgroups.counts(counter.read_text()).get("oom_kill", 0)


@dataclass
class _Sample:
    """A desktop at one moment."""

    kills_before: int
    held_bytes: int = 0
    processes: dict[Path, int] = field(default_factory=dict)
    """The live ones, each with the page faults of the children that it has reaped. That count reveals a child that
    began and ended between two samples."""


class MemoryWatch:
    """Tells whose fault an out-of-memory kill was, for a desktop that has no control group to count for it.

    The kernel tells an ordinary user how many processes it has killed, but not which. So a thread samples the
    desktop, more often as memory gets short, and a kill was the desktop's if one of its processes ended between the
    same two samples. It was the agent's own doing if the desktop had held more than `memory_mib` by then.
    """

    def __init__(self, keeper: int, memory_mib: int, *, disk_in_memory: bool) -> None:
        self._keeper, self._limit = keeper, memory_mib << 20
        self._folders = (*_FOLDERS_IN_MEMORY, ".") if disk_in_memory else _FOLDERS_IN_MEMORY
        self._last = _Sample(_kills())
        self._exceeded = self._starved = False
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, name="deskgym-memory", daemon=True)
        self._thread.start()

    def starved(self) -> bool:
        """Whether the kernel has killed one of its processes for memory, although it kept to its own limit."""
        self._update()
        return self._starved

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._stopped.wait(min(max(free_bytes() / _BYTES_A_SECOND, _MIN_PAUSE_SECONDS), _MAX_PAUSE_SECONDS)):
            self._update()

    def _update(self) -> None:
        with self._lock:
            last, now = self._last, self._sample()
            self._exceeded |= now.held_bytes > self._limit
            ended = any(now.processes.get(process) != faults for process, faults in last.processes.items())
            self._starved |= ended and _kills() > last.kills_before and not self._exceeded
            self._last = now

    def _roots(self) -> Iterator[Path]:
        """The root folders of the keeper's containers, which are those of its children that have their own /proc."""
        ours = os.stat("/proc").st_dev
        with suppress(FileNotFoundError, ProcessLookupError):  # The desktop has ended.
            for child in Path(f"/proc/{self._keeper}/task/{self._keeper}/children").read_text().split():
                root = Path(f"/proc/{child}/root")
                with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
                    if (root / "proc/1").stat().st_dev != ours:
                        yield root

    def _sample(self) -> _Sample:
        sample = _Sample(_kills())
        for root in self._roots():
            with suppress(OSError):  # It has just ended, or the agent has closed its root folder.
                for name in filter(str.isdigit, os.listdir(root / "proc")):
                    _add_process(sample, root / "proc" / name)
                for folder in self._folders:
                    if not (disk := os.statvfs(root / folder)).f_flag & os.ST_RDONLY:
                        sample.held_bytes += (disk.f_blocks - disk.f_bfree) * disk.f_frsize
        return sample


def _add_process(sample: _Sample, folder: Path) -> None:
    try:
        status, stat = ((folder / name).read_bytes() for name in ("status", "stat"))
    except (FileNotFoundError, ProcessLookupError):  # It has just ended.
        return
    fields = dict(line.split(":", 1) for line in status.decode(errors="replace").split("\n") if ":" in line)
    sample.held_bytes += sum(int(fields[name].split()[0]) << 10 for name in _HELD if name in fields)
    if _HELD[0] in fields and not int(fields["ShdPnd"], 16) & _SIGKILL_BIT:
        sample.processes[folder] = int(stat.rpartition(b") ")[2].split()[8])
