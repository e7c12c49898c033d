"""The user's own files, packed for nodes that share no disk with the driver."""

import hashlib
import io
import os
import shutil
import sys
import sysconfig
import tempfile
import time
import zipfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import deskgym
from deskgym.core.errors import UsageError
from deskgym.core.places import cache_folder

MAX_BYTES = 512 << 20
_KEPT_SECONDS = 24 * 3600
_MARKS = (("pyvenv.cfg",), ("manifest.json", "packages.json"), ("CACHEDIR.TAG",))
"""Of a virtual environment, a run and a cache."""


@dataclass(frozen=True)
class Belongings:
    """What the user has named that nodes need too."""

    assets: Path | None = None
    plugins: Sequence[str] = ()
    variables: Sequence[str] = ()
    """The names of environment variables."""


def _is_left_out(folder: Path, others: Collection[Path]) -> bool:
    marked = any(all((folder / name).exists() for name in names) for names in _MARKS)
    return marked or folder.name == "__pycache__" or folder in others


def _files(folder: Path, others: Collection[Path]) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            it for it in folders if not it.startswith(".") and not _is_left_out(Path(parent, it), others)
        )
        yield from (
            path for name in sorted(files) if not name.startswith(".") and (path := Path(parent, name)).is_file()
        )


def pack(folder: Path, others: Collection[Path] = ()) -> tuple[str, bytes]:
    """Its digest and its bytes. Hidden files, runs, virtual environments and the folders `others` are left out."""
    packed, size = io.BytesIO(), 0
    with zipfile.ZipFile(packed, "w") as archive:
        for file in _files(folder, others):
            if (size := size + file.stat().st_size) > MAX_BYTES:
                raise UsageError(
                    f"{folder} is sent to each node, and holds more than {MAX_BYTES >> 20} MiB: "
                    "move the tasks or the agent to a folder of their own."
                )
            archive.writestr(zipfile.ZipInfo(file.relative_to(folder).as_posix()), file.read_bytes())
    return hashlib.sha256(bytes(folder) + packed.getvalue()).hexdigest()[:16], packed.getvalue()


def location(digest: str) -> Path:
    return cache_folder() / "parcels" / digest


def clean(*, dry_run: bool) -> list[str]:
    """Remove those that no attempt has opened for a day."""
    unused = [it for it in location("").glob("[!.]*") if time.time() - it.stat().st_mtime > _KEPT_SECONDS]
    for folder in () if dry_run else unused:
        shutil.rmtree(folder)
    return list(map(str, unused))


def unpack(data: bytes, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch, zipfile.ZipFile(io.BytesIO(data)) as archive:
        (partial := Path(scratch, "partial")).mkdir()
        archive.extractall(partial)
        partial.rename(target)


def import_root(module: str) -> Path | None:
    """The folder that a loaded module of the user's is imported from. None if it is installed."""
    top = sys.modules.get(module.partition(".")[0])
    places = [*getattr(top, "__path__", ()), *filter(None, [getattr(top, "__file__", None)])]
    if top is deskgym or not places:
        return None
    root = Path(places[0]).resolve().parent
    installed = (Path(path).resolve() for path in map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    return None if any(map(root.is_relative_to, installed)) or root.name == "site-packages" else root
