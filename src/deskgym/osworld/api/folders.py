"""Where steps and getters put their files, when a program names the folder. An existing cache is never written to."""

import os
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path

from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Context

_MARK = ".deskgym-results"


class EpisodeFolder(str):
    """A `cache_dir` that belongs to one episode. Its task's assets are kept elsewhere."""

    assets: Assets


class MarkingContext(Context):
    """For a folder that was empty. The mark keeps a later run from taking it for a cache."""

    def _path(self, name: str) -> Path:
        path = super()._path(name)
        (self.folder / _MARK).touch()
        return path


def is_cache(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir()) and not (folder / _MARK).exists()


class _View:
    """A temporary folder that starts with links to a cache's files. Writing a name replaces its link."""

    def __init__(self, source: Path) -> None:
        self._source, self._scratch = source, tempfile.TemporaryDirectory(prefix="deskgym-")
        self._linked: set[Path] = set()
        self._lock = threading.Lock()

    def refreshed(self) -> Path:
        folder = Path(self._scratch.name)
        with self._lock:
            for file in set(filter(Path.is_file, self._source.iterdir())) - self._linked:
                self._linked.add(file)
                (link := folder / file.name).unlink(missing_ok=True)
                if os.name == "nt":  # There, links need a privilege.
                    shutil.copyfile(file, link)
                else:
                    link.symlink_to(file)
        return folder


@cache
def _view(source: Path, *_: object) -> _View:
    return _View(source)


def view(source: Path, machine: object) -> Path:
    """Controllers and getters of one machine share it, so that a getter finds what a step has left."""
    return _view(source, machine, os.getpid()).refreshed()
