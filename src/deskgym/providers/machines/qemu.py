"""QEMU. A machine boots once for each kind of desktop; every desktop then goes on from a snapshot of its memory."""

import hashlib
import json
import os
import shutil
import sys
import weakref
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path

import psutil
from filelock import FileLock

from deskgym.core.desktop import Desktop, DesktopSpec
from deskgym.core.errors import HarnessError, HostError, UsageError
from deskgym.desktop.client import DaemonDesktop
from deskgym.image import archives
from deskgym.image.recipe import Contents
from deskgym.providers.machines import qmp
from deskgym.providers.machines.base import OWN, Machine, until
from deskgym.providers.machines.local import LocalMachines, call, program

_INSTALL = "run `sudo apt-get install qemu-system qemu-utils ovmf`, or `brew install qemu`"
_FIRMWARE = {
    "amd64": ("ovmf/OVMF.fd", "qemu/OVMF.fd", "qemu/edk2-x86_64-code.fd", "edk2/ovmf/OVMF_CODE.fd"),
    "arm64": ("qemu-efi-aarch64/QEMU_EFI.fd", "qemu/edk2-aarch64-code.fd", "edk2/aarch64/QEMU_EFI.fd"),
}
_SAVE_BYTES_A_SECOND = 1 << 40
_EMULATED_PATIENCE = 8


