"""What OSWorld's guest server does, done through a `Desktop`. Steps, getters, controllers and routes share it."""

import posixpath
import re
import shlex
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from deskgym.core.desktop import HOME, Completed, Desktop
from deskgym.core.errors import GuestError
from deskgym.core.observation import Window
from deskgym.desktop.recording import Recorder
from deskgym.desktop.waiting import focus, wait_for
from deskgym.osworld.protocol import inside, tree

Command = str | list[str]
MAX_COMMAND_CHARACTERS = 128 << 10

# Runs its standard input as a file with the program $0.
_AS_FILE = 'file=$(mktemp) && cat >"$file" && "$0" "$file" </dev/null; status=$?; rm -f "$file"; exit $status'


@dataclass(frozen=True)
class Output:
    """A command that has ended, with line feeds as its line endings."""

    returncode: int
    stdout: str
    stderr: str

    @classmethod
    def of(cls, done: Completed) -> "Output":
        return cls(done.returncode, _text(done.stdout), _text(done.stderr))


def argv(command: Command, shell: object = False) -> list[str]:
    """`shell` counts by its truth: some tasks write the string "true"."""
    if shell:
        return ["/bin/sh", "-c", *([command] if isinstance(command, str) else command)]
    if isinstance(command, str) and len(command) > MAX_COMMAND_CHARACTERS:  # Splitting a long word is quadratic.
        raise ValueError(f"it has more than {MAX_COMMAND_CHARACTERS} characters")
    words = shlex.split(command) if isinstance(command, str) else command
    return [HOME + word[1:] if word.startswith("~/") else word for word in words]


def _text(data: bytes) -> str:
    return re.sub("\r\n?", "\n", data.decode(errors="replace"))


