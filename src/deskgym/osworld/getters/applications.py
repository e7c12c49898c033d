"""The settings and state of VLC, GIMP and VS Code."""

import base64
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from deskgym.core.errors import ActionError, BadResult, GuestError
from deskgym.desktop.waiting import wait_for
from deskgym.osworld import guest_http
from deskgym.osworld.context import Context
from deskgym.osworld.getters.files import copy
from deskgym.osworld.getters.system import need_linux
from deskgym.osworld.parts import getter

VLC_PORT = 8080
EXTENSION_SECONDS = 5
_VLCRC = {"Darwin": "~/Library/Preferences/org.videolan.vlc/vlcrc", "Windows": r"~\AppData\Roaming\vlc\vlcrc"}


class Keys(BaseModel):
    type: Literal["hotkey", "typewrite", "press"]
    param: str | list[str]


@getter("vlc")
def vlc_config(context: Context, *, dest: str, **_: object) -> str:
    path = _VLCRC.get(context.machine.platform, "~/.config/vlc/vlcrc")
    if (saved := copy(context, path, dest)) is None:
        raise BadResult(f"VLC has no settings file {path}.")
    return saved


@getter("vlc")
def vlc_playing_info(context: Context, *, dest: str, **_: object) -> str | None:
    headers = {"Authorization": f"Basic {base64.b64encode(b':password').decode()}"}
    try:
        status, body = guest_http.request(context.desktop, VLC_PORT, "/requests/status.xml", headers=headers)
    except GuestError as error:
        raise BadResult(f"VLC's web interface does not answer. {error}") from error
    return context.save(dest, body if status == 200 else None)


@getter("gimp")
def gimp_config_file(context: Context, *, file_name: str, dest: str, **_: object) -> str | None:
    need_linux(context, "gimp_config_file")
    return context.save(dest, context.machine.read_file(f"~/.config/GIMP/2.10/{file_name}") or None)


@getter("replay")
def replay(context: Context, *, trajectory: list[Keys], **_: object) -> None:
    """Press keys in whichever window has the focus."""
    for keys in map(Keys.model_validate, trajectory):
        arguments: list[Any] = keys.param if keys.type == "hotkey" and isinstance(keys.param, list) else [keys.param]
        try:
            context.desktop.run_pyautogui(f"import pyautogui; pyautogui.{keys.type}(*{arguments!r})")
        except ActionError as error:
            raise GuestError(f"The keys could not be pressed: {error}") from error
        context.desktop.settle()


@getter("vscode")
def vscode_config(context: Context, *, vscode_extension_command: str, path: str, dest: str, **_: object) -> str | None:
    """Run a command from the palette, and fetch the file that its extension writes."""
    trajectory = [
        Keys(type="hotkey", param=["command" if context.machine.platform == "Darwin" else "ctrl", "shift", "p"]),
        Keys(type="typewrite", param=vscode_extension_command),
        Keys(type="press", param="enter"),
    ]
    with suppress(GuestError):  # Whatever is at the path then counts, as in OSWorld.
        replay(context, trajectory=trajectory)
        wait_for(lambda: context.machine.read_file(path), f"the file {path}", EXTENSION_SECONDS)
    return copy(context, path, dest)
