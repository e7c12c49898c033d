from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Changes, encoded, looks_like, painted, picture, retouched
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS, clutter
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import colour, write

FOLDER = "Pictures/Shop"
PHOTO, CUT_OUT = f"{FOLDER}/mug.png", f"{FOLDER}/mug-cutout.png"
RESULT = file(Home.path(CUT_OUT))
SIZE, CLEAR = (800, 600), (0, 0, 0, 0)
EDGE = ImageFilter.BoxBlur(4)
"""How far on each side of the outline a soft or rough edge is forgiven."""


def build(rng: Random) -> Scenario:
    hue, x, y, side = rng.random(), rng.randint(350, 450), rng.randint(270, 330), rng.choice([-1, 1])
    backdrop, handle = colour(hue, 0.18, 0.93), x + side * 150
    outline = Image.new("L", SIZE)
    draw = ImageDraw.Draw(outline)
    draw.ellipse((handle - 115, y - 115, handle + 115, y + 115), outline=255, width=36)
    draw.rounded_rectangle((x - 150, y - 180, x + 150, y + 180), 45, 255)
    shading = Image.linear_gradient("L").rotate(90).resize(SIZE)
    dark, light = (Image.new("RGB", SIZE, colour(hue + 0.5, 0.7, it)) for it in (0.3, 0.8))
    glaze = Image.composite(dark, light, shading)
    ImageDraw.Draw(glaze).ellipse((x - 125, y - 168, x + 125, y - 125), colour(hue + 0.5, 0.6, 0.22))
    # In the backdrop's very colour, so that removing that colour everywhere makes a hole in the mug.
    ImageDraw.Draw(glaze).ellipse((x - 90, y - 70, x + 90, y + 110), backdrop)
    write(glaze, (x, y + 20), rng.choice(PROJECTS), 40, "#202020")
    photo = Image.composite(glaze, Image.new("RGB", SIZE, backdrop), outline.filter(ImageFilter.BoxBlur(0.5)))
    home = Home({PHOTO: encoded(photo), **clutter(rng, FOLDER, 3)}, results=[CUT_OUT])
    hole = handle + side * 40

    def cleared(evidence: Evidence) -> Verdict:
        found, where = picture(evidence[RESULT]), outline.filter(EDGE).point(lambda value: 255 * (value == 0))
        return looks_like("The transparent backdrop", found, Image.new("RGBA", SIZE), tolerance=8, where=where)

    def mug_kept(evidence: Evidence) -> Verdict:
        where = outline.filter(EDGE).point(lambda value: 255 * (value == 255))
        return looks_like("The mug", picture(evidence[RESULT]), photo, tolerance=8, where=where)

    def masked(opacity: Image.Image) -> Changes:
        return {RESULT: lambda _: encoded(Image.merge("RGBA", [*photo.split(), opacity]))}

    def on_white(image: Image.Image) -> Image.Image:
        return Image.alpha_composite(Image.new("RGBA", SIZE, "white"), image)

    return Scenario(
        instruction="The web shop shows products on pages of different colours, so the open photo of the mug needs a "
        "transparent background. Remove the backdrop wherever it shows, and keep the whole mug with its round label. "
        "Export the result at the same size as mug-cutout.png in the same folder. Don't change the original.",
        setup=[home.write, ui.gimp(PHOTO)],
        checks=[
            ui.formed(RESULT, "PNG", SIZE),
            Check("backdrop removed", [RESULT], cleared),
            Check("mug whole", [RESULT], mug_kept),
            home.untouched,
        ],
        solution=[
            *ui.menu("Layer", "Transparency", "Add Alpha Channel"),
            "press('u')",
            f"click({ui.on_screen(SIZE, 30, 30)})",
            "press('delete')",
            f"click({ui.on_screen(SIZE, hole, y)})",
            "press('delete')",
            ui.DESELECT,
            *ui.exported(CUT_OUT),
        ],
        alternatives=[
            Alternative(
                "a feathered edge", masked(ImageChops.multiply(outline, outline.filter(ImageFilter.BoxBlur(2))))
            ),
            Alternative(
                "a thin fringe", masked(outline.filter(ImageFilter.BoxBlur(1)).point(lambda it: 255 * (it > 0)))
            ),
        ],
        near_misses=[
            NearMiss("white, not transparent", "backdrop removed", {RESULT: retouched(on_white)}),
            NearMiss(
                "it shows through the handle",
                "backdrop removed",
                {RESULT: painted((hole - 25, y - 30, hole + 25, y + 30), backdrop)},
            ),
            NearMiss("the mug is see-through", "mug whole", masked(outline.point(lambda it: it * 9 // 10))),
            NearMiss(
                "the handle is cut off",
                "mug whole",
                {RESULT: painted((handle + side * 97 - 20, y - 60, handle + side * 97 + 20, y + 60), CLEAR)},
            ),
            NearMiss("a hole in a letter", "mug whole", {RESULT: painted((x, y + 20, x + 5, y + 26), CLEAR)}),
            NearMiss("the label is cut out too", "mug whole", {RESULT: painted((x - 40, y - 50, x + 40, y), CLEAR)}),
            NearMiss("enlarged", "format and size", {RESULT: retouched(lambda image: image.resize((1200, 900)))}),
            NearMiss("the original is overwritten", "other files", home.edited(write=[PHOTO])),
        ],
    )


TASK = Task(id="gimp/cut-out-product", domain="gimp", build=build, version=2, tags=tags("medium", "editing", "export"))
