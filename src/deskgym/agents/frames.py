"""The screen as a model sees it: the size of its picture, and the units that it points in."""

import io
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from PIL import Image

from deskgym.core.errors import ActionError
from deskgym.core.observation import Box, Element
from deskgym.models import claude, gpt
from deskgym.models.endpoints import Endpoint
from deskgym.models.messages import Picture

Size = tuple[int, int]
Coordinates = Literal["auto", "pixels", "thousandths"]
_MAX_PNG_BYTES = 3_500_000  # As base64 it stays below the 5 MB that Bedrock and Vertex AI take.
_LONG_SIDE, _SHORT_SIDE = 1920, 1080
_TILED_SHORT_SIDE = 768


def _shrunk(size: Size, factor: float) -> Size:
    return (max(1, round(size[0] * factor)), max(1, round(size[1] * factor))) if factor < 1 else size


def full_hd(size: Size) -> Size:
    """The vendors advise against more."""
    return _shrunk(size, min(_LONG_SIDE / max(size), _SHORT_SIDE / min(size)))


def _in_patches(size: Size, edge: int, patch: int, most: int) -> Size:
    """Return the largest size with no side above `edge` that is covered by `most` squares of `patch` pixels."""
    candidates = (_shrunk(size, side / max(size)) for side in range(min(max(size), edge), 0, -1))
    return next(each for each in candidates if math.ceil(each[0] / patch) * math.ceil(each[1] / patch) <= most)


def _for_claude(size: Size, model: str) -> Size:
    edge, patches = claude.image_limits(model)
    return _in_patches(full_hd(size), edge, 28, patches)


def _for_gpt(size: Size, model: str) -> Size:
    size = full_hd(size)
    if patches := gpt.image_patches(model):
        return _in_patches(size, _LONG_SIDE, 32, patches)
    return _shrunk(size, _TILED_SHORT_SIDE / min(size))


def smart_resize(size: Size, factor: int, least: int, most: int) -> Size:
    """The size to which Qwen's processors bring a picture: sides in multiples of `factor`, and an area in bounds."""
    area = size[0] * size[1]
    sides = [max(1, round(side / factor)) for side in size]
    if sides[0] * sides[1] * factor**2 > most:
        sides = [max(1, math.floor(side / math.sqrt(area / most) / factor)) for side in size]
    elif sides[0] * sides[1] * factor**2 < least:
        sides = [math.ceil(side * math.sqrt(least / area) / factor) for side in size]
    return sides[0] * factor, sides[1] * factor


_UI_TARS = partial(smart_resize, factor=28, least=78_400, most=12_845_056)
# By the model's name, the first that matches: the size that its server leaves alone, and whether it uses thousandths.
_FAMILIES: list[tuple[str, Callable[[Size], Size], bool]] = [
    (r"doubao|ui.?tars.\d+b", _UI_TARS, True),
    (r"ui.?tars", _UI_TARS, False),
    (r"qwen-?2[._-]5", partial(smart_resize, factor=28, least=3136, most=1_003_520), False),
    (r"qwen", partial(smart_resize, factor=32, least=3136, most=13_107_200), True),
    (r"gemini", full_hd, True),
]


def number(value: object) -> float:
    """Models write numbers as text too."""
    if isinstance(value, int | float | str) and re.fullmatch(r"[-+]?\d{1,9}(\.\d*)?", str(value).strip()):
        return float(value)
    raise ActionError(f"{str(value)[:40]!r} is not a number.")


def numbers(value: object) -> list[float]:
    """Read a list of numbers. Models also write it as text, inside another list, or as an object with `x` and `y`."""
    if isinstance(value, str):
        value = re.findall(r"[^\s,\uff0c()\[\]]+", re.sub(r"</?(point|bbox)>", " ", value))
    elif isinstance(value, dict) and value.keys() == {"x", "y"}:
        value = value["x"], value["y"]
    if not isinstance(value, list | tuple):
        raise ActionError(f"{str(value)[:60]} is not a list of numbers.")
    return numbers(value[0]) if len(value) == 1 and isinstance(value[0], list) else list(map(number, value))


