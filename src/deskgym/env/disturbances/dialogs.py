"""Dialogs that nobody asked for."""

from deskgym.core.actions import Press, Selector
from deskgym.desktop.elements import matching
from deskgym.desktop.waiting import find_window, focus, wait_for
from deskgym.env.disturbances.base import Disturbance, script

_SECONDS = 30
_UPDATER, _DENY = "Software Updater", "Deny Access"
_REQUESTS = (("Weather", "location"), ("Meetings", "microphone"), ("Photo Booth", "camera"))
_ACCESS = (
    "gdbus", "call", "--session", "--timeout=2000000", "--dest=org.gnome.Shell",
    "--object-path=/org/freedesktop/portal/desktop", "--method=org.freedesktop.impl.portal.Access.AccessDialog",
    "/org/freedesktop/portal/desktop/request/1", "''", "''",
)  # fmt: skip


class _Dialog(Disturbance):
    lacks = "The episode ended first, or a menu was always open."

    def ready(self) -> bool:
        return self.output(*script("ungrabbed")).endswith("True")

    def shows(self, button: str) -> bool:
        return bool(matching(Selector(name=button, role="push-button"), self.desktop.elements()))


class UpdatePrompt(_Dialog):
    """It covers the middle of the screen, and leaves the keyboard where it is."""

    def fire(self) -> str:
        front = self.front()
        self.desktop.launch(script("updater", _UPDATER, str(self.rng.randint(3, 60))))
        wait_for(lambda: self.shows("Remind Me Later"), "the update prompt", _SECONDS)
        if front and front != self.front():
            focus(self.desktop, front)
        self.remedy = ["click('Remind Me Later')", f"wait(window={_UPDATER!r}, gone=True)"]
        return "A prompt to install updates opened."

    def cleared(self) -> bool:
        return not find_window(self.desktop, _UPDATER)

    def lift(self) -> None:
        if window := find_window(self.desktop, _UPDATER):
            self.desktop.close_window(window)


class PermissionDialog(_Dialog):
    """GNOME Shell's own, as applications get it through the portal. It takes all input."""

    blocking = True
    remedy = (f"click({_DENY!r})", f"wait({_DENY!r}, gone=True)")

    def ready(self) -> bool:
        return any(each.name == "gnome-shell" for each in self.desktop.processes()) and super().ready()

    def fire(self) -> str:
        application, thing = self.rng.choice(_REQUESTS)
        texts = f"Turn on {thing}?", f"{application} wants to use your {thing}.", "You can change this in Settings."
        self._asker = self.desktop.launch([*_ACCESS, *map(repr, texts), "{}"])
        wait_for(lambda: self.shows(_DENY), "the permission dialog", _SECONDS)
        return f"{application} asked for the {thing}."

    def cleared(self) -> bool:
        return not (self.runs(self._asker) or self.shows(_DENY))

    def lift(self) -> None:
        if self.shows(_DENY):
            self.desktop.send_input(Press(keys=("esc",)))
