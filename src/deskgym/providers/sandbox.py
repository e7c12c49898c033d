"""The default provider on Linux: two runc containers on an overlay of the image."""

import errno
import os
import socket
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from deskgym.container import cgroups, desktops, host, jobs, locks, network
from deskgym.container.ids import Ids, host_ids
from deskgym.container.memory import MemoryWatch
from deskgym.core import leases
from deskgym.core.desktop import DesktopSpec, Finding
from deskgym.core.disks import ImageExtension
from deskgym.core.errors import DesktopLost, HostError, NotSetUp, Unavailable
from deskgym.core.places import cache_folder
from deskgym.desktop.client import DaemonDesktop
from deskgym.image import recipe
from deskgym.image.recipe import Contents, Layer
from deskgym.image.store import Store
from deskgym.providers.containers import ContainerProvider


class SandboxProvider(ContainerProvider):
    """Needs neither root, KVM nor a container engine."""

    def __init__(self, *, extension: ImageExtension | None = None, state: Path | None = None) -> None:
        super().__init__(extension=extension, state=state)
        if sys.platform == "linux" and host_ids().single:
            self.capabilities -= {"root"}
            if extension and not self.builder().contents():
                raise Unavailable("The task needs more software, and installing that takes subordinate ids.")

    def _builder(self, layers: Sequence[Layer]) -> Store:
        if sys.platform != "linux":
            raise NotSetUp(next(host.findings(building=False)).message)
        return Store(host_ids(), layers)

    def diagnose(self) -> list[Finding]:
        findings = list(host.findings(building=False))
        if any(finding.level == "problem" for finding in findings):
            return findings
        ids = host_ids()
        store = Store(ids)
        if contents := store.contents():
            findings.append(Finding("image", "ok", f"{contents.id}, in {cache_folder()}"))
        else:
            findings = list(host.findings(building=True))
            try:
                store.check_space()
                findings.append(Finding("image", "warning", "Not built yet: the first run builds it."))
            except HostError as error:
                findings.append(Finding("image", "problem", str(error)))
        return [*findings, *_limits(ids), _network()]

    def _prepare(self) -> Contents:
        host.require(building=False)
        self._image = self._builder(recipe.layers(self._extension)).ensure()
        return self._image.contents

    def start_bare(self, spec: DesktopSpec) -> DaemonDesktop:
        if spec.network and (lacking := network.lacking()):
            raise HostError(lacking)
        self._prepared()
        _remove_abandoned(cgroups.groups_nearby())
        ids, (ours, theirs) = host_ids(), socket.socketpair()
        with theirs, ExitStack() as handed_over:
            folder, held = None, list(self._image.locks)
            if not host.memory_can_be_disk(ids):
                _disks().mkdir(mode=0o700, exist_ok=True)
                folder = Path(tempfile.mkdtemp(dir=_disks()))
                held.append(locks.hold(folder))
                handed_over.callback(os.close, held[-1])
            keeper = desktops.start(
                spec.model_dump(),
                theirs,
                ids,
                self._image.layers,
                tempfile.TemporaryFile(),  # noqa: SIM115 - closed with the desktop
                network=network.outbound() if spec.network else None,
                folder=folder,
                locks=held,
            )
        check, destroy = keeper.check, keeper.destroy
        if not any("memory" in parent.controllers for parent in cgroups.parents()):
            watch = MemoryWatch(keeper.process.pid, spec.memory_mib, disk_in_memory=folder is None)
            check, destroy = partial(_check, watch), partial(_destroy, watch, keeper)
        return DaemonDesktop(
            ours,
            (spec.width, spec.height),
            destroy=destroy,
            post_mortem=keeper.post_mortem,
            name=str(keeper.process.pid),
            start_box=self.start_bare,
            check=check,
        )

    def is_running(self, name: str) -> bool:
        """A keeper outlives all processes of its desktop."""
        return leases.is_alive(int(name))

    def clean(self, *, images: bool = False, dry_run: bool = False) -> list[str]:
        removed = self._builder(recipe.layers()).prune(current=images, dry_run=dry_run)
        for disk in locks.unused(_disks().glob("*")):
            if not dry_run:
                jobs.remove(disk, host_ids())
            removed.append(disk)
        removed += _remove_abandoned(cgroups.all_groups(), dry_run=dry_run)
        return [str(path) for path in removed]


def _check(watch: MemoryWatch) -> None:
    if watch.starved():
        raise DesktopLost(desktops.STARVED)


def _destroy(watch: MemoryWatch, keeper: desktops.Keeper) -> None:
    watch.stop()
    keeper.destroy()


def _remove_abandoned(groups: Iterable[Path], *, dry_run: bool = False) -> list[Path]:
    """A desktop's groups stay if both its keeper and its owner are killed."""
    removed = []
    for group in locks.unused(each for each in groups if os.access(each, os.W_OK)):
        try:
            if not dry_run:
                group.rmdir()
            removed.append(group)
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.ENOENT):  # Its owner still uses it, or has just removed it.
                raise
    return removed


def _disks() -> Path:
    return cache_folder() / "disks"


def _network() -> Finding:
    lacking = network.lacking()
    return Finding("network", "warning", lacking) if lacking else Finding("network", "ok", "on request, by slirp4netns")


def _limits(ids: Ids) -> list[Finding]:
    controllers = {name for parent in cgroups.parents() for name in parent.controllers}
    fix = "this user has no control group; start deskgym with `systemd-run --user --scope`, or as root"
    return [
        Finding("memory limit", "ok", "by control group")
        if "memory" in controllers
        else Finding("memory limit", "warning", f"None: {fix}."),
        Finding("process limit", "ok", "by control group")
        if "pids" in controllers
        else Finding("process limit", "warning", f"Only for each user in a desktop: {fix}."),
        Finding("disk limit", "ok", "a desktop writes to a tmpfs of fixed size")
        if host.memory_can_be_disk(ids)
        else Finding("disk limit", "warning", "None: an ordinary user needs Linux 6.6 or later for it."),
    ]
