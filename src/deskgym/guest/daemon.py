"""The guest daemon: answers the host's calls until the control channel closes, and takes the desktop with it.

Arguments: the screen's width and height, and the number of control groups. Descriptors from 3 on: the control
channel, the connection to `init`, the count of out-of-memory kills, and the groups.
"""

import ctypes
import os
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from typing import NoReturn

from deskgym.core.channel import Channel, Stream
from deskgym.guest.accessibility import Accessibility
from deskgym.guest.files import Files
from deskgym.guest.hands import Hands
from deskgym.guest.keyboard import Keyboard
from deskgym.guest.mouse import Mouse
from deskgym.guest.ports import Ports
from deskgym.guest.programs import Programs
from deskgym.guest.recent_tree import RecentTree
from deskgym.guest.screen import Screen
from deskgym.guest.scripts import Scripts
from deskgym.guest.session import Session
from deskgym.guest.settle import LONG_QUIET, Settler
from deskgym.guest.windows import Windows
from deskgym.guest.writers import await_writers
from deskgym.guest.xserver import XServer

_HOST, _INIT, _OOM_KILLS, _FIRST_GROUP = 3, 4, 5, 6
_PR_SET_DUMPABLE = 4


class Daemon:
    """Puts the parts together."""

    def __init__(self, width: int, height: int, init: socket.socket, groups: Sequence[int], oom_kills: int) -> None:
        server = XServer(width, height, groups, oom_kills)
        self._screen = Screen(server, width, height)
        self._programs = programs = Programs(init, server.pid)
        threading.Thread(target=server.watch, args=(programs.deadline,), daemon=True).start()
        self._files = Files(programs.root)
        self._windows = Windows(server)
        self._settler = Settler(server, self._screen, programs, self._windows, lambda: self._ports.awaiting_answer())
        self._accessibility = Accessibility(self._files, programs, self._windows, (width, height))
        self._tree = RecentTree(self._accessibility.elements, self._screen, programs)
        keyboard = Keyboard(server, self._settler, programs.deadline)
        self._mouse = Mouse(server, self._windows, lambda: self._settler.idle(0.3))
        self._hands = Hands(self._mouse, keyboard, self._windows, self._settler, self._tree.forget)
        self._scripts = Scripts(programs, self._hands, self._settler, (width, height))
        self._session = Session(programs, self._screen, self._windows, self._settler)
        self._scripting = threading.Lock()

    def handlers(self, channel: Channel) -> dict[str, Callable[..., object]]:
        self._ports = ports = Ports(channel)
        return {
            "begin_session": self._begin_session,
            "finish_session": self._session.finish,
            "input": self._hands.perform,
            "catch_up": self._hands.catch_up,
            "finish_work": self._finish_work,
            "usage": self._programs.usage,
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

    def _run(self, argv: Sequence[str], stdin: bytes, root: bool, timeout: float) -> tuple[int, bytes, bytes]:
        try:
            return self._programs.run(argv, stdin, root, timeout)
        finally:
            self._tree.forget()

    def _pyautogui(self, source: str, timeout: float, settling: bool) -> None:
        try:
            with self._scripting:
                self._scripts.run(source, timeout, settling)
        finally:
            self._tree.forget()

    def _finish_work(self, limit: float) -> None:
        """Wait for late reactions, and then for saves that are under way."""
        await_writers(self._programs, idle=self._settler.top_up(LONG_QUIET, limit))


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
