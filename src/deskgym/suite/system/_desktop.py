"""Set-up steps, turns and settings that the tasks in GNOME's own applications share."""

from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.core.task import SetupStep

DESKTOP = "/org/gnome/desktop/"
FAVOURITES = "/org/gnome/shell/favorite-apps"
MEDIA_KEYS = "/org/gnome/settings-daemon/plugins/media-keys/"
_CHOSEN = (
    "a11y/", "background/", "datetime/", "interface/", "media-handling/", "notifications/show-", "peripherals/mouse/",
    "privacy/", "screensaver/", "session/", "wm/", "notifications/application/", "search-providers/disable", "sound/",
    "peripherals/touchpad/", "peripherals/keyboard/repeat", "peripherals/keyboard/delay",
)  # fmt: skip
PREFERENCES = (
    *(DESKTOP + part for part in _CHOSEN),
    FAVOURITES,
    MEDIA_KEYS,
    "/org/gnome/settings-daemon/plugins/power/",
    "/org/gnome/settings-daemon/plugins/color/night-light-enabled",
    "/org/gnome/mutter/",
    "/org/gnome/system/location/",
    "/system/locale/",
    "/system/proxy/",
    "/org/gnome/shell/keybindings/",
)
"""What a user chooses, as opposed to what programs note for themselves."""

OPEN_SETTINGS = setup.start("gnome-control-center", window="Settings", element="Sharing")


def files_window(folder: str) -> list[SetupStep]:
    """Files, large enough to show some 60 items."""
    return [
        setup.run("gsettings", "set", "org.gnome.nautilus.window-state", "maximized", "true"),
        setup.start("nautilus", Home.path(folder), window=folder.rpartition("/")[2]),
    ]


def opened(name: str) -> list[str]:
    """Opens an item of the folder that Files shows."""
    return [f"wait({name!r})", f"double_click({name!r}, role='table-cell')", f"wait(window={name!r})"]


def looked_at(name: str) -> list[str]:
    """Opens a file from Files, and closes it again."""
    return [*opened(name), "hotkey('alt', 'f4')", f"wait(window={name!r}, gone=True)"]
