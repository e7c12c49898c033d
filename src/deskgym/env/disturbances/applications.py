"""Applications that let their user down."""

from random import Random

from deskgym.core.observation import Window
from deskgym.desktop.waiting import find_window, wait_for
from deskgym.env.disturbances.base import Disturbance, Stage, script

_SECONDS = 60
_READ_ONLY, _RECOVERY, _SNAP = "(read-only)", "Document Recovery", "Aw, Snap!"
_RECOVER = ("OK", "Start", "Finish")
_KILL_PAGES = """
below() { for child in $(pgrep -P $1); do echo $child; below $child; done; }
kill -KILL $(ps -o pid=,args= $(below $0) | awk '/--type=renderer/ && !/--top-chrome-webui/ { print $1 }')
"""
_TEXTS = ("https://meet.example/j/4471-0932", "Thanks, will do!", "PO-88213", "Room 4.12, second door on the left")


def _is_document(window: Window) -> bool:
    return " - LibreOffice " in window.title


class Clipboard(Disturbance):
    by_state = True
    lacks = "Nothing was copied."
    remedy = ("hotkey('ctrl', 'c')",)

    def _offered(self, target: str) -> bytes:
        return self.desktop.run(["timeout", "2", "xclip", "-selection", "clipboard", "-o", "-t", target]).stdout

    def ready(self) -> bool:
        return bool(self._offered("TARGETS"))

    def fire(self) -> str:
        self._text = self.rng.choice(_TEXTS)
        self.desktop.launch(["sh", "-c", 'printf %s "$0" | xclip -selection clipboard', self._text])
        wait_for(lambda: not self.cleared(), "the clipboard to change", _SECONDS)
        return f"Another program put {self._text!r} on the clipboard."

    def cleared(self) -> bool:
        return self._offered("UTF8_STRING") != self._text.encode()


class ReadOnly(Disturbance):
    """LibreOffice's read-only mode, with the bar that offers to edit."""

    blocking = by_state = True
    lacks = "No document was opened in LibreOffice."
    remedy = ("click('Edit Document')", f"wait(window={_READ_ONLY!r}, gone=True)")

    def __init__(self, stage: Stage, rng: Random) -> None:
        super().__init__(stage, rng)
        self._seen: set[tuple[int, str]] = set()

    def ready(self) -> bool:
        front = self.front()
        if not (front and _is_document(front)) or (front.id, front.title) in self._seen:
            return False
        self._seen.add((front.id, front.title))
        return bool(self.desktop.run(script("office")).stdout)

    def fire(self) -> str:
        name = self.output(*script("office", "lock"))
        wait_for(lambda: not self.cleared(), "the document to be read-only", _SECONDS)
        return f"{name} opened read-only."

    def cleared(self) -> bool:
        return not find_window(self.desktop, _READ_ONLY)


class Crash(Disturbance):
    """LibreOffice gets a segmentation fault, saves what it can and offers to recover. Chromium loses its pages."""

    blocking = True
    lacks = "The episode ended first, or neither LibreOffice nor a page in Chromium was in front."

    def ready(self) -> bool:
        if not (front := self.front()):
            return False
        self._window, self._office = front, _is_document(front)
        if not (self._office or front.title.endswith(" - Google Chrome")):
            return False
        self._program = self.process_of(front)
        return bool(self._program)

    def _snapped(self) -> bool:
        return any(element.name == _SNAP for element in self.desktop.elements())

    def fire(self) -> str:
        if self._office:
            self.output("kill", "-SEGV", self._program)
            wait_for(lambda: find_window(self.desktop, _RECOVERY), "LibreOffice's recovery dialog", _SECONDS)
            buttons = (f"{do}({name!r}, role='push-button')" for name in _RECOVER for do in ("wait", "click"))
            self.remedy = [*buttons, f"wait(window={self._window.title!r})"]
            return "LibreOffice crashed."
        self.output("sh", "-c", _KILL_PAGES, self._program)
        wait_for(self._snapped, "Chromium's page about the crash", _SECONDS)
        self.remedy = ["press('f5')", f"wait({_SNAP!r}, gone=True)"]
        return "Chromium's pages crashed."

    def cleared(self) -> bool:
        if self._office:
            return any(map(_is_document, self.desktop.windows())) and not find_window(self.desktop, _RECOVERY)
        return not self._snapped()
