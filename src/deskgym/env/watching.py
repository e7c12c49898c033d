"""What happens between two observations: the screen's frames, and events of files, windows and sites."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from deskgym.core.desktop import HOME, Desktop
from deskgym.core.errors import DeskgymError, GuestError
from deskgym.core.observation import Frame, SystemEvent, Window
from deskgym.services.hosting import Hosting

MAX_FRAMES, MAX_EVENTS = 32, 200
_PAUSE_SECONDS = 0.1
_FIND = ["find", HOME, "-name", ".*", "-prune", "-o", "-type", "f", "-printf", r"%T@:%s %p\0"]


class Watcher:
    """A thread looks ten times a second, also while the agent thinks. Files are compared only in `take`."""

    def __init__(self, desktop: Desktop, hosting: Hosting, *, frames: bool, events: bool) -> None:
        self._desktop, self._wants_frames, self._wants_events = desktop, frames, events
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._frames: list[Frame] = []
        self._events: list[SystemEvent] = []
        self._began, self._gap = time.monotonic(), 0.0
        self._failure: DeskgymError | None = None
        self._picture = desktop.fingerprint()
        if events:
            self._windows, self._files = self._listed_windows(), self._listed_files() or {}
            if hosting.has_sites:
                hosting.gateway.answered = self._requested
        threading.Thread(target=self._watch, name="deskgym-watcher", daemon=True).start()

    def _requested(self, method: str, url: str, status: int) -> None:
        with self._lock:
            self._note([SystemEvent("request", f"{method[:20]} {status}", url[:1000])])

    def _note(self, events: list[SystemEvent]) -> None:
        self._events += events[: MAX_EVENTS - len(self._events)]

    def _watch(self) -> None:
        while not self._closed.wait(_PAUSE_SECONDS):
            try:
                with self._lock:
                    self._look()
            except DeskgymError as error:
                self._failure = error
                return

    def _look(self) -> None:
        if self._wants_events:
            before, self._windows = self._windows, self._listed_windows()
            self._note(list(_window_events(before, self._windows)))
        seconds = time.monotonic() - self._began
        if not self._wants_frames or (self._frames and seconds - self._frames[-1].seconds < self._gap):
            return
        before_picture, self._picture = self._picture, self._desktop.fingerprint()
        if self._picture is None or self._picture != before_picture:
            screenshot = self._desktop.screenshot()
            if not self._frames or screenshot != self._frames[-1].screenshot:
                self._frames.append(Frame(round(seconds, 2), screenshot))
            if len(self._frames) > MAX_FRAMES:
                self._frames, self._gap = self._frames[::2], 2 * (self._gap or _PAUSE_SECONDS)

    def _listed_windows(self) -> dict[int, Window]:
        return {window.id: window for window in self._desktop.windows()}

    def _listed_files(self) -> dict[str, str] | None:
        with suppress(GuestError):  # The agent has removed `find`, or made too many files.
            entries = self._desktop.run(_FIND, timeout=20).stdout.decode(errors="replace").split("\0")[:-1]
            return {path: stamp for stamp, _, path in (entry.partition(" ") for entry in entries)}
        return None

    def take(self) -> tuple[tuple[Frame, ...], tuple[SystemEvent, ...]]:
        """All since the last call."""
        with self._lock:
            if self._failure:
                raise self._failure
            self._look()
            if self._wants_events and (files := self._listed_files()) is not None:
                self._note(list(_file_events(self._files, files)))
                self._files = files
            taken = tuple(self._frames), tuple(self._events)
            self._frames, self._events, self._began, self._gap = [], [], time.monotonic(), 0.0
            return taken

    def close(self) -> None:
        self._closed.set()


def _window_events(before: dict[int, Window], now: dict[int, Window]) -> Iterator[SystemEvent]:
    yield from (SystemEvent("window", "closed", it.title) for it in before.values() if it.id not in now)
    for window in now.values():
        if not (old := before.get(window.id)):
            yield SystemEvent("window", "opened", window.title)
        elif old.title != window.title:
            yield SystemEvent("window", "renamed", window.title)
        if window.active and not (old and old.active):
            yield SystemEvent("window", "focused", window.title)


def _file_events(before: dict[str, str], now: dict[str, str]) -> Iterator[SystemEvent]:
    for path in sorted(before.keys() | now.keys()):
        if before.get(path) != now.get(path):
            yield SystemEvent(
                "file", "deleted" if path not in now else "changed" if path in before else "created", path
            )
