"""Runs agents' PyAutoGUI source, inside the agent's container and with the agent's rights.

It imports the real library once, and always has a child ready with an X connection of its own. Each child
runs one script, so no variable outlives an action.
"""

import ast
import os
import socket
import threading
import time
import traceback
from typing import Any

import pyautogui
from Xlib.display import Display

from deskgym.guest import script_calls
from deskgym.guest.helpers import Conversation, requests


def _is_library_call(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("pyautogui")))):
            return True
    return False


def _run(daemon: Conversation, source: str, settling: bool) -> None:
    module, last, lock = ast.parse(source, "<action>"), False, threading.Lock()

    def send(action: dict[str, Any]) -> None:
        with lock:
            if error := daemon.exchange({"action": action, "last": last}):
                raise pyautogui.PyAutoGUIException(error)

    (script_calls.redirect if settling else script_calls.keep_timing)(send)
    names = {"__name__": "__main__", "pyautogui": pyautogui, "time": time}
    # The step settles after the script, so the daemon is told which call needs no settling of its own.
    closing = [module.body.pop()] if module.body and _is_library_call(module.body[-1]) else []
    parts = [compile(part, "<action>", "exec") for part in (module, ast.Module(closing, []))]
    exec(parts[0], names)
    last = True
    exec(parts[1], names)


def _run_one(daemon: socket.socket) -> int:
    pyautogui.platformModule._display = Display()
    conversations = requests(daemon)
    if (conversation := next(conversations, None)) is None:
        return 1
    daemon.close()
    failure = ""
    try:
        _run(conversation, **conversation.receive())
    except BaseException as error:  # noqa: BLE001 - reported to the agent
        if not isinstance(error, SystemExit) or error.code:
            failure = "".join(traceback.format_exception_only(error)).strip()
    conversation.send({"end": failure})
    return 0


def main() -> None:
    daemon = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    pyautogui.FAILSAFE = False
    pyautogui.failSafeCheck = lambda: None  # Nobody is there to stop a script by moving the mouse to a corner.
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
