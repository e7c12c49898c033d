"""The default provider: two runc containers on an overlay of the image.

One holds the daemon and the X server, on a read-only copy of the image. The other is the agent's. They share
only the X socket, the frame buffer and a network namespace.
"""

import errno
import logging
import os
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from deskgym.container import cgroups, host, jobs, locks, network, oci
from deskgym.container.ids import Ids, host_ids
from deskgym.container.keeper import GROUP_PREFIX
from deskgym.core.desktop import DesktopSpec, Finding
from deskgym.core.disks import ImageExtension
from deskgym.core.errors import GuestError, HarnessError, HostError
from deskgym.desktop import states
from deskgym.desktop.client import DaemonDesktop
from deskgym.image import recipe
from deskgym.image.store import Image, Store, cache_folder

_USER = 1000
_X_SOCKETS = "/tmp/.X11-unix"
_CLOSE_SECONDS = 60


def _containers(spec: DesktopSpec, ids: Ids, groups: int, channel: int, link: tuple[int, int]) -> list[jobs.Container]:
    daemon = oci.specification(
        ["python3", "-m", "deskgym.guest.daemon", str(spec.width), str(spec.height), str(groups)],
        ids,
        root="image",
        uid=_USER,
        environment={"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "XAUTHORITY": os.devnull},
        mounts=[oci.tmpfs("/tmp", 16), oci.bind("shared", _X_SOCKETS, writable=True)],
    )
    resolver = [oci.bind("resolv.conf", "/etc/resolv.conf")] if spec.network else []
    desktop = oci.specification(
        ["python3", "-I", "-S", "/opt/deskgym/deskgym/guest/init.py", str(groups), str(spec.processes)],
        ids,
        root="disk",
        mounts=[oci.bind("shared", _X_SOCKETS), *resolver],
        beside_first=True,
    )
    return [jobs.Container("daemon", daemon, [channel, link[0]]), jobs.Container("desktop", desktop, [link[1]])]


class _Keeper:
    """A running keeper and what it has printed."""

    def __init__(self, process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
        self._process, self._log = process, log

    def _tail(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), 2000, max(0, size - 2000)).decode(errors="replace").strip()

    def post_mortem(self) -> str:
        with suppress(subprocess.TimeoutExpired):  # Only part of the desktop may be gone.
            self._process.wait(2)
        if (self._process.returncode or 0) < 0:
            return "Its keeper process was killed from outside."
        return f"The sandbox said: {tail}" if (tail := self._tail()) else ""

    def destroy(self) -> None:
        with self._log:
            try:
                self._process.communicate(b"\n", timeout=_CLOSE_SECONDS)
            except subprocess.TimeoutExpired:
                raise HarnessError(f"The desktop is still there {_CLOSE_SECONDS} s after closing it.") from None


class SandboxProvider:
    """Needs neither root, KVM nor a container engine."""

    capabilities = frozenset({"linux", "root", "network"})

    def __init__(self, extension: ImageExtension | None = None, state: Path | None = None) -> None:
        self._extension, self._state = extension, state
        self._adapted: dict[tuple[ImageExtension | None, Path | None], SandboxProvider] = {}
        self._image: Image | None = None
        self._preparing = threading.Lock()

    def __reduce__(self) -> tuple[type["SandboxProvider"], tuple[object, ...]]:
        """A copy finds the image again and holds it by its own locks."""
        return type(self), (self._extension, self._state) if self._extension or self._state else ()

    def adapted(self, extension: ImageExtension | None, state: Path | None) -> "SandboxProvider":
        return self._adapted.setdefault((extension, state), SandboxProvider(extension, state))

    def diagnose(self) -> list[Finding]:
        findings = list(host.findings(building=False))
        if any(finding.level == "problem" for finding in findings):
            return findings
        ids = host_ids()
        store = Store(ids)
        if image := store.find():
            findings.append(Finding("image", "ok", f"{image.id}, in {cache_folder()}"))
        else:
            findings = list(host.findings(building=True))
            try:
                store.check_space()
                findings.append(Finding("image", "warning", "Not built yet: the first run builds it."))
            except HostError as error:
                findings.append(Finding("image", "problem", str(error)))
        return [*findings, *_limits(ids), _network()]

    def _prepared(self) -> Image:
        with self._preparing:
            if self._image is None:
                for finding in self.diagnose():
                    if finding.level == "problem":
                        raise HostError(finding.message)
                self._image = Store(host_ids(), recipe.layers(self._extension)).ensure()
            return self._image

    def prepare(self) -> str:
        return self._prepared().id

    def packages(self) -> dict[str, str]:
        return self._prepared().packages

    def start(self, spec: DesktopSpec) -> DaemonDesktop:
        try:
            return self._start(spec)
        except GuestError as error:  # Rarely, GNOME Shell never gets ready.
            logging.getLogger("deskgym.sandbox").warning("Starting another desktop: %s", error)
            return self._start(spec)

    def _start(self, spec: DesktopSpec) -> DaemonDesktop:
        desktop = self.start_bare(spec)
        try:
            if self._state:
                states.restore(desktop, self._state.read_bytes())
            desktop.start_session()
        except BaseException:
            desktop.close()
            raise
        return desktop

    def start_bare(self, spec: DesktopSpec) -> DaemonDesktop:
        """Without a graphical session: it has files, programs and ports."""
        if spec.network and (lacking := network.lacking()):
            raise HostError(lacking)
        image, ids = self._prepared(), host_ids()
        groups = {str(each.path): each.settings(spec.memory_mib, spec.processes) for each in cgroups.parents()}
        ours, theirs = socket.socketpair()
        log = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the desktop
        with ExitStack() as handed_over:
            link = socket.socketpair(type=socket.SOCK_SEQPACKET)
            for end in (theirs, *link):
                handed_over.enter_context(end)
            folder, held = None, list(image.locks)
            if not host.memory_can_be_disk(ids):
                _disks().mkdir(mode=0o700, exist_ok=True)
                folder = Path(tempfile.mkdtemp(dir=_disks()))
                held.append(locks.hold(folder))
                handed_over.callback(os.close, held[-1])
            process = jobs.run(
                _containers(spec, ids, len(groups), theirs.fileno(), (link[0].fileno(), link[1].fileno())),
                ids,
                layers=image.layers,
                output=log,
                folder=folder,
                discard=folder is not None,
                disk_mib=spec.disk_mib,
                groups=groups,
                locks=held,
                network=network.outbound() if spec.network else None,
            )
        keeper = _Keeper(process, log)
        size = spec.width, spec.height
        return DaemonDesktop(ours, size, destroy=keeper.destroy, post_mortem=keeper.post_mortem)

    def clean(self, *, images: bool = False) -> list[str]:
        ids = host_ids()
        removed = Store(ids).prune(current=images)
        for disk in locks.unused(_disks().glob("*")):
            jobs.remove(disk, ids)
            removed.append(disk)
        groups = [path for path in cgroups.ROOT.rglob(GROUP_PREFIX + "?" * 12) if os.access(path, os.W_OK)]
        for group in locks.unused(groups):
            try:
                group.rmdir()
                removed.append(group)
            except OSError as error:
                if error.errno != errno.EBUSY:  # Its keeper was killed, but its owner still uses the desktop.
                    raise
        return [str(path) for path in removed]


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
