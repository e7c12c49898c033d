"""Gymnasium spaces for values that are not numbers."""

import io
from typing import Any

from gymnasium import spaces
from PIL import Image

from deskgym.core.errors import ActionError
from deskgym.core.observation import Element, Frame, ObservationType, SystemEvent
from deskgym.env.extras import Extras
from deskgym.env.parsing import parse


class _Sized(spaces.Space[Any]):
    """Two spaces of one kind are equal if their screens are."""

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        self.size = size

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.size == self.size

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.size[0]}x{self.size[1]})"


class AnyText(_Sized):
    """Any string. Gymnasium's own text space has a fixed alphabet."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(map(chr, self.np_random.integers(32, 127, 8)))


class Png(_Sized):
    """The bytes of a PNG file as large as the screen."""

    def contains(self, x: Any) -> bool:
        header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + b"".join(side.to_bytes(4) for side in self.size)
        return isinstance(x, bytes) and x.startswith(header)

    def sample(self, mask: Any = None, probability: Any = None) -> bytes:
        output = io.BytesIO()
        Image.new("RGB", self.size, int(self.np_random.integers(1 << 24))).save(output, "PNG")
        return output.getvalue()


class Elements(_Sized):
    """An accessibility tree."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, tuple) and all(isinstance(element, Element) for element in x)

    def sample(self, mask: Any = None, probability: Any = None) -> tuple[Element, ...]:
        name = f"application {self.np_random.integers(1000)}"
        return (Element(0, None, "application", name, "", None, frozenset(), None),)


class Tuples(_Sized):
    """Any number of frames, or of system events."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, tuple) and all(isinstance(each, Frame | SystemEvent) for each in x)

    def sample(self, mask: Any = None, probability: Any = None) -> tuple[()]:
        return ()


class Actions(_Sized):
    """Whatever parses as a turn. Samples are clicks."""

    def contains(self, x: Any) -> bool:
        try:
            parse(x)
        except ActionError:
            return False
        return True

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        x, y = self.np_random.integers(self.size)
        return f"click({x}, {y})"


def observation_space(observation: ObservationType, size: tuple[int, int], extras: Extras) -> spaces.Dict:
    """The keys of `Observation` that this type has."""
    parts: dict[str, spaces.Space[Any]] = {key: AnyText(size) for key in ("instruction", "error", "reply")}
    if observation != "a11y_tree":
        parts["screenshot"] = Png(size)
    if observation != "screenshot":
        parts |= {"accessibility_tree": AnyText(size), "elements": Elements(size), "terminal": AnyText(size)}
    parts |= {{"frames": "frames", "events": "system_events"}[name]: Tuples(size) for name in extras.observe}
    parts |= {"output": AnyText(size)} if extras.system_actions else {}
    return spaces.Dict(parts)