@dataclass(frozen=True)
class Frame:
    screen: Size
    size: Size
    """Of the picture that is sent."""
    units: Size

    @property
    def factors(self) -> tuple[float, float]:
        """Screen pixels for one of the model's units."""
        return self.screen[0] / self.units[0], self.screen[1] / self.units[1]

    def point(self, place: object) -> tuple[int, int]:
        """From the model's `[x, y]` to a pixel of the screen."""
        if len(values := numbers(place)) != 2:
            raise ActionError(f"A point is two numbers, x and y, not {str(place)[:60]}.")
        x, y = values
        if not (0 <= x <= self.units[0] and 0 <= y <= self.units[1]):
            raise ActionError(f"The point ({x:g}, {y:g}) is off the screen, which is {self.units[0]}x{self.units[1]}.")
        return min(round(x * self.factors[0]), self.screen[0] - 1), min(round(y * self.factors[1]), self.screen[1] - 1)

    def centre(self, place: object) -> tuple[int, int]:
        """Like `point`, but the model may also give a box: left, top, right and bottom."""
        match numbers(place):
            case [left, top, right, bottom]:
                return self.point(((left + right) / 2, (top + bottom) / 2))
        return self.point(place)

    def in_units(self, x: float, y: float) -> tuple[int, int]:
        return round(x / self.factors[0]), round(y / self.factors[1])

    def elements(self, tree: Sequence[Element]) -> list[Element]:
        """With their boxes in the model's units, so that the table agrees with the picture."""
        return [
            replace(each, box=Box(*self.in_units(*each.box[:2]), *self.in_units(*each.box[2:]))) if each.box else each
            for each in tree
        ]

    def picture(self, screenshot: bytes, region: Sequence[int] | None = None) -> Picture:
        """With `region`, left, top, right and bottom on the screen, that part is enlarged to fill the picture."""
        image: Image.Image = Image.open(io.BytesIO(screenshot), formats=["PNG"])
        size = self.size
        if region:
            density = image.width / self.screen[0]
            left, top, right, bottom = (round(edge * density) for edge in region)
            image = image.crop((left, top, right, bottom))
            factor = min(size[0] / image.width, size[1] / image.height)
            size = max(1, round(image.width * factor)), max(1, round(image.height * factor))
        elif image.size == size and len(screenshot) <= _MAX_PNG_BYTES:
            return Picture(screenshot)
        image = image.convert("RGB").resize(size, Image.Resampling.LANCZOS)
        image.save(output := io.BytesIO(), "PNG", compress_level=3)
        if output.tell() > _MAX_PNG_BYTES:
            image.save(output := io.BytesIO(), "JPEG", quality=90)
        return Picture(output.getvalue())


def frame_for(model: str, screen: Size, scale: float = 1, coordinates: Coordinates = "auto") -> Frame:
    """The picture is sent at a size that the model's service does not change again."""
    other: Callable[[Size], Size] = full_hd
    if "claude" in model.lower():
        other = partial(_for_claude, model=model)
    elif gpt.version(model) or model.startswith("azure/"):  # A deployment may have any name.
        other = partial(_for_gpt, model=model)
    matches = ((fit, grid) for pattern, fit, grid in _FAMILIES if re.search(pattern, model, re.IGNORECASE))
    fit, grid = next(matches, (other, False))
    size = fit(_shrunk(screen, scale))
    return Frame(
        screen, size, (1000, 1000) if coordinates == "thousandths" or (grid and coordinates == "auto") else size
    )


def frame_for_any_model(screen: Size) -> Frame:
    """Return a frame in pixels whose picture neither OpenAI's nor Anthropic's services shrink, whatever the model."""
    size = _for_claude(_for_gpt(screen, "gpt-4o"), "claude-sonnet-4")
    return Frame(screen, size, size)


def family_of(endpoint: Endpoint) -> str:
    """Return the name for `frame_for`, which marks a model at Azure as Inspect AI does."""
    return f"azure/{endpoint.name}" if endpoint.service == "azure" else endpoint.name
