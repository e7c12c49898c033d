"""Machines that run OSWorld's guest server, and the disks and cloud images that it publishes."""

import logging
import platform
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from deskgym.core import terminal
from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import HostError
from deskgym.core.places import cache_folder
from deskgym.image.recipe import Contents
from deskgym.osworld.protocol.provider import Address, password
from deskgym.osworld.protocol.remote import RemoteDesktop
from deskgym.providers.machines.base import Machine

IMAGE_ID_MAP = {
    "us-east-1": {(1920, 1080): "ami-0d23263edb96951d8"},
    "ap-east-1": {(1920, 1080): "ami-06850864d18fad836"},
}
_APPLE_SILICON = sys.platform == "darwin" and platform.machine() == "arm64"
_BOOTS = {"qemu": "*.qcow2", "vmware": "*.vmx", "virtualbox": "*.ovf"}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Published:
    """An archive on Hugging Face, and where OSWorld itself unpacks it below the working folder."""

    repository: str
    file: str
    installed: str


@dataclass(frozen=True)
class ServerGuest:
    """It implements `Guest`."""

    name: str
    system: str
    disks: Mapping[str, Published] = field(default_factory=dict)
    ports = tuple(Address("", "")[2:])
    extra_mib = 0

    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset({self.system, "root", "network"})

    def disk(self, form: str, *, fetch: bool = False) -> tuple[Path, Contents]:
        if not (published := self.disks.get(form)):
            raise HostError(
                f"OSWorld publishes no {self.system} machine for {form}: name one, as {form}@{self.name}:PATH."
            )
        folder = cache_folder() / "machines" / "fetched" / f"{form}-{published.file.removesuffix('.zip')}"
        if not (path := Path(published.installed).absolute()).is_file():
            if fetch:
                _fetch(published, folder)
            found = (each for each in sorted(folder.rglob(_BOOTS[form])) if not each.name.startswith("."))
            if not (path := next(found, path)).is_file():
                fix = f"run `deskgym image fetch {self.name} --provider {form}`"
                raise HostError(f"OSWorld's {published.file} is not on this machine: {fix}.")
        return path, Contents(f"osworld-{self.system}:{published.file}", {})

    def cloud_image(self, provider: str, region: str) -> Contents | None:
        known = IMAGE_ID_MAP.get(region, {}) if (provider, self.system) == ("aws", "linux") else {}
        return next((Contents(f"osworld-linux:{image}", {}) for image in known.values()), None)

    def reach(self, machine: Machine, spec: DesktopSpec) -> RemoteDesktop:
        server, chromium, _, vlc = (machine.ports[port] for port in self.ports)
        secret = password(machine.password)
        desktop = RemoteDesktop(machine.host, server, chromium, vlc, password=secret, release=machine.destroy)
        desktop.name = machine.name

        machine.wait_for(lambda: desktop.answers() or None, "OSWorld's server to answer")
        if desktop.size != (spec.width, spec.height):
            _log.warning("The screen of %s is %dx%d, not %dx%d.", machine.name, *desktop.size, spec.width, spec.height)
        if machine.restored and self.system == "linux":
            _set_clock(desktop)
        return desktop


def _set_clock(desktop: RemoteDesktop) -> None:
    """A restored machine may have its snapshot's time."""
    shown = desktop.run(["date", "+%s"]).stdout.strip()
    if shown.isdigit() and abs(int(shown) - time.time()) > 60:
        done = desktop.run(["date", f"--set=@{time.time():.0f}"], root=True)
        if done.returncode:
            _log.warning("The clock of %s is behind: %s", desktop.name, done.stderr.decode(errors="replace").strip())


def _fetch(published: Published, folder: Path) -> None:
    """A download that was cut off goes on. The archive is dropped once it is unpacked."""
    from huggingface_hub import hf_hub_download

    downloads = folder.with_name(f".{folder.name}")
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if folder.exists():
            return
        terminal.console(stderr=True).print(f"Fetching {published.file} into {folder}.", soft_wrap=True)
        try:
            archive = hf_hub_download(published.repository, published.file, repo_type="dataset", local_dir=downloads)
        except Exception as error:
            raise HostError(
                f"{published.file} could not be downloaded: {' '.join(str(error).split())[:300]}"
            ) from error
        try:
            with zipfile.ZipFile(archive) as packed, tempfile.TemporaryDirectory(dir=downloads) as scratch:
                if (needed := sum(each.file_size for each in packed.infolist())) > shutil.disk_usage(scratch).free:
                    raise HostError(f"Unpacking {archive} needs {(needed >> 30) + 1} GiB: free some space.")
                packed.extractall(partial := Path(scratch, "partial"))
                partial.rename(folder)
        except zipfile.BadZipFile as error:
            raise HostError(f"{archive} is damaged ({error}): delete it, and fetch it again.") from None
        shutil.rmtree(downloads)


UBUNTU = ServerGuest(
    "osworld",
    "linux",
    {
        "qemu": Published("xlangai/ubuntu_osworld", "Ubuntu.qcow2.zip", "docker_vm_data/Ubuntu.qcow2"),
        "vmware": Published(
            "xlangai/ubuntu_osworld",
            "Ubuntu-arm.zip" if _APPLE_SILICON else "Ubuntu-x86.zip",
            "vmware_vm_data/Ubuntu0/Ubuntu0.vmx",
        ),
        "virtualbox": Published(
            "xlangai/ubuntu_x86_virtualbox", "Ubuntu.zip", "virtualbox_vm_data/Ubuntu0/Ubuntu0.vbox"
        ),
    },
)
WINDOWS = ServerGuest(
    "windows",
    "windows",
    {
        "qemu": Published("xlangai/windows_osworld", "Windows-10-x64.qcow2.zip", "docker_vm_data/Windows-10-x64.qcow2"),
        "vmware": Published("xlangai/windows_osworld", "Windows-x86.zip", "vmware_vm_data/Windows0/Windows0.vmx"),
    },
)
MACOS = ServerGuest("macos", "macos")
