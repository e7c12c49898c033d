"""A picture's size, and where things are in it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading import readers
from deskgym.grading.verdicts import same_items
from deskgym.osworld.files import File, confined, load, plain_name
from deskgym.osworld.metrics.pairs import load_pair
from deskgym.osworld.metrics.pictures.likeness import pictures, visible_box
from deskgym.osworld.parts import Object, metric


def _channels(data: bytes) -> NDArray[np.uint8]:
    image = readers.picture(data)
    if len(image.getbands()) == 1:
        raise BadResult("The picture is grey or indexed.")
    return np.asarray(image)


@metric("gimp")
def check_image_size(result: File, rules: Object) -> Verdict:
    image = load(result, readers.picture)
    box: tuple[int, ...] = (0, 0, *image.size)
    if (rules.get("ignore_transparent") and image.mode in ("RGBA", "LA")) or "transparency" in image.info:
        box = visible_box(image) or (0, 0, 0, 0)
    size = {"width": box[2] - box[0], "height": box[3] - box[1]}
    wanted = {side: rules[side] for side in size if rules.get(side) is not None}
    return same_items("The picture's sides", {side: size[side] for side in wanted}, wanted)


@metric("gimp")
def check_image_file_size(result: File, rules: Object) -> Verdict:
    limit, size = rules["max_size"], load(result, len)
    return Verdict(size < limit, f"The file has {size} bytes, and must have fewer than {limit}.")


@metric("gimp")
def check_file_exists(directory: File, name: str) -> Verdict:
    name = plain_name(name)
    found = directory is not None and confined(Path(directory, name)).is_file()
    return Verdict(found, f"There is {'a' if found else 'no'} file {name}.")


@metric("gimp")
def check_green_background(result: File, expected: File) -> Verdict:
    actual, original = load_pair(result, expected, _channels)
    rows, columns = np.nonzero(original[..., :3].any(axis=2))
    if len(rows) and (rows.max() >= actual.shape[0] or columns.max() >= actual.shape[1] or actual.shape[2] < 3):
        return Verdict(0, "The picture is grey, or smaller than the original.")
    pixels = actual[rows, columns]
    wrong = np.count_nonzero(pixels[:, 1] <= pixels[:, 0:3:2].max(axis=1))
    return Verdict(wrong == 0, f"{wrong} of the background's {len(rows)} pixels are not green.")


@metric("gimp")
def check_textbox_on_leftside(result: File) -> Verdict:
    image = load(result, readers.picture)
    dark = np.flatnonzero((np.asarray(image.convert("L")) < 128).any(axis=0))
    if not len(dark):
        return Verdict(0, "The picture has no dark pixel.")
    limit = image.width * 0.05
    return Verdict(bool(dark[0] < limit), f"Dark pixels start at x = {dark[0]}, and must start before {limit:g}.")


@metric("gimp")
def check_triangle_position(result: File) -> Verdict:
    """The triangle is taken to have the second rarest colour."""
    pixels = load(result, _channels)
    packed = np.zeros(pixels.shape[:2], np.uint32)  # Sorts as the channels would, and many times faster.
    for channel in np.moveaxis(pixels, 2, 0):
        packed = packed << 8 | channel
    colours, counts = np.unique(packed, return_counts=True)
    if len(colours) < 2:
        return Verdict(0, "The picture has only one colour.")
    centre = np.argwhere(packed == colours[np.argsort(counts)[1]]).mean(axis=0)
    size: NDArray[np.int64] = np.array(packed.shape)
    reason = f"The shape is at ({centre[1]:.0f}, {centre[0]:.0f}) in a picture of {size[1]} by {size[0]}."
    return Verdict(bool((abs(centre - size / 2) < 0.05 * size).all()), reason)


@metric("gimp")
def compare_triangle_positions(result: File, expected: File) -> Verdict:
    """OSWorld takes the whole picture for the shape, which is off the middle pixel only along a side of even length."""

    def even_sides(image: Image.Image) -> int:
        return sum(side % 2 == 0 for side in image.size)

    actual, wanted = map(even_sides, pictures(result, expected))
    reason = f"OSWorld cannot find the shape, and in effect wants more than {wanted} even sides. There are {actual}."
    return Verdict(actual > wanted, reason)
