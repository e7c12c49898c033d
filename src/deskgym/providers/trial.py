"""Trying a provider on a real desktop, for `deskgym doctor`."""

import io
import time
from collections.abc import Callable, Iterator

from PIL import Image

from deskgym.core.actions import Type
from deskgym.core.desktop import Desktop, DesktopSpec, Finding, Provider
from deskgym.core.errors import DeskgymError, GuestError
from deskgym.desktop import setup
from deskgym.desktop.waiting import wait_for

_SAMPLE = "déjà <世界>"


def _screen(desktop: Desktop) -> str:
    image = Image.open(io.BytesIO(desktop.screenshot()), formats=["PNG"])
    if image.size != desktop.size or image.getcolors(16):
        raise GuestError("The screenshot is blank, or has the wrong size.")
    return f"{image.width}x{image.height}"


def _files(desktop: Desktop) -> str:
    desktop.write_file("trial.txt", _SAMPLE.encode())
    if desktop.run(["cat", "trial.txt"]).stdout != desktop.read_file("trial.txt"):
        raise GuestError("A file that was written reads differently inside the desktop.")
    return "written and read"


def _typing(desktop: Desktop) -> str:
    setup.start("gnome-terminal", window="user@")(desktop)
    desktop.send_input(Type(text=_SAMPLE))
    wait_for(lambda: _SAMPLE in desktop.terminal_text(), "typed text to show in the accessibility tree", 20)
    return "text typed in a terminal shows in the accessibility tree"


def try_desktop(provider: Provider) -> Iterator[Finding]:
    """Starts a desktop and tries its screen, files and keyboard."""
    began = time.perf_counter()
    try:
        desktop = provider.start(DesktopSpec())
    except DeskgymError as error:
        yield Finding("start", "problem", str(error))
        return
    trials: dict[str, Callable[[Desktop], str]] = {"screen": _screen, "files": _files, "input": _typing}
    try:
        yield Finding("start", "ok", f"{time.perf_counter() - began:.1f} s")
        for subject, trial in trials.items():
            try:
                yield Finding(subject, "ok", trial(desktop))
            except DeskgymError as error:
                yield Finding(subject, "problem", str(error))
    finally:
        desktop.close()
