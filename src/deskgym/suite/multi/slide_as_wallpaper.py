import json
from random import Random
from urllib.parse import unquote, urlsplit

from PIL import Image

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, holds
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import encoded, has_form, looks_like, painted, picture, region, retouched, rgba
from deskgym.authoring.settings import Gnome
from deskgym.authoring.slides import Box, Deck, add_picture, place
from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult
from deskgym.core.grade import Probe
from deskgym.suite._material import MONTHS
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, clutter
from deskgym.suite.gimp._photos import landscapes
from deskgym.suite.impress._decks import house_deck, menu, turn_to

DECK, TARGET, EXPORTED, SHOWN = "Documents/open-days.pptx", "Pictures/open-day.png", "slide exported", "wallpaper"
BACKGROUND, SCHEME = "/org/gnome/desktop/background/picture-uri", "/org/gnome/desktop/interface/color-scheme"
FITTING = "/org/gnome/desktop/background/picture-options"
PHOTO = Box(16, 5, 16, 12)
# In a picture of the slide that is 960 by 540 pixels.
SMALL, WORDS = (960, 540), [(48, 40, 900, 100), (48, 125, 430, 260)]
LINES = [(48, 127, 430, 160), (48, 168, 430, 210)]
BAND = (0, 0, 960, 20)  # Impress leaves it out of a PNG, and keeps it in a PDF.


def shows(what: str, found: Image.Image, photo: Image.Image) -> Verdict:
    """The slide's margins and photo are where they belong, and there is text where it has text."""
    model = Image.new("RGB", SMALL, "white")
    model.paste(photo.resize((454, 340)), (454, 142))
    grey = rgba(found).convert("L").resize(SMALL)
    return all_of(
        holds(max(abs(found.width - 1920), abs(found.height - 1080)) <= 2, f"{what} is 1920 by 1080", found.size),
        looks_like(what, found, model, tolerance=24, where=region(SMALL, [*WORDS, BAND], outside=True), patch=20),
        holds(
            all(sum(grey.crop(box).histogram()[:160]) > 200 for box in (WORDS[0], *LINES)),
            f"{what} has the slide's text",
        ),
    )


def build(rng: Random) -> Scenario:
    towns, photos, index = rng.sample(TOWNS, 5), landscapes(rng, (640, 480), 5), rng.randrange(5)
    months = [month.title() for month in rng.sample(MONTHS, 5)]
    pages = [
        (f"Open day in {town}", [f"{month} {rng.randint(1, 28)}", f"Doors open at {rng.randint(8, 11)}:00"])
        for town, month in zip(towns, months, strict=True)
    ]
    edits = [place(number, Box(1.69, 4.45, 13, 12), "Doors") for number in range(2, 7)]
    edits += [add_picture(number, encoded(photo, "JPEG"), PHOTO) for number, photo in enumerate(photos, 2)]
    deck = Deck(DECK, house_deck("Open days", "Northgate", pages, *edits))
    home = Home({DECK: deck.start, **clutter(rng, "Documents")}, results=[DECK, TARGET])
    gnome, exported = Gnome([BACKGROUND, FITTING, SCHEME]), file(TARGET)

    def collect(desktop: Desktop) -> bytes:
        values = json.loads(gnome.probe.collect(desktop))["now"]
        address = values[BACKGROUND + "-dark" * (values[SCHEME] == "prefer-dark")]
        if not str(address).startswith(("file:///", "/")):
            raise BadResult(f"The wallpaper is {address!r:.200}, which is not a file.")
        return desktop.read_file(unquote(urlsplit(address).path))

    wallpaper = Probe("file:the wallpaper", collect)

    def saved(evidence: Evidence) -> Verdict:
        found = picture(evidence[exported])
        return all_of(has_form(found, "PNG"), shows("The picture", found, photos[index]))

    def hung(evidence: Evidence) -> Verdict:
        return all_of(
            shows("The wallpaper", picture(evidence[wallpaper]), photos[index]),
            holds(gnome.values(evidence)[FITTING] != "none", "The desktop draws its wallpaper"),
        )

    def other_slide(image: Image.Image) -> Image.Image:
        image.paste(photos[index - 1].resize((908, 680)), (908, 284))
        return image

    return Scenario(
        instruction=f"This computer will stand at reception during our {months[index]} open day. Export that day's "
        f"slide from open-days.pptx as a PNG picture of 1920 by 1080 pixels, {TARGET}, and make it the desktop's "
        "wallpaper. Leave the presentation as it is.",
        setup=[home.write, gnome.write, opened(DECK)],
        checks=[
            Check(EXPORTED, [exported], saved),
            Check(SHOWN, [wallpaper, gnome.probe], hung),
            deck.unchanged(),
            home.untouched,
        ],
        solution=[
            *(turn for n, (title, _) in enumerate(pages[: index + 1], 2) for turn in turn_to(n, title, at=n - 1)),
            *menu("File", "Export..."),
            "wait(window='Export')",
            "hotkey('ctrl', 'a')",
            rf"type('{home.path(TARGET)}\n')",
            "wait(window='PNG Options')",
            "press('tab', count=2)",
            "press('down', count=4)",
            "wait('1280', role='spin-button')",
            "hotkey('shift', 'tab')",
            r"type('1920\t')",
            "wait('1080', role='spin-button')",
            "click('OK')",
            "wait(window='PNG Options', gone=True)",
            "wait('Slides View')",
            "click('Settings', role='push-button')",
            "wait('Add Picture…')",
            "click('Add Picture…')",
            "wait(window='Select a picture')",
            "wait('Pictures')",
            f"type({home.path(TARGET)!r})",
            "press('enter')",
            "wait(window='Select a picture', gone=True)",
            # Settings gives no name to a picture that was added, so it is known by its kind of widget.
            "wait('GtkOverlay')",
            "click('GtkOverlay')",
        ],
        alternatives=[
            Alternative("a pixel short", {exported: retouched(lambda image: image.resize((1920, 1079)))}),
            Alternative("the wallpaper is a compressed copy", {wallpaper: retouched(form="JPEG")}),
        ],
        near_misses=[
            NearMiss("another slide", EXPORTED, {exported: retouched(other_slide)}),
            NearMiss("too small", EXPORTED, {exported: retouched(lambda image: image.resize((1280, 720)))}),
            NearMiss("a JPEG by that name", EXPORTED, {exported: retouched(form="JPEG")}),
            NearMiss("only the photo", EXPORTED, {exported: encoded(photos[index].resize((1920, 1080)))}),
            NearMiss("without its title", EXPORTED, {exported: painted((0, 60, 1920, 220), "white")}),
            NearMiss("another slide as the wallpaper", SHOWN, {wallpaper: retouched(other_slide)}),
            NearMiss("an earlier, small export", SHOWN, {wallpaper: retouched(lambda it: it.resize((1280, 720)))}),
            NearMiss("set, but not drawn", SHOWN, gnome.edited({FITTING: "none"})),
            NearMiss("the wallpaper's file is gone", SHOWN, {wallpaper: None}),
        ],
    )


TASK = Task(
    id="multi/slide-as-wallpaper",
    domain="multi",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "export", "settings"),
)
