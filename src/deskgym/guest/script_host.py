"""Runs agents' PyAutoGUI source, inside the agent's container and with the agent's rights.

It imports the real library once, and always has a child ready with an X connection of its own. Each child
runs one script, so no variable outlives an action. Standard input is a packet socket to the daemon.
"""

import functools
import json
import os
import socket
import time
import traceback
from collections.abc import Callable
from typing import Any

import pyautogui
from Xlib.display import Display



def _pause_between_calls() -> None:
    """PyAutoGUI sleeps after each call. Scripts need that before the next call, but not after the last."""
    owed = 0.0

    def after(pause: bool) -> None:
        nonlocal owed
        owed = pyautogui.PAUSE if pause else 0

    def before() -> None:
        nonlocal owed
        time.sleep(owed)
        owed = 0

    pyautogui._handlePause, pyautogui.failSafeCheck = after, before


def _type_exactly(ask_daemon: Callable[[str], None]) -> None:
    """On X11 the library types `>` for `<`, and drops the characters that have no key."""
    keys, original = pyautogui.platformModule.keyboardMapping, pyautogui.typewrite
    keys["<"] = keys[","]

    @functools.wraps(original)
    def typewrite(message: Any, interval: float = 0.0, logScreenshot: Any = None, _pause: bool = True) -> None:
        if not isinstance(message, str) or (interval and message.isascii()):
            original(message, interval, logScreenshot, _pause)
            return
        pyautogui.failSafeCheck()
        ask_daemon(message)
        pyautogui._handlePause(_pause)

    pyautogui.typewrite = pyautogui.write = typewrite


def _run_one(daemon: socket.socket) -> None:
    pyautogui.platformModule._display = Display()
    _, descriptors, _, _ = socket.recv_fds(daemon, 16, 1)
    if not descriptors:
        os._exit(1)
    daemon.close()
    with socket.socket(fileno=descriptors[0]) as action, action.makefile("rw") as lines:
        action.set_inheritable(False)

        def ask_daemon(text: str) -> None:
            print(json.dumps({"type": text}), file=lines, flush=True)
            if error := json.loads(lines.readline()):
                raise ValueError(error)

        _type_exactly(ask_daemon)
        failure = ""
        try:
            code = compile(json.loads(lines.readline()), "<action>", "exec")
            exec(code, {"__name__": "__main__", "pyautogui": pyautogui, "time": time})
        except BaseException as error:  # noqa: BLE001 - reported to the agent
            if not isinstance(error, SystemExit) or error.code:
                failure = "".join(traceback.format_exception_only(error)).strip()[-2000:]
        print(json.dumps({"end": failure}), file=lines, flush=True)


def main() -> None:
    daemon = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    pyautogui.FAILSAFE = False
    _pause_between_calls()
    while True:
        if (child := os.fork()) == 0:
            try:
                _run_one(daemon)
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1]:
            return  # The daemon starts a new host when it next needs one.


if __name__ == "__main__":
    main()
