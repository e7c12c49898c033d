"""The colour in which a run is shown, which the corrected score compares."""

import colorsys
import re
from collections.abc import Iterator
from typing import Any

from pptx.opc.constants import RELATIONSHIP_TYPE

from deskgym.grading import readers
from deskgym.osworld.metrics.slides.deck import A, P

Rgb = tuple[float, ...]
FILLS = [f"{A}{name}" for name in ("solidFill", "gradFill", "pattFill", "blipFill", "noFill")]
TITLES = ("title", "ctrTitle")
FOOTERS = ("dt", "ftr", "sldNum")
PRESETS = {"black": "000000", "white": "FFFFFF", "red": "FF0000", "blue": "0000FF", "yellow": "FFFF00"}
ROUNDING = 3
"""Programs round a lightened or darkened theme colour differently."""


def _kind(placeholder: Any) -> str:
    kind = placeholder.get("type")
    return "title" if kind in TITLES else kind if kind in FOOTERS else "body"


class Palette:
    """The colours of one slide."""

    def __init__(self, slide: Any) -> None:
        layout = slide.slide_layout
        self._layout, self._master = layout.element, layout.slide_master.element
        self._defaults = slide.part.package.presentation_part._element.find(f"{P}defaultTextStyle")
        themes = [it for it in layout.slide_master.part.rels.values() if it.reltype == RELATIONSHIP_TYPE.THEME]
        scheme = (
            readers.xml(themes[0].target_part.blob).findall(f".//{A}themeElements/{A}clrScheme/*") if themes else []
        )
        self._theme = {str(it.tag).removeprefix(A): it[0] for it in scheme if len(it)}
        override = f"{P}clrMapOvr/{A}overrideClrMapping"
        maps = [*slide.element.findall(override), *self._layout.findall(override), *self._master.findall(f"{P}clrMap")]
        self._names = dict(maps[0].attrib) if maps else {}

    def _named(self, name: str) -> Rgb | None:
        colour = self._theme.get(self._names.get(name, name))
        return None if colour is None or colour.tag == f"{A}schemeClr" else self._rgb(colour)

    def _rgb(self, colour: Any) -> Rgb | None:
        """None if it is given in a form that is not worked out here."""
        code = colour.get("lastClr") or colour.get("val", "")
        if re.fullmatch("[0-9A-Fa-f]{6}", code := PRESETS.get(code, code)):
            rgb: Rgb | None = tuple(bytes.fromhex(code))
        else:
            rgb = self._named(code) if colour.tag == f"{A}schemeClr" else None
        for change in colour:
            name, amount = change.tag.removeprefix(A), change.get("val", "")
            if rgb is None or name not in ("lumMod", "lumOff", "alpha") or not re.fullmatch(r"-?\d{1,9}", amount):
                return None
            if name != "alpha":
                hue, light, saturation = colorsys.rgb_to_hls(*(part / 255 for part in rgb))
                light = light * int(amount) / 1e5 if name == "lumMod" else light + int(amount) / 1e5
                rgb = tuple(255 * part for part in colorsys.hls_to_rgb(hue, min(1, max(0, light)), saturation))
        return rgb

    def _styles(self, shape: Any) -> Iterator[Any]:
        """The list styles and font references that a shape's text inherits from, nearest first."""
        shapes, text_style = [shape], "other"
        if (mark := shape.find(f"{P}nvSpPr/{P}nvPr/{P}ph")) is not None:
            marks = [it for it in self._layout.iter(f"{P}ph") if it.get("idx", "0") == mark.get("idx", "0")][:1]
            kind = _kind((marks or [mark])[0])
            marks += [it for it in self._master.iter(f"{P}ph") if _kind(it) == kind][:1]
            shapes += [owner for it in marks for owner in it.iterancestors(f"{P}sp")]
            text_style = "other" if kind in FOOTERS else kind
        for each in shapes:
            yield from each.findall(f"{P}txBody/{A}lstStyle")
            yield from each.findall(f"{P}style/{A}fontRef")
        if mark is not None:
            yield from self._master.findall(f"{P}txStyles/{P}{text_style}Style")
        if self._defaults is not None:
            yield self._defaults

    def _own(self, run: Any) -> list[Rgb | None]:
        fills = [it for properties in run.findall(f"{A}rPr") for it in properties.iterchildren(*FILLS)]
        shape = next(run.iterancestors(f"{P}sp"), None)
        if not fills and shape is None:  # A table's style gives its text the dark or the light colour.
            return [self._named(name) for name in ("tx1", "dk1", "lt1")]
        level = f"{A}lvl{run.getparent().pPr.lvl + 1 if run.getparent().pPr is not None else 1}pPr/{A}defRPr"
        for style in [] if fills else self._styles(shape):
            if style.tag == f"{A}fontRef" and len(style):
                return [self._rgb(style[0])]
            if fills := [it for properties in style.findall(level) for it in properties.iterchildren(*FILLS)]:
                break
        if not fills:
            return [self._named("tx1")]
        return [self._rgb(fills[0][0]) if fills[0].tag == FILLS[0] and len(fills[0]) else None]

    def colours(self, run: Any) -> list[Rgb | None]:
        """Those that the `a:r` may have. None stands for one that is not known."""
        is_link = run.find(f"{A}rPr/{A}hlinkClick") is not None
        return self._own(run) + [self._named("hlink")] * is_link


def clash(actual: list[Rgb | None], expected: list[Rgb | None]) -> str:
    """How two runs differ in colour, if it is certain that they do."""
    ours, theirs = ([colour for colour in side if colour] for side in (actual, expected))
    if None in actual or None in expected:
        return ""
    if any(max(abs(a - b) for a, b in zip(one, other, strict=True)) <= ROUNDING for one in ours for other in theirs):
        return ""
    return "is shown in {}, not {}".format(*(bytes(map(round, side[0])).hex().upper() for side in (ours, theirs)))
