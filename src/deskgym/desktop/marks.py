"""Set-of-Mark: a screenshot on which each control carries its element id."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from deskgym.core.observation import Element
from deskgym.desktop.elements import ancestors, is_control, visible

_COLOURS = ("#d7191c", "#1a7f37", "#1f5fd0", "#9b30b0", "#b35900")


def _marked(element: Element, tree: Sequence[Element]) -> bool:
    # Numbers on a thousand empty cells would hide the sheet. Those can be clicked by name.
    empty_cell = element.role == "table-cell" and "transient" in element.states and not element.text
    if not (box := element.box) or not visible(element) or not is_control(element) or empty_cell:
        return False
    # One mark is enough for a control and the parts that fill it.
    outer = (each.box for each in ancestors(element, tree) if each.box and is_control(each))
    return not any(each.holds(*box.centre) and each.width * each.height < 4 * box.width * box.height for each in outer)


def draw_marks(screenshot: bytes, tree: Sequence[Element]) -> bytes:
    """A new PNG, with an outline around each control and its id in the top left corner."""
    image = Image.open(io.BytesIO(screenshot), formats=["PNG"]).convert("RGB")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(11)
    marked = [(element.id, element.box) for element in tree if element.box and _marked(element, tree)]
    for number, (x, y, width, height) in marked:
        draw.rectangle((x, y, x + width - 1, y + height - 1), outline=_COLOURS[number % len(_COLOURS)])
    for number, (x, y, _, _) in marked:
        label = (x, y, x + draw.textlength(str(number), font) + 2, y + 10)
        draw.rectangle(label, fill=_COLOURS[number % len(_COLOURS)])
        draw.text((x + 1, y - 2), str(number), fill="white", font=font)
    output = io.BytesIO()
    image.save(output, "PNG", compress_level=1)
    return output.getvalue()
