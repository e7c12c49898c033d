"""Top-level windows, through the window manager's standard properties."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from Xlib import X, error
from Xlib.ext import shape
from Xlib.protocol import event

from deskgym.guest.atspi import Box
from deskgym.guest.placing import Window
from deskgym.guest.xserver import XServer

_MAX_WINDOWS = 500
_MAX_WORDS = 1024
_FROM_PAGER = 2  # Requests that claim this source are not second-guessed by the window manager.


def _property(display: Any, window: Any, name: str, form: int) -> Any:
    found = window.get_property(display.get_atom(name), X.AnyPropertyType, 0, _MAX_WORDS)
    return found.value if found and found.format == form else b""


def _margins(display: Any, window: Any, name: str) -> list[int]:
    margins = list(_property(display, window, name, 32))
    return margins if len(margins) == 4 else [0] * 4


def _pid(display: Any, window: Any) -> int:
    return next(iter(_property(display, window, "_NET_WM_PID", 32)), 0)


def _describe(display: Any, number: int, active: bool) -> Window:
    window = display.create_resource_object("window", number)
    size, origin = window.get_geometry(), display.screen().root.translate_coords(window, 0, 0)
    shadow, frame = (_margins(display, window, f"_{owner}_FRAME_EXTENTS") for owner in ("GTK", "NET"))
    left, right, top, bottom = (inward - outward for inward, outward in zip(shadow, frame, strict=True))
    title = _property(display, window, "_NET_WM_NAME", 8) or _property(display, window, "WM_NAME", 8)
    states = list(_property(display, window, "_NET_WM_STATE", 32))
    return Window(
        number,
        title.decode(errors="replace"),
        _property(display, window, "WM_CLASS", 8).decode(errors="replace").strip("\0").replace("\0", "."),
        (origin.x + left, origin.y + top, size.width - left - right, size.height - top - bottom),
        active,
        window.get_attributes().map_state != X.IsViewable or display.get_atom("_NET_WM_STATE_HIDDEN") in states,
        _pid(display, window),
        display.get_atom("_NET_WM_STATE_MODAL") in states,
    )


class Windows:
    """Lists, activates and closes windows."""

    def __init__(self, server: XServer) -> None:
        self._server = server
        self._pings = itertools.count(1)

    def stack(self) -> list[Window]:
        """From the bottom to the top."""
        found = []
        with self._server.connection() as display:
            root = display.screen().root
            active = list(_property(display, root, "_NET_ACTIVE_WINDOW", 32))
            for number in _property(display, root, "_NET_CLIENT_LIST_STACKING", 32)[-_MAX_WINDOWS:]:
                with suppress(error.BadWindow, error.BadDrawable):  # It has just closed.
                    found.append(_describe(display, number, number in active))
        return found

    def announce_shapes(self) -> None:
        """Make programs read each window's shape again, by moving it by no distance.

        Chromium keeps the shapes for some seconds after a drag, and misses that a window has grown meanwhile. Its
        next drag would find no target in the new part.
        """
        with self._server.connection() as display:
            for number in _property(display, display.screen().root, "_NET_CLIENT_LIST", 32)[-_MAX_WINDOWS:]:
                for kind in (shape.SK.Bounding, shape.SK.Input):
                    shape.Offset(
                        display=display.display,
                        onerror=error.CatchError(error.BadWindow),  # It has just closed.
                        opcode=display.display.get_extension_major(shape.extname),
                        destination_window=number,
                        destination_kind=kind,
                        x_offset=0,
                        y_offset=0,
                    )

    def in_dialog(self) -> bool:
        """Whether the active window is a dialog."""
        with self._server.connection() as display, suppress(error.BadWindow):
            for number in _property(display, display.screen().root, "_NET_ACTIVE_WINDOW", 32)[:1]:
                kinds = _property(display, display.create_resource_object("window", number), "_NET_WM_WINDOW_TYPE", 32)
                return display.get_atom("_NET_WM_WINDOW_TYPE_DIALOG") in list(kinds)
        return False

    @contextmanager
    def pinged(self) -> Iterator[Callable[[], bool]]:
        """Ping the active window. Gives a test of whether its program has answered, and so read all earlier input.

        A window that takes no pings, or has closed, counts as having answered.
        """
        serial, waiting = next(self._pings), set[int]()

        def note(message: Any) -> None:
            if message.type == X.ClientMessage and list(message.data[1][:2]) == [ping, serial]:
                waiting.clear()

        def answered() -> bool:
            with self._server.connection() as display:
                waiting.intersection_update(_property(display, root, "_NET_CLIENT_LIST", 32))
            return not waiting

        with self._server.connection() as display, suppress(error.BadWindow):
            root, ping = display.screen().root, display.get_atom("_NET_WM_PING")
            self._server.listeners.append(note)
            root.change_attributes(event_mask=X.SubstructureNotifyMask)  # The answer is sent to the root.
            for number in _property(display, root, "_NET_ACTIVE_WINDOW", 32)[:1]:
                window = display.create_resource_object("window", number)
                if ping in list(_property(display, window, "WM_PROTOCOLS", 32)):
                    waiting.add(number)
                    data = 32, [ping, serial, number, 0, 0]
                    window.send_event(
                        event.ClientMessage(window=number, client_type=display.get_atom("WM_PROTOCOLS"), data=data)
                    )
        try:
            yield answered
        finally:
            with self._server.connection():
                self._server.listeners.remove(note)
                if not self._server.listeners:
                    root.change_attributes(event_mask=X.NoEventMask)

    def are_managed(self) -> bool:
        with self._server.connection() as display:
            return bool(_property(display, display.screen().root, "_NET_SUPPORTING_WM_CHECK", 32))

    def popups(self, pid: int) -> list[Box]:
        """A process's open menus and tool tips, which the window manager does not list."""
        found = []
        with self._server.connection() as display:
            for window in display.screen().root.query_tree().children[-_MAX_WINDOWS:]:
                with suppress(error.BadWindow, error.BadDrawable):
                    state = window.get_attributes()
                    if state.override_redirect and state.map_state == X.IsViewable and _pid(display, window) == pid:
                        place = window.get_geometry()
                        found.append((place.x, place.y, place.width, place.height))
        return found

    def activate(self, window: int) -> None:
        self._request(window, "_NET_ACTIVE_WINDOW", [_FROM_PAGER, X.CurrentTime, 0, 0, 0])

    def close(self, window: int) -> None:
        self._request(window, "_NET_CLOSE_WINDOW", [X.CurrentTime, _FROM_PAGER, 0, 0, 0])

    def _request(self, window: int, name: str, data: list[int]) -> None:
        with self._server.connection() as display:
            message = event.ClientMessage(window=window, client_type=display.get_atom(name), data=(32, data))
            display.screen().root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
