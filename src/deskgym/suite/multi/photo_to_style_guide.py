from random import Random

import numpy as np
from PIL import Image, ImageOps

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.files import Home, file
from deskgym.authoring.pdfs import text_pdf
from deskgym.authoring.pictures import Changes, encoded, looks_like, painted, picture, region, retouched, rgba
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import landscape
from deskgym.suite.vlc._vlc import switched_to

GUIDE = "Documents/picture-style-guide.pdf"
USES = {"staff newsletter": "news", "annual report": "report", "handbook": "book", "intranet": "web"}
GENERAL = """# Northgate picture style guide
## All pictures
Never crop, stretch or mirror a photo. Scale it to the width that is given for its use. Then add the border, on all \
four sides and outside the photo, so that it hides nothing and makes the picture larger.
Deliver a PNG file in Pictures/Approved. Its name is the prefix for its use followed by the photo's own name, such as \
web-harbour.png for harbour.jpg. Originals are never changed.
The amendments at the end take precedence over the rest of this guide.
"""


def guide(rules: dict[str, tuple[int, bool, int, str]], amended: dict[str, int]) -> bytes:
    uses = "".join(
        f"\n## For the {use}\nWidth of the photo: {width} pixels\nColour: {'greyscale' if grey else 'full colour'}\n"
        f"Border: {border} pixels, pure {shade}\nPrefix: {USES[use]}-\n"
        for use, (width, grey, border, shade) in rules.items()
    )
    notes = "".join(f"The border for the {use} is now {border} pixels wide.\n" for use, border in amended.items())
    return text_pdf([GENERAL + uses, f"# Amendments\n{notes}"])


def build(rng: Random) -> Scenario:
    (use, other, *_), town = rng.sample(list(USES), 4), rng.choice(TOWNS).lower()
    widths, borders = rng.sample(range(420, 810, 30), 4), rng.sample(range(10, 52, 6), 6)
    rules = {
        each: (widths[n], each == use or rng.random() < 0.3, borders[n], rng.choice(["black", "white"]))
        for n, each in enumerate(USES)
    }
    (width, _, outdated, shade), border = rules[use], borders[4]
    source, target = f"Pictures/{town}.jpg", f"Pictures/Approved/{USES[use]}-{town}.png"
    photo, result = landscape(rng, (900, 600)), file(Home.path(target))
    files = {
        source: encoded(photo, "JPEG"),
        GUIDE: guide(rules, dict(sorted({use: border, other: borders[5]}.items()))),
        "Pictures/Approved": None,
    }
    home, small = Home(files, results=[target]), photo.resize((width, width * 2 // 3))
    size = (small.width + 2 * border, small.height + 2 * border)

    def framed(image: Image.Image, fill: str = shade, wide: int = border) -> Image.Image:
        return ImageOps.expand(image.convert("RGB"), wide, fill)

    def inner(inset: int, outside: bool = False) -> Image.Image:
        return region(size, [(inset, inset, size[0] - inset, size[1] - inset)], outside=outside)

    def greys() -> list[Image.Image]:
        """By luma, luminance, average, lightness and value: GIMP offers them all."""
        pixels = np.asarray(small, np.float32)
        high, low = pixels.max(axis=2), pixels.min(axis=2)
        luminance = (pixels**2.2 @ np.array([0.2126, 0.7152, 0.0722], np.float32)) ** (1 / 2.2)
        return [
            small.convert("L"),
            *(Image.fromarray(it).convert("L") for it in (luminance, pixels.mean(2), (high + low) / 2, high)),
        ]

    def whole(evidence: Evidence) -> Verdict:
        found, wanted = rgba(picture(evidence[result])).convert("LA"), map(framed, greys())
        return looks_like("The photo", found, *wanted, tolerance=24, where=inner(border + 1), patch=16)

    def grey(evidence: Evidence) -> Verdict:
        found = rgba(picture(evidence[result])).resize(size)
        return looks_like("The greyscale", found, found.convert("LA"), tolerance=3)

    def bordered(evidence: Evidence) -> Verdict:
        found, where = picture(evidence[result]), inner(border - 2, outside=True)
        return looks_like(f"The {shade} border", found, framed(small), tolerance=8, where=where)

    def remade(colours: str = "L", fill: str = shade, wide: int = border) -> Changes:
        return {result: lambda _: encoded(framed(small.convert(colours), fill, wide))}

    return Scenario(
        instruction=f"The photo that is open in GIMP is going into the {use}. Prepare and deliver it exactly as our "
        "picture style guide, which is also open, demands.",
        setup=[home.write, ui.gimp(source), setup.start("evince", Home.path(GUIDE), window="picture-style-guide")],
        checks=[
            ui.formed(result, "PNG", size),
            Check("whole photo", [result], whole),
            Check("greyscale", [result], grey),
            Check("border", [result], bordered),
            home.untouched,
        ],
        solution=[
            "hotkey('win', 'up')",
            "press('n')",
            *switched_to("GNU Image Manipulation Program", showing="Layer"),
            *ui.scaled(width),
            *ui.menu("Image", "Mode", "Grayscale"),
            *ui.centred_canvas(*size),
            *(["press('x')"] if shade == "black" else []),
            *ui.menu("Image", "Flatten Image"),
            *ui.exported(target),
        ],
        alternatives=[Alternative("desaturated by lightness", {result: lambda _: encoded(framed(greys()[3]))})],
        near_misses=[
            NearMiss("still in colour", "greyscale", remade("RGB")),
            NearMiss("a border of the other colour", "border", remade(fill="white" if shade == "black" else "black")),
            NearMiss(
                "a shaded border",
                "border",
                {result: painted((0, 0, size[0], border), "#191919" if shade == "black" else "#e6e6e6")},
            ),
            NearMiss("a transparent border", "border", {result: painted((0, 0, size[0], border), (0, 0, 0, 0))}),
            NearMiss("mirrored", "whole photo", {result: retouched(ImageOps.mirror)}),
            NearMiss("a JPEG under the name", "format and size", {result: retouched(form="JPEG")}),
            NearMiss("too large", "format and size", {result: retouched(lambda it: ImageOps.scale(it, 2))}),
            NearMiss(
                "the amendment is missed",
                ["format and size", "whole photo", *["border"] * (outdated < border)],
                remade(wide=outdated),
            ),
            NearMiss("the original is overwritten", "other files", home.edited(write=[source])),
        ],
    )


TASK = Task(
    id="multi/photo-to-style-guide",
    domain="multi",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("hard", "editing", "lookup"),
)
