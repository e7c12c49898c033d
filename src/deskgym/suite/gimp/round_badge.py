from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Changes, encoded, looks_like, painted, picture, region, retouched, rgba
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import landscape, write

PHOTO, BADGE = "Pictures/valley.jpg", "Pictures/valley-badge.png"
RESULT = file(Home.path(BADGE))
SLACK = 4
"""Pixels along each edge that are not judged, so that a circle or a mark that was placed by eye passes."""


def watermark(firm: str, hills: bool) -> Image.Image:
    mark = Image.new("RGBA", (320, 150), (255, 255, 255, 0))
    if hills:
        ImageDraw.Draw(mark).polygon([(90, 95), (135, 15), (165, 60), (190, 35), (230, 95)], "white")
    else:
        ImageDraw.Draw(mark).chord((85, -50, 235, 95), 0, 180, "white")
    write(mark, (160, 122), firm, 34, "white")
    return mark


def disc(side: int, inset: int = 0) -> Image.Image:
    mask = Image.new("L", (side, side))
    ImageDraw.Draw(mask).ellipse((inset, inset, side - 1 - inset, side - 1 - inset), 255)
    return mask


def build(rng: Random) -> Scenario:
    side, opacity = rng.randrange(520, 620, 20), rng.choice([40, 50, 60, 70])
    firm, partner = rng.sample(FIRMS, 2)
    marks = {name: watermark(name, hills=name < max(firm, partner)) for name in (firm, partner)}
    original, logo = encoded(landscape(rng, (900, side)), "JPEG"), f"Pictures/Watermarks/{firm}.png"
    files = {PHOTO: original} | {f"Pictures/Watermarks/{it}.png": encoded(mark) for it, mark in marks.items()}
    home = Home(files, results=[BADGE])

    middle, centred = (side // 2 - 170, side // 2 - 80, side // 2 + 170, side // 2 + 80), 450 - side // 2
    lefts = (centred - 2, centred, centred + 2)

    def cover(name: str = firm, shift: int = 0) -> Image.Image:
        mask = Image.new("L", (side, side))
        mask.paste(marks[name].getchannel("A"), (side // 2 - 160 + shift, side // 2 - 75))
        return mask

    def badge(mark: Image.Image, percent: int = opacity, gamma: float = 2.2, left: int = centred) -> Image.Image:
        """GIMP mixes layers in linear light, and in its legacy mode with a gamma of 1."""
        photo = (np.asarray(picture(original).crop((left, 0, left + side, side))) / 255) ** gamma
        share = np.asarray(mark)[..., None] / 255 * percent / 100
        image = Image.fromarray(((photo + (1 - photo) * share) ** (1 / gamma) * 255).round().astype(np.uint8))
        image.putalpha(disc(side))
        return image

    def round_(evidence: Evidence) -> Verdict:
        rim = ImageChops.difference(disc(side, -SLACK), disc(side, SLACK))
        found = rgba(picture(evidence[RESULT])).getchannel("A")
        return looks_like("The opacity", found, disc(side), tolerance=8, where=ImageChops.invert(rim))

    def photo_kept(evidence: Evidence) -> Verdict:
        where = disc(side, SLACK)
        where.paste(0, middle)
        found, wanted = picture(evidence[RESULT]), [badge(cover(), left=left) for left in lefts]
        return looks_like("The photo's middle", found, *wanted, tolerance=20, where=where, patch=24)

    def marked(evidence: Evidence) -> Verdict:
        found, wanted = picture(evidence[RESULT]), [badge(cover(), gamma=gamma) for gamma in (1, 2.2)]
        whole = looks_like(
            "The watermark", found, *wanted, tolerance=17, where=region((side, side), [middle]), patch=24
        )
        solid = cover().filter(ImageFilter.MinFilter(2 * SLACK + 1))
        shade = looks_like("The watermark's shade", found, *wanted, tolerance=8, where=solid, patch=64)
        return all_of(whole, shade)

    def remade(name: str = firm, shift: int = 0, percent: int = opacity) -> Changes:
        return {RESULT: lambda _: encoded(badge(cover(name, shift), percent))}

    def masked(alpha: Image.Image) -> Changes:
        return {RESULT: retouched(lambda image: Image.merge("RGBA", [*image.split()[:3], alpha]))}

    return Scenario(
        instruction=f"I need a round badge from the open photo for {firm}. Cut out the largest circle that fits in "
        "the middle of the photo, without scaling it: the picture should be a square just big enough for the circle, "
        "and transparent outside it. Put the firm's watermark from Pictures/Watermarks in the centre, at its own "
        f"size and {opacity}% opacity. Export it as valley-badge.png beside the photo, and leave the existing files "
        "as they are.",
        setup=[home.write, ui.gimp(PHOTO)],
        checks=[
            ui.formed(RESULT, "PNG", (side, side), slack=2),
            Check("circle", [RESULT], round_),
            Check("photo", [RESULT], photo_kept),
            Check("watermark", [RESULT], marked),
            home.untouched,
        ],
        solution=[
            *ui.menu("Layer", "Transparency", "Add Alpha Channel"),
            *ui.centred_canvas(side),
            *ui.menu("Select", "Rounded Rectangle"),
            "wait(window='Rounded Rectangle')",
            *ui.entered("Radius (%):", 100),
            *ui.confirmed("OK", "Rounded Rectangle"),
            "hotkey('ctrl', 'i')",
            "press('delete')",
            ui.DESELECT,
            *ui.added_layer(logo, 2),
            *ui.layer_attributes(opacity),
            *ui.exported(BADGE),
        ],
        alternatives=[
            Alternative("in the legacy layer mode", {RESULT: lambda _: encoded(badge(cover(), gamma=1))}),
            Alternative("the mark is placed by eye", remade(shift=2)),
            Alternative("the circle is placed by eye", {RESULT: lambda _: encoded(badge(cover(), left=lefts[-1]))}),
            Alternative("the work is saved too", home.edited(write=["Pictures/valley.xcf"])),
        ],
        near_misses=[
            NearMiss("scaled", "format and size", {RESULT: retouched(lambda image: image.resize((800, 800)))}),
            NearMiss("a TIFF under the name", "format and size", {RESULT: retouched(form="TIFF")}),
            NearMiss("opaque corners", "circle", {RESULT: retouched(lambda image: image.convert("RGB"))}),
            NearMiss("a smaller circle", ["circle", "photo"], masked(disc(side, 12))),
            NearMiss(
                "the photo is see-through too",
                ["circle", "photo", "watermark"],
                masked(disc(side).point(lambda it: it * opacity // 100)),
            ),
            NearMiss("a blot on the photo", "photo", {RESULT: painted((230, 50, 270, 75), "black")}),
            NearMiss("cut from the left", ["photo", "watermark"], {RESULT: lambda _: encoded(badge(cover(), left=0))}),
            NearMiss("no watermark", "watermark", remade(percent=0)),
            NearMiss("too strong", "watermark", remade(percent=opacity + 20)),
            NearMiss("too faint", "watermark", remade(percent=opacity - 20)),
            NearMiss(
                "the mark is shrunk",
                "watermark",
                {RESULT: lambda _: encoded(badge(ImageOps.expand(cover(), 60).resize((side, side))))},
            ),
            NearMiss("off centre", "watermark", remade(shift=25)),
            NearMiss("the other firm's mark", "watermark", remade(partner)),
            NearMiss("the photo is overwritten", "other files", home.edited(write=[PHOTO])),
        ],
    )


TASK = Task(
    id="gimp/round-badge", domain="gimp", build=build, version=2, max_steps=80, tags=tags("hard", "editing", "export")
)
