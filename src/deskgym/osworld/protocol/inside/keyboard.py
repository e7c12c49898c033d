"""Runs PyAutoGUI source, and types the characters that the library cannot."""

from __future__ import annotations

import time
from contextlib import redirect_stdout
from typing import Any

with redirect_stdout(None):  # Xlib prints a warning there if the display needs no password.
    import pyautogui

_KEYMAP_SECONDS = 0.1  # Programs fetch a new key map when they get round to it, and tell nobody.


def _mend_less_than(keys: Any) -> None:
    """On X11 the library finds `<` on a key where Shift makes it `>`."""
    down, up = keys._keyDown, keys._keyUp

    def press(key: str) -> None:
        if key == "<":
            down("shift")
            down(",")
            up("shift")
        else:
            down(key)

    keys._keyDown, keys._keyUp = press, lambda key: up("," if key == "<" else key)


def _type_on_x11(character: str) -> None:
    """Lends the character a key that has no meaning."""
    from Xlib import X
    from Xlib.ext.xtest import fake_input

    display = pyautogui.platformModule._display
    first, last = display.display.info.min_keycode, display.display.info.max_keycode
    meanings = display.get_keyboard_mapping(first, last - first + 1)
    spare = max(first + at for at, keysyms in enumerate(meanings) if not any(keysyms))
    keysym = ord(character) + (0x1000000 if ord(character) > 0xFF else 0)
    display.change_keyboard_mapping(spare, [(keysym, keysym)])
    display.sync()
    time.sleep(_KEYMAP_SECONDS)
    for event in (X.KeyPress, X.KeyRelease):
        fake_input(display, event, spare)
    display.sync()
    time.sleep(_KEYMAP_SECONDS)
    display.change_keyboard_mapping(spare, [(0, 0)])
    display.sync()


def _type_on_windows(character: str) -> None:
    from pywinauto.keyboard import send_keys

    for unit in memoryview(character.encode("utf-16-le")).cast("H"):
        send_keys(chr(unit))


def _type_on_macos(character: str) -> None:
    import Quartz

    for down in (True, False):
        event = Quartz.CGEventCreateKeyboardEvent(None, 0, down)
        Quartz.CGEventKeyboardSetUnicodeString(event, len(character.encode("utf-16-le")) // 2, character)
        Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)


def type_unicode(text: str, system: str) -> None:
    for character in text:
        {"Linux": _type_on_x11, "Windows": _type_on_windows, "Darwin": _type_on_macos}[system](character)


def run(source: str) -> None:
    pyautogui.FAILSAFE = False
    if pyautogui.platformModule.__name__.endswith("x11"):
        _mend_less_than(pyautogui.platformModule)
    names = {"__name__": "__main__", "pyautogui": pyautogui, "time": time, "type_unicode": type_unicode}
    exec(compile(source, "<string>", "exec"), names)
