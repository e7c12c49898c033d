"""Carrying out an action on a desktop."""

import time
from collections.abc import Sequence

from deskgym.core.actions import Code, Input, Selector, Wait
from deskgym.core.desktop import Desktop
from deskgym.core.errors import ActionError, GuestError, SessionWrecked
from deskgym.core.observation import Element, Protocol
from deskgym.desktop.client import DaemonDesktop
from deskgym.desktop.elements import find, matching
from deskgym.desktop.waiting import find_window, wait_for
from deskgym.guest.script_actions import require_on_screen


def locate(action: Input, desktop: Desktop, observed: Sequence[Element] | None) -> Input:
    """The same action with points in place of elements. Ids refer to `observed`, names to the screen now."""
    points = {}
    for field in ("start", "target"):
        place = getattr(action, field, None)
        if isinstance(place, Selector):
            box = find(place, _tree(place, desktop, observed)).box
            assert box
            points[field] = box.centre
        elif place:
            require_on_screen(place, desktop.size)
    return action.model_copy(update=points) if points else action


def _tree(selector: Selector, desktop: Desktop, observed: Sequence[Element] | None) -> Sequence[Element]:
    if selector.id is None:
        return desktop.elements()
    if observed is None:
        raise ActionError("Element ids need an observation with the accessibility tree. Use a name or a point.")
    return observed


def catch_up(following: Input | None, desktop: Desktop) -> None:
    """Wait for late reactions to an earlier action of the same turn, where the desktop can tell them."""
    if isinstance(desktop, DaemonDesktop):
        desktop.catch_up(following)


def perform(action: Input | Code | Wait, desktop: Desktop, protocol: Protocol = "deskgym") -> None:
    """Do a located action. Raises `ActionError` if it is the agent's fault that it cannot be done."""
    if isinstance(action, Code) and protocol == "osworld" and isinstance(desktop, DaemonDesktop):
        desktop.run_pyautogui(action.source, settling=False)
    elif isinstance(action, Code):
        desktop.run_pyautogui(action.source)
    elif isinstance(action, Wait):
        _wait(action, desktop)
    else:
        desktop.send_input(action)


def _wait(wait: Wait, desktop: Desktop) -> None:
    if wait.element is None and wait.window is None:
        time.sleep(wait.seconds)
        return
    if wait.element and wait.element.id is not None:
        raise ActionError("Wait for an element by its name or role: ids change with the screen.")

    def shows() -> bool:
        window = wait.window is None or find_window(desktop, wait.window)
        return bool(window and (wait.element is None or matching(wait.element, desktop.elements())))

    what = f"the element {wait.element.name or wait.element.role!r}" if wait.element else f"the window {wait.window!r}"
    try:
        wait_for(lambda: shows() != wait.gone, f"{what} to {'go' if wait.gone else 'show'}", wait.seconds, on=desktop)
    except SessionWrecked:
        raise
    except GuestError as error:
        raise ActionError(str(error)) from None
