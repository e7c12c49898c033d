"""The accessibility tree of the whole desktop."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from deskgym.guest import atspi, dbus, details, libreoffice, popups
from deskgym.guest.atspi import Node
from deskgym.guest.deadline import Deadline
from deskgym.guest.files import Files
from deskgym.guest.helpers import Helper
from deskgym.guest.placing import Row, flatten
from deskgym.guest.programs import Programs
from deskgym.guest.windows import Windows

_BUS = "/run/user/1000/at-spi/bus_0"
_DRIVER = "org.freedesktop.DBus"
_APPLICATION_SECONDS = 10
_TOTAL_SECONDS = 40
_MAX_APPLICATIONS = 100
# Replies come from the agent's programs, and may have any shape.
_FAILURES = (dbus.BusError, OSError, TypeError, ValueError, LookupError, OverflowError, AttributeError)

Walk = Callable[[atspi.Ask, Node, str], None]


@dataclass
class _Application:
    name: str
    pid: int
    toolkit: str
    direct: dbus.Connection | None
    """Its own socket, which is three times as fast as going through the bus."""


class Accessibility:
    """An application that hangs or lies costs only its own part of the tree, which is marked `incomplete`."""

    def __init__(self, files: Files, programs: Programs, windows: Windows, size: tuple[int, int]) -> None:
        self._files, self._windows, self._size = files, windows, size
        self._deadline = programs.deadline
        self._cells = Helper(programs, "cells_helper", leaks=True)
        self._lock = threading.Lock()
        self._bus: dbus.Connection | None = None
        self._known: dict[str, _Application] = {}
        self.patience = 1

    def _connect(self, path: str) -> dbus.Connection:
        return dbus.Connection(self._files.connect(path, _APPLICATION_SECONDS))

    def _on_bus(self, calls: Sequence[dbus.Call], destination: str, deadline: Deadline) -> list[Any]:
        if self._bus is None:
            self._bus = self._connect(_BUS)
            self._on_bus([("/org/freedesktop/DBus", dbus.method(_DRIVER, "Hello"))], _DRIVER, deadline)
        try:
            return self._bus.call(calls, destination, deadline)
        except dbus.BusError:
            self._bus.close()
            self._bus = None
            raise

    def _meet(self, owner: str, deadline: Deadline) -> _Application | None:
        calls = [(atspi.ROOT, method) for method in (atspi.NAME, atspi.TOOLKIT, atspi.ADDRESS)]
        name, toolkit, address = self._on_bus(calls, owner, deadline)
        if name is None:
            return None  # It has just left.
        process = dbus.method(_DRIVER, "GetConnectionUnixProcessID", "s", owner)
        (pid,) = self._on_bus([("/org/freedesktop/DBus", process)], _DRIVER, deadline)
        path = re.match(r"unix:path=([^,]+)", address or "")
        return _Application(str(name), pid, str(toolkit), path and self._connect(path[1]))

    def _forget(self, owner: str) -> None:
        if (application := self._known.pop(owner, None)) and application.direct:
            application.direct.close()

    def _read(self, owner: str, walk: Walk, deadline: Deadline) -> tuple[Node, int, bool]:
        root = Node(atspi.ROOT, "application")
        try:
            if (application := self._known.get(owner) or self._meet(owner, deadline)) is None:
                return root, 0, False
            self._known[owner] = application
            root.name, direct = application.name, application.direct

            def ask(calls: Sequence[dbus.Call]) -> list[Any]:
                return direct.call(calls, "", deadline) if direct else self._on_bus(calls, owner, deadline)

            walk(ask, root, application.toolkit)
            if root.name == "soffice":
                libreoffice.mend(ask, root, self._cells, deadline)
            elif application.toolkit in (atspi.GTK2, atspi.GTK4):
                pid = application.pid
                popups.mend(root, application.toolkit, pid, self._windows.popups(pid), self._windows.stack())
        except _FAILURES:
            self._forget(owner)
            root.children.clear()
            root.mark_incomplete()
            return root, 0, False
        return root, application.pid, application.toolkit == atspi.GTK4

    def _applications(self, walk: Walk) -> list[tuple[Node, int, bool]] | None:
        """None if the registry does not answer."""
        with self._lock:
            end = self._deadline(_TOTAL_SECONDS * self.patience)
            try:
                (children,) = self._on_bus([(atspi.ROOT, atspi.CHILDREN)], "org.a11y.atspi.Registry", end)
                owners = [str(owner) for owner, _ in children][:_MAX_APPLICATIONS]
            except _FAILURES:
                return None
            for owner in set(self._known).difference(owners):
                self._forget(owner)
            each = _APPLICATION_SECONDS * self.patience
            return [self._read(owner, walk, self._deadline(min(end.remaining(), each))) for owner in owners]

    def elements(self) -> list[Row]:
        """The showing nodes in document order."""
        if (read := self._applications(atspi.walk)) is None:
            return [(None, "desktop-frame", "", "", None, ("incomplete",), None, False)]
        return flatten([each for each in read if each[0].children or each[0].states], self._windows.stack(), self._size)

    def detailed(self, hidden: bool) -> list[details.Row]:
        """All that the applications say of their nodes, in document order."""
        read = self._applications(details.Walk(hidden))
        unread = Node(atspi.ROOT, "application", states=("incomplete",)), 0, False
        return details.flatten([unread] if read is None else read, self._windows.stack())

    def terminal_text(self) -> str:
        rows = self.elements()
        return next(
            (text for _, role, _, text, _, states, *_ in rows if role == "terminal" and "focused" in states), ""
        )