class QemuProvider(LocalMachines):
    name = form = "qemu"

    def __init__(self, image: str = "") -> None:
        super().__init__(image)
        self._processor = archives.processor() if self.kind == OWN else "amd64"
        self._running: dict[str, tuple[qmp.Qemu, DesktopSpec]] = {}

    @cached_property
    def _qemu(self) -> str:
        return program(f"qemu-system-{'aarch64' if self._processor == 'arm64' else 'x86_64'}", _INSTALL)

    @cached_property
    def _accelerator(self) -> str:
        if given := os.environ.get("DESKGYM_QEMU_ACCEL", "").strip().lower():
            if given not in ("kvm", "hvf", "tcg"):
                raise UsageError(f"DESKGYM_QEMU_ACCEL is kvm, hvf or tcg, not {given!r}.")
            return given
        if self._processor != archives.processor():
            return "tcg"
        return "hvf" if sys.platform == "darwin" else "kvm" if os.access("/dev/kvm", os.R_OK | os.W_OK) else "tcg"

    def _check(self) -> str:
        if sys.platform == "win32":
            raise HostError("The provider qemu runs on Linux and macOS: give --provider docker, vmware or virtualbox.")
        program("qemu-img", _INSTALL)
        if self.image:
            self._given()
        slow = ": software emulation, which is many times slower" if self._accelerator == "tcg" else ""
        return f"{call(self._qemu, '--version').splitlines()[0]}, with {self._accelerator}{slow}"

    def _prepare(self) -> Contents:
        self._base, contents = self._disk()
        try:
            self._format = json.loads(call("qemu-img", "info", "--force-share", "--output=json", self._base))["format"]
        except HarnessError as error:
            raise HostError(str(error)) from None
        with self._base.open("rb") as file:
            if self._format == "raw" and file.read(512)[510:] != b"\x55\xaa":
                raise HostError(f"{self._base} is not a disk that boots. If it is compressed, unpack it first.")
        self._firmware = self._find_firmware()
        return contents

    def _find_firmware(self) -> list[str]:
        """OSWorld's disks boot by UEFI, as all do on Arm. Ours also boots by the BIOS that QEMU brings."""
        if self.kind == OWN and self._processor == "amd64":
            return []
        share = Path(self._qemu).resolve().parent.parent / "share"
        if not (file := next((share / it for it in _FIRMWARE[self._processor] if (share / it).exists()), None)):
            raise HostError(f"QEMU's UEFI firmware is missing: {_INSTALL}.")
        if self._processor == "arm64":
            return ["-bios", str(file)]
        return ["-drive", f"if=pflash,format=raw,readonly=on,file={str(file).replace(',', ',,')}"]

    def _command(self, spec: DesktopSpec) -> list[str]:
        forwards = "".join(f",hostfwd=tcp:127.0.0.1:0-:{port}" for port in self.guest.ports)
        # Emulating AVX is slower than going without it, and Linux guards each system call of an Intel processor.
        emulated = "cortex-a72" if self._processor == "arm64" else "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt"
        options = {
            "-machine": "virt" if self._processor == "arm64" else "q35",
            "-accel": self._accelerator,
            "-cpu": emulated if self._accelerator == "tcg" else "host",
            "-smp": f"{self.cpus},cores={self.cpus}",
            "-m": str(self.memory_mib(spec)),
            "-display": "none",
            "-serial": "file:console",
            "-drive": "if=none,id=disk,file=disk.qcow2,format=qcow2,cache=unsafe",
            "-netdev": f"user,id=net,ipv6=off,restrict={'off' if spec.network else 'on'}{forwards}",
        }
        devices = ["virtio-scsi-pci", "scsi-hd,drive=disk,bootindex=0", "virtio-net-pci,netdev=net,romfile="]
        devices += ["virtio-rng-pci"]
        if self.kind != OWN:
            devices += [f"virtio-vga,xres={spec.width},yres={spec.height}", "qemu-xhci", "usb-tablet"]
        words = [word for pair in (*options.items(), *(("-device", each) for each in devices)) for word in pair]
        return [self._qemu, "-nodefaults", "-no-user-config", *self._firmware, *words]

    def _launch(self, name: str, spec: DesktopSpec, snapshot: Path | None = None) -> Machine:
        (folder := self._folder / name).mkdir(mode=0o700, parents=True)
        command = self._command(spec)
        if snapshot:
            shutil.copyfile(snapshot / "disk.qcow2", folder / "disk.qcow2")
            (folder / "snapshot").symlink_to(snapshot)
            command += ["-incoming", "exec:cat snapshot/memory"]
        else:
            call("qemu-img", "create", "-f", "qcow2", "-F", self._format, "-b", self._base, folder / "disk.qcow2")
        self._running[name] = (qemu := qmp.Qemu(command, folder)), spec
        qemu.ask("qmp_capabilities")
        if snapshot:
            until(lambda: qemu.ask("query-status")["status"] != "inmigrate", "QEMU to load a snapshot", pause=0.02)
            qemu.ask("cont")
        patience = _EMULATED_PATIENCE if self._accelerator == "tcg" else 1
        return Machine(
            name, "127.0.0.1", qemu.ports(), partial(self.release, name), qemu.fate, bool(snapshot), patience=patience
        )

    def _reached(self, spec: DesktopSpec, snapshot: Path | None = None) -> Desktop:
        with self.leasing() as name:
            return self.guest.reach(self._launch(name, spec, snapshot), spec)

    def _save(self, name: str) -> Path:
        """The machine's memory and its changes to the disk, in a new folder inside its own. It then goes on."""
        qemu, saved = self._running[name][0], self._folder / name / f"saved-{os.urandom(4).hex()}"
        saved.mkdir()

        def is_written() -> bool:
            if (state := qemu.ask("query-migrate"))["status"] in ("failed", "cancelled"):
                raise HarnessError(f"QEMU could not save a snapshot: {state.get('error-desc', 'is the disk full?')}")
            return state["status"] == "completed" and (saved / "memory").exists()

        qemu.ask("stop")
        try:
            qemu.ask("migrate-set-parameters", {"max-bandwidth": _SAVE_BYTES_A_SECOND})
            qemu.ask("migrate", {"uri": f"exec:cd {saved.name} && cat >partial && mv partial memory"})
            until(is_written, "QEMU to save a snapshot", pause=0.02)
            shutil.copyfile(saved.with_name("disk.qcow2"), saved / "disk.qcow2")
        finally:
            qemu.ask("cont")
        return saved

    def _snapshot(self, spec: DesktopSpec) -> Path:
        files = (Path(self._qemu).stat(), self._base.stat())
        facts = spec, self._command(spec), self._base, [(each.st_size, each.st_mtime_ns) for each in files]
        snapshot = self._folder / f"snapshot-{hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}"
        with FileLock(self._folder / ".lock"):
            if not snapshot.exists():
                with closing(self._reached(spec)) as desktop:
                    desktop.settle(strict=True)
                    saved = self._save(_name(desktop))
                    (saved / "base").symlink_to(self._base)
                    saved.rename(snapshot)
        return snapshot

    def start(self, spec: DesktopSpec) -> Desktop:
        self.prepare()
        snapshot = self._snapshot(spec)
        try:
            return self._reached(spec, snapshot)
        except HarnessError as error:
            raise HarnessError(f"{error} If this keeps happening, delete {snapshot}.") from error

    def remember(self, desktop: Desktop) -> "_Memory":
        """Its memory and disk, which outlast it."""
        if (original := _name(desktop)) not in self._running:
            raise UsageError("Only a running desktop of this provider can be forked.")
        with self.leasing() as name:
            self._save(original).rename(self._folder / name)
        return _Memory(self, name, self._running[original][1])

    def fork(self, desktop: Desktop) -> Desktop:
        """A second desktop with the same memory and disk. Open connections and boxes stay the first one's."""
        with closing(self.remember(desktop)) as memory:
            copy = memory.resume()
        if isinstance(copy, DaemonDesktop) and isinstance(desktop, DaemonDesktop):
            copy.adopt_ports(desktop)
        return copy

    def is_running(self, name: str) -> bool:
        return (self._folder / name).exists()

    def _destroy(self, name: str) -> None:
        if running := self._running.pop(name, None):
            running[0].close()
        elif process := qmp.find(self._folder / name):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder / name)

    def _images(self, *, current: bool) -> list[Path]:
        disks = super()._images(current=current)
        snapshots = self._folder.glob("snapshot-*")
        stale = [it for it in snapshots if current or not (it / "base").exists() or (it / "base").resolve() in disks]
        return [*stale, *disks]


class _Memory:
    def __init__(self, provider: QemuProvider, name: str, spec: DesktopSpec) -> None:
        self._provider, self._name, self._spec = provider, name, spec
        self._release = weakref.finalize(self, provider.release, name)

    def resume(self) -> Desktop:
        if not self._release.alive:
            raise UsageError("The snapshot is closed.")
        return self._provider._reached(self._spec, self._provider._folder / self._name)

    def close(self) -> None:
        self._release()


def _name(desktop: Desktop) -> str:
    return str(getattr(desktop, "name", ""))
