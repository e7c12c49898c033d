"""The light session's dock: a button for each favourite or running application, named as in GNOME Shell's.

It is a pop-up below all windows, so that the window manager does not list it.
"""

from functools import cache
from pathlib import Path
from typing import Any

import gi

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0", "Wnck": "3.0"})
from gi.repository import Gdk, Gio, GLib, Gtk, Wnck  # noqa: E402 - the versions come first

TOP, WIDTH, ICON = 32, 70, 48
STYLE = b"window, button { background: #2e2e2e; border: 0; box-shadow: none; padding: 8px 0; transition: none }"
FAVOURITES = [Gio.DesktopAppInfo.new(name) for name in Gio.Settings.new("org.gnome.shell")["favorite-apps"]]


@cache
def application_of(*classes: str) -> Any:
    """The one whose launcher names one of a window's classes, or None."""
    for application in (*FAVOURITES, *Gio.AppInfo.get_all()):
        name = application.get_id().removesuffix(".desktop").lower()
        known = {name, name.rpartition(".")[2], name.removeprefix("org.").replace(".", "-")}
        if known.union([(application.get_startup_wm_class() or name).lower()]).intersection(classes):
            return application
    return None


def running() -> list[tuple[Any, Any]]:
    """Each window with its application, from the top down."""
    windows = (each for each in reversed(screen.get_windows_stacked()) if not each.is_skip_tasklist())
    classes = ((it, (it.get_class_group_name(), it.get_class_instance_name())) for it in windows)
    pairs = ((window, application_of(*(name.lower() for name in names if name))) for window, names in classes)
    return [pair for pair in pairs if pair[1]]


def chosen(_button: Any, application: Any) -> None:
    if window := next((window for window, its in running() if its.equal(application)), None):
        window.activate_transient(Gtk.get_current_event_time())
    else:
        application.launch()


def refresh(*_: Any) -> None:
    wanted = {each.get_id(): each for each in (*FAVOURITES, *(its for _, its in running()))}
    for name in buttons.keys() - wanted.keys():
        buttons.pop(name).destroy()
    for name, application in wanted.items():
        if name not in buttons:
            buttons[name] = button = Gtk.Button(child=Gtk.Image(gicon=application.get_icon(), pixel_size=ICON))
            button.get_accessible().set_name(application.get_name())
            button.connect("clicked", chosen, application)
            column.add(button)
    dock.show_all()


Wnck.set_client_type(Wnck.ClientType.PAGER)
(style := Gtk.CssProvider()).load_from_data(STYLE)
Gtk.StyleContext.add_provider_for_screen(Gdk.Screen.get_default(), style, Gtk.STYLE_PROVIDER_PRIORITY_USER)
screen, column, buttons = Wnck.Screen.get_default(), Gtk.Box(orientation="vertical"), dict[str, Any]()
dock = Gtk.Window(
    type=Gtk.WindowType.POPUP, child=column, width_request=WIDTH, height_request=screen.get_height() - TOP
)
dock.move(0, TOP)
refresh()
dock.get_window().lower()
for signal in ("window-opened", "window-closed"):
    screen.connect(signal, refresh)
GLib.idle_add(Path(GLib.get_user_runtime_dir(), "session-ready").touch, priority=GLib.PRIORITY_LOW)
Gtk.main()
