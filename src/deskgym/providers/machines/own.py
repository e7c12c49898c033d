"""Our image as the guest of a virtual machine, which runs the sandbox's two containers behind a gate."""

import json
import secrets
import socket
import time
from functools import partial
from pathlib import Path

from deskgym.container import network
from deskgym.core import greeting
from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import DesktopLost, HostError
from deskgym.desktop import clock
from deskgym.desktop.client import DaemonDesktop
from deskgym.image.recipe import Contents
from deskgym.providers.machines import disks
from deskgym.providers.machines.base import Machine

FORMS = {"qemu": "raw", "vmware": "sparse", "virtualbox": "ova"}
_DYING_SECONDS = 5


def _ask(machine: Machine, want: str, spec: DesktopSpec, seconds: float = 30) -> socket.socket:
    connection = socket.create_connection((machine.host, machine.ports[greeting.PORT]), seconds)
    try:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        greeting.as_host(connection, disks.machine_key())
        request = {"want": want, "spec": spec.model_dump(), "time": time.time(), "seed": secrets.token_hex()}
        closed = [str(each) for each in network.forbidden()] if spec.network else []
        connection.sendall(json.dumps(request | {"closed": closed}).encode() + b"\n")
    except greeting.WrongKey:
        connection.close()
        raise HostError(
            f"{machine.name} has another machine key: set DESKGYM_MACHINE_KEY to that of whoever made its image."
        ) from None
    except OSError:
        connection.close()
        raise
    return connection


def _post_mortem(machine: Machine, spec: DesktopSpec) -> str:
    if fate := machine.fate():
        return fate
    try:
        with _ask(machine, "log", spec, 10) as connection:
            return str(json.loads(greeting.line(connection)))
    except OSError as error:
        silence = f"Its machine does not answer either: {error}."
    deadline = time.monotonic() + _DYING_SECONDS  # A machine's connections close before it is seen to have stopped.
    while not (fate := machine.fate()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return fate or silence


def _desktop(machine: Machine, spec: DesktopSpec, connection: socket.socket, *, box: bool) -> DaemonDesktop:
    """A box ends with its connection."""
    connection.settimeout(None)
    return DaemonDesktop(
        connection,
        (spec.width, spec.height),
        destroy=connection.close if box else machine.destroy,
        post_mortem=machine.fate if box else partial(_post_mortem, machine, spec),
        name=machine.name,
        start_box=partial(_box, machine),
        patience=machine.patience,
    )


def _box(machine: Machine, spec: DesktopSpec) -> DaemonDesktop:
    try:
        return _desktop(machine, spec, _ask(machine, "box", spec), box=True)
    except OSError as error:
        raise DesktopLost(f"Cannot start a box in {machine.name}: {error}. {machine.fate()}".strip()) from None


class OwnGuest:
    capabilities = frozenset({"linux", "root", "network"})
    ports = (greeting.PORT,)
    extra_mib = 1024

    def disk(self, form: str, *, fetch: bool = False) -> tuple[Path, Contents]:
        return disks.cached(FORMS[form])

    def cloud_image(self, provider: str, region: str) -> None:
        """Each user publishes their own."""

    def reach(self, machine: Machine, spec: DesktopSpec) -> DaemonDesktop:
        def attempt() -> socket.socket | None:
            try:
                return _ask(machine, "desktop", spec, 3)
            except OSError:  # It is still booting.
                return None

        desktop = _desktop(machine, spec, machine.wait_for(attempt, "deskgym's image to answer"), box=False)
        try:
            if machine.restored:
                desktop.settle()
            else:
                clock.prepare(desktop)
                desktop.start_session()
        except BaseException:
            desktop.detach()
            raise
        return desktop


OWN = OwnGuest()
