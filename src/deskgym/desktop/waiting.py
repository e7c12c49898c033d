"""Waiting for conditions on a desktop."""

import time
from collections.abc import Callable
from typing import TypeVar

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError
from deskgym.core.observation import Window

T = TypeVar("T")
START_SECONDS = 120


def wait_for(condition: Callable[[], T | None], what: str, timeout: float = START_SECONDS) -> T:
    """The condition's first true value. Raises `GuestError` if `timeout` seconds pass without one."""
    deadline = time.monotonic() + timeout
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        if (now := time.monotonic()) >= deadline:
            raise GuestError(f"Waited {timeout:g} s for {what}.")
        time.sleep(min(max(0.03, now - began), deadline - now))  # A costly test gets half the time at most.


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
    )
