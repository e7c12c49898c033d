"""The one recipe: Debian 12 and a stack of layers, the slowest and most stable lowest.

A layer is a folder under `layers/`. Its `build.sh` runs as root, with the folder at /run/layer. A product is
such a folder under `products/`, whose script changes no image and writes one file to descriptor 3.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from deskgym.core.disks import ImageExtension

SUITE = "bookworm"
PACKAGE_LIST = "usr/share/deskgym/packages.tsv"
NOVNC = "usr/share/novnc"
COPIES = "from-image"
"""The folder of the cache with what the host needs of an image that an engine keeps."""

_PACKAGE = Path(__file__).parent.parent
_GUEST_MODULES = ("core/__init__.py", "core/errors.py", "core/keys.py", "core/channel.py", "core/streams.py")
_GATE_MODULES = "__init__ cgroups desktops gate ids jobs keeper network oci seccomp"
# An engine lends these to each container, so its images lack them.
_LENT = {
    "etc/hostname": b"desktop\n",
    "etc/hosts": b"127.0.0.1 localhost desktop\n::1 localhost\n",
    "etc/resolv.conf": b"",
}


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


@dataclass(frozen=True)
class Contents:
    """What a built image holds."""

    id: str
    packages: dict[str, str]

    @classmethod
    def of(cls, layers: Sequence[Layer], listing: str) -> Self:
        """The same recipe and package versions give the same id on any machine."""
        identity = hashlib.sha256((_digests(layers) + listing).encode()).hexdigest()[:16]
        return cls(identity, dict(line.split("\t") for line in listing.splitlines()))


BASE = Layer("base", "Bootstrapping Debian 12", {"suite": SUITE.encode()}, 25)


def _digests(layers: Sequence[Layer]) -> str:
    return "".join(layer.digest for layer in (BASE, *layers))


def digest(layers: Sequence[Layer]) -> str:
    """Of a whole recipe."""
    return hashlib.sha256(_digests(layers).encode()).hexdigest()[:16]


def _folder(name: str, kind: str = "layers") -> dict[str, bytes]:
    folder = _PACKAGE / "image" / kind / name
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _modules(names: Iterable[str]) -> dict[str, bytes]:
    return {f"deskgym/{name}": (_PACKAGE / name).read_bytes() for name in names}


def _daemon() -> dict[str, bytes]:
    return _modules([*(f"guest/{path.name}" for path in (_PACKAGE / "guest").glob("*.py")), *_GUEST_MODULES])


def _extension(extension: ImageExtension) -> Layer:
    own = {"packages.txt": "\n".join(extension.packages).encode(), "script.sh": extension.script.encode()}
    return Layer("extension", "Installing a task's own software", _folder("extension") | own, 60, network=True)


def layers(extension: ImageExtension | None = None, *, machine: bool = False) -> list[Layer]:
    """The layers above the Debian base, lowest first. With `machine` it can be made a bootable disk."""
    return [
        Layer("packages", "Installing Debian's packages", _folder("packages"), 200, network=True),
        Layer("extras", "Installing VS Code and PyAutoGUI", _folder("extras"), 25, network=True),
        Layer("settings", "Configuring the desktop", _folder("settings"), 10),
        Layer("profiles", "Starting each application once", _folder("profiles"), 60),
        Layer("servers", "Installing the servers and SQLite", _folder("servers"), 20, network=True),
        Layer("light", "Installing the light session", _folder("light"), 10, network=True),
        Layer("clock", "Building the clock", _folder("clock"), 20, network=True),
        *([_extension(extension)] if extension else []),
        *([Layer("machine", "Installing a kernel", _folder("machine"), 40, network=True)] if machine else []),
        Layer("daemon", "Adding the guest daemon", _folder("daemon") | _daemon(), 2),
    ]


def engine_base() -> Layer:
    """Stands in for `BASE`, on top of Docker's own Debian."""
    return Layer("engine", "Fetching Debian 12", _folder("engine"), BASE.seconds)


def root_archive() -> Layer:
    """The product that holds the image's files."""
    return Layer("root", "Packing the image", _folder("root", "products") | _LENT, 30)


def disk(form: str, key: bytes) -> Layer:
    """The product that boots: `raw`, `qcow2`, `vhd`, `vmdk` as an OVA holds it, or `sparse` as VMware runs it."""
    gate = _modules([*(f"container/{name}.py" for name in _GATE_MODULES.split()), *_GUEST_MODULES, "core/greeting.py"])
    own = {"format": form.encode(), "key": key}
    return Layer("disk", "Making a bootable disk", _folder("disk", "products") | _LENT | gate | own, 90)
