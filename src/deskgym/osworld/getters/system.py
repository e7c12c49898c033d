"""The screen, windows, folders and settings of the desktop itself."""

from collections import Counter
from typing import Any

from deskgym.core.errors import BadResult, GuestError
from deskgym.osworld.context import Context
from deskgym.osworld.files import BadTask
from deskgym.osworld.parts import getter

_SHORTCUTS = {"Linux": ".desktop", "Windows": ".lnk", "Darwin": ".webloc"}
_VIDEO = """
3gp 3gpp 3gpp2 avi divx dv fli flv mp2t mp4 mp4v-es mpeg mpeg-system msvideo ogg quicktime vnd.divx vnd.mpegurl
vnd.rn-realvideo webm x-anim x-avi x-flc x-fli x-flv x-m4v x-matroska x-mpeg x-mpeg-system x-mpeg2 x-ms-asf
x-ms-asf-plugin x-ms-asx x-ms-wm x-ms-wmv x-ms-wmx x-ms-wvx x-msvideo x-nsv x-ogm x-ogm+ogg x-theora x-theora+ogg
"""
_ASK = 'for subtype; do echo "$(xdg-mime query default "video/$subtype" | head -n 1)"; done'


def need_linux(context: Context, name: str) -> None:
    if context.machine.platform != "Linux":
        raise BadTask(f"{name} works only on Linux, and this desktop runs {context.machine.platform}.")


@getter("misc")
def accessibility_tree(context: Context, **_: object) -> str | None:
    try:
        return context.machine.accessibility_tree()
    except GuestError:
        return None


@getter("info")
def vm_screen_size(context: Context, **_: object) -> dict[str, int] | None:
    try:
        width, height = context.desktop.size
    except GuestError:
        return None
    return {"width": width, "height": height}


@getter("info")
def vm_window_size(context: Context, *, app_class_name: str, **_: object) -> dict[str, int] | None:
    try:
        size = context.machine.window_size(app_class_name)
    except GuestError:
        return None
    return {"width": size[0], "height": size[1]} if size else None


@getter("info")
def vm_wallpaper(context: Context, *, dest: str, **_: object) -> str | None:
    """An empty file if there is none."""
    try:
        data = context.machine.wallpaper()
    except GuestError:
        data = None
    return context.save(dest, data or b"")


@getter("info")
def list_directory(context: Context, *, path: str, **_: object) -> dict[str, Any] | None:
    try:
        return context.machine.directory_tree(path)
    except GuestError:
        return None


@getter("chrome")
def shortcuts_on_desktop(context: Context, **_: object) -> dict[str, str] | list[str]:
    machine = context.machine
    if machine.platform not in _SHORTCUTS:
        return []
    folder, separator = machine.desktop_path(), "\\" if machine.platform == "Windows" else "/"
    if (tree := list_directory(context, path=folder)) is None:
        raise BadResult(f"There is no folder {folder}.")
    found = {}
    for name in (child.get("name", "") for child in tree.get("children", ())):
        if name.endswith(_SHORTCUTS[machine.platform]):
            if (data := machine.read_file(f"{folder}{separator}{name}")) is None:
                raise BadResult(f"The shortcut {name} cannot be read.")
            try:
                found[name] = data.decode()
            except UnicodeDecodeError as error:
                raise BadResult(f"The shortcut {name} is not UTF-8 text.") from error
    return found


@getter("vlc")
def default_video_player(context: Context, **_: object) -> str:
    """The winner of a vote among video types, in which all but one count twice."""
    need_linux(context, "default_video_player")
    subtypes = _VIDEO.split()
    answers = context.machine.execute(["sh", "-c", _ASK, "sh", *subtypes]).stdout.splitlines()
    votes: Counter[str] = Counter()
    for subtype, answer in zip(subtypes, answers, strict=False):
        if answer:
            votes[f"{answer}\n"] += 1 if subtype == "x-ogm+ogg" else 2
    return votes.most_common(1)[0][0] if votes else "unknown"
