"""The steps of `config` and `postconfig`. They wait for windows where OSWorld races them."""

import posixpath
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from deskgym.core.desktop import PASSWORD, Desktop
from deskgym.core.observation import Window
from deskgym.core.task import SetupStep
from deskgym.desktop import setup
from deskgym.desktop.waiting import find_window, focus, wait_for
from deskgym.osworld.assets import Assets
from deskgym.osworld.commands import Command, argv

# A part of the title of each program's window, to know when `launch` has had its effect.
_TITLES = {
    "code": "Visual Studio Code",
    "gimp": "GNU Image Manipulation Program",
    "google-chrome": "Chromium",
    "libreoffice": "LibreOffice",
    "thunderbird": "Thunderbird",
    "vlc": "VLC media player",
}


def _title(words: Iterable[str]) -> str | None:
    program = next((word for word in words if "=" not in word), "")
    return _TITLES.get(posixpath.basename(program))


def _window(desktop: Desktop, name: str, strict: bool, by_class: bool) -> Window | None:
    for window in reversed(desktop.windows()):
        label = window.wm_class if by_class else window.title
        if label == name if strict else name.lower() in label.lower():
            return window
    return None


@dataclass(frozen=True)
class Steps:
    """Each method named in `TYPES` takes a step's parameters, and returns the step."""

    assets: Assets
    TYPES = ("activate_window", "close_window", "command", "download", "execute", "launch", "open", "sleep")

    def download(self, files: list[dict[str, str]]) -> SetupStep:
        return setup.write_files({file["path"]: self.assets.download(file["url"], file["path"]) for file in files})

    def execute(self, command: Command, shell: object = False) -> SetupStep:
        """The exit status is ignored: published tasks depend on that."""

        def step(desktop: Desktop) -> None:
            width, height = desktop.size
            values = {"CLIENT_PASSWORD": PASSWORD, "SCREEN_WIDTH": width, "SCREEN_HEIGHT": height}
            values |= {"SCREEN_WIDTH_HALF": width // 2, "SCREEN_HEIGHT_HALF": height // 2}
            words = argv(command, shell)
            for name, value in values.items():
                words = [word.replace(f"{{{name}}}", str(value)) for word in words]
            desktop.run(words)
            desktop.settle()

        return step

    command = execute

    def launch(self, command: Command, shell: object = False) -> SetupStep:
        words = command.split() if isinstance(command, str) else command

        def step(desktop: Desktop) -> None:
            desktop.launch(argv(command if shell else words, shell))
            if title := _title(words):
                wanted = (title, " – GIMP") if title == _TITLES["gimp"] else (title,)
                wait_for(lambda: any(find_window(desktop, each) for each in wanted), f"the window of {words[0]}")
            desktop.settle()

        return step

    def open(self, path: str) -> SetupStep:
        return setup.start("xdg-open", *argv([path]), window=posixpath.splitext(posixpath.basename(path))[0])

    def activate_window(self, window_name: str, strict: bool = False, by_class: bool = False) -> SetupStep:
        def activate(desktop: Desktop, window: Window) -> None:
            if not window.active:
                focus(desktop, window)

        return _on_window(activate, window_name, strict, by_class)

    def close_window(self, window_name: str, strict: bool = False, by_class: bool = False) -> SetupStep:
        return _on_window(lambda desktop, window: desktop.close_window(window), window_name, strict, by_class)

    def sleep(self, seconds: float) -> SetupStep:
        def step(desktop: Desktop) -> None:
            time.sleep(seconds)
            desktop.settle()

        return step


def _on_window(act: Callable[[Desktop, Window], None], name: str, strict: bool, by_class: bool) -> SetupStep:
    """No such window is no failure: the agent may have closed or renamed its document."""

    def step(desktop: Desktop) -> None:
        if window := _window(desktop, name, strict, by_class):
            act(desktop, window)
            desktop.settle()

    return step
