"""What the slide metrics read of a presentation."""

from collections.abc import Iterator
from typing import Any

from pptx.enum.dml import MSO_COLOR_TYPE, MSO_FILL
from pptx.enum.shapes import MSO_SHAPE_TYPE
from pptx.shapes.autoshape import Shape
from pptx.shapes.group import GroupShape

from deskgym.grading import readers
from deskgym.osworld.files import File, load

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
NOT_RGB = "not an RGB colour"


def deck(file: File) -> Any:
    return load(file, readers.presentation, "presentation")


def has_text(shape: Any) -> bool:
    """Whether it is a shape that can hold text, even if it holds none."""
    return isinstance(shape, Shape)


def is_picture(shape: Any) -> bool:
    return bool(shape.shape_type == MSO_SHAPE_TYPE.PICTURE)


def text_shapes(shapes: Any) -> Iterator[Any]:
    """Those in groups too, depth first."""
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from text_shapes(shape.shapes)
        elif has_text(shape):
            yield shape


def background(slide: Any) -> Any:
    """The solid colour of the slide, or else of its master: an `RGBColor`, `NOT_RGB` or None."""
    fill = slide.background.fill
    if fill.type == MSO_FILL.BACKGROUND:
        fill = slide.slide_layout.slide_master.background.fill
    if fill.type != MSO_FILL.SOLID:
        return None
    return fill.fore_color.rgb if fill.fore_color.type == MSO_COLOR_TYPE.RGB else NOT_RGB
