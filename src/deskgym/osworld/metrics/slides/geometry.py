"""The position and size of a pair of shapes. The slide numbers, texts and limits are OSWorld's."""

from collections.abc import Iterator
from typing import Any

from pptx.enum.shapes import MSO_SHAPE_TYPE

from deskgym.core.errors import BadResult
from deskgym.osworld.metrics.slides.deck import P, has_text, is_picture
from deskgym.osworld.metrics.slides.options import Options

BOX = ("left", "top", "width", "height")
BOTTOM, RIGHT, TOP = 3_600_000, 4_320_000, 1_980_000
MOVED_TITLE = "Product Comparison"
SHIFTED_TEXT = "Elaborate on what you want to discuss."


def _apart(actual: Any, expected: Any, names: tuple[str, ...], tolerance: float) -> list[str]:
    """The first of the lengths that is not close, if any."""
    for name in names:
        one, other = getattr(actual, name), getattr(expected, name)
        if one == other:
            continue
        if 0 not in (one, other) and None in (one, other):
            raise BadResult(f"The shape {actual.name!r:.80} has {name} {one}, not {other}.")
        if 0 in (one, other) or abs(one - other) / max(abs(one), abs(other)) > tolerance:
            return [f"its {name} is {one} EMU, not {other}"]
    return []


def _lowered(actual: Any, original: Any) -> list[str]:
    return [] if actual.top > original.top and actual.top >= BOTTOM else ["it was not moved to the bottom"]


def differences(actual: Any, expected: Any, slide: int, options: Options, corrected: bool) -> Iterator[str]:
    """`slide` counts from 1. For the position options, `expected` is the shape as it was at first."""
    pair = actual, expected
    texts = [shape.text for shape in pair if has_text(shape)]

    def apart(*names: str) -> list[str]:
        return _apart(actual, expected, names, options.approximately_tolerance)

    def are(kind: MSO_SHAPE_TYPE) -> bool:
        return all(shape.shape_type == kind for shape in pair)

    box = apart(*BOX)
    if options.examine_title_bottom_position:
        if len(texts) < 2 or texts[0] != texts[1]:
            yield from box
        elif texts[0] == MOVED_TITLE:
            yield from _lowered(*pair)
    if options.examine_table_bottom_position:
        yield from _lowered(*pair) if slide == 3 and are(MSO_SHAPE_TYPE.TABLE) else box
    if options.examine_right_position and slide == 2 and not texts:
        yield from [] if actual.left > expected.left and actual.left >= RIGHT else ["it was not moved to the right"]
    if options.examine_top_position and slide == 2 and all(map(is_picture, pair)):
        yield from [] if actual.top < expected.top and actual.top <= TOP else ["it was not moved to the top"]
    if options.examine_shape_for_shift_size and texts != [SHIFTED_TEXT] * 2:
        yield from box
    if options.examine_shape and any(text.strip() for text in texts):
        yield from box
    if options.examine_shape and corrected and all(shape.element.tag == f"{P}pic" for shape in pair):
        yield from apart("width", "height")
    if options.examine_image_size:
        yield from apart("width", "height") if all(map(is_picture, pair)) else box
    if options.examine_modify_height:
        yield from apart("height") if not texts or are(MSO_SHAPE_TYPE.FREEFORM) else box
