"""A task's start and reference files, in a folder laid out as OSWorld's cache."""

import posixpath
import uuid
from dataclasses import dataclass
from pathlib import Path

from deskgym.core.errors import Unavailable


@dataclass(frozen=True)
class Assets:
    """They are read before the desktop starts, so that a missing one wastes no episode."""

    root: Path | None
    task: str

    def named(self, name: str) -> bytes:
        if Path(name).name != name:
            raise ValueError(f"the asset name {name!r} is a path")
        if self.root is None or not (path := self.root / self.task / name).is_file():
            raise Unavailable(f"The asset {self.task}/{name} is missing: give --assets a folder that holds it.")
        return path.read_bytes()

    def download(self, url: str, guest_path: str) -> bytes:
        return self.named(f"{uuid.uuid5(uuid.NAMESPACE_URL, url)}_{posixpath.basename(guest_path)}")
