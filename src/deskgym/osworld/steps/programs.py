"""Steps that run commands and start programs."""

import ntpath
import shlex
import time
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from deskgym.core.errors import GuestError
from deskgym.desktop.waiting import wait_for
from deskgym.osworld import proxies
from deskgym.osworld.context import Context
from deskgym.osworld.machine import Command, Output
from deskgym.osworld.parts import step
from deskgym.osworld.steps import keystrokes
from deskgym.osworld.steps.windows import Seconds

Given = Annotated[Command, Field(min_length=1)]

_UNTIL_SECONDS = 120
# Parts of the titles by which a program's window is known, once it is past its splash screen.
_TITLES = {
    "chrome": ("Google Chrome",),
    "chromium": ("Google Chrome", "Chromium"),
    "code": ("Visual Studio Code",),
    "firefox": ("Firefox",),
    "gimp": ("GNU Image Manipulation Program", "– GIMP", "Convert to RGB"),
    "google-chrome": ("Google Chrome", "Chromium"),
    "libreoffice": ("LibreOffice", "Text Import"),
    "soffice": ("LibreOffice", "Text Import"),
    "thunderbird": ("Thunderbird",),
    "vlc": ("VLC media player",),
}
_WINDOWLESS = ("--headless", "--convert-to", "--version", "--help", "-extension", "--no-interface", "--intf")


class Until(TypedDict, total=False):
    returncode: int
    stdout: str
    stderr: str


class Verification(TypedDict, total=False):
    window_exists: str
    command_success: str


def _filled(context: Context, command: Command, shell: object) -> Command:
    width, height = context.screen
    quoted = shell and context.machine.platform != "Windows"
    values = {
        "CLIENT_PASSWORD": shlex.quote(context.password) if quoted else context.password,
        "SCREEN_WIDTH": width,
        "SCREEN_HEIGHT": height,
        "SCREEN_WIDTH_HALF": width // 2,
        "SCREEN_HEIGHT_HALF": height // 2,
    }

    def fill(text: str) -> str:
        for name, value in values.items():
            text = text.replace(f"{{{name}}}", str(value))
        return text

    return fill(command) if isinstance(command, str) else [fill(word) for word in command]


def _holds(until: Until, output: Output) -> bool:
    return (
        until.get("returncode") == output.returncode
        or ("stdout" in until and until["stdout"] in output.stdout)
        or ("stderr" in until and until["stderr"] in output.stderr)
    )


def _note_status(context: Context, command: Command, output: Output) -> None:
    if output.returncode:
        context.note_failure(command, f"status {output.returncode}. {output.stderr[-300:]}")


@step(name="command")
@step()
def execute(
    context: Context,
    *,
    command: Given,
    shell: object = False,
    stdout: str = "",
    stderr: str = "",
    until: Until | None = None,
) -> None:
    """A failure is noted, and does not stop the set-up: published tasks depend on that."""
    written, command = command, _filled(context, command, shell)
    if not (shell or stdout or stderr or until) and keystrokes.play(context, command):
        return

    def attempt() -> Output | None:
        output = context.machine.execute(command, shell)
        return output if not until or _holds(until, output) else None

    for name in filter(None, (stdout, stderr)):
        context.save(name, None)
    output = wait_for(attempt, f"a command to meet {until}", _UNTIL_SECONDS)
    if not until:
        _note_status(context, written, output)  # As it is written, it holds no password.
    for name, text in ((stdout, output.stdout), (stderr, output.stderr)):
        if name:
            context.save(name, text.encode())
    context.settle(30 if "pyautogui" in str(command) else 3)


@step()
def execute_with_verification(
    context: Context,
    *,
    command: Given,
    verification: Verification | None = None,
    max_wait_time: Seconds = 10,
    check_interval: float = 1,
    shell: object = False,
) -> None:
    """It looks as often as is cheap, whatever `check_interval` says."""
    _note_status(context, command, context.machine.execute(command, shell))
    wait_for(lambda: context.machine.verified(verification or {}), f"the verification {verification}", max_wait_time)
    context.settle()


def _kill(context: Context, words: list[str]) -> None:
    """The program is started again next, which must find its settings written and its lock free."""
    context.machine.execute(words)
    context.acted = time.monotonic()
    alive = ["pgrep", "--runstates", "R,S,D", *(word for word in words[1:] if not word.lstrip("-").isdigit())]
    wait_for(lambda: context.machine.execute(alive).returncode, f"the end of {words[-1]}", 20)


def _await_window(context: Context, program: str, arguments: Sequence[str], before: set[int]) -> None:
    titles = _TITLES.get(program)
    if not titles or any(flag in word for word in arguments for flag in _WINDOWLESS):
        return
    # The editor's window has its name well before it has drawn anything, and the files' names only after.
    editor = program == "code" and context.machine.platform == "Linux"

    def shown() -> bool:
        windows = [each for each in context.desktop.windows() if any(title in each.title for title in titles)]
        return any(each.id not in before for each in windows) or (bool(windows) and context.desktop.settle(strict=True))

    wait_for(shown, f"a window of {program}")
    if editor:
        wait_for(lambda: any(each.name.startswith("Explorer") for each in context.desktop.elements()), "the editor")


@step()
def launch(context: Context, *, command: Given, shell: object = False) -> None:
    words = command.split() if isinstance(command, str) else list(command)
    if not words:
        raise GuestError("The command is empty.")
    if words[0] == "google-chrome" and not shell:
        words += [proxies.CHROME_FLAG] * context.proxy + ["--remote-allow-origins=*"]
    if words[0] == "pkill" and not shell:
        _kill(context, words)
        return
    first = next((word for word in words if "=" not in word), "")
    before = {window.id for window in context.desktop.windows()}
    context.machine.launch(command if shell else words, shell)
    began = time.monotonic()
    _await_window(context, ntpath.basename(first).lower().removesuffix(".exe"), words[1:], before)
    context.settle(3 if "vlc" in first else 20)  # A video never settles.
    context.acted = began
