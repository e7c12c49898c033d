"""Telling an agent's mistakes by type, from its actions and what they did to the screen."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Literal

from deskgym.core.actions import Action, Click, Code, Drag, Press, Scroll, Type
from deskgym.core.desktop import Desktop
from deskgym.core.errors import ActionError, NoSuchElement

Mistake = Literal[
    "no-such-element", "invalid-action", "no-effect", "typing-no-target", "dialog-ignored", "loop", "false-completion"
]
REPEATS, TURNS = 3, 12
"""A loop is the same actions on the same screen this often, within this many turns."""
_TRACELESS = (("ctrl", "c"), ("ctrl", "s"))
_CALLS = {
    Type: re.compile(r"pyautogui\.(type)?write\("),
    Click: re.compile(r"pyautogui\.\w*[cC]lick\("),
    Press: re.compile(r"pyautogui\.(press|h?scroll|drag\w*|hotkey(?!\(\W*ctrl\W+[cs]\W*\)))\("),
}


def should_show(action: Action) -> bool:
    """Whether it is meant to change the screen."""
    if isinstance(action, Code):
        return any(call.search(action.source) for call in _CALLS.values())
    return isinstance(action, Click | Drag | Scroll | Type) or (
        isinstance(action, Press) and action.keys not in _TRACELESS
    )


def _does(actions: Sequence[Action], kind: type[Type | Click]) -> bool:
    return any(isinstance(it, kind) or (isinstance(it, Code) and _CALLS[kind].search(it.source)) for it in actions)


class Mistakes:
    """`look` before each turn, and `of` after it."""

    def __init__(self, desktop: Desktop) -> None:
        self._desktop = desktop
        self._turns: deque[int | None] = deque(maxlen=TURNS)

    def look(self) -> None:
        self.before = self._desktop.fingerprint()

    def of(self, actions: Sequence[Action], error: ActionError | None, covered: bool) -> list[Mistake]:
        """`covered`: a dialog of the whole session is open."""
        found: list[Mistake] = []
        visible = self.before is not None and any(map(should_show, actions))
        if error:
            found.append("no-such-element" if isinstance(error, NoSuchElement) else "invalid-action")
        elif visible and self._desktop.fingerprint() == self.before:
            ignored = covered or (_does(actions, Click) and self._beside_dialog())
            found.append("dialog-ignored" if ignored else "typing-no-target" if _does(actions, Type) else "no-effect")
        self._turns.append(hash((self.before, *actions)) if visible else None)
        if visible and self._turns.count(self._turns[-1]) >= REPEATS:
            self._turns.clear()
            found.append("loop")
        return found

    def _beside_dialog(self) -> bool:
        return any(
            it.modal and it.active and not it.box.holds(*self._desktop.pointer()) for it in self._desktop.windows()
        )
