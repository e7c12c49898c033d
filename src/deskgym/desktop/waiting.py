"""Waiting for conditions on a desktop."""

import time
from collections.abc import Callable
from typing import TypeVar

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError
from deskgym.core.observation import Window
from deskgym.desktop.client import DaemonDesktop
from deskgym.guest.deadline import Deadline

T = TypeVar("T")
START_SECONDS = 120


def wait_for(
    condition: Callable[[], T | None], what: str, timeout: float = START_SECONDS, *, on: Desktop | None = None
) -> T:
    """The condition's first true value. Raises `GuestError` if `timeout` seconds pass without one.

    The time in which a loaded host keeps the desktop `on` waiting does not count.
    """
    deadline = on.deadline(timeout) if isinstance(on, DaemonDesktop) else Deadline(timeout)
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        cost = time.monotonic() - began
        if not (left := deadline.remaining()):
            raise GuestError(f"Waited {timeout:g} s for {what}.")
        time.sleep(max(0.03, min(cost, left)))  # A costly test gets half the time at most.


def find_window(desktop: Desktop, title: str) -> Window | None:
    """The topmost window whose title holds `title`, ignoring case."""
    return next((window for window in reversed(desktop.windows()) if title.lower() in window.title.lower()), None)


def focus(desktop: Desktop, window: Window, timeout: float = 10) -> None:
    """Raise a window, and wait until it has the keyboard."""
    desktop.activate_window(window)
    wait_for(
        lambda: any(each.active and each.id == window.id for each in desktop.windows()),
        f"the window {window.title!r} to take the focus",
        timeout,
        on=desktop,
    )
