import math
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageOps

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Changes, encoded, looks_like, picture, region, retouched, rgba
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import landscape

FOLDER = "Pictures/Slides"
SIZE, PATCH = (900, 600), 90


def linear_levels(ranges: list[tuple[int, int]]) -> list[int]:
    """The table that takes each channel's ends and middle to 0, 255 and 128, by a stretch of light and a gamma."""
    table = []
    for low, high in ranges:
        light = [min(1, max(0, (value**2.2 - low**2.2) / (high**2.2 - low**2.2))) for value in range(256)]
        table += [round(255 * each ** math.log(0.5, light[(low + high) // 2])) for each in light]
    return table


def evened(faded: Image.Image, corrected: Image.Image) -> Image.Image:
    """The faded picture, with each level mapped to what it became on average. A part that was left out stands out."""
    table: list[int] = []
    for before, after in zip(faded.split(), corrected.split(), strict=False):
        levels, became = np.asarray(before).ravel(), np.asarray(after).ravel()
        means = np.bincount(levels, became, 256) / np.maximum(np.bincount(levels, minlength=256), 1)
        table += means.round().astype(int).tolist()
    return faded.point(table)


def build(rng: Random) -> Scenario:
    truth, left, top = landscape(rng, SIZE), rng.randrange(40, 580), 480
    card = (left - 8, top - 8, left + 3 * PATCH + 8, top + PATCH + 8)
    ImageDraw.Draw(truth).rectangle(card, (90, 70, 50))
    squares = [(left + PATCH * number, top, left + PATCH * (number + 1), top + PATCH) for number in range(3)]
    for square, level in zip(squares, (0, 128, 255), strict=True):
        truth.paste((level,) * 3, square)
    ranges = rng.sample([(rng.randint(60, 80), 245), (rng.randint(35, 50), 205), (20, rng.randint(150, 175))], 3)
    faded = truth.point([round(low + (high - low) * value / 255) for low, high in ranges for value in range(256)])
    slide = f"slide-{rng.randint(10, 48)}"
    original, restored = f"{FOLDER}/{slide}.png", f"{FOLDER}/{slide}-restored.png"
    result = file(Home.path(restored))
    home = Home({original: encoded(faded), **clutter(rng, FOLDER, 3)}, results=[restored])

    def card_true(evidence: Evidence) -> Verdict:
        where = region(SIZE, [(a + 6, b + 6, c - 6, d - 6) for a, b, c, d in squares])
        return looks_like("The test card", picture(evidence[result]), truth, tolerance=10, where=where)

    def scene_true(evidence: Evidence) -> Verdict:
        """Curves that agree on the card's three levels may stray between them, but not near its grey."""
        found, scene = rgba(picture(evidence[result])), region(SIZE, [card], outside=True)
        verdicts = [looks_like("The landscape", found, truth, tolerance=26, where=scene)]
        for name, have, want in zip(("red", "green", "blue"), found.split(), truth.split(), strict=False):
            where = ImageChops.logical_and(scene, want.point(lambda value: abs(value - 128) < 8, "1"))
            verdicts.append(looks_like(f"The landscape's middle {name}", have, want, tolerance=14, where=where))
        if found.size == SIZE:
            verdicts.append(looks_like("Its evenness", found, evened(faded, found), tolerance=12, where=scene))
        return all_of(*verdicts)

    def card_over(scene: Image.Image) -> Changes:
        return {result: lambda _: encoded(Image.composite(truth, scene, region(SIZE, [card])))}

    def lifted(levels: int) -> Image.Image:
        return truth.point(lambda value: round(value + levels * (1 - abs(value - 128) / 128)))

    return Scenario(
        instruction="The open slide has faded and taken on a colour cast. The test card in it should be pure black, "
        "neutral grey (128) and pure white. Correct the colours of the whole picture so that the card's squares come "
        f"within 10 levels of that in each of red, green and blue. Export it at the same size as {slide}-restored.png "
        "in the same folder, and keep the faded original.",
        setup=[home.write, ui.gimp(original)],
        checks=[
            ui.formed(result, "PNG", SIZE),
            Check("test card", [result], card_true),
            Check("whole picture corrected", [result], scene_true),
            home.untouched,
        ],
        solution=[*ui.menu("Colors", "Auto", "White Balance"), "wait(window='*[slide')", *ui.exported(restored)],
        alternatives=[
            Alternative("with curves, a little bright", {result: lambda _: encoded(lifted(9))}),
            Alternative("with levels in linear light", {result: lambda _: encoded(faded.point(linear_levels(ranges)))}),
        ],
        near_misses=[
            NearMiss("the grey is too bright", "test card", {result: lambda _: encoded(lifted(12))}),
            NearMiss("only the card is corrected", "whole picture corrected", card_over(faded)),
            NearMiss("the card is painted over a rough correction", "whole picture corrected", card_over(lifted(20))),
            NearMiss("all colour is removed", "whole picture corrected", {result: retouched(ImageOps.grayscale)}),
            NearMiss("not corrected", ["test card", "whole picture corrected"], {result: lambda _: encoded(faded)}),
            NearMiss("enlarged", "format and size", {result: retouched(lambda image: image.resize((1200, 800)))}),
            NearMiss("the original is overwritten", "other files", home.edited(write=[original])),
        ],
    )


TASK = Task(id="gimp/fix-colour-cast", domain="gimp", build=build, version=2, tags=tags("easy", "editing"))
