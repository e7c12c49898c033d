"""Pictures: comparing them within a stated tolerance, and editing them for near misses."""

import io
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageSequence

from deskgym.core.errors import BadResult
from deskgym.core.grade import Change, Probe, Verdict
from deskgym.grading.readers import MAX_PIXELS, parsing, picture

__all__ = [
    "animation", "encoded", "has_form", "identified", "looks_like", "painted", "picture", "region",
    "retouched", "rgba",
]  # fmt: skip

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels. The right and the bottom lie just outside."""
Changes = dict[Probe, Change]
"""What a near miss or an alternative does to the evidence."""

_THUMBNAIL = (96, 96)
Key = TypeVar("Key")


def encoded(image: Image.Image, form: str = "PNG", **options: Any) -> bytes:
    """The picture as a file. `options` go to Pillow's `save`."""
    output = io.BytesIO()
    defaults = {"PNG": {"compress_level": 1}, "JPEG": {"quality": 92}}.get(form, {})
    (image.convert("RGB") if form == "JPEG" else image).save(output, form, **(defaults | options))
    return output.getvalue()


def rgba(image: Image.Image) -> Image.Image:
    """The picture with four channels of 8 bits. Pillow's own conversion would clip 16-bit grey."""
    with parsing("picture"):
        if image.mode.startswith("I"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return image.convert("RGBA")


def animation(data: bytes) -> list[tuple[Image.Image, int]]:
    """Each frame of an animated picture as it is shown, with its time in milliseconds."""
    frames: list[tuple[Image.Image, int]] = []
    with parsing("animation"):
        for frame in ImageSequence.Iterator(picture(data)):
            if len(frames) == 1000 or (len(frames) + 1) * frame.width * frame.height > MAX_PIXELS:
                raise BadResult(f"The animation has more than 1000 frames or {MAX_PIXELS} pixels.")
            frames.append((rgba(frame), int(frame.info.get("duration", 0))))
    return frames


def region(size: tuple[int, int], boxes: Iterable[Box], *, outside: bool = False) -> Image.Image:
    """A mask for `where`: the boxes, or all but the boxes."""
    mask = Image.new("1", size, outside)
    for box in boxes:
        mask.paste(not outside, box)
    return mask


def _patches(values: NDArray[np.float32], side: int) -> NDArray[np.float32]:
    for axis in (0, 1):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], side), axis)
    return values


def _worst(found: Image.Image, wanted: Image.Image, where: Image.Image | None, patch: int) -> tuple[float, int, int]:
    # Premultiplied, so that the colour that a transparent pixel hides does not count.
    first, second = (
        np.asarray(rgba(image).convert("RGBa").resize(wanted.size, Image.Resampling.BICUBIC), np.float32)
        for image in (found, wanted)
    )
    counted = np.ones(first.shape[:2]) if where is None else np.asarray(where.convert("L")) > 127
    weights = counted.astype(np.float32)[..., None]
    # A patch that the mask only grazes must not be judged by a pixel or two.
    areas = np.maximum(_patches(weights, patch), patch * patch / 4)
    means = (np.abs(_patches((first - second) * weights, patch)) / areas).max(axis=2)
    row, column = divmod(int(means.argmax()), means.shape[1])
    return float(means[row, column]), column * patch, row * patch


def looks_like(
    what: str,
    found: Image.Image,
    *wanted: Image.Image,
    tolerance: float,
    where: Image.Image | None = None,
    patch: int = 8,
) -> Verdict:
    """Passes if, against any of `wanted`, no square of `patch` pixels is off by more than `tolerance` of 255.

    The worst square shows a small blemish that a mean over the picture would hide, and the mean within a square
    forgives resampling and JPEG. `found` is first scaled to the size of `wanted`. Only the mask `where` counts.
    """
    amount, x, y = min(_worst(found, each, where, patch) for each in wanted)
    reason = f"{what} is off by {amount:.1f} of 255 at worst, near ({x}, {y}); {tolerance:g} is allowed."
    return Verdict(amount <= tolerance, reason)


def identified(found: Image.Image, known: Mapping[Key, Image.Image], tolerance: float = 16) -> Key | None:
    """Which of the `known` pictures this is, whatever its size or compression. None if it is like none of them."""
    small = rgba(found).resize(_THUMBNAIL, Image.Resampling.BOX)
    distances = {
        key: _worst(small, rgba(image).resize(_THUMBNAIL, Image.Resampling.BOX), None, 4)[0]
        for key, image in known.items()
    }
    best = min(distances, key=distances.__getitem__)
    return best if distances[best] <= tolerance else None


def has_form(found: Image.Image, form: str, size: tuple[int, int] | None = None, *, slack: int = 0) -> Verdict:
    """The file's real format, by Pillow's name for it, and its size to within `slack` pixels each way."""
    fits = size is None or all(abs(have - want) <= slack for have, want in zip(found.size, size, strict=True))
    actual = f"a {found.format} of {found.width} by {found.height} pixels"
    expected = f"a {form}" + (f" of {size[0]} by {size[1]} pixels" if size else "")
    if found.format == form and fits:
        return Verdict(1, f"The picture is {actual}.", expected, actual)
    return Verdict(0, f"The picture is {actual}, not {expected}.", expected, actual)


def retouched(
    edit: Callable[[Image.Image], Image.Image] = Image.Image.copy, form: str | None = None, **options: Any
) -> Callable[[bytes], bytes]:
    """A change for a near miss or an alternative. `edit` gets the picture as RGBA; `form` changes its format."""

    def change(data: bytes) -> bytes:
        image = picture(data)
        return encoded(edit(rgba(image)), form or image.format or "PNG", **options)

    return change


def painted(box: Box, colour: str | tuple[int, ...]) -> Callable[[bytes], bytes]:
    """A change that fills a box with one colour, which may be transparent."""

    def edit(image: Image.Image) -> Image.Image:
        ImageDraw.Draw(image).rectangle((box[0], box[1], box[2] - 1, box[3] - 1), colour)
        return image

    return retouched(edit)
