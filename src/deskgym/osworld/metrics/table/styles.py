"""The style properties of cells."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from openpyxl.cell.cell import Cell, MergedCell
from openpyxl.styles.fills import GradientFill
from openpyxl.utils.cell import get_column_letter

from deskgym.grading.calculator import Calculator
from deskgym.grading.packages import check_cells
from deskgym.osworld.files import BadTask
from deskgym.osworld.metrics.table.book import Sheet
from deskgym.osworld.metrics.table.conditions import Conditions


class Colour(Enum):
    NOT_RGB = "a theme, indexed or automatic colour"


def _colour(colour: Any) -> Any:
    return colour.rgb if isinstance(colour.rgb, str) else Colour.NOT_RGB


def _fill_colour(cell: Any, overlay: Any) -> Any:
    fill = (overlay or cell).fill
    if fill is None or fill.tagname == GradientFill.tagname:
        return None
    return _colour(fill.bgColor if overlay else fill.fgColor)


def _number_format(cell: Any, overlay: Any) -> Any:
    if cell.value is None or cell.data_type != "n":
        return None
    return overlay.numFmt.formatCode if overlay else cell.number_format


def _font(name: str, convert: Callable[[Any], Any] = lambda value: value) -> Callable[[Any, Any], Any]:
    return lambda cell, overlay: None if cell.value is None else convert(getattr((overlay or cell).font, name))


PROPERTIES: dict[str, Callable[[Any, Any], Any]] = {
    "bgcolor": _fill_colour,
    "fgcolor": _fill_colour,
    "font_color": _font("color", _colour),
    **{f"font_{name}": _font(name) for name in ("name", "family", "size", "bold", "italic", "underline")},
    "number_format": _number_format,
    "fill_type": lambda cell, overlay: getattr((overlay or cell).fill, "tagname", None),
    "hyperlink": lambda cell, _: None if cell.value is None else dict(cell.hyperlink or ()) or "",
    "merge": lambda cell, _: isinstance(cell, MergedCell),
}
"""Each reads a cell, and the differential style of a conditional format if one applies."""


def _read(cell: Any, names: Sequence[str], overlay: Any = None) -> dict[str, Any]:
    if unknown := [name for name in names if name not in PROPERTIES]:
        raise BadTask(f"There is no style property {unknown[0]!r}.")
    return {name: PROPERTIES[name](cell, overlay) for name in names}


def styles(sheet: Sheet, names: Sequence[str]) -> dict[str, Any]:
    """The properties of every cell from A1 to the last stored row and column, with conditional formats applied."""
    if (loaded := sheet.loaded) is None:
        return {}
    found = {}
    if stored := loaded._cells:
        height, width = loaded.max_row, loaded.max_column
        check_cells(height * width)
        blank = _read(Cell(loaded, 1, 1), names)
        for row in range(1, height + 1):
            for column in range(1, width + 1):
                cell = stored.get((row, column))
                found[f"{get_column_letter(column)}{row}"] = blank if cell is None else _read(cell, names)
    with Calculator() as calculator:
        for cell, overlay in Conditions(sheet, calculator).matches():
            found[cell.coordinate] = _read(cell, names, overlay)
    return found
