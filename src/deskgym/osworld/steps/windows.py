"""Steps that open, raise and close windows, and wait."""

import time
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from deskgym.core.errors import GuestError
from deskgym.desktop.waiting import wait_for
from deskgym.osworld.context import Context
from deskgym.osworld.parts import step
from deskgym.osworld.steps.files import Name

MAX_SECONDS = 3600
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
_CLOSE_SECONDS = 10


@step(name="open")
def open_file(context: Context, *, path: Name) -> None:
    context.machine.open_file(path)
    context.settle(20)


@step()
def activate_window(context: Context, *, window_name: Name, strict: bool = False, by_class: bool = False) -> None:
    """No such window is no failure: the agent may have closed or renamed its document."""
    if not context.machine.activate_window(window_name, strict, by_class):
        context.settle(10)  # Its program may still be starting.
        context.machine.activate_window(window_name, strict, by_class)
    context.settle()


@step()
def close_window(context: Context, *, window_name: Name, strict: bool = False, by_class: bool = False) -> None:
    """Programs write their settings as they end, so after a program's last window this waits for its process."""
    desktop = context.desktop
    before = {window.wm_class for window in desktop.windows()}
    if not context.machine.close_window(window_name, strict, by_class):
        return
    context.settle(_CLOSE_SECONDS)
    gone = before - {window.wm_class for window in desktop.windows()}
    if programs := {name.rpartition(".")[2].lower()[:15] for name in gone}:
        with suppress(GuestError):  # It may stay, in another window or in none.
            wait_for(lambda: not programs & {each.name for each in desktop.processes()}, "its end", _CLOSE_SECONDS)


@step()
def sleep(context: Context, *, seconds: Seconds) -> None:
    """The time already spent waiting for the last step's effect counts."""
    time.sleep(max(0, context.acted + seconds - time.monotonic()))
    context.settle()
