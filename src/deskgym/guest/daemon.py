"""The guest daemon: answers the host's calls until the control channel closes, and takes the desktop with it.

Arguments: the screen's width and height, and the number of control groups. Descriptors from 3 on: the control
channel, the connection to `init`, the count of out-of-memory kills, and the groups.
"""

import ctypes
import os
import re
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from deskgym.core.channel import Channel, Stream
from deskgym.core.errors import HarnessError
from deskgym.core.keys import KEYSYMS
from deskgym.guest.accessibility import Accessibility
from deskgym.guest.files import Files
from deskgym.guest.keyboard import Keyboard
from deskgym.guest.mouse import Mouse
from deskgym.guest.ports import Ports
from deskgym.guest.programs import Programs
from deskgym.guest.recent_tree import RecentTree
from deskgym.guest.screen import Screen
from deskgym.guest.scripts import Scripts
from deskgym.guest.session import Session
from deskgym.guest.settle import Settler
from deskgym.guest.windows import Windows
from deskgym.guest.xserver import XServer

_HOST, _INIT, _OOM_KILLS, _FIRST_GROUP = 3, 4, 5, 6
_PR_SET_DUMPABLE = 4


class Daemon:
    """Puts the parts together."""

    def __init__(self, width: int, height: int, init: socket.socket, groups: Sequence[int], oom_kills: int) -> None:
        server = XServer(width, height, groups, oom_kills)
        self._screen = Screen(server, width, height)
        self._programs = Programs(init)
        self._files = Files(self._programs.root)
        self._settler = Settler(server, self._screen, self._programs)
        self._keyboard = Keyboard(server, lambda: self._settler.idle(2))
        self._mouse = Mouse(server, lambda: self._settler.idle(0.3))
        self._windows = Windows(server)
        self._scripts = Scripts(self._programs, self._keyboard.type, self._release)
        self._accessibility = Accessibility(self._files, self._programs, self._windows, (width, height))
        self._tree = RecentTree(self._accessibility.elements, self._screen, self._programs)
        self._session = Session(self._programs, self._screen, self._windows, self._settler)
        self._hands = threading.Lock()

    def handlers(self, channel: Channel) -> dict[str, Callable[..., object]]:
        ports = Ports(channel)
        return {
            "begin_session": self._begin_session,
            "finish_session": self._session.finish,
            "input": self._input,
            "pyautogui": self._pyautogui,
            "screenshot": self._screen.screenshot,
            "fingerprint": self._screen.fingerprint,
            "settle": self._settler.settle,
            "elements": self._tree.elements,
            "accessibles": self._accessibility.detailed,
            "pointer": self._mouse.position,
            "terminal_text": self._accessibility.terminal_text,
            "windows": self._windows.stack,
            "activate_window": self._windows.activate,
            "close_window": self._windows.close,
            "read_file": self._files.read,
            "write_file": self._files.write,
            "list_files": self._files.entries,
            "run": self._run,
            "launch": self._programs.launch,
            "processes": self._programs.processes,
            "connect": ports.connect,
            "listen": ports.listen,
        }

    def _begin_session(self, kind: str, patience: int) -> None:
        self._accessibility.patience = patience
        self._session.begin(kind, patience)

    @contextmanager
    def _acting(self, *, keys: bool, double: bool, enter: bool) -> Iterator[None]:
        with self._hands:
            self._settler.before_input(keys=keys, double=double, confirms=enter and self._windows.in_dialog())
            try:
                yield
            finally:
                self._tree.forget()

    def _run(self, argv: Sequence[str], stdin: bytes, root: bool, timeout: float) -> tuple[int, bytes, bytes]:
        try:
            return self._programs.run(argv, stdin, root, timeout)
        finally:
            self._tree.forget()

    def _release(self) -> None:
        self._keyboard.release_all()
        self._mouse.release_all()

    def _pyautogui(self, source: str, timeout: float) -> None:
        keys = bool(re.search("write|press|key", source))
        enter = keys and bool(re.search(r"(?i)\benter\b|return|\\n", source))
        with self._acting(keys=keys, double="double" in source, enter=enter):
            self._scripts.run(source, timeout)

    def _input(self, action: dict[str, Any]) -> None:
        mouse, keyboard = self._mouse, self._keyboard
        typing = action["type"] in ("type", "press", "key_down", "key_up")
        enter = "Return" in map(KEYSYMS.get, action.get("keys", ())) or "\n" in action.get("text", "")
        with self._acting(keys=typing, double=action.get("count") == 2, enter=enter):
            match action:
                case {"type": "click", "target": point, "button": button, "count": count, "modifiers": []}:
                    mouse.click(point, button, count)
                case {"type": "click", "target": point, "button": button, "count": count, "modifiers": keys}:
                    keyboard.down(keys)
                    mouse.click(point, button, count)
                    keyboard.up(keys)
                case {"type": "move", "target": point}:
                    mouse.move(point)
                case {"type": "drag", "start": start, "target": point, "button": button}:
                    mouse.drag(start, point, button)
                case {"type": "mouse_down", "button": button}:
                    mouse.down(button)
                case {"type": "mouse_up", "button": button}:
                    mouse.up(button)
                case {"type": "scroll", "target": point, "dx": dx, "dy": dy}:
                    mouse.scroll(point, dx, dy)
                case {"type": "type", "text": text}:
                    keyboard.type(text)
                case {"type": "press", "keys": keys, "count": count}:
                    keyboard.press(keys, count)
                case {"type": "key_down", "key": key}:
                    keyboard.down([key])
                case {"type": "key_up", "key": key}:
                    keyboard.up([key])
                case _:
                    raise HarnessError(f"The daemon knows no input of the type {action['type']!r}.")


def serve(host: Stream, daemon: Daemon) -> NoReturn:
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # The X server has the same user id.
    channel = Channel(host)
    channel.handlers.update(daemon.handlers(channel))
    channel.serve()
    os._exit(0)


def main() -> None:
    width, height, count = map(int, sys.argv[1:])
    groups = range(_FIRST_GROUP, _FIRST_GROUP + count)
    serve(socket.socket(fileno=_HOST), Daemon(width, height, socket.socket(fileno=_INIT), groups, _OOM_KILLS))


if __name__ == "__main__":
    main()
