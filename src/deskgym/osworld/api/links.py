"""How controllers reach a machine: directly if deskgym starts it, and over HTTP if they are given an address."""

import os
import sys
import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, cast

from deskgym.core.desktop import PASSWORD, Desktop, DesktopSpec, Provider
from deskgym.core.errors import DesktopLost, HarnessError, during
from deskgym.live.broadcast import Broadcast
from deskgym.osworld.forward import Forward
from deskgym.osworld.machine import Machine
from deskgym.osworld.protocol.provider import Address as RemoteAddress
from deskgym.osworld.protocol.remote import RemoteDesktop
from deskgym.osworld.protocol.server import GuestServer

if TYPE_CHECKING:
    from deskgym.viewer.server import Viewer

T = TypeVar("T")
PORTS = {"server_port": 5000, "chromium_port": 9222, "vnc_port": 8006, "vlc_port": 8080}


class Link(Protocol):
    @property
    def machine(self) -> Machine: ...

    @property
    def host(self) -> str: ...

    @property
    def identity(self) -> object:
        """Equal for links to the same machine."""

    def port(self, name: str) -> int:
        """One of `PORTS`, as it is reached from here."""


class Live(Generic[T]):
    """An attribute that is worked out each time, as a property is, but that programs may assign to."""

    def __init__(self, read: Callable[[Any], T]) -> None:
        self._read = read

    def __get__(self, instance: object, _: object = None) -> T:
        return cast(T, self) if instance is None else self._read(instance)


def live_port(name: str) -> Live[int]:
    return Live(lambda owner: owner.link.port(name))


class Address:
    """A machine that runs OSWorld's guest server."""

    def __init__(self, host: str, **ports: int) -> None:
        self.host, self._ports = host, PORTS | {name: int(port) for name, port in ports.items()}
        self.identity = host, self._ports["server_port"]

    @classmethod
    def parse(cls, text: str) -> "Address":
        """`host`, or `host:server:chromium:vnc:vlc`."""
        parsed = RemoteAddress.parse(text)
        return cls(parsed.host, **dict(zip(PORTS, parsed[2:], strict=True)))

    @cached_property
    def machine(self) -> Machine:
        ports = (self._ports[name] for name in ("server_port", "chromium_port", "vlc_port"))
        return RemoteDesktop(self.host, *ports).machine

    def port(self, name: str) -> int:
        return self._ports[name]


class _Current:
    """Stands for whichever machine a link has now, or for its desktop."""

    def __init__(self, link: "Hosted", *, desktop: bool) -> None:
        self._link, self._desktop = link, desktop

    def __getattr__(self, name: str) -> Any:
        machine = self._link.machine
        return getattr(machine.desktop if self._desktop else machine, name)


class Hosted:
    """One desktop after another from a provider. Each starts on first use, and ports outlast them.

    Starting late lets a script build its environments and then hand them to other processes, as OSWorld's do.
    """

    def __init__(self, provider: Provider, spec: DesktopSpec, password: str = PASSWORD) -> None:
        self.provider, self.spec, self.password = provider, spec, password
        self.identity = object()
        self._lock = threading.RLock()
        self._machine: Machine | None = None
        self._listeners: dict[str, GuestServer | Forward | Viewer] = {}
        self._broadcast: Broadcast | None = None
        self._owner, self._closed = os.getpid(), False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.provider, self.spec, self.password)

    @property
    def started(self) -> bool:
        return self._machine is not None

    @property
    def machine(self) -> Machine:
        with self._lock:
            if self._closed:
                raise DesktopLost("The desktop was closed.")
            if self._machine is None:
                with during("start"):
                    self._machine, self._owner = Machine.of(self._start()), os.getpid()
                    self._broadcast = Broadcast(self._machine.desktop, "DesktopEnv")
            if self._owner != os.getpid():
                raise DesktopLost("The desktop belongs to the process that first used it. Call reset() for a new one.")
            return self._machine

    def _start(self) -> Desktop:
        """A remote machine has the password already. A desktop that is made here is given it."""
        desktop = self.provider.start(self.spec)
        try:
            if isinstance(desktop, RemoteDesktop):
                desktop.password = self.password
            elif self.password != PASSWORD:
                done = desktop.run(["chpasswd"], stdin=f"user:{self.password}\n".encode(), root=True)
                if done.returncode:
                    raise HarnessError(f"Cannot set client_password: {done.stderr.decode(errors='replace').strip()}")
        except BaseException:
            desktop.close()
            raise
        return desktop

    def _elsewhere(self) -> Address | None:
        """The machine's own address, if it has OSWorld's server."""
        if not isinstance(desktop := self.machine.desktop, RemoteDesktop):
            return None
        return Address(desktop.host, **{name: getattr(desktop, name) for name in PORTS if name != "vnc_port"})

    @property
    def host(self) -> str:
        return address.host if (address := self._elsewhere()) else "127.0.0.1"

    def port(self, name: str) -> int:
        with self._lock:
            if address := self._elsewhere():
                return address.port(name)
            if name not in self._listeners:
                self._listeners[name] = self._listen(name)
            return self._listeners[name].port

    def _listen(self, name: str) -> "GuestServer | Forward | Viewer":
        if name == "server_port":
            return GuestServer(cast(Machine, _Current(self, desktop=False)))
        if name != "vnc_port":
            return Forward(cast(Desktop, _Current(self, desktop=True)), PORTS[name])
        from deskgym.viewer.server import Viewer

        viewer = Viewer(None, shows=lambda listing: bool(self._broadcast and listing.id == self._broadcast.id))
        print(f"The live view on vnc_port is at {viewer.address('/live')}", file=sys.stderr, flush=True)
        return viewer

    def renew(self) -> None:
        """Destroy the desktop. The next use starts another."""
        self._drop(closed=False)

    def open(self) -> None:
        self._closed = False

    def close(self) -> None:
        self._drop(closed=True)
        while self._listeners:
            self._listeners.popitem()[1].close()

    def _drop(self, *, closed: bool) -> None:
        with self._lock:
            machine, self._machine, self._closed = self._machine, None, closed
            if self._owner != os.getpid():  # A forked copy must leave its parent's desktop and ports alone.
                self._listeners, self._owner = {}, os.getpid()
            elif machine:
                if self._broadcast:
                    self._broadcast.close()
                machine.desktop.close()
