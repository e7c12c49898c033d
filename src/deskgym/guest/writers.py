"""Waiting for programs to finish writing the user's files, before these are graded."""

import re
import stat
import time
from collections.abc import Iterator

from deskgym.guest.programs import Programs

_LIMIT_SECONDS = 60
_PAUSE_SECONDS = 2
"""A file that is open for writing, and has not changed for this long, counts as written."""
_TICK = 0.1
# Hidden folders of the home hold logs and caches, which never stop changing. Saves often pass through /tmp.
_DOCUMENT = re.compile(r"/(home/user/(?!\.[^/]*/)|tmp/(?!\.)).*(?<! \(deleted\))", re.DOTALL)


def _changes(programs: Programs, also_readers: bool) -> Iterator[float]:
    """Yield the time of the last change of each document that is open for writing."""
    for path, access, file in programs.open_files():
        writing = access & stat.S_IWUSR and (also_readers or not access & stat.S_IRUSR)
        if writing and stat.S_ISREG(file.st_mode) and _DOCUMENT.fullmatch(path):
            yield file.st_ctime


def await_writers(programs: Programs, *, idle: bool) -> None:
    """Return once no document is being written, or at the limit.

    An editor keeps its document open for reading and writing. That counts only if the desktop is not `idle`.
    """
    deadline = programs.deadline(_LIMIT_SECONDS)
    while any(time.time() - changed < _PAUSE_SECONDS for changed in _changes(programs, not idle)):
        if not deadline.remaining():
            return
        time.sleep(_TICK)
