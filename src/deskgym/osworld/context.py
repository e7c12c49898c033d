"""What steps and getters work with during one episode."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from deskgym.core.desktop import PASSWORD, Desktop
from deskgym.osworld.assets import Assets
from deskgym.osworld.files import Reference, plain_name
from deskgym.osworld.machine import Machine


@dataclass
class Context:
    """`folder` is flat, as OSWorld's cache is, since metrics look for files beside one another.

    Unlike that cache it starts empty, and belongs to this episode alone.
    """

    machine: Machine
    folder: Path
    assets: Assets
    password: str = PASSWORD
    screen: tuple[int, int] = (1920, 1080)
    proxy: bool = False
    """Whether the desktop's local proxy is running."""
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    acted: float = field(default_factory=time.monotonic)
    """When the last step acted, before it waited for its effect."""
    fetched: set[str] = field(default_factory=set)
    """The names of the files that came from the desktop."""
    references: dict[str, Path] = field(default_factory=dict)
    """Where the assets that getters asked for are kept, by name."""

    @property
    def desktop(self) -> Desktop:
        return self.machine.desktop

    def _path(self, name: str) -> Path:
        path = self.folder / plain_name(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def save(self, name: str, data: bytes | None) -> str | None:
        """Keep what came from the desktop as a file, and return its path. None removes an earlier one."""
        path = self._path(name)
        if data is None:
            if name in self.fetched:
                self.fetched.remove(name)
                path.unlink()
            return None
        path.write_bytes(data)
        self.fetched.add(name)
        return str(path)

    def reference(self, name: str, asset: Path) -> Reference:
        """Put an asset in the folder. As in OSWorld, a file from the desktop that has the name stays."""
        path = self._path(name)
        self.references[name] = asset
        if name not in self.fetched:
            path.write_bytes(asset.read_bytes())
        return Reference(path)
