"""`Machine`, done by the routes of OSWorld's own server. It needs none that the oldest images lack."""

import base64
import re
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any

from deskgym.core.desktop import Completed, Desktop
from deskgym.core.errors import GuestError, HarnessError
from deskgym.desktop.waiting import find_window, wait_for
from deskgym.osworld.machine import Command, Machine, Output
from deskgym.osworld.protocol import inside
from deskgym.osworld.protocol.link import COMMAND_SECONDS, GRACE_SECONDS, Late, Link

LONGEST_SECONDS = COMMAND_SECONDS - 5
"""What is left for a program that is started through Python."""
_OPEN_SECONDS = 1800


def completed(link: Link, function: str, *arguments: object) -> Completed:
    """Calls a function of the guest's that runs a program."""
    ended = link.call(tuple[int, str, str], function, *arguments)
    try:
        return Completed(ended[0], base64.b64decode(ended[1]), base64.b64decode(ended[2]))
    except ValueError as error:
        raise HarnessError(f"The guest sent a program's output in a broken form: {error}.") from None


def from_home(path: str) -> str:
    """The server reads a relative path from another folder than the one that it writes to."""
    return path if re.match(r"[/\\~$%]|[A-Za-z]:", path) else f"~/{path}"


class RemoteMachine(Machine):
    def __init__(self, desktop: Desktop, link: Link) -> None:
        super().__init__(desktop)
        self._link = link
        self._filming = False

    @cached_property
    def _platform(self) -> str:
        name = self._link.ask("GET", "/platform", GRACE_SECONDS).ok().decode(errors="replace").strip()
        if name not in ("Linux", "Windows", "Darwin"):
            raise HarnessError(f"What answers at {self._link.address} is not OSWorld's server: it said {name[:80]!r}.")
        return name

    @property
    def platform(self) -> str:
        return self._platform

    def processor(self) -> str:
        return self._link.call(str, "system.processor")

    def expand(self, path: str) -> str:
        return self._link.call(str, "system.expand", path) if re.search("^~|[$%]", path) else path

    def execute(self, command: Command, shell: object = False, timeout: float = 120) -> Output:
        """The server ends a command after 120 s, and cannot be told to end it sooner."""
        if timeout >= COMMAND_SECONDS:
            return self._link.execute(command, bool(shell))
        try:
            return self._link.execute(command, bool(shell), timeout)
        except Late:
            self._link.ask("GET", "/platform", GRACE_SECONDS).ok()
            raise GuestError(f"The command did not end within {timeout:g} s.") from None

    def execute_python(self, source: str, timeout: float = 120) -> Output:
        watch = f"import faulthandler; faulthandler.dump_traceback_later({min(timeout, LONGEST_SECONDS)}, exit=True)"
        done = self._link.python(f"{inside.source('keyboard')}\n{watch}\nrun({source!a})")
        if done.returncode and re.search(r"^Timeout \(\d+:.*\)!$", done.stderr, re.MULTILINE):
            raise GuestError(f"The code did not end within {min(timeout, LONGEST_SECONDS):g} s, and was killed.")
        return done

    def _script(self, bash: bool, script: str, timeout: float, folder: str | None) -> Output:
        limit = min(timeout, LONGEST_SECONDS)
        return Output.of(completed(self._link, "system.run_script", bash, script, limit, folder))

    def run_python(self, code: str, timeout: float = 30) -> Output:
        return self._script(False, code, timeout, None)

    def run_bash(self, script: str, timeout: float = 100, working_dir: str | None = None) -> Output:
        return self._script(True, script, timeout, working_dir)

    def exists(self, path: str) -> bool:
        return bool(self._link.call(str, "system.kind", from_home(path)))

    def is_folder(self, path: str) -> bool:
        return self._link.call(str, "system.kind", from_home(path)) == "folder"

    def is_program(self, name: str) -> bool:
        return self._link.call(bool, "system.is_program", name)

    def download(self, url: str, path: str) -> int:
        said = self._link.ask("POST", "/setup/download_file", 930, json={"url": url, "path": from_home(path)}).ok()
        size = re.search(rb"(\d{1,18}) bytes", said)
        return int(size[1]) if size else len(self.desktop.read_file(path))

    def launch(self, command: Command, shell: object = False) -> None:
        self._link.ask("POST", "/setup/launch", json={"command": command, "shell": bool(shell)}).ok()

    def directory_tree(self, path: str) -> dict[str, Any]:
        return self._link.ask("POST", "/list_directory", json={"path": path}).value(dict[str, Any], "directory_tree")

    def desktop_path(self) -> str:
        return self._link.ask("POST", "/desktop_path").value(str, "desktop_path")

    def wallpaper(self) -> bytes | None:
        reply = self._link.ask("POST", "/wallpaper")
        return None if reply.status in (404, 500) else reply.ok()

    def change_wallpaper(self, path: str) -> None:
        self._link.ask("POST", "/setup/change_wallpaper", json={"path": from_home(path)}).ok()

    def terminal_output(self) -> str | None:
        """The route fails off Linux, and for an empty terminal."""
        if self.platform != "Linux" or (reply := self._link.ask("GET", "/terminal")).status == 500:
            return None
        return str(reply.value(dict[str, Any]).get("output") or "") or None

    def accessibility_tree(self, *, hidden: bool = True) -> str:
        """The server always includes the hidden nodes."""
        reply = self._link.ask("GET", "/accessibility", 300)
        if reply.status != 200:
            raise HarnessError(f"The server at {self._link.address} failed to read the tree: status {reply.status}.")
        return reply.value(str, "AT")

    def window_size(self, wm_class: str) -> tuple[int, int] | None:
        reply = self._link.ask("POST", "/window_size", data={"app_class_name": wm_class})
        return None if reply.status == 500 else (reply.value(int, "width"), reply.value(int, "height"))

    def open_file(self, path: str) -> None:
        """The oldest servers answer before the window is there."""
        self._link.ask("POST", "/setup/open_file", _OPEN_SECONDS + GRACE_SECONDS, json={"path": path}).ok()
        if self.platform != "Darwin":
            wait_for(lambda: find_window(self.desktop, PureWindowsPath(path).stem), f"a window for {path}")

    def start_recording(self) -> None:
        """The server can record only X11, so other systems are recorded from screenshots."""
        if self.platform != "Linux":
            super().start_recording()
            return
        reply = self._link.ask("POST", "/start_recording")
        if reply.status == 400 and not self._filming:  # An earlier client left one running.
            self._link.ask("POST", "/end_recording")
            reply = self._link.ask("POST", "/start_recording")
        reply.ok()
        self._filming = True

    def end_recording(self) -> bytes:
        if not self._filming:
            return super().end_recording()
        self._filming = False
        return self._link.ask("POST", "/end_recording").ok()

    @property
    def recording(self) -> bool:
        return self._filming or super().recording