class Machine:
    """A method raises `GuestError` if the desktop's state forbids it, and `DesktopLost` if the desktop is gone."""

    def __init__(self, desktop: Desktop) -> None:
        self.desktop = desktop
        self._recorder: Recorder | None = None
        self._recording = threading.Lock()

    @staticmethod
    def of(desktop: Desktop) -> "Machine":
        """A desktop that speaks OSWorld's protocol brings its own, as its attribute `machine`."""
        return getattr(desktop, "machine", None) or Machine(desktop)

    @property
    def platform(self) -> str:
        """`Linux`, `Windows` or `Darwin`."""
        return "Linux"

    def processor(self) -> str:
        """Such as `x86_64`."""
        return self.execute(["uname", "-m"]).stdout.strip()

    def expand(self, path: str) -> str:
        """With `~` and the desktop's variables filled in: `$HOME`, and on Windows also `%LOCALAPPDATA%`."""
        path = HOME + path[1:] if path == "~" or path.startswith("~/") else path
        if "$" not in path:
            return path
        known = dict(line.partition("=")[::2] for line in self.execute(["env", "-0"]).stdout.split("\0"))
        return re.sub(r"\$(\w+)|\$\{(\w+)\}", lambda found: known.get(found[1] or found[2], found[0]), path)

    def execute(self, command: Command, shell: object = False, timeout: float = 120) -> Output:
        """The exit status is no failure. A missing program and the timeout are."""
        return Output.of(self.desktop.run(argv(command, shell), timeout=timeout))

    def execute_python(self, source: str, timeout: float = 120) -> Output:
        """In a new process, with `pyautogui` and `time` imported and the fail-safe off."""
        command = ["python3", "-c", f"{inside.source('keyboard')}\nrun(open(0, encoding='utf-8').read())"]
        return Output.of(self.desktop.run(command, stdin=source.encode(errors="replace"), timeout=timeout))

    def run_python(self, code: str, timeout: float = 30) -> Output:
        """As a file, with nothing imported."""
        command = ["/bin/sh", "-c", _AS_FILE, "/usr/bin/python3"]
        return Output.of(self.desktop.run(command, stdin=code.encode(errors="replace"), timeout=timeout))

    def run_bash(self, script: str, timeout: float = 100, working_dir: str | None = None) -> Output:
        """As a file. Its standard error is merged into `stdout`."""
        folder = posixpath.join(HOME, self.expand(working_dir or ""))
        if working_dir and not self.is_folder(folder):
            raise GuestError(f"There is no folder {working_dir}.")
        command = ["/bin/sh", "-c", f'exec 2>&1; cd "$1" && {_AS_FILE}', "bash", folder]
        return Output.of(self.desktop.run(command, stdin=script.encode(errors="replace"), timeout=timeout))

    def exists(self, path: str) -> bool:
        return not self.execute(["test", "-e", self.expand(path)]).returncode

    def is_folder(self, path: str) -> bool:
        return not self.execute(["test", "-d", self.expand(path)]).returncode

    def is_program(self, name: str) -> bool:
        return not self.execute(["/bin/sh", "-c", 'command -v -- "$0"', name]).returncode

    def download(self, url: str, path: str) -> int:
        """The desktop fetches it, with whatever network it has. Returns the size."""
        path = posixpath.join(HOME, self.expand(path))
        flags = "--silent --show-error --fail --location --globoff --proto =http,https --retry 2 --max-time 300"
        command = ["curl", *flags.split(), "--create-dirs", "--write-out", "%{size_download}", "--output", path]
        done = self.execute([*command, "--url", url], timeout=920)
        if done.returncode or not done.stdout.isdecimal():
            self.execute(["rm", "-f", path])
            raise GuestError(f"The desktop could not download {url}: {done.stderr.strip()}")
        return int(done.stdout)

    def launch(self, command: Command, shell: object = False) -> None:
        self.desktop.launch(argv(command, shell))

    def read_file(self, path: str) -> bytes | None:
        """None if there is no readable file."""
        try:
            return self.desktop.read_file(self.expand(path))
        except GuestError:
            return None

    def write_file(self, path: str, data: bytes) -> None:
        self.desktop.write_file(self.expand(path), data)

    def directory_tree(self, path: str) -> dict[str, Any]:
        """Nested `type`, `name` and `children`. A link is listed as a file, and not followed."""
        root: dict[str, Any] = {"type": "directory", "name": posixpath.basename(path), "children": []}
        folders = {"": root}
        for entry in self.desktop.list_files(path, recursive=True):
            parent, name = posixpath.split(entry.path)
            node: dict[str, Any] = {"type": "file", "name": name}
            if entry.kind == "folder":
                folders[entry.path] = node = {"type": "directory", "name": name, "children": []}
            folders[parent]["children"].append(node)
        return root

    def desktop_path(self) -> str:
        return f"{HOME}/Desktop"

    def wallpaper_path(self) -> str:
        """As in OSWorld, escapes in the setting's URI are not decoded."""
        uri = self.execute(["gsettings", "get", "org.gnome.desktop.background", "picture-uri"]).stdout
        return uri.strip().replace("'", "").replace("file://", "")

    def wallpaper(self) -> bytes | None:
        return self.read_file(self.wallpaper_path())

    def change_wallpaper(self, path: str) -> None:
        path = posixpath.join(HOME, self.expand(path))
        if not self.exists(path):
            raise GuestError(f"There is no file {path}.")
        for key, value in (("picture-uri", f"file://{path}"), ("picture-options", "zoom")):
            self.execute(["gsettings", "set", "org.gnome.desktop.background", key, value])

    def terminal_output(self) -> str | None:
        return self.desktop.terminal_text().rstrip() or None

    def accessibility_tree(self, *, hidden: bool = True) -> str:
        """OSWorld's XML. Without `hidden` it has only the showing nodes."""
        return tree.write(self.desktop.accessibles(hidden=hidden))

    def cursor_position(self) -> tuple[int, int]:
        return self.desktop.pointer()

    def start_recording(self) -> None:
        with self._recording:
            if self._recorder:
                raise GuestError("A recording is already under way.")
            self._recorder = Recorder(self.desktop.screenshot)

    def end_recording(self) -> bytes:
        """An H.264 MP4 that shows the pointer and plays in real time."""
        with self._recording:
            recorder, self._recorder = self._recorder, None
        if recorder is None:
            raise GuestError("No recording is under way.")
        return recorder.end()

    @property
    def recording(self) -> bool:
        return self._recorder is not None

    def window_size(self, wm_class: str) -> tuple[int, int] | None:
        """Of the first window that has this instance or class."""
        wanted = wm_class.lower()
        for window in self.desktop.windows():
            if (label := window.wm_class.lower()).startswith(f"{wanted}.") or label.endswith(f".{wanted}"):
                return window.box.width, window.box.height
        return None

    def verified(self, checks: Mapping[str, Any]) -> bool:
        """Whether the `window_exists` and `command_success` of a verification hold, as far as it has them."""
        title, command = checks.get("window_exists"), checks.get("command_success")
        if title and not self._window(title, strict=False, by_class=False):
            return False
        try:
            return not (command and self.execute(command, True, 5).returncode)
        except GuestError:  # It took too long.
            return False

    def _window(self, name: str, strict: bool, by_class: bool) -> Window | None:
        for window in reversed(self.desktop.windows()):
            label = window.wm_class if by_class else window.title
            if label == name if strict else name.lower() in label.lower():
                return window
        return None

    def activate_window(self, name: str, strict: bool = False, by_class: bool = False) -> bool:
        """Whether there was such a window. One with a dialog open passes the focus on to that."""
        if (window := self._window(name, strict, by_class)) and not window.active:
            with suppress(GuestError):
                focus(self.desktop, window, 3)
        return window is not None

    def close_window(self, name: str, strict: bool = False, by_class: bool = False) -> bool:
        """Whether there was such a window."""
        if window := self._window(name, strict, by_class):
            self.desktop.close_window(window)
        return window is not None

    def open_file(self, path: str) -> None:
        """Open a file, a folder or a program, wait for its window, and give that the focus."""
        path = self.expand(path)
        stem = posixpath.splitext(posixpath.basename(path.rstrip("/")))[0]
        before = {window.id for window in self.desktop.windows()}
        self.launch(["xdg-open", path] if self.exists(path) else [path])
        window = wait_for(self._opened(stem, before), f"a window for {path}")
        focus(self.desktop, window)

    def _opened(self, stem: str, before: set[int]) -> Callable[[], Window | None]:
        began = time.monotonic()

        def find() -> Window | None:
            named = [window for window in reversed(self.desktop.windows()) if stem in window.title]
            new = [window for window in named if window.id not in before]
            return next(iter(new or (named if time.monotonic() > began + 2 else ())), None)

        return find
