"""What the tasks in VLC share: starting it, and pieces of solutions."""

import re

from deskgym import Press
from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.core.desktop import Desktop
from deskgym.core.task import SetupStep
from deskgym.desktop.waiting import find_window, focus, wait_for
from deskgym.suite.vlc._clips import SCENE_SECONDS


def vlc(*paths: str) -> SetupStep:
    """With these in its playlist, and nothing playing."""
    return setup.start("vlc", "--no-playlist-autostart", *map(Home.path, paths), window="VLC media player")


def paused(path: str) -> SetupStep:
    """Three seconds into a video. With `--start-paused`, VLC would not draw the frames that it jumps to."""

    def step(desktop: Desktop) -> None:
        def shown(pattern: str) -> bool:
            return any(re.fullmatch(pattern, element.name) for element in desktop.elements())

        def press(*keys: str) -> None:
            desktop.send_input(Press(keys=keys))
            desktop.settle()

        # Nothing settles until it is paused. On a loaded host, the video would have ended by then.
        desktop.launch(["vlc", Home.path(path)])
        focus(desktop, wait_for(lambda: find_window(desktop, " - VLC media player"), "VLC's window", on=desktop))
        wait_for(lambda: shown("00:(?!00)[0-9]{2}"), "the video to play")
        press("space")
        press("ctrl", "left")
        wait_for(lambda: shown("00:00"), "the video's start")
        press("shift", "right")
        wait_for(lambda: shown(_time(0)), "the video's first scene")

    return step


def _time(scene: int) -> str:
    return "{:02}:{:02}".format(*divmod(scene * SCENE_SECONDS + 3, 60))


def skipped(scenes: int) -> list[str]:
    """Looks at each scene on the way: the short jump is as long as one."""
    return [turn for scene in range(scenes) for turn in ("hotkey('alt', 'right')", f"wait({_time(scene + 1)!r})")]


def snapshot(scene: int) -> list[str]:
    """By the menu: the window then answers again only when the file is written."""
    return [*skipped(scene), "click('Video')", "wait('Take Snapshot')", "click('Take Snapshot')", "wait('Video')"]


def switched_to(application: str, *, showing: str) -> list[str]:
    """By the dock. `showing` is an element that only this application has."""
    return [f"click({application!r}, role='button')", f"wait({showing!r})"]
