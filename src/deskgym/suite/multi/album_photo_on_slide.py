from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import encoded, has_form, looks_like, painted, picture, retouched, rgba
from deskgym.authoring.slides import Box, Deck, Slide, add_picture, place, remove
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import landscapes, signposted
from deskgym.suite.impress import _decks as impress
from deskgym.suite.vlc._vlc import switched_to

SCAN, DECK = "Pictures/album-page.png", "Documents/our-sites.pptx"
PAGE, WIDTH, HEIGHT, TRIM = (1000, 520), 420, 280, 10


def best_fit(part: Image.Image, whole: Image.Image) -> tuple[int, int]:
    """The top left corner in `whole` at which `part` gives the least sum of squared differences."""
    small, large = (np.asarray(it.convert("L"), float) for it in (part, whole))

    def slid(weights: NDArray[np.float64], over: NDArray[np.float64]) -> NDArray[np.float64]:
        sums = np.fft.irfft2(np.fft.rfft2(over) * np.fft.rfft2(weights, over.shape).conj(), over.shape)
        return sums[: whole.height - part.height + 1, : whole.width - part.width + 1]

    errors = slid(np.ones_like(small), large**2) - 2 * slid(small, large)
    top, left = divmod(int(errors.argmin()), errors.shape[1])
    return left, top


def is_cut_from(found: Image.Image, photo: Image.Image) -> Verdict:
    if not all(-4 <= whole - part <= 2 * TRIM + 2 for whole, part in zip(photo.size, found.size, strict=True)):
        return Verdict(0, f"The picture measures {found.size}, and the upright photo {photo.size}.")
    inner = rgba(found).crop((2, 2, found.width - 2, found.height - 2))
    left, top = best_fit(inner, photo)
    return looks_like("The photo", inner, photo.crop((left, top, left + inner.width, top + inner.height)), tolerance=12)


def build(rng: Random) -> Scenario:
    towns, index, clockwise = rng.sample(TOWNS, 5), rng.randrange(3), rng.random() < 0.5
    photos = [signposted(it, town) for it, town in zip(landscapes(rng, (WIDTH, HEIGHT), 3), towns, strict=False)]
    corners = [(40 + 320 * number + rng.randint(-12, 12), rng.randint(30, 70)) for number in range(3)]
    page = Image.new("RGB", PAGE, (240, 234, 218))
    for each, corner in zip(photos, corners, strict=True):
        page.paste(each.rotate(90 if clockwise else -90, expand=True), corner)
    town, photo, (left, top) = towns[index], photos[index], corners[index]
    pages = [("Overview", impress.bullets(rng)), *((f"{each} site", []) for each in sorted(towns))]
    deck, title = Deck(DECK, impress.house_deck("Our sites", "Northgate", pages)), f"{town} site"
    number, path = 3 + sorted(towns).index(town), f"Pictures/{town.lower()}.png"
    result = file(Home.path(path))
    home = Home({SCAN: encoded(page), DECK: deck.start}, results=[DECK, path])

    def exported(evidence: Evidence) -> Verdict:
        return all_of(has_form(found := picture(evidence[result]), "PNG"), is_cut_from(found, photo))

    def pictured(slide: Slide) -> Verdict:
        if len(shapes := slide.having("picture")) != 1:
            return equal("The number of pictures on the slide", len(shapes), 1)
        return all_of(
            is_cut_from(picture(shapes[0].picture), photo),
            holds(not shapes[0].altered, "It is not cropped, turned or flipped on the slide"),
        )

    def placed(slide: Slide) -> Verdict:
        boxes, heading = [shape.box for shape in slide.having("picture")], slide.having("title")[0].box
        clear = all(box.within(slide.box) and not box.overlaps(heading, 0.8) for box in boxes)
        true = all(abs(box.width - 1.5 * box.height) < 0.12 * box.height and box.width > 3 for box in boxes)
        return holds(clear and true, "The photo lies on the slide, clear of the title and in proportion", boxes)

    spot, data = Box(8, 6, 15, 10), encoded(photo)
    return Scenario(
        instruction=f"The album page that is open in GIMP was scanned sideways. Cut out the photo of {town}, with "
        f"none of the page round it (losing up to {TRIM} pixels at each edge is fine), turn it upright, and export it "
        f"unscaled as {path}. Then put that picture on {town}'s slide in our-sites.pptx, undistorted and clear of the "
        "title, and save the presentation. Leave the scan and the other slides as they are.",
        setup=[home.write, opened(DECK), ui.gimp(SCAN)],
        checks=[
            Check("photo exported", [result], exported),
            deck.on("photo on its slide", [title], pictured),
            deck.on("well placed", [title], placed),
            deck.unchanged({number: ["pictures"]}),
            home.untouched,
        ],
        solution=[
            "hotkey('shift', 'c')",
            ui.dragged(PAGE, (left + 4, top + 4, left + HEIGHT - 4, top + WIDTH - 4)),
            "press('enter')",
            "wait(window='*[album-page]')",
            *ui.menu("Image", "Transform", f"Rotate 90° {'' if clockwise else 'counter-'}clockwise"),
            *ui.exported(path),
            *switched_to("LibreOffice Impress", showing="Slides View"),
            *impress.turn_to(number, title),
            *impress.menu("Insert", "Image..."),
            "wait(window='Insert Image')",
            rf"type('{Home.path(path)}\n')",
            "wait(window='Insert Image', gone=True)",
            *impress.SAVE,
        ],
        alternatives=[
            Alternative("cut exactly", {result: data, **deck.redone(add_picture(number, data, spot))}),
            Alternative("larger on the slide", deck.edited(place(number, Box(7, 5.5, 19.5, 13)))),
        ],
        near_misses=[
            NearMiss("another town", "photo exported", {result: lambda _: encoded(photos[index - 1])}),
            NearMiss("upside down", "photo exported", {result: retouched(lambda image: image.rotate(180))}),
            NearMiss("mirrored", "photo exported", {result: retouched(ImageOps.mirror)}),
            NearMiss("a little smaller", "photo exported", {result: lambda _: encoded(ImageOps.scale(photo, 0.96))}),
            NearMiss(
                "too much is cut off", "photo exported", {result: lambda _: encoded(ImageOps.crop(photo, TRIM + 4))}
            ),
            NearMiss("some page is left", "photo exported", {result: painted((0, 0, 6, HEIGHT), (240, 234, 218))}),
            NearMiss("not exported", "photo exported", {result: None}),
            NearMiss("not on the slide", "photo on its slide", deck.edited(remove(number))),
            NearMiss("there twice", "photo on its slide", deck.edited(add_picture(number, data, spot))),
            NearMiss("the whole page", "photo on its slide", deck.redone(add_picture(number, encoded(page), spot))),
            NearMiss("over the title", "well placed", deck.edited(place(number, Box(1, 1, 15, 10)))),
            NearMiss("partly off the slide", "well placed", deck.edited(place(number, Box(24, 6, 15, 10)))),
            NearMiss("stretched", "well placed", deck.edited(place(number, Box(4, 6, 25, 10)))),
            NearMiss("on another slide too", "rest unchanged", deck.edited(add_picture(2, data, spot))),
        ],
    )


TASK = Task(
    id="multi/album-photo-on-slide",
    domain="multi",
    version=3,
    build=build,
    max_steps=70,
    tags=tags("hard", "editing", "transfer"),
)
