"""What steps and getters work with during one episode."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from deskgym.core.desktop import PASSWORD, Desktop
from deskgym.osworld.assets import Assets
from deskgym.osworld.files import Reference, plain_name
from deskgym.osworld.machine import Machine

if TYPE_CHECKING:
    from deskgym.osworld.proxy_relay import Relay


class Folder:
    """The files that metrics read. It is flat, as OSWorld's cache is, since they look for files beside one another.

    Unlike that cache it starts empty, and belongs to one episode.
    """

    def __init__(self, folder: Path, assets: Assets) -> None:
        self.folder, self.assets = folder, assets
        self.fetched: set[str] = set()
        """The names of the files that came from the desktop."""
        self.references: dict[str, Path] = {}
        """Where the assets that getters asked for are kept, by name."""

    def _path(self, name: str) -> Path:
        path = self.folder / plain_name(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def save(self, name: str, data: bytes | None) -> str | None:
        """Keep what came from the desktop as a file, and return its path. None removes any but a reference."""
        path = self._path(name)
        if data is not None or name in self.fetched or name not in self.references:
            path.unlink(missing_ok=True)  # It may be a link into a cache.
        if data is None:
            self.fetched.discard(name)
            return None
        path.write_bytes(data)
        self.fetched.add(name)
        return str(path)

    def reference(self, name: str, asset: Path) -> Reference:
        """Put an asset in the folder. As in OSWorld, a file from the desktop that has the name stays."""
        path = self._path(name)
        self.references[name] = asset
        if name not in self.fetched and path != asset:
            path.unlink(missing_ok=True)
            path.write_bytes(asset.read_bytes())
        return Reference(path)


class Context(Folder):
    """The folder together with the desktop."""

    def __init__(
        self,
        machine: Machine,
        folder: Path,
        assets: Assets,
        password: str = "",
        screen: tuple[int, int] = (1920, 1080),
        proxy: bool = False,
        started: datetime | None = None,
    ) -> None:
        super().__init__(folder, assets)
        self.machine, self._password, self.screen = machine, password, screen
        self.proxy = proxy
        """Whether the desktop's local proxy is running."""
        self.relay: Relay | None = None
        """Where that proxy leads, if the host runs it."""
        self.started = started or datetime.now(UTC)
        self.acted = time.monotonic()
        """When the last step acted, before it waited for its effect."""
        self.failed_commands: list[str] = []
        """Says of each command that failed how it did. As in OSWorld, the steps after it still run."""

    def note_failure(self, command: object, cause: str) -> None:
        told = f"The command {command!r:.300} failed: {' '.join(cause.split())}"
        self.failed_commands.append(told.encode(errors="replace").decode())

    @property
    def desktop(self) -> Desktop:
        return self.machine.desktop

    @property
    def password(self) -> str:
        """For sudo. A remote desktop knows its own."""
        return self._password or getattr(self.desktop, "password", PASSWORD)

    def settle(self, limit: float = 5) -> None:
        """Wait for the effect of what was just done."""
        self.acted = time.monotonic()
        self.desktop.settle(limit=limit)
