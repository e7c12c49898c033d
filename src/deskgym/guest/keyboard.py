"""Key events through XTEST, for any Unicode text.

A character that the US layout lacks is lent one of the key codes that have no symbol. Programs read the key
map when they handle an event, not when it is sent, so a code is lent anew only once they are idle.
"""

import time
from collections.abc import Callable, Sequence

from Xlib import XK, X

from deskgym.core.errors import ActionError
from deskgym.core.keys import CONTROL_KEYS, KEYSYMS
from deskgym.guest.xserver import XServer

TYPING_SECONDS = 60
_BURST = 200
_LOWEST_SPARE, _HIGHEST_MAIN_KEY = 9, 65

XK.load_keysym_group("xf86")
XK.load_keysym_group("korean")
_VOID_SYMBOL = 0xFFFFFF  # Xlib has no name for it.


def _keysym(key: str) -> int:
    key = CONTROL_KEYS.get(key, key)
    if len(key) == 1:
        return ord(key) if ord(key) < 0x100 else 0x0100_0000 | ord(key)
    return int(XK.string_to_keysym(KEYSYMS[key].replace("XF86", "XF86_"))) or _VOID_SYMBOL


class Keyboard:
    """Keys are single characters, or names from `core.keys`."""

    def __init__(self, server: XServer, wait_until_idle: Callable[[], object]) -> None:
        self._server, self._wait_until_idle = server, wait_until_idle
        with server.connection() as display:
            first = display.display.info.min_keycode
            mapping = dict(enumerate(display.get_keyboard_mapping(first, 256 - first), start=first))
            modifiers = {code for codes in display.get_modifier_mapping() for code in codes}
        self._places: dict[int, tuple[int, bool]] = {}
        # The main block comes first: `<` is also on a key that a US keyboard lacks.
        for code, keysyms in mapping.items():
            for level in (0, 1):
                if keysyms[level] and (level == 0 or code <= _HIGHEST_MAIN_KEY):
                    self._places.setdefault(keysyms[level], (code, bool(level)))
        spare = [code for code, keysyms in mapping.items() if not any(keysyms) and code not in modifiers]
        self._spare = [code for code in spare if code >= _LOWEST_SPARE]
        self._lent: dict[int, tuple[int, bool]] = {}
        self._shift = self._code("shift")
        # The first event switches the server to XTEST's keyboard, and every client reloads its key map.
        self._send([(X.KeyPress, self._shift), (X.KeyRelease, self._shift)])

    def _code(self, key: str) -> int:
        return self._places[_keysym(key)][0]

    def _send(self, events: Sequence[tuple[int, int]]) -> None:
        with self._server.connection() as display:
            for kind, code in events:
                display.xtest_fake_input(kind, code)

    def _place(self, keysyms: Sequence[int]) -> list[tuple[int, bool]]:
        """Code and need of Shift for as many of `keysyms`, from the start, as the key map can hold at once."""
        slots = [(code, shifted) for code in self._spare for shifted in (False, True)]
        if keysyms[0] not in self._places and keysyms[0] not in self._lent and len(self._lent) == len(slots):
            self._wait_until_idle()
            self._lent.clear()
        places, changed = [], set()
        for keysym in keysyms:
            if keysym not in self._places and keysym not in self._lent:
                if len(self._lent) == len(slots):
                    break
                self._lent[keysym] = slots[len(self._lent)]
                changed.add(self._lent[keysym][0])
            places.append(self._places.get(keysym) or self._lent[keysym])
        if changed:
            held = {place: keysym for keysym, place in self._lent.items()}
            with self._server.connection() as display:
                for code in changed:
                    plain = held[code, False]
                    display.change_keyboard_mapping(code, [(plain, held.get((code, True), plain))])
            self._wait_until_idle()
        return places

    def _codes(self, keys: Sequence[str]) -> list[int]:
        codes: list[int] = []
        for key in keys:
            code, shifted = self._place([_keysym(key)])[0]
            codes += [self._shift, code] if shifted else [code]
        return list(dict.fromkeys(codes))

    def down(self, keys: Sequence[str]) -> None:
        self._send([(X.KeyPress, code) for code in self._codes(keys)])

    def up(self, keys: Sequence[str]) -> None:
        self._send([(X.KeyRelease, code) for code in reversed(self._codes(keys))])

    def press(self, keys: Sequence[str], count: int = 1) -> None:
        codes = self._codes(keys)
        self._send(([(X.KeyPress, c) for c in codes] + [(X.KeyRelease, c) for c in reversed(codes)]) * count)

    def release_all(self) -> None:
        with self._server.connection() as display:
            held = display.query_keymap()
        self._send([(X.KeyRelease, code) for code in range(256) if held[code // 8] >> code % 8 & 1])

    def type(self, text: str) -> None:
        """Types in bursts that the programs keep up with, so that nothing is still queued if it gives up."""
        deadline = time.monotonic() + TYPING_SECONDS
        keysyms = [_keysym(character) for character in text.replace("\r\n", "\n")]
        with self._server.connection() as display:
            caps_lock = display.screen().root.query_pointer().mask & X.LockMask
        if caps_lock:
            self.press(["capslock"])
        typed = 0
        while typed < len(keysyms) and time.monotonic() < deadline:
            if typed:
                self._wait_until_idle()
            events = []
            for code, shifted in self._place(keysyms[typed : typed + _BURST]):
                stroke = [(X.KeyPress, code), (X.KeyRelease, code)]
                events += [(X.KeyPress, self._shift), *stroke, (X.KeyRelease, self._shift)] if shifted else stroke
                typed += 1
            self._send(events)
        if caps_lock:
            self.press(["capslock"])
        if typed < len(keysyms):
            raise ActionError(f"Typing stopped after {TYPING_SECONDS} s and {typed} of {len(keysyms)} characters.")
