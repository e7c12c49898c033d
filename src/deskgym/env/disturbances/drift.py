"""Things that are no longer where they were."""

import posixpath

from deskgym.core.desktop import HOME
from deskgym.desktop.waiting import wait_for
from deskgym.env.disturbances.base import Disturbance

_FOLDERS = ("Desktop", "Documents", "Downloads", "Music", "Pictures", "Videos")
_SORTED = "Sorted by Sync"
_NOTIFY = (
    "gdbus", "call", "--session", "--dest=org.gtk.Notifications", "--object-path=/org/gtk/Notifications",
    "--method=org.gtk.Notifications.AddNotification", "org.gnome.Nautilus", "moved",
)  # fmt: skip
_MOVE = 'mkdir -p -- "${1%/*}" && mv -n -- "$0" "$1"'
_MOVE_BACK = 'mv -n -- "$1" "$0"; rmdir -- "${1%/*}"'


class MovedFile(Disturbance):
    """A closed file goes into a folder beside it, with a notification. What is left there goes back before grading."""

    lacks = "The episode ended first, or the user's folders held no closed file."

    def ready(self) -> bool:
        present = {entry.path for entry in self.desktop.list_files("~") if entry.kind == "folder"}
        paths = [
            f"{folder}/{entry.path}"
            for folder in sorted(present.intersection(_FOLDERS))
            for entry in self.desktop.list_files(folder, recursive=True)
            if entry.kind == "file" and "/." not in f"/{entry.path}" and entry.path.isprintable()
        ]
        # A result stays: its application would save it in the old place.
        taken = [*(each.title for each in self.desktop.windows()), *(each.key for each in self.stage.scenario.probes)]
        closed = [path for path in paths if not any(posixpath.basename(path) in text for text in taken)]
        self._choice = [
            path for path in closed if posixpath.basename(path) in self.stage.scenario.instruction
        ] or closed
        return bool(self._choice)

    def fire(self) -> str:
        folder, name = posixpath.split(self.rng.choice(self._choice))
        self._paths = f"{HOME}/{folder}/{name}", f"{HOME}/{folder}/{_SORTED}/{name}"
        self.output("sh", "-c", _MOVE, *self._paths)
        told = f"{name} was moved to {folder}/{_SORTED}."
        self.output(*_NOTIFY, f"{{'title': <'Sync tidied a folder'>, 'body': <{told!r}>}}")
        return told

    def lift(self) -> None:
        self.desktop.run(["sh", "-c", _MOVE_BACK, *self._paths])  # It fails if the agent has dealt with the file.


class MovedWindow(Disturbance):
    """The window in front gets another place, and if it was maximised, another size."""

    lacks = "The episode ended first, or no window was in front."

    def ready(self) -> bool:
        if (front := self.front()) and not front.modal:
            self._window = front
            state = self.desktop.run(["xprop", "-id", str(front.id), "_NET_WM_STATE"]).stdout
            self._maximised = b"MAXIMIZED" in state
            return b"FULLSCREEN" not in state and (self._maximised or front.box.width < 0.8 * self.desktop.size[0])
        return False

    def fire(self) -> str:
        (width, height), old, window = self.desktop.size, self._window.box, ("wmctrl", "-ir", str(self._window.id))
        if self._maximised:
            self.output(*window, "-b", "remove,maximized_vert,maximized_horz")
            self.desktop.settle()
            left, size = self.rng.randint(width // 10, width // 4), f"{width * 2 // 3},{height * 2 // 3}"
            self.remedy = ["hotkey('win', 'up')"]
        else:
            left, size = width - old.width if old.centre[0] < width * 0.55 else width // 20, "-1,-1"
        self.output(*window, "-e", f"0,{left},{self.rng.randint(height // 10, height // 5)},{size}")
        wait_for(lambda: not self.cleared(), "the window to move", 30)
        return f"The window {self._window.title!r} was moved."

    def cleared(self) -> bool:
        return all(each.box == self._window.box for each in self.desktop.windows() if each.id == self._window.id)
