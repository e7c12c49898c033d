"""The slide metrics that each look at one thing."""

import math
import re
from itertools import product
from statistics import fmean
from typing import Any

from lxml import etree

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading import readers
from deskgym.grading.packages import Package
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import BadTask, File, reading
from deskgym.osworld.metrics.slides.deck import NOT_RGB, A, P, background, deck, has_text, is_picture
from deskgym.osworld.parts import Object, metric

HALF_INCH = 457_200
CHANNELS = ("red", "green", "blue")
MARGIN = 50


def _part(file: File, name: str) -> etree._Element:
    with reading(file, "presentation") as data, Package(data) as package:
        if name not in package.namelist():
            raise BadResult(f"The presentation has no part {name}.")
        return readers.xml(package.read(name))


def _pictures(file: File) -> tuple[Any, list[tuple[bytes, Any]]]:
    """The presentation, and each picture of its first slide with its image."""
    with reading(file, "presentation") as data:
        found = readers.presentation(data)
        shapes: Any = found.slides[0].shapes
        return found, [(shape.image.blob, shape) for shape in shapes if is_picture(shape)]


@metric("slides")
def check_image_stretch_and_center(result: File, original: File) -> Verdict:
    before, wanted = _pictures(original)
    same = [shape for image, shape in _pictures(result)[1] if wanted and image == wanted[0][0]]
    if not same:
        return Verdict(0, "The first slide does not have the original picture.")
    it = same[-1]
    spare = before.slide_width - it.width, before.slide_height - it.height
    if max(map(abs, spare)) > HALF_INCH:
        return Verdict(0, f"The picture is {it.width} by {it.height} EMU, which does not fill the slide.")
    if max(abs(it.left - spare[0] / 2), abs(it.top - spare[1] / 2)) > HALF_INCH:
        return Verdict(0, f"The picture is at {it.left}, {it.top} EMU, which is off centre.")
    return Verdict(1, "The picture fills the slide and is centred.")


@metric("slides")
def check_slide_orientation_Portrait(result: File) -> Verdict:
    found = deck(result)
    width, height = found.slide_width, found.slide_height
    return Verdict(width < height, f"The slides are {width} EMU wide and {height} high.")


@metric("slides")
def evaluate_presentation_fill_to_rgb_distance(result: File, rules: Object) -> Verdict:
    target, wrong = rules["rgb"], (None, NOT_RGB, tuple(rules.get("original_rgb") or ()))
    if len(target) != 3:
        raise BadTask(f"The colour {target!r} is not three numbers.")
    with reading(result, "presentation") as data:
        if not (colours := [background(slide) for slide in readers.presentation(data).slides]):
            raise BadResult("The presentation has no slides.")
    distance = fmean(1 if it in wrong else math.dist(it, target) / math.dist((0, 0, 0), (255,) * 3) for it in colours)
    names = ", ".join(sorted({str(colour or "not solid") for colour in colours}))
    return Verdict(
        1 - distance, f"The backgrounds are {names:.200}, at a mean distance of {distance:.3f} from {target}."
    )


@metric("slides")
def check_transition(result: File, rules: Object) -> Verdict:
    if not isinstance(index := rules["slide_idx"], int):
        raise BadTask(f"The slide index {index!r} is not an integer.")
    wanted = rules["transition_type"]
    transition = _part(result, f"ppt/slides/slide{index + 1}.xml").find(f".//{P}transition")
    found = [] if transition is None else [str(it.tag).removeprefix(P) for it in transition.iterdescendants(f"{P}*")]
    names = ", ".join(found) or "none"
    return Verdict(wanted in found, f"The transition of slide {index + 1} is {names:.100}, and must be {wanted}.")


@metric("slides")
def check_page_number_colors(result: File, rules: Object) -> Verdict:
    """As in OSWorld, this is the master's last colour, which need not be that of the numbers."""
    wanted, master = rules["color"], _part(result, "ppt/slideMasters/slideMaster1.xml")
    path = f"{A}solidFill//{A}srgbClr"
    anywhere, in_runs = ([it.get("val") for it in master.findall(f".//{start}{path}")] for start in ("", f"{A}rPr//"))
    codes = [code for code in anywhere + in_runs if code and code != "000000"] or anywhere
    if not codes or not re.fullmatch("[0-9A-Fa-f]{6}", code := codes[-1] or ""):
        return Verdict(0, "The master has no RGB colour.")
    levels = dict(zip(CHANNELS, bytes.fromhex(code), strict=True))
    if wanted in levels:
        passed = levels.pop(wanted) > max(levels.values()) + MARGIN
    else:
        passed = wanted != "black" or max(levels.values()) < MARGIN
    return Verdict(passed, f"The master's last colour is {code}, and must be {wanted}.")


@metric("slides")
def check_slide_numbers_color(result: File) -> Verdict:
    for slide in deck(result).slides:
        if any(has_text(shape) and shape.text.isdigit() for shape in slide.shapes):
            for shape in slide.slide_layout.slide_master.placeholders:
                if has_text(shape) and shape.text == "<number>":
                    code = shape.element.xpath("string(p:txBody/a:p[1]/a:pPr/a:defRPr/a:solidFill/a:srgbClr/@val)")
                    return equal("The colour of the master's slide number", code.upper() or None, "FF0000")
            return Verdict(0, "The master has no slide number.")
    return Verdict(0, "No slide shows a number.")


@metric("slides")
def check_strikethrough(result: File, rules: Object) -> Verdict:
    places = product(rules["slide_index_s"], rules["shape_index_s"], rules["paragraph_index_s"])
    slides = deck(result).slides
    for slide, shape, paragraph in places:
        place = f"paragraph {paragraph} of shape {shape} on slide {slide}, counted from 0"
        try:
            run = slides[slide].shapes[shape].text_frame.paragraphs[paragraph].runs[0]
        except (AttributeError, IndexError):
            return Verdict(0, f"There is no text in {place}.")
        if "strike" not in run.font._rPr.attrib:
            return Verdict(0, f"There is no strike in {place}.")
    return Verdict(1, "Every paragraph is struck through.")


@metric("slides")
def check_left_panel(tree: str | None) -> Verdict:
    if tree is None:
        return Verdict(0, "There is no accessibility tree.")
    frames = readers.xml(tree.encode()).iter("document-frame")
    if any(frame.get("name") == "Slides View" for frame in frames):
        return Verdict(1, "The slide panel is there.")
    return Verdict(0, "There is no frame named 'Slides View'.")
