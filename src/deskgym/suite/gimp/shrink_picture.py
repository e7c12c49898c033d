from random import Random

from PIL import Image, ImageDraw, ImageOps

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Changes, encoded, looks_like, painted, picture, retouched
from deskgym.suite._tags import tags
from deskgym.suite.gimp import _gimp as ui

POSTER, COPY = "Pictures/poster.png", "Pictures/poster-small.png"
RESULT = file(Home.path(COPY))


def poster(rng: Random) -> Image.Image:
    def colour() -> tuple[int, int, int]:
        return rng.randrange(256), rng.randrange(256), rng.randrange(256)

    image = Image.new("RGB", (1200, 900), colour())
    for _ in range(25):
        x, y, size = rng.randrange(-100, 1100), rng.randrange(-100, 800), rng.randrange(120, 400)
        ImageDraw.Draw(image).ellipse((x, y, x + size, y + size), fill=colour())
    return image


def build(rng: Random) -> Scenario:
    image, width = poster(rng), rng.randrange(320, 800, 40)
    home, size = Home({POSTER: encoded(image)}, results=[COPY]), (width, width * 3 // 4)

    def alike(evidence: Evidence) -> Verdict:
        # Scaling without interpolation moves an edge by up to a pixel, which is a sixteenth of a patch.
        return looks_like("The copy", picture(evidence[RESULT]), image.resize(size), tolerance=20, patch=16)

    def resized(to: tuple[int, int]) -> Changes:
        return {RESULT: lambda _: encoded(image.resize(to, Image.Resampling.NEAREST))}

    return Scenario(
        instruction=f"Scale the open poster to {width} pixels wide, keeping its proportions, and export it as "
        "poster-small.png in the same folder. Leave the original file as it is.",
        setup=[home.write, ui.gimp(POSTER)],
        checks=[ui.formed(RESULT, "PNG", size), Check("content", [RESULT], alike), home.untouched],
        solution=[
            "click('Image', role='menu')",
            "click('Scale Image')",
            "wait(window='Scale Image')",
            rf"type('{width}\t')",
            "click('Scale', role='button')",
            "hotkey('ctrl', 'shift', 'e')",
            "wait(window='Export Image')",
            "hotkey('ctrl', 'a')",
            r"type('poster-small.png\n')",
            "wait(window='as PNG')",
            "press('enter')",
            "wait(window='(exported)')",
        ],
        alternatives=[
            Alternative("without interpolation", resized(size)),
            Alternative(
                "the layer is scaled, and the canvas fitted",
                solution=[
                    *ui.menu("Layer", "Scale Layer"),
                    "wait(window='Scale Layer')",
                    rf"type('{width}\t')",
                    *ui.confirmed("Scale", "Scale Layer"),
                    *ui.menu("Image", "Fit Canvas to Layers"),
                    *ui.exported(COPY),
                ],
            ),
            Alternative("the work is saved too", home.edited(write=["Pictures/poster.xcf"])),
        ],
        near_misses=[
            NearMiss("another width", "format and size", resized((800, 600))),
            NearMiss("out of proportion", "format and size", resized((width, 900))),
            NearMiss("a JPEG under the name", "format and size", {RESULT: retouched(form="JPEG")}),
            NearMiss("cropped, not scaled", "content", {RESULT: lambda _: encoded(image.crop((0, 0, *size)))}),
            NearMiss("flipped", "content", {RESULT: retouched(ImageOps.mirror)}),
            NearMiss("a hole in it", "content", {RESULT: painted((100, 100, 120, 120), (0, 0, 0, 0))}),
            NearMiss("the original is overwritten", "other files", home.edited(write=[POSTER])),
        ],
    )


TASK = Task(id="gimp/shrink-picture", domain="gimp", build=build, version=2, tags=tags("easy", "editing"))
