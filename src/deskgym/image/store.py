"""The cache of built layers.

A layer is built in a folder of its own and renamed into place when whole, under a lock. So a build can be
interrupted, and any number of processes can ask for the image at once.
"""

import hashlib
import os
import shutil
import subprocess
import tempfile
import uuid
import weakref
from collections.abc import Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock
from rich.progress import Progress, TimeElapsedColumn

from deskgym.container import jobs, locks
from deskgym.container.ids import Ids
from deskgym.core import terminal
from deskgym.core.errors import HostError
from deskgym.image import recipe, steps
from deskgym.image.recipe import Layer

BUILD_GIB = 6
_BASE = Layer("base", "Bootstrapping Debian 12", {"suite": recipe.SUITE.encode()}, 25)


def cache_folder() -> Path:
    """Where images are kept: `DESKGYM_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("DESKGYM_CACHE") or platformdirs.user_cache_path("deskgym")).absolute()


class Image:
    """A built image. Its layers are safe from `prune` while this object lives."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.layers = [folder / "fs" for folder in folders]
        self.locks = [locks.hold(folder) for folder in folders]
        for lock in self.locks:
            weakref.finalize(self, os.close, lock)
        listing = (self.layers[-1] / recipe.PACKAGE_LIST).read_text()
        self.packages = dict(line.split("\t") for line in listing.splitlines())
        recipes = "".join((folder / "digest").read_text() for folder in folders)
        # The same recipe and package versions give the same id on any machine.
        self.id = hashlib.sha256((recipes + listing).encode()).hexdigest()[:16]


class Store:
    """The layers that one user has built."""

    def __init__(self, ids: Ids, layers: Sequence[Layer] | None = None) -> None:
        self._ids = ids
        self._recipe = [_BASE, *(recipe.layers() if layers is None else layers)]
        self._folder = cache_folder() / "layers"

    def _place(self, layer: Layer, below: Sequence[Path]) -> Path:
        # Two builds of one recipe may hold different package versions, so a layer fits only the very build
        # that it was made on.
        parent = (below[-1] / "build").read_text() if below else repr(self._ids)
        return self._folder / f"{layer.name}-{hashlib.sha256((parent + layer.digest).encode()).hexdigest()[:16]}"

    def _built(self) -> list[Path]:
        folders: list[Path] = []
        for layer in self._recipe:
            if not (place := self._place(layer, folders)).exists():
                break
            folders.append(place)
        return folders

    def find(self) -> Image | None:
        """The image, if it is built."""
        folders = self._built()
        return Image(folders) if len(folders) == len(self._recipe) else None

    def check_space(self) -> None:
        """Raise if the disk cannot hold what is still to be built."""
        needed = BUILD_GIB if len(self._built()) < 2 else 1
        existing = next(path for path in (self._folder, *self._folder.parents) if path.exists())
        if (free := shutil.disk_usage(existing).free / 2**30) < needed:
            raise HostError(
                f"The image needs {needed} GiB in {cache_folder()} and {free:.1f} GiB are free: "
                "free some space, or set DESKGYM_CACHE to a folder on a larger disk."
            )

    def _lock(self) -> FileLock:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Layers hold set-uid programs.
        return FileLock(self._folder / "lock")

    def ensure(self) -> Image:
        """The image, built first if need be."""
        if image := self.find():
            return image
        self.check_space()
        console = terminal.console(stderr=True)
        console.print(f"Building the desktop image in {cache_folder()}.", soft_wrap=True)
        with Progress(*Progress.get_default_columns()[:3], TimeElapsedColumn(), console=console) as progress:
            bar = progress.add_task("Waiting for another build", total=sum(each.seconds for each in self._recipe))
            with self._lock():
                self._remove(list(self._folder.glob("partial-*")))
                folders = self._built()
                for layer in self._recipe[len(folders) :]:
                    done = sum(each.seconds for each in self._recipe[: len(folders)])
                    progress.update(bar, description=layer.title, completed=done)
                    if not console.is_terminal:
                        console.print(f"  {layer.title}")

                    def advance(part: float, done: int = done, share: int = layer.seconds) -> None:
                        progress.update(bar, completed=done + part * share)

                    folders.append(self._build(layer, folders, advance))
                progress.update(bar, description="Image built", completed=progress.tasks[0].total)
                return Image(folders)

    def _build(self, layer: Layer, below: Sequence[Path], advance: steps.Advance) -> Path:
        partial = Path(tempfile.mkdtemp(prefix="partial-", dir=self._folder))
        log = cache_folder() / "build.log"
        try:
            if below:
                steps.make_layer(layer, [folder / "fs" for folder in below], partial, self._ids, log, advance)
            else:
                steps.make_base(partial, self._ids, log, advance)
            (partial / "build").write_text(uuid.uuid4().hex)
            (partial / "digest").write_text(layer.digest)
            subprocess.run(["sync", "--file-system", partial], check=True)
            return partial.rename(self._place(layer, below))
        except BaseException:
            jobs.remove(partial, self._ids)
            raise

    def _remove(self, folders: Sequence[Path]) -> list[Path]:
        removed = []
        for folder in locks.unused(folders):
            # Renamed first, so that an interrupted removal leaves nothing that looks whole.
            jobs.remove(folder.rename(self._folder / f"partial-{uuid.uuid4().hex}"), self._ids)
            removed.append(folder)
        return removed

    def prune(self, *, current: bool) -> list[Path]:
        """Remove unfinished and outdated layers that are not in use, and with `current` the image too."""
        if not self._folder.exists():
            return []
        with self._lock():
            kept = [] if current else self._built()
            return self._remove([path for path in self._folder.glob("*/") if path.is_dir() and path not in kept])
