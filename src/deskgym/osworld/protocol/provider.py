"""The provider `remote`: machines that are already running OSWorld's guest server."""

import hashlib
import logging
import math
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from filelock import FileLock, Timeout

from deskgym.core.desktop import PASSWORD, DesktopSpec, Finding
from deskgym.core.errors import DeskgymError, GuestError, HarnessError, HostError, UsageError
from deskgym.core.places import cache_folder
from deskgym.desktop.waiting import wait_for
from deskgym.osworld.protocol.remote import RemoteDesktop

_OSWORLD = {"system": "ubuntu 22.04", "libreoffice": "7.3.7.2", "gimp": "2.10.30", "vlc": "3.0.16", "code": "1.91.1"}
_CAPABILITIES = {"Linux": "linux", "Windows": "windows", "Darwin": "macos"}
_RESET_SECONDS, _BOOT_SECONDS = 900, 300
_NO_RESET = (
    "Nothing restores the remote machine between episodes, so each starts from what the last one left, and scores "
    "may be wrong. Set DESKGYM_REMOTE_RESET to a command that restores it."
)
_log = logging.getLogger(__name__)


def password(usual: str = "") -> str:
    """That of the machines' user, for sudo."""
    return os.environ.get("DESKGYM_REMOTE_PASSWORD") or usual or PASSWORD


class Address(NamedTuple):
    text: str
    host: str
    server: int = 5000
    chromium: int = 9222
    vnc: int = 8006
    vlc: int = 8080

    @classmethod
    def parse(cls, text: str) -> "Address":
        found = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:.]+\])((?::\d{1,5})*)", text, re.ASCII)
        ports = [int(port) for port in found[2].split(":")[1:]] if found else []
        if not found or len(ports) not in (0, 1, 4) or not all(0 < port < 65536 for port in ports):
            raise UsageError(f"Bad remote address {text!r}: write host, host:port or host:server:chromium:vnc:vlc.")
        return cls(text, found[1].strip("[]"), *ports)

    def desktop(self, release: Callable[[], None] = lambda: None) -> RemoteDesktop:
        return RemoteDesktop(self.host, self.server, self.chromium, self.vlc, password=password(), release=release)


class RemoteProvider:
    """`address`, or else `DESKGYM_REMOTE`, lists the machines, with commas. Each plays one episode at a time."""

    def __init__(self, address: str | None = None) -> None:
        given = address or os.environ.get("DESKGYM_REMOTE", "")
        self.addresses = [Address.parse(text.strip()) for text in given.split(",") if text.strip()]
        if not self.addresses:
            raise UsageError("The provider `remote` needs a machine: set DESKGYM_REMOTE to its host or host:port.")
        self._reset = os.environ.get("DESKGYM_REMOTE_RESET", "")
        self._warned = False

    @cached_property
    def _platform(self) -> str:
        """A machine that is being restored does not answer, so the first that does speaks for all."""
        failures = []
        for address in self.addresses:
            try:
                return address.desktop().machine.platform
            except DeskgymError as error:
                failures.append(str(error))
        raise HostError(f"{' '.join(failures)} Start the machine, or correct DESKGYM_REMOTE.")

    @cached_property
    def capabilities(self) -> frozenset[str]:
        return frozenset({_CAPABILITIES[self._platform], "root", "network"})

    @cached_property
    def _versions(self) -> dict[str, str]:
        found = []
        for address in self.addresses:
            desktop = address.desktop()
            try:
                found.append(desktop.link.call(dict[str, str], "system.versions", desktop.machine.platform))
            except DeskgymError as error:
                raise HostError(f"{error} Start the machine, or correct DESKGYM_REMOTE.") from None
            if found[-1] != found[0]:
                raise HostError(f"The remote machines differ: {address.text} has {found[-1]}, the first {found[0]}.")
        return found[0]

    def diagnose(self) -> list[Finding]:
        try:
            machines = Finding("machines", "ok", f"{len(self.addresses)}, with the image {self.prepare()}")
        except HostError as error:
            machines = Finding("machines", "problem", str(error))
        reset = (
            Finding("reset", "ok", "by DESKGYM_REMOTE_RESET") if self._reset else Finding("reset", "warning", _NO_RESET)
        )
        return [machines, reset]

    def prepare(self) -> str:
        """A machine that keeps what earlier episodes left is no longer OSWorld's image."""
        digest = hashlib.sha256(repr(sorted(self._versions.items())).encode()).hexdigest()[:12]
        return (
            f"osworld-ubuntu-{digest}"
            if self._versions == _OSWORLD and self._reset
            else f"remote-{_CAPABILITIES[self._platform]}-{digest}"
        )

    def packages(self) -> dict[str, str]:
        return dict(self._versions)

    def capacity(self) -> int:
        return len(self.addresses)

    def _lease(self) -> tuple[Address, FileLock] | None:
        """A machine that is free. The lock is a file, so that other processes keep to it too."""
        (folder := cache_folder() / "remote").mkdir(parents=True, exist_ok=True)
        for address in self.addresses:
            lock = FileLock(folder / f"{address.host}-{address.server}.lock".replace(":", "_"), thread_local=False)
            with suppress(Timeout):
                lock.acquire(blocking=False)
                return address, lock
        return None

    def _restore(self, address: Address) -> None:
        """Output goes to a file, since the command may leave a virtual machine running that holds a pipe open."""
        if not self._reset:
            if not self._warned:
                _log.warning(_NO_RESET)
            self._warned = True
            return
        names = {"DESKGYM_REMOTE_ADDRESS": address.text, "DESKGYM_REMOTE_HOST": address.host}
        with tempfile.TemporaryFile() as log:
            try:
                status = subprocess.call(
                    self._reset,
                    shell=True,
                    env=os.environ | names,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=_RESET_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise HarnessError(f"DESKGYM_REMOTE_RESET did not end within {_RESET_SECONDS} s.") from None
            if status:
                log.seek(max(0, log.seek(0, os.SEEK_END) - 1000))
                said = log.read().decode(errors="replace").strip()
                raise HarnessError(f"DESKGYM_REMOTE_RESET ended with status {status}: {said}")

    def start(self, spec: DesktopSpec) -> RemoteDesktop:
        """The machine keeps its own screen, limits and network, whatever `spec` asks."""
        if not (lease := self._lease()):
            _log.warning("Every remote machine is in use. Waiting for one.")
        address, lock = lease or wait_for(self._lease, "a remote machine", math.inf)
        desktop = address.desktop(lock.release)
        try:
            self._restore(address)
            with suppress(GuestError):  # The screenshot says what is wrong.
                wait_for(desktop.answers, "OSWorld's server", _BOOT_SECONDS if self._reset else 0)
            desktop.screenshot()
            if desktop.size != (spec.width, spec.height):
                _log.warning(
                    "The screen of %s is %dx%d, not %dx%d.", address.text, *desktop.size, spec.width, spec.height
                )
        except BaseException:
            desktop.close()
            raise
        return desktop

    def clean(self, *, images: bool = False, dry_run: bool = False) -> list[str]:
        """The machines are the user's, and a lease ends with its process."""
        return []
