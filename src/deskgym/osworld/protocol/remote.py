"""A desktop that is driven through OSWorld's own guest server, on Linux, Windows or macOS."""

import base64
import io
import socket
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

from PIL import Image, ImageChops

from deskgym.core.actions import Input
from deskgym.core.desktop import PASSWORD, Accessible, Completed, FileInfo, Process
from deskgym.core.errors import ActionError, DesktopLost, GuestError, HarnessError, Unavailable
from deskgym.core.observation import Box, Element, Window
from deskgym.guest import placing
from deskgym.osworld.protocol import inputs, reading
from deskgym.osworld.protocol.link import GRACE_SECONDS, Link, checked
from deskgym.osworld.protocol.remote_machine import LONGEST_SECONDS, RemoteMachine, completed, from_home

_QUIET_SECONDS, _STRICT_SECONDS, _LOOK_SECONDS = 0.3, 1.2, 0.05
_CARET_PIXELS = 100
_MAX_PIXELS = 7680 * 4320
_RELEASE = "for key in ('shift', 'ctrl', 'alt', 'win', 'command'): pyautogui.keyUp(key)\npyautogui.mouseUp()"
_Listed = tuple[int, str, str, tuple[int, int, int, int], bool, bool]


class RemoteDesktop:
    """Implements `Desktop`. Closing it calls `release`, and leaves the machine as it is."""

    def __init__(
        self,
        host: str,
        server_port: int = 5000,
        chromium_port: int = 9222,
        vlc_port: int = 8080,
        *,
        password: str = PASSWORD,
        release: Callable[[], None] = lambda: None,
    ) -> None:
        self.host, self.server_port, self.chromium_port, self.vlc_port = host, server_port, chromium_port, vlc_port
        self.password, self.name = password, ""
        self.link = Link(host, server_port)
        self.machine = RemoteMachine(self, self.link)
        self._release = release
        self._looking, self._closing = threading.Lock(), threading.Lock()

    @cached_property
    def _size(self) -> tuple[int, int]:
        if self.machine.platform == "Darwin":  # The route fails there.
            said = self.machine.execute_python("print(*pyautogui.size())").stdout
            return checked(tuple[int, int], said.split()[-2:], "the screen's size")
        reply = self.link.ask("POST", "/screen_size")
        return reply.value(int, "width"), reply.value(int, "height")

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def _picture(self) -> tuple[bytes, Image.Image]:
        with self._looking:  # The server passes all screenshots through one file.
            reply = self.link.ask("GET", "/screenshot", 2 * GRACE_SECONDS)
        if reply.status != 200:
            raise DesktopLost(f"The server at {self.link.address} takes no screenshot: status {reply.status}.")
        try:
            picture = Image.open(io.BytesIO(reply.content), formats=["PNG", "JPEG"])
            if picture.width * picture.height > _MAX_PIXELS:
                raise ValueError(f"it has {picture.width}x{picture.height} pixels")
            picture.load()
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise HarnessError(f"The guest's screenshot cannot be read: {error}.") from None
        return reply.content, picture

    def screenshot(self, *, cursor: bool = True) -> bytes:
        """The server always draws the pointer. A Retina screen is scaled down to the points that a click takes."""
        data, picture = self._picture()
        size = self.size if self.machine.platform == "Darwin" else picture.size
        if picture.format == "PNG" and picture.size == size:
            return data
        if not 0 < size[0] <= picture.width or not 0 < size[1] <= picture.height:
            raise HarnessError(f"The guest's screen of {size} does not fit its screenshot of {picture.size}.")
        picture.convert("RGB").resize(size).save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue()

    def answers(self) -> bool:
        """Whether it takes a screenshot, which a machine that is still booting does not."""
        try:
            self._picture()
        except DesktopLost:
            return False
        return True

    def settle(self, *, limit: float = 5, strict: bool = False) -> bool:
        """Only the screen can be watched. A blinking caret does not count."""
        deadline = time.monotonic() + limit
        still, since = self._picture()[1].convert("RGB"), time.monotonic()
        while time.monotonic() < deadline:
            time.sleep(_LOOK_SECONDS)
            now = self._picture()[1].convert("RGB")
            changed = sum(ImageChops.difference(still, now).convert("L").histogram()[1:])
            if now.size != still.size or changed > _CARET_PIXELS:
                still, since = now, time.monotonic()
            elif time.monotonic() - since >= (_STRICT_SECONDS if strict else _QUIET_SECONDS):
                return True
        return False

    def _stack(self) -> list[placing.Window]:
        return [
            placing.Window(*row, 0) for row in self.link.call(list[_Listed], "windows.stack", self.machine.platform)
        ]

    def elements(self) -> tuple[Element, ...]:
        return reading.elements(self.machine.accessibility_tree(), self.machine.platform, self._stack(), self.size)

    def accessibles(self, *, hidden: bool = True) -> list[Accessible]:
        """Only what `elements` knows. The whole is in `machine.accessibility_tree`."""
        return [
            Accessible(each.parent, each.role, each.name, each.text, tuple(sorted(each.states)), each.box)
            for each in self.elements()
        ]

    def fingerprint(self) -> None:
        """It would cost each step another of the server's slow screenshots."""

    def pointer(self) -> tuple[int, int]:
        return self.link.ask("GET", "/cursor_position").value(tuple[int, int])

    def terminal_text(self) -> str:
        return self.machine.terminal_output() or ""

    def windows(self) -> list[Window]:
        return [Window(each.id, each.title, each.wm_class, Box(*each.box), each.active) for each in self._stack()]

    def _request(self, window: Window, close: bool) -> None:
        """By its id where that can be done: off Linux the routes never match a strict name."""
        if self.machine.platform == "Darwin":
            route = "/setup/close_window" if close else "/setup/activate_window"
            self.link.ask("POST", route, json={"window_name": window.title}).ok()
        else:
            self.link.call(type(None), "windows.request", self.machine.platform, window.id, close)

    def activate_window(self, window: Window) -> None:
        self._request(window, False)

    def close_window(self, window: Window) -> None:
        self._request(window, True)

    def send_input(self, action: Input) -> None:
        source = inputs.source(action, self.machine.platform)
        try:
            done = self.machine.execute_python(source)
        except GuestError as error:
            raise (ActionError if "did not end within" in str(error) else HarnessError)(str(error)) from None
        if done.returncode:
            raise HarnessError(f"The guest's PyAutoGUI failed: {done.stderr[-1000:]}")

    def run_pyautogui(self, source: str, *, timeout: float = 60) -> None:
        try:
            done = self.machine.execute_python(source, timeout)
        except GuestError as error:
            self.machine.execute_python(_RELEASE)
            raise ActionError(str(error)) from None
        if done.returncode:
            last = done.stderr.strip().rpartition("\n")[2][-2000:]
            raise ActionError(f"The code failed: {last or f'exit status {done.returncode}'}")

    def read_file(self, path: str) -> bytes:
        return self.link.ask("POST", "/file", 600, data={"file_path": from_home(path)}).ok()

    def write_file(self, path: str, data: bytes, *, mode: int = 0o644) -> None:
        self.link.upload(from_home(path), data)
        if mode != 0o644:
            self.link.call(type(None), "system.set_mode", from_home(path), mode)

    def list_files(self, path: str, *, recursive: bool = False) -> list[FileInfo]:
        rows = self.link.call(list[tuple[str, str, int]], "system.entries", from_home(path), recursive)
        return checked(list[FileInfo], [{"path": a, "kind": b, "size": c} for a, b, c in rows], "a listing")

    def run(self, argv: Sequence[str], *, stdin: bytes = b"", root: bool = False, timeout: float = 120) -> Completed:
        """Root is reached by sudo, with `password`."""
        given, password = base64.b64encode(stdin).decode(), self.password if root else None
        return completed(self.link, "system.run", list(argv), given, min(timeout, LONGEST_SECONDS), password)

    def launch(self, argv: Sequence[str]) -> int:
        return self.link.call(int, "system.launch", list(argv))

    def processes(self) -> list[Process]:
        rows = self.link.call(list[tuple[int, str, tuple[str, ...]]], "system.processes", self.machine.platform)
        return [Process(*row) for row in rows]

    def connect(self, port: int) -> socket.socket:
        """Chrome's 1337 is reached through the relay that tasks start on 9222."""
        reachable = {1337: self.chromium_port, 9222: self.chromium_port, 8080: self.vlc_port}
        if port not in reachable:
            raise Unavailable(f"A remote desktop offers Chrome's and VLC's ports, and not {port}.")
        try:
            connection = socket.create_connection((self.host, reachable[port]), GRACE_SECONDS)
        except OSError as error:
            self.link.ask("GET", "/platform", GRACE_SECONDS)  # The whole machine may be gone.
            kind = GuestError if isinstance(error, ConnectionRefusedError) else HarnessError
            raise kind(f"Cannot connect to port {reachable[port]} of {self.host}: {error}.") from None
        connection.settimeout(None)
        return connection

    def listen(self, port: int, connect: Callable[[], socket.socket]) -> None:
        raise Unavailable("OSWorld's server cannot forward a port from a remote desktop to this machine.")

    def close(self) -> None:
        with self._closing:
            if not self.link.closed:
                self.link.closed = True
                self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
