"""Runs an episode's services, and joins them to its desktop through the control channel."""

import re
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Protocol
from weakref import WeakSet

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError, HarnessError, UsageError
from deskgym.desktop import clock
from deskgym.desktop.client import DaemonDesktop

if TYPE_CHECKING:
    from deskgym.services.gateway import Gateway

_HOST = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]{2,63}")


def _aliases(hosts: Sequence[str]) -> dict[str, str]:
    """Map the other name of each host, with or without `www.`, to the host. A name that a service has is left to it."""
    others = {host.removeprefix("www.") if host.startswith("www.") else f"www.{host}": host for host in hosts}
    return {name: host for name, host in others.items() if name not in hosts and _HOST.fullmatch(name)}


class Service(Protocol):
    """A server of one scenario. A task's `build` makes a new one each time, so episodes share no state."""

    @property
    def hosts(self) -> Sequence[str]:
        """The names by which the desktop reaches it."""

    def start(self, hosting: "Hosting") -> None:
        """Return once it answers. What must end with the episode goes on `hosting.stack`."""


class Hosting:
    """No port is opened on the host: connections arrive from the desktop's own loopback, and from nowhere else."""

    def __init__(self) -> None:
        self.stack = ExitStack()
        self._faults: list[str] = []
        self._boxes: list[Desktop] = []
        self._offline, self._connections, self._lock = False, WeakSet[socket.socket](), threading.Lock()

    def start(self, services: Sequence[Service], desktop: Desktop) -> None:
        if not services:
            return
        from deskgym.services.trust import Trust  # Most episodes need no cryptography.

        hosts = [host for service in services for host in service.hosts]
        for host in hosts:
            if not _HOST.fullmatch(host):
                raise UsageError(f"A service's host is a lower-case name such as 'shop.example', not {host!r}.")
            if hosts.count(host) > 1:
                raise UsageError(f"Two services have the host {host!r}.")
        self._aliases = _aliases(hosts)
        self.desktop, self.trust = desktop, Trust([*hosts, *self._aliases])
        self.trust.install(desktop)
        for service in services:
            service.start(self)

    def now(self) -> datetime:
        """Return the desktop's date and time, which a service must use in place of the host's."""
        return clock.now(self.desktop)

    @property
    def has_clock(self) -> bool:
        """Whether the task has set the desktop's date and time."""
        return clock.clock_of(self.desktop) is not None

    @cached_property
    def gateway(self) -> "Gateway":
        """The desktop's ports 80 and 443, which all sites share."""
        from deskgym.services.gateway import Gateway

        return Gateway(self.listen, self.trust.context, self.fault, self._aliases, self.now)

    @property
    def has_sites(self) -> bool:
        return "gateway" in vars(self)

    def listen(self, port: int, connect: Callable[[], socket.socket]) -> None:
        """Open a port on the desktop's loopback, and join each connection to a new `connect()`."""

        def accept() -> socket.socket:
            if self._offline:
                raise GuestError("The network is down.")
            connection = connect()
            with self._lock:
                self._connections.add(connection)
            return connection

        self.desktop.listen(port, accept)

    def set_offline(self, offline: bool) -> None:
        """While it is, new connections are refused. Those that are open are cut."""
        with self._lock:
            self._offline = offline
            for connection in self._connections if offline else ():
                with suppress(OSError):  # It has ended already.
                    connection.shutdown(socket.SHUT_RDWR)

    def box(self) -> Desktop:
        """A new container for a server program. It ends with the episode."""
        from deskgym.services import boxes

        box = boxes.start(self.desktop)
        self.stack.callback(box.close)
        self._boxes.append(box)
        return box

    def fault(self, cause: str) -> None:
        """From any thread: a service broke, so the episode must not get a score."""
        self._faults.append(cause)

    def check(self) -> None:
        for box in self._boxes:
            if isinstance(box, DaemonDesktop):
                box.check()
        if self._faults:
            raise HarnessError(self._faults[0])

    def close(self) -> None:
        self.stack.close()
