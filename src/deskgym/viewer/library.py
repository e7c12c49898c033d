"""The runs below a folder, read again as they change."""

import threading
import time
from functools import lru_cache
from pathlib import Path

from werkzeug.exceptions import NotFound

from deskgym.core.errors import UsageError
from deskgym.reports.film import Frame, frames
from deskgym.reports.run import Run
from deskgym.runs.records import Key
from deskgym.runs.stored import StoredRun, find_runs
from deskgym.runs.stores import Place, below, place

_FRESH_SECONDS, _MAX_STALE_SECONDS = 1, 30
_FRESH_READS = 50
"""A run is kept for this many times as long as it took to read. OSWorld's results are read whole each time."""


@lru_cache(maxsize=16)
def _film(folder: StoredRun, key: Key, attempt: int, turns: int, _changed: object) -> list[Frame]:
    return frames(folder.trail(key, attempt, turns))


def film(run: Run, key: Key, attempt: int) -> list[Frame]:
    result = run.episodes.get(key)
    turns = result.steps if result and result.attempt == attempt else 0
    return _film(run.folder, key, attempt, turns, run.folder.stamp(run.folder.place(key, attempt)))


class Library:
    """A run's name is its path from `root`. Only names that the search has found are ever opened."""

    def __init__(self, root: Place | None) -> None:
        self.root = root
        self._folders: dict[str, StoredRun] = {}
        self._runs: dict[str, tuple[float, Run]] = {}
        """Each with the time at which it is read again."""
        self._lock = threading.RLock()

    def names(self) -> list[str]:
        if not (root := self.root) or not root.is_dir():
            return []
        found = {below(each.path, root) or ".": each for each in find_runs(root)}
        with self._lock:
            self._folders = {name: self._folders.get(name, each) for name, each in found.items()}
        return list(found)

    def folder(self, name: str) -> StoredRun:
        with self._lock:
            if name not in self._folders and name not in self.names():
                raise NotFound(f"There is no run {name!r} here.")
            return self._folders[name]

    def run(self, name: str) -> Run:
        """Raises `UsageError` if its manifest cannot be read."""
        with self._lock:
            if name not in self._runs or time.monotonic() > self._runs[name][0]:
                began, run = time.thread_time(), Run.read(self.folder(name))
                cost = time.thread_time() - began if name in self._runs else 0  # A first read fills caches.
                fresh = min(max(_FRESH_SECONDS, _FRESH_READS * cost), _MAX_STALE_SECONDS)
                self._runs[name] = time.monotonic() + fresh, run
            return self._runs[name][1]

    def runs(self) -> tuple[dict[str, Run], dict[str, str]]:
        """The newest first, and why the others cannot be read."""
        found, damaged = {}, {}
        for name in self.names():
            try:
                found[name] = self.run(name)
            except UsageError as damage:
                damaged[name] = str(damage)
        return dict(sorted(found.items(), key=lambda item: -item[1].manifest.created.timestamp())), damaged

    def forget(self, name: str) -> None:
        with self._lock:
            self._runs.pop(name, None)

    def name_of(self, address: str | None) -> str | None:
        """None if it lies outside."""
        if not (self.root and address):
            return None
        return below(place(address), self.root.resolve() if isinstance(self.root, Path) else self.root)
