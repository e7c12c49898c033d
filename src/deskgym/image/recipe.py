"""The one recipe: Debian 12 and a stack of layers, the slowest and most stable lowest.

A layer is a folder under `layers/`. Its `build.sh` runs as root, with the folder at /run/layer.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from deskgym.core.disks import ImageExtension

SUITE = "bookworm"
PACKAGE_LIST = "usr/share/deskgym/packages.tsv"

_PACKAGE = Path(__file__).parent.parent
_GUEST_MODULES = ("core/__init__.py", "core/errors.py", "core/keys.py", "core/channel.py", "core/streams.py")


@dataclass(frozen=True)
class Layer:
    """One step of the build."""

    name: str
    title: str
    files: Mapping[str, bytes]
    seconds: int
    """Its rough duration, which is its share of the progress bar."""
    network: bool = False

    @property
    def digest(self) -> str:
        """A hash of all that goes into it."""
        parts = (f"{name}:{hashlib.sha256(data).hexdigest()}" for name, data in sorted(self.files.items()))
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _folder(name: str) -> dict[str, bytes]:
    folder = _PACKAGE / "image" / "layers" / name
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _daemon() -> dict[str, bytes]:
    paths = [*(_PACKAGE / "guest").glob("*.py"), *(_PACKAGE / name for name in _GUEST_MODULES)]
    return {f"deskgym/{path.relative_to(_PACKAGE).as_posix()}": path.read_bytes() for path in paths}


def _extension(extension: ImageExtension) -> Layer:
    own = {"packages.txt": "\n".join(extension.packages).encode(), "script.sh": extension.script.encode()}
    return Layer("extension", "Installing a task's own software", _folder("extension") | own, 60, network=True)


def layers(extension: ImageExtension | None = None) -> list[Layer]:
    """The layers above the Debian base, lowest first."""
    return [
        Layer("packages", "Installing Debian's packages", _folder("packages"), 200, network=True),
        Layer("extras", "Installing VS Code and PyAutoGUI", _folder("extras"), 25, network=True),
        Layer("settings", "Configuring the desktop", _folder("settings"), 10),
        Layer("profiles", "Starting each application once", _folder("profiles"), 60),
        Layer("servers", "Installing the servers and SQLite", _folder("servers"), 20, network=True),
        *([_extension(extension)] if extension else []),
        Layer("daemon", "Adding the guest daemon", _folder("daemon") | _daemon(), 2),
    ]
