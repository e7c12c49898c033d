"""Noticing that actions lead nowhere."""

import io
import re
from collections import deque
from collections.abc import Sequence

import numpy as np
from PIL import Image

from deskgym.core.actions import Action
from deskgym.core.observation import Element
from deskgym.desktop.elements import ancestors, is_window, table
from deskgym.env.mistakes import REPEATS, TURNS, should_show

_CLOCK = re.compile(r"\d\W?[:∶]\d\d")
_LEAST_PIXELS = 20


def _is_clock(element: Element, tree: Sequence[Element]) -> bool:
    return bool(_CLOCK.search(element.name + element.text)) and not any(map(is_window, ancestors(element, tree)))


class Watch:
    """`see` each screen, and `did` for each turn."""

    def __init__(self) -> None:
        self._pixels, self._table = np.zeros(0, np.int16), ""
        self._outline = b""
        self._turns: deque[int] = deque(maxlen=TURNS)
        self._visible = False
        self.unchanged = False
        """The last turn should have shown on the screen, and did not."""

    def see(self, tree: Sequence[Element], screenshot: bytes | None) -> None:
        """The screenshot is without the pointer, whose moving is no change."""
        text = table([each for each in tree if not _is_clock(each, tree)])
        pixels = self._pixels
        if screenshot:
            grey = Image.open(io.BytesIO(screenshot), formats=["PNG"]).convert("L")
            pixels, self._outline = np.asarray(grey, np.int16), (np.asarray(grey.reduce(40)) // 32).tobytes()
        same = pixels.shape == self._pixels.shape and (abs(pixels - self._pixels) > 16).sum() < _LEAST_PIXELS
        self.unchanged = bool(self._visible and same and text == self._table)
        self._pixels, self._table = pixels, text

    def did(self, actions: Sequence[Action]) -> None:
        self._visible = any(map(should_show, actions))
        self._turns.append(hash((self._table, self._outline, *actions)))

    def loops(self) -> bool:
        """Whether the last turn's actions were done on the same screen for the third time. It tells of a loop once."""
        if looping := bool(self._turns) and self._turns.count(self._turns[-1]) >= REPEATS:
            self._turns.clear()
        return looping
