"""From VNC's key and pointer events to a desktop's inputs.

Modifiers are sent only with the key or the button that they modify. So none sticks when the browser loses the
focus, and a character arrives as itself on any keyboard layout.
"""

from collections.abc import Iterator

from deskgym.core.actions import Button, Input, KeyDown, KeyUp, MouseDown, MouseUp, Move, Point, Press, Scroll, Type
from deskgym.core.keys import typeable

_MODIFIERS = {0xFFE1: "shift", 0xFFE3: "ctrl", 0xFFE7: "super", 0xFFE9: "alt", 0xFFEB: "super"}
_MODIFIERS |= {left + 1: name for left, name in _MODIFIERS.items()}
_MOVES = ("home", "left", "up", "right", "down", "pageup", "pagedown", "end")
_KEYS = {
    0xFF08: "backspace",
    0xFF09: "tab",
    0xFE20: "tab",
    0xFF0D: "enter",
    0xFF1B: "esc",
    0xFF61: "print",
    0xFF63: "insert",
    0xFF67: "menu",
    0xFF8D: "enter",
    0xFF9E: "insert",
    0xFF9F: "delete",
    0xFFFF: "delete",
    **dict(enumerate(_MOVES, 0xFF50)),
    **dict(enumerate(_MOVES, 0xFF95)),
    **dict(enumerate("*+,-./0123456789", 0xFFAA)),
    **dict(enumerate((f"f{number}" for number in range(1, 25)), 0xFFBE)),
}
_BUTTONS: dict[int, Button] = {1: "left", 2: "middle", 4: "right"}
_WHEEL = {8: (0, 1), 16: (0, -1), 32: (-1, 0), 64: (1, 0)}
_UNICODE = 0x0100_0000


def _name(keysym: int) -> str | None:
    if 0x20 <= keysym < 0x100 or _UNICODE + 0x100 <= keysym <= _UNICODE + 0x10FFFF:
        return character if typeable(character := chr(keysym & ~_UNICODE)) else None
    return _KEYS.get(keysym)


class Hands:
    def __init__(self) -> None:
        self._held: list[str] = []
        self._sent: list[str] = []
        self._alone = False
        self._buttons = 0
        self._point: Point | None = None

    def key(self, keysym: int, down: bool) -> Iterator[Input]:
        if modifier := _MODIFIERS.get(keysym):
            if not down and self._alone and modifier == "super":
                yield Press(keys=(modifier,))
            self._alone = down and not self._held
            self._held = [each for each in self._held if each != modifier] + [modifier] * down
        elif down and (name := _name(keysym)):
            self._alone = False
            if len(name) == 1 and set(self._held) <= {"shift"}:
                yield Type(text=name)
            else:
                yield Press(keys=(*self._held, "space" if name == " " else name.lower() if name.isascii() else name))

    def pointer(self, point: Point, buttons: int) -> Iterator[Input]:
        before, self._buttons = self._buttons, buttons
        if point != self._point:
            self._point = point
            yield Move(target=point)
        if buttons & ~before and not before:
            self._alone, self._sent = False, list(self._held)
            yield from (KeyDown(key=key) for key in self._sent)
        for bit, button in _BUTTONS.items():
            if (buttons ^ before) & bit:
                yield MouseDown(button=button) if buttons & bit else MouseUp(button=button)
        yield from (Scroll(dx=dx, dy=dy, target=point) for bit, (dx, dy) in _WHEEL.items() if buttons & ~before & bit)
        while self._sent and not buttons:
            yield KeyUp(key=self._sent.pop())

    def let_go(self) -> Iterator[Input]:
        if self._point:
            yield from self.pointer(self._point, 0)
