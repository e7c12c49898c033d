"""Runs agents' PyAutoGUI source, inside the agent's container and with the agent's rights.

It imports the real library once, and always has a child ready with an X connection of its own. Each child
runs one script, so no variable outlives an action.
"""

import functools
import os
import socket
import time
import traceback
from typing import Any

import pyautogui
from Xlib.display import Display

from deskgym.guest.helpers import Conversation, requests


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


def _type_exactly(daemon: Conversation) -> None:
    """On X11 the library types `>` for `<`, and drops the characters that have no key."""
    keys, original = pyautogui.platformModule.keyboardMapping, pyautogui.typewrite
    keys["<"] = keys[","]

    @functools.wraps(original)
    def typewrite(message: Any, interval: float = 0.0, logScreenshot: Any = None, _pause: bool = True) -> None:
        if not isinstance(message, str) or (interval and message.isascii()):
            original(message, interval, logScreenshot, _pause)
            return
        pyautogui.failSafeCheck()
        if error := daemon.exchange({"type": message}):
            raise ValueError(error)
        pyautogui._handlePause(_pause)

    pyautogui.typewrite = pyautogui.write = typewrite


def _run_one(daemon: socket.socket) -> int:
    pyautogui.platformModule._display = Display()
    conversations = requests(daemon)
    if (conversation := next(conversations, None)) is None:
        return 1
    daemon.close()
    _type_exactly(conversation)
    failure = ""
    try:
        code = compile(conversation.receive(), "<action>", "exec")
        exec(code, {"__name__": "__main__", "pyautogui": pyautogui, "time": time})
    except BaseException as error:  # noqa: BLE001 - reported to the agent
        if not isinstance(error, SystemExit) or error.code:
            failure = "".join(traceback.format_exception_only(error)).strip()
    conversation.send({"end": failure})
    return 0


def main() -> None:
    daemon = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    pyautogui.FAILSAFE = False
    _pause_between_calls()
    while True:
        if (child := os.fork()) == 0:
            try:
                os._exit(_run_one(daemon))
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1]:
            return  # The daemon starts a new helper when it next needs one.


if __name__ == "__main__":
    main()
