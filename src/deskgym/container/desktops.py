"""A desktop as two containers, on the host or inside one of our virtual machines.

One holds the daemon and the X server, on a read-only copy of the image. The other is the agent's. They share
only the X socket, the frame buffer and a network namespace.
"""

import os
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from deskgym.container import cgroups, jobs, oci
from deskgym.container.ids import Ids
from deskgym.core.errors import DesktopLost, HarnessError

DAEMON_VARIABLES = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "XAUTHORITY": "/dev/null"}
STARVED = "The host ran out of memory, and killed a program of this desktop: use fewer workers."
_X_SOCKETS = "/tmp/.X11-unix"
_CLOSE_SECONDS = 60


class Keeper:
    """A running keeper and what it has printed."""

    def __init__(self, process: "subprocess.Popen[bytes]", log: IO[bytes], groups: Sequence[Path]) -> None:
        self.process, self._log, self._groups = process, log, groups

    def check(self) -> None:
        if any(map(cgroups.starved, self._groups)):
            raise DesktopLost(STARVED)

    def _tail(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), 2000, max(0, size - 2000)).decode(errors="replace").strip()

    def post_mortem(self) -> str:
        with suppress(subprocess.TimeoutExpired):  # Only part of the desktop may be gone.
            self.process.wait(2)
        if (self.process.returncode or 0) < 0:
            return "Its keeper process was killed from outside."
        return f"The sandbox said: {tail}" if (tail := self._tail()) else ""

    def destroy(self) -> None:
        with self._log:
            try:
                self.process.communicate(b"\n", timeout=_CLOSE_SECONDS)
            except subprocess.TimeoutExpired:
                raise HarnessError(f"The desktop is still there {_CLOSE_SECONDS} s after closing it.") from None
        if self.process.returncode < 0:
            self._remove_groups()

    def _remove_groups(self) -> None:
        """For a keeper that was killed. Its containers end by themselves, once the control channel is closed."""
        deadline = time.monotonic() + _CLOSE_SECONDS
        for group in self._groups:
            while group.exists():
                try:
                    group.rmdir()
                except OSError as error:
                    if time.monotonic() > deadline:
                        raise HarnessError(f"Cannot remove {group}: {error.strerror}.") from None
                    time.sleep(0.02)


def start(
    spec: Mapping[str, Any],
    channel: socket.socket,
    ids: Ids,
    layers: Sequence[Path],
    log: IO[bytes],
    *,
    network: jobs.Network | None,
    folder: Path | None = None,
    locks: Sequence[int] = (),
) -> Keeper:
    """`spec` has the fields of a `DesktopSpec`. The daemon serves `channel`. Writes go to `folder`, or to memory."""
    groups = cgroups.new_groups(spec["memory_mib"], spec["processes"])
    daemon = oci.specification(
        ["python3", "-m", "deskgym.guest.daemon", str(spec["width"]), str(spec["height"]), str(len(groups))],
        ids,
        root="image",
        uid=oci.USER,
        environment=DAEMON_VARIABLES,
        mounts=[oci.tmpfs("/tmp", 16), oci.bind("shared", _X_SOCKETS, writable=True)],
    )
    resolver = [oci.bind("resolv.conf", "/etc/resolv.conf")] if network else []
    desktop = oci.specification(
        ["python3", "-I", "-S", "/opt/deskgym/deskgym/guest/init.py", str(len(groups)), str(spec["processes"])],
        ids,
        root="disk",
        mounts=[oci.bind("shared", _X_SOCKETS), *resolver],
        beside_first=True,
    )
    daemons, inits = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with daemons, inits:
        process = jobs.run(
            [
                jobs.Container("daemon", daemon, [channel.fileno(), daemons.fileno()]),
                jobs.Container("desktop", desktop, [inits.fileno()]),
            ],
            ids,
            layers=layers,
            output=log,
            folder=folder,
            discard=folder is not None,
            disk_mib=spec["disk_mib"],
            groups=groups,
            locks=locks,
            network=network,
        )
    return Keeper(process, log, list(map(Path, groups)))
