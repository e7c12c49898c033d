"""Top-level windows."""

from __future__ import annotations

import ctypes
import subprocess
from contextlib import suppress
from typing import Any


def _on_x11() -> list[Any]:
    from Xlib import X, error
    from Xlib.display import Display

    display = Display()
    root = display.screen().root

    def read(window: Any, name: str) -> Any:
        return getattr(window.get_full_property(display.intern_atom(name), X.AnyPropertyType), "value", b"")

    def words(window: Any, name: str) -> str:
        value = read(window, name)
        return value if isinstance(value, str) else bytes(value).decode(errors="replace")

    found = []
    active, minimised = list(read(root, "_NET_ACTIVE_WINDOW")), display.intern_atom("_NET_WM_STATE_HIDDEN")
    for number in read(root, "_NET_CLIENT_LIST_STACKING"):
        with suppress(error.BadWindow, error.BadDrawable):  # It has just closed.
            window = display.create_resource_object("window", number)
            size, corner = window.get_geometry(), root.translate_coords(window, 0, 0)
            left, right, top, bottom = list(read(window, "_GTK_FRAME_EXTENTS")) or [0] * 4
            box = corner.x + left, corner.y + top, size.width - left - right, size.height - top - bottom
            title = words(window, "_NET_WM_NAME") or words(window, "WM_NAME")
            label = words(window, "WM_CLASS").strip("\0").replace("\0", ".")
            found.append(
                (number, title, label, box, number in active, minimised in list(read(window, "_NET_WM_STATE")))
            )
    return found


def _on_windows() -> list[Any]:
    import pygetwindow

    return [
        (each._hWnd, each.title, "", (each.left, each.top, each.width, each.height), each.isActive, each.isMinimized)
        for each in reversed(pygetwindow.getAllWindows())
        if each.title
    ]


def _on_macos() -> list[Any]:
    import Quartz

    listed = Quartz.CGWindowListCopyWindowInfo(Quartz.kCGWindowListOptionOnScreenOnly, Quartz.kCGNullWindowID)
    found = []
    for place, each in enumerate(each for each in listed if each["kCGWindowLayer"] == 0):
        box = [int(each["kCGWindowBounds"][key]) for key in ("X", "Y", "Width", "Height")]
        owner = str(each.get("kCGWindowOwnerName", ""))
        title = str(each.get("kCGWindowName") or owner)
        found.append((int(each["kCGWindowNumber"]), title, owner, box, place == 0, False))
    return found[::-1]


def stack(system: str) -> list[Any]:
    """From the bottom to the top: id, title, class, box, whether it is active, whether it is minimised."""
    return {"Linux": _on_x11, "Windows": _on_windows, "Darwin": _on_macos}[system]()


def request(system: str, number: int, close: bool) -> None:
    """Activates or closes. That a window has gone, or is refused the focus, shows in the next `stack`."""
    if system == "Linux":
        subprocess.run(["wmctrl", "-i", "-c" if close else "-a", hex(number)], capture_output=True, timeout=30)
        return
    user32 = vars(ctypes)["windll"].user32
    if close:
        user32.PostMessageW(number, 0x10, 0, 0)  # WM_CLOSE
        return
    if user32.IsIconic(number):
        user32.ShowWindow(number, 9)  # SW_RESTORE
    user32.mouse_event(1, 0, 0, 0, 0)  # A move by nothing: the source of the last input may hand out the focus.
    user32.SetForegroundWindow(number)
