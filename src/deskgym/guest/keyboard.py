"""Key events through XTEST, for any Unicode text and any keyboard layout.

A character that the layout lacks is lent one of the key codes that have no symbol. Programs read the key map when
they handle an event, not when it is sent, so a code is lent anew only once they are idle.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

from Xlib import XK, X

from deskgym.core.errors import ActionError
from deskgym.core.keys import CONTROL_KEYS, KEYSYMS
from deskgym.guest.deadline import Deadline
from deskgym.guest.settle import USUAL_QUIET, Settler
from deskgym.guest.xserver import XServer

TYPING_SECONDS = 60
_SLOW_TYPING_SECONDS = 10  # The most that the pauses between a text's characters add up to.
_IDLE_SECONDS = 2
_BURST = 200
_LOWEST_SPARE, _HIGHEST_MAIN_KEY = 9, 65
_GROUP_SHIFT = 13  # Two bits of the keyboard's state say which of its layouts is in use.
_SHORTCUT_MODIFIERS = X.ControlMask | X.Mod1Mask | X.Mod4Mask
_FUNCTION_KEYS = (range(0xFF00, 0x1_0000), range(0x1008_0000, 0x1009_0000))

XK.load_keysym_group("xf86")
XK.load_keysym_group("korean")
_VOID_SYMBOL = 0xFFFFFF  # Xlib has no name for it.


def _keysym(key: str) -> int:
    key = CONTROL_KEYS.get(key, key)
    if len(key) == 1:
        return ord(key) if ord(key) < 0x100 else 0x0100_0000 | ord(key)
    return int(XK.string_to_keysym(KEYSYMS[key].replace("XF86", "XF86_"))) or _VOID_SYMBOL


def _levels(keysyms: Sequence[int], group: int) -> Sequence[int]:
    """Return a key's symbols without and with Shift. The core key map says them clearly for two layouts only."""
    if keysyms[0] == XK.XK_space or any(keysyms[0] in keys for keys in _FUNCTION_KEYS):
        return keysyms[:2]
    return keysyms[2 * group : 2 * group + 2] if group < 2 else ()


