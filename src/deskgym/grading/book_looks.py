"""What a person sees of a workbook besides its values: the same whether openpyxl or LibreOffice wrote the file."""

import re
from collections.abc import Callable, Iterator
from colorsys import hls_to_rgb, rgb_to_hls
from datetime import date, time, timedelta
from functools import lru_cache
from typing import Any, Literal

from openpyxl.styles.colors import COLOR_INDEX

from deskgym.grading.books import Book, stored_cells
from deskgym.grading.colours import distance
from deskgym.grading.readers import xml

Aspect = Literal[
    "formats", "styles", "widths", "merges", "comments", "drawings", "highlights", "validation", "printing"
]
"""`formats` are those of numbers, `drawings` charts, pictures and shapes, and `highlights` conditional formats."""

_BLACK, _WHITE = "000000", "FFFFFF"
_TINT = 3  # Of 255.
_THEME = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_SIDES = ("left", "right", "top", "bottom")


@lru_cache(16)
def _theme(part: bytes) -> list[str]:
    theme = xml(part)
    found = (theme.find(f".//{{*}}clrScheme/{{*}}{name}/*") for name in _THEME)
    return [it.get("lastClr") or it.get("val", "") if it is not None else "" for it in found]


def _colour(cell: Any, colour: Any, otherwise: str) -> str:
    """As RGB, which is how LibreOffice saves a colour of the theme or of the palette."""
    if colour is None or colour.type == "auto":
        return otherwise
    if colour.type == "indexed":
        return COLOR_INDEX[colour.value][-6:] if colour.value < len(COLOR_INDEX) else otherwise
    plain = colour.rgb[-6:] if colour.type == "rgb" else _theme(cell.parent.parent.loaded_theme)[colour.value]
    hue, light, saturation = rgb_to_hls(*(part / 255 for part in bytes.fromhex(plain)))
    light += colour.tint * (light if colour.tint < 0 else 1 - light)
    return bytes(round(part * 255) for part in hls_to_rgb(hue, light, saturation)).hex().upper()


def alike(part: str, found: Any, before: Any) -> bool:
    """LibreOffice chooses a font and a size where the file names none, and rounds a tint in its own way."""
    if part in ("fill", "colour") and "patterned" not in (found, before):
        return distance(found, before) <= _TINT
    return found == before or (before is None and part in ("font", "size"))


def emphasis(cell: Any) -> dict[str, object]:
    """What makes a cell stand out. LibreOffice colours a link by itself."""
    font, filled = cell.font, cell.value is not None and not cell.hyperlink
    return {
        "fill": _colour(cell, getattr(cell.fill, "fgColor", None), "patterned") if cell.fill.fill_type else _WHITE,
        "colour": _colour(cell, font.color, _BLACK) if filled else _BLACK,
        "bold": filled and bool(font.b),
        "italic": filled and bool(font.i),
        "underline": filled and font.u not in (None, "none"),
        "strike": filled and bool(font.strike),
    }


def style(cell: Any) -> dict[str, object]:
    """Of an empty cell, only the fill and the borders show."""
    found = emphasis(cell) | {
        "borders": [side for side in _SIDES if getattr(getattr(cell.border, side), "style", None)]
    }
    if cell.value is not None:
        found |= {"font": cell.font.name, "size": cell.font.sz, "alignment": cell.alignment.horizontal or "general"}
        found["rotation"] = cell.alignment.textRotation or 0
    return found


def without_language(code: str) -> str:
    """A number format without its language, unless that changes the separators or the names of months and days."""
    digits_only = re.fullmatch(r"(\[\$-[\w-]+\])?[dmy\\./ -]+(;@)?", code, re.I) and not re.search("(?i)mmm|ddd", code)
    return re.sub(r"\[\$-[\w-]+\]" if digits_only else r"\[\$-(\w*09|en-\w+|F[48]00)\]", "", code)


def number_format(cell: Any) -> str | None:
    """Without LibreOffice's escapes. None if it does not show, or if LibreOffice chooses it, as for a plain formula."""
    code = re.sub(r'[\\"]', "", without_language(cell.number_format)).lower()
    shows = isinstance(cell.value, int | float | date | time | timedelta) and not isinstance(cell.value, bool)
    return code if shows or (cell.data_type == "f" and code != "general") else None


def widths(sheet: Any) -> Callable[[int], float]:
    """In characters, by the column's number."""
    sizes = [it for it in sheet.column_dimensions.values() if it.width]
    usual = sheet.sheet_format.defaultColWidth or 8.43
    return lambda column: next((it.width for it in sizes if (it.min or 0) <= column <= (it.max or 0)), usual)


def _columns(areas: Any) -> Iterator[tuple[int, int]]:
    """Not the rows, which move when others are inserted."""
    return ((area.min_col, area.max_col) for area in areas.ranges)


def features(book: Book, title: str) -> dict[Aspect, object]:
    """The aspects that belong to a whole sheet."""
    sheet: Any = book.sheet(title)
    rules = [it for it in sheet.data_validations.dataValidation if it.type not in (None, "none")]
    fitting = sheet.sheet_properties.pageSetUpPr
    return {
        "merges": sorted(map(str, sheet.merged_cells.ranges)),
        "comments": {
            at: " ".join(cell.comment.text.split())
            for at, cell in stored_cells(book.workbook)
            if cell.parent is sheet and cell.comment
        },
        "drawings": {
            "charts": len(sheet._charts),
            "pictures": len(sheet._images),
            "in all": book._drawn(title),
        },
        "highlights": {
            (rule.type, columns)
            for each in sheet.conditional_formatting
            for rule in each.rules
            for columns in _columns(each.sqref)
        },
        "validation": {(rule.type, columns) for rule in rules for columns in _columns(rule.sqref)},
        "printing": {
            "landscape": sheet.page_setup.orientation == "landscape",
            "range": bool(sheet.print_area),
            "repeated rows": sheet.print_title_rows,
            "scale": "fitted" if fitting and fitting.fitToPage else sheet.page_setup.scale or 100,
        },
    }
