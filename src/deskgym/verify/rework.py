"""Right results that are made in LibreOffice itself: the solution's file, after harmless work on it.

Edited evidence shows only what an author has thought of. These show what the application rewrites by itself.
"""

import posixpath
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from deskgym.core.actions import Input, Wait
from deskgym.core.desktop import Desktop
from deskgym.core.errors import ActionError, HarnessError, during
from deskgym.core.grade import Evidence
from deskgym.core.task import Scenario
from deskgym.env import acting
from deskgym.env.parsing import parse
from deskgym.grading import engine
from deskgym.verify.trials import Trial, scored

_UNDO, _SAVE = "hotkey('ctrl', 'z')", ("hotkey('ctrl', 's')", "wait('Save')")
_RELOADED = {"opened again": ("click('File', role='menu')", "click('Reload', role='check-menu-item')", "wait('Save')")}
_WORK: dict[str, dict[str, Sequence[str]]] = {
    ".xlsx": {
        "a slip is undone": ("hotkey('ctrl', 'shift', 'f5')", r"type('AZ900\n')", r"type('slip\n')", _UNDO),
        **_RELOADED,
        # Where Calc asks whether the first row is a header, Enter says yes.
        "with filter buttons": ("hotkey('ctrl', 'home')", "hotkey('ctrl', 'shift', 'l')", "press('enter')"),
    },
    ".docx": {"a slip is undone": ("hotkey('ctrl', 'end')", "type('x')", "press('backspace')"), **_RELOADED},
    ".pptx": {"a slip is undone": ("click('Slide', role='menu')", "click('Duplicate Slide')", _UNDO), **_RELOADED},
}


def _play(desktop: Desktop, turns: Sequence[str]) -> None:
    try:
        for action in parse(list(turns)):
            assert isinstance(action, Input | Wait)
            acting.perform(acting.locate(action, desktop, None) if isinstance(action, Input) else action, desktop)
            desktop.settle()
    except ActionError as error:
        raise HarnessError(f"The work on the solved file slipped: {error}") from None


def reworked(scenario: Scenario, start: Evidence, right: Evidence, desktop: Desktop) -> Iterator[Trial]:
    """For each judged file that the solution has saved and left open. `desktop` is the one that gave `right`."""
    for key, data in right.items.items():
        name = posixpath.basename(path := key.removeprefix("file:"))
        if key == path or data == start.items.get(key) or not (work := _WORK.get(posixpath.splitext(name)[1])):
            continue
        for window in (it for it in desktop.windows() if it.title.startswith(f"{name} - LibreOffice")):
            desktop.activate_window(window)
            for case, turns in work.items():
                began = time.perf_counter()
                _play(desktop, ["press('esc', count=2)", *turns, *_SAVE])
                with during("grade"):
                    evidence = replace(right, items=engine.collect(scenario, desktop, right.ending).items)
                    grade = engine.judge(scenario, evidence)
                yield scored("rework", grade, 1, began, case=f"{name}: {case}")