class Keyboard:
    """Keys are single characters, or names from `core.keys`."""

    def __init__(self, server: XServer, settler: Settler, deadline: Callable[[float], Deadline]) -> None:
        self._server, self._deadline = server, deadline
        self._wait_until_idle = partial(settler.idle, _IDLE_SECONDS)
        self._lent: dict[int, tuple[int, bool]] = {}
        self._borrowed: set[int] = set()
        self._read_layout()
        # The first event switches the server to XTEST's keyboard, and every client reloads its key map.
        self._send([(X.KeyPress, self._shift), (X.KeyRelease, self._shift)])

    def _read_layout(self) -> int:
        """Find each symbol's key, since the layout may have changed. Returns the state of the modifiers."""
        with self._server.connection() as display:
            first = display.display.info.min_keycode
            mapping = dict(enumerate(display.get_keyboard_mapping(first, 256 - first), start=first))
            state = int(display.screen().root.query_pointer().mask)
            if not all(any(mapping[code]) for code in self._borrowed):  # A new key map has been loaded.
                self._lent.clear()
                self._borrowed.clear()
            if not self._borrowed:
                modifiers = {code for codes in display.get_modifier_mapping() for code in codes}
                spare = [code for code, keysyms in mapping.items() if not any(keysyms) and code not in modifiers]
                self._spare = [code for code in spare if code >= _LOWEST_SPARE]
        self._places: dict[int, tuple[int, bool]] = {}
        # The main block comes first: `<` is also on a key that a US keyboard lacks.
        for code, keysyms in mapping.items():
            for level, keysym in enumerate(_levels(keysyms, state >> _GROUP_SHIFT & 3)):
                if keysym and code not in self._borrowed and (level == 0 or code <= _HIGHEST_MAIN_KEY):
                    self._places.setdefault(keysym, (code, bool(level)))
        self._shift = self._places.get(_keysym("shift"), (X.NoSymbol,))[0]
        return state

    def _send(self, events: Sequence[tuple[int, int]]) -> None:
        with self._server.connection() as display:
            for kind, code in events:
                display.xtest_fake_input(kind, code)

    def _place(self, keysyms: Sequence[int]) -> list[tuple[int, bool]]:
        """Code and need of Shift for as many of `keysyms`, from the start, as the key map can hold at once."""
        slots = [(code, shifted) for code in self._spare for shifted in (False, True)]
        if keysyms[0] not in self._places and keysyms[0] not in self._lent and len(self._lent) == len(slots):
            if not slots:
                raise ActionError("The keyboard's layout has no key for that, and no free key.")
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
            self._borrowed |= changed
            self._wait_until_idle()
        return places

    def _codes(self, keys: Sequence[str]) -> list[int]:
        """In a shortcut, a capital means the letter's key, without Shift."""
        shortcut = self._read_layout() & _SHORTCUT_MODIFIERS or len(keys) > 1
        codes: list[int] = []
        for key in keys:
            if (keysym := _keysym(key.lower() if shortcut and len(key.lower()) == 1 else key)) == _VOID_SYMBOL:
                raise ActionError(f"This keyboard has no key {key!r}.")
            code, shifted = self._place([keysym])[0]
            codes += [self._shift, code] if shifted else [code]
        return list(dict.fromkeys(codes))

    def down(self, keys: Sequence[str]) -> None:
        self._send([(X.KeyPress, code) for code in self._codes(keys)])

    def up(self, keys: Sequence[str]) -> None:
        self._send([(X.KeyRelease, code) for code in reversed(self._codes(keys))])

    def press(self, keys: Sequence[str], count: int = 1) -> None:
        """A key that the agent already holds stays down."""
        *modifiers, last = self._codes(keys)
        held = self._held()
        codes = [*(code for code in modifiers if code not in held), last]
        self._send(([(X.KeyPress, c) for c in codes] + [(X.KeyRelease, c) for c in reversed(codes)]) * count)

    def _held(self) -> list[int]:
        with self._server.connection() as display:
            bits = display.query_keymap()
        return [code for code in range(256) if bits[code // 8] >> code % 8 & 1]

    def release_all(self) -> None:
        self._send([(X.KeyRelease, code) for code in self._held()])

    def type(self, text: str, interval: float, *, path: bool) -> None:
        """Type in bursts that the programs keep up with, so that nothing is still queued if it gives up.

        With an `interval`, there is a pause of up to that many seconds between characters. With `path`, the text may
        be a file's path in a field that completes it.
        """
        deadline = self._deadline(TYPING_SECONDS)
        keysyms = [_keysym(character) for character in text.replace("\r\n", "\n")]
        pause = min(interval, _SLOW_TYPING_SECONDS / max(1, len(keysyms)))
        if caps_lock := self._read_layout() & X.LockMask:
            self.press(["capslock"])
        # A field that suggests or checks what is typed does so on a timer, and misreads an Enter that comes before.
        typed, confirming = 0, keysyms.index(XK.XK_Return) if XK.XK_Return in keysyms else -1
        while typed < len(keysyms) and deadline.remaining():
            if typed:
                self._wait_until_idle(USUAL_QUIET if typed == confirming else 0)
            burst = _burst(keysyms, typed, path)
            for code, shifted in self._place(burst[: confirming - typed] if typed < confirming else burst):
                stroke = [(X.KeyPress, code), (X.KeyRelease, code)]
                self._send([(X.KeyPress, self._shift), *stroke, (X.KeyRelease, self._shift)] if shifted else stroke)
                time.sleep(pause)
                typed += 1
        if caps_lock:
            self.press(["capslock"])
        if typed < len(keysyms):
            raise ActionError(f"Typing stopped after {TYPING_SECONDS} s and {typed} of {len(keysyms)} characters.")


def _burst(keysyms: Sequence[int], start: int, path: bool) -> Sequence[int]:
    """Return the keys that can be sent without a wait.

    The first key often opens a field, such as a search box, which loses what is typed before it shows. Enter may move
    the focus. After each slash of a path, a file dialog reads the folder, and garbles what is typed meanwhile.
    """
    burst = keysyms[start : start + (_BURST if start else 1)]
    ends = (XK.XK_Return, XK.XK_slash) if path else (XK.XK_Return,)
    return burst[: next((count for count, keysym in enumerate(burst, start=1) if keysym in ends), _BURST)]
