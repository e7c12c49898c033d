"""Runs inside a desktop, and prints as JSON what could keep other programs from working there.

Its argument is the `time` of an earlier call. Without one, it does not look for changed programs.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_HOME = Path("/home/user")
_PROGRAM_FOLDERS = ("/bin", "/lib", "/sbin", "/usr", "/opt", f"{_HOME}/bin", f"{_HOME}/.local/bin")
_SESSION = ("gnome-shell", "dbus-daemon", "at-spi2-registr")
_MIN_FREE_BYTES = 1 << 20
_LOOKS, _PAUSE_SECONDS = 20, 0.05


def _processes() -> Iterator[tuple[str, str]]:
    """Yield the name and the state of each process."""
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            head, _, tail = file.read_text(errors="replace").rpartition(") ")
            yield head.partition("(")[2], tail[:1]


def _stopped() -> set[str]:
    """Name the processes that stay stopped. The disturbance `slow-loading` stops one for a moment at a time."""
    names = {name for name, state in _processes() if state == "T"}
    for _ in range(_LOOKS if names else 0):
        time.sleep(_PAUSE_SECONDS)
        names &= {name for name, state in _processes() if state == "T"}
    return names


def _changed(since: int) -> Iterator[str]:
    """Yield what has changed among the programs. Removing a file changes its folder."""
    paths = list(_PROGRAM_FOLDERS)
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):
            if os.lstat(path).st_ctime_ns > since:
                yield path
            if os.path.isdir(path) and not os.path.islink(path):
                paths += [entry.path for entry in os.scandir(path) if entry.name != "__pycache__"]


def _signs(since: int | None) -> Iterator[str]:
    running = {name for name, state in _processes() if state != "Z"}
    yield from (f"{name} has ended" for name in _SESSION if name not in running)
    yield from (f"{name} is stopped" for name in sorted(_stopped()))
    if (disk := os.statvfs(_HOME)).f_bavail * disk.f_frsize < _MIN_FREE_BYTES:
        yield "the disk is full"
    folders = (path for path in (_HOME, *_HOME.iterdir()) if path.is_dir())
    yield from (f"{path} cannot be written" for path in folders if not os.access(path, os.W_OK | os.X_OK))
    if since is not None and (path := next(_changed(since), None)):
        yield f"{path} has changed"


if __name__ == "__main__":
    now = os.fstat(os.memfd_create("now")).st_ctime_ns  # Files have the real time, even if the task has set a clock.
    print(json.dumps({"time": now, "signs": list(_signs(int(sys.argv[1]) if sys.argv[1:] else None))}))
