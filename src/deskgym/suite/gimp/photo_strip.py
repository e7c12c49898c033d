from collections.abc import Sequence
from random import Random

from PIL import Image, ImageOps

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Changes, encoded, looks_like, picture, region, retouched
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import landscapes, signposted

FOLDER, WIDTH, HEIGHT = "Pictures/Road trip", 360, 480
STRIP = f"{FOLDER}/strip.png"
RESULT = file(Home.path(STRIP))


def build(rng: Random) -> Scenario:
    towns, gap = rng.sample(TOWNS, 5), rng.randrange(16, 44, 4)
    photos = [signposted(photo, town) for photo, town in zip(landscapes(rng, (WIDTH, HEIGHT), 5), towns, strict=True)]
    paths = [f"{FOLDER}/IMG_{number}.jpg" for number in rng.sample(range(2100, 2200), 5)]
    files = {path: encoded(photo, "JPEG", subsampling=0) for path, photo in zip(paths, photos, strict=True)}
    home = Home(dict(sorted(files.items())), results=[STRIP])
    size, lefts = (3 * WIDTH + 4 * gap, HEIGHT + 2 * gap), [gap + number * (WIDTH + gap) for number in range(3)]

    def strip(order: Sequence[int] = (0, 1, 2), ground: str = "white", shift: int = 0) -> Image.Image:
        image = Image.new("RGBA", size, ground)
        for left, number in zip(lefts, order, strict=False):
            image.paste(photos[number], (left + shift, gap))
        return image

    def frames(grown: int, outside: bool = False) -> Image.Image:
        boxes = [(left - grown, gap - grown, left + WIDTH + grown, gap + HEIGHT + grown) for left in lefts]
        return region(size, boxes, outside=outside)

    def placed(evidence: Evidence) -> Verdict:
        found = picture(evidence[RESULT])
        return looks_like("The row of photos", found, strip(), tolerance=24, where=frames(-2), patch=24)

    def bordered(evidence: Evidence) -> Verdict:
        return looks_like("The white border", picture(evidence[RESULT]), strip(), tolerance=6, where=frames(2, True))

    def remade(order: Sequence[int] = (0, 1, 2), ground: str = "white", shift: int = 0) -> Changes:
        return {RESULT: lambda _: encoded(strip(order, ground, shift))}

    return Scenario(
        instruction="Make a strip for the wall from three of my photos in Pictures/Road trip: those with the signs "
        f"of {towns[0]}, {towns[1]} and {towns[2]}, side by side in that order from the left. Keep them at their own "
        f"size, with {gap} pixels of white between them and all round the outside. Export it as strip.png in that "
        "folder, and leave the photos as they are.",
        setup=[home.write, ui.gimp()],
        checks=[
            ui.formed(RESULT, "PNG", size),
            Check("photos in order", [RESULT], placed),
            Check("white border", [RESULT], bordered),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'n')",
            "wait(window='Create a New Image')",
            *ui.entered("Width:", *size),
            *ui.confirmed("OK", "Create a New Image"),
            "wait(window='[Untitled]')",
            *(
                turn
                for number, left in enumerate(lefts)
                for turn in (
                    *ui.added_layer(paths[number], number + 2, browse=number == 0),
                    *ui.layer_attributes(100, left, gap),
                )
            ),
            *ui.exported(STRIP),
        ],
        alternatives=[Alternative("dragged into place, a pixel off", remade(shift=1))],
        near_misses=[
            NearMiss("in another order", "photos in order", remade((1, 0, 2))),
            NearMiss("another town", "photos in order", remade((0, 1, 3))),
            NearMiss("one is missing", "photos in order", remade((0, 1))),
            NearMiss("mirrored", "photos in order", {RESULT: lambda _: encoded(ImageOps.mirror(strip((2, 1, 0))))}),
            NearMiss("a photo is overwritten", "other files", home.edited(write=paths[:1])),
            NearMiss("a transparent border", "white border", remade(ground="#ffffff00")),
            NearMiss("a grey border", "white border", remade(ground="#e8e8e8")),
            NearMiss("uneven margins", ["photos in order", "white border"], remade(shift=10)),
            NearMiss(
                "enlarged", "format and size", {RESULT: retouched(lambda it: it.resize((size[0] * 2, size[1] * 2)))}
            ),
        ],
    )


TASK = Task(
    id="gimp/photo-strip",
    domain="gimp",
    build=build,
    version=2,
    max_steps=100,
    tags=tags("hard", "layout", "reading-pictures"),
)
