from collections.abc import Iterable
from dataclasses import replace
from random import Random

from PIL import Image, ImageDraw

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Changes, encoded, has_form, looks_like, picture, retouched
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, clutter
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import colour, landscape, write
from deskgym.suite.gimp._xcf import Layer, has_layer, xcf

FOLDER, SIZE = "Pictures/Open day", (720, 600)
MASTER = f"{FOLDER}/open-day.xcf"
SAVED = file(Home.path(MASTER))
GREETINGS = {"German": "Willkommen!", "French": "Bienvenue !", "Italian": "Benvenuti!", "Dutch": "Welkom!"}


def label(words: str, size: tuple[int, int], ink: str, ground: str | None = None) -> Image.Image:
    image = Image.new("RGBA", size)
    if ground:
        ImageDraw.Draw(image).rounded_rectangle((0, 0, *size), 14, ground)
    write(image, (size[0] / 2, size[1] / 2), words, size[1] * 3 // 5, ink)
    return image


def eye(row: int) -> str:
    return f"click((1744, {716 + 34 * row}))"


def build(rng: Random) -> Scenario:
    order, chosen = rng.sample(["English", *GREETINGS], 5), rng.sample(list(GREETINGS), 2)
    headings = {
        it: Layer(f"Text #{n}", label(GREETINGS.get(it, "Welcome!"), (560, 100), "white"), (80, 10), it == "English")
        for n, it in enumerate(order, start=1)
    }
    stamp = Layer("Stamp", label("DRAFT", (400, 130), "#d02020"), (160, 250))
    place = Layer("Place", label(f"Open day in {rng.choice(TOWNS)}", (600, 60), "white"), (60, 530))
    photo = Layer("Photo", landscape(rng, (660, 400)), (30, 120))
    logo = Layer("Logo", label("Northgate", (190, 54), "#223355", "white"), (rng.choice([50, 480]), 445))
    ground = Layer("Ground", Image.new("RGB", SIZE, colour(rng.random(), 0.7, 0.4)))
    paths = {language: f"{FOLDER}/open-day-{language.lower()}.png" for language in chosen}
    results = {language: file(Home.path(path)) for language, path in paths.items()}
    kept = [*headings.values(), place, photo, logo, ground]
    master = xcf(SIZE, [stamp, *kept])
    home = Home({MASTER: master, **clutter(rng, FOLDER, 3)}, results=[*paths.values(), MASTER])

    def poster(layers: Iterable[Layer]) -> Image.Image:
        image = ground.image.convert("RGBA")
        for layer in layers:
            image.alpha_composite(layer.image.convert("RGBA"), layer.at)
        return image

    def version(language: str) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            found, wanted = picture(evidence[results[language]]), poster([photo, logo, place, headings[language]])
            # Mixing in linear light makes the edges of letters a little bolder.
            return all_of(has_form(found, "PNG", SIZE), looks_like("The poster", found, wanted, tolerance=20))

        return Check(f"{language} poster", [results[language]], judge)

    def layered(evidence: Evidence) -> Verdict:
        lost = [layer.name for layer in kept if not has_layer(evidence[SAVED], layer.name)]
        return equal("The list of layers that open-day.xcf has lost", lost, [])

    first, second = chosen
    right, broken = headings[first], f"{first} poster"

    def showing(*layers: Layer, language: str = first) -> Changes:
        return {results[language]: lambda _: encoded(poster(layers))}

    return Scenario(
        instruction=f"From the open poster I need final versions in {first} and in {second}; the greetings are already "
        "there as layers. Each should show only its own greeting and no DRAFT stamp. Our logo has slipped behind the "
        "photo: it must show in front, where it is. Change nothing else, and export them at full size as "
        f"open-day-{first.lower()}.png and open-day-{second.lower()}.png in the poster's folder. I'll need "
        "the .xcf file with its layers again next year.",
        setup=[home.write, ui.gimp(MASTER)],
        checks=[version(first), version(second), Check("layers kept", [SAVED], layered), home.untouched],
        solution=[
            eye(0),
            "click('Logo')",
            *ui.menu("Layer", "Stack", "Raise Layer"),
            eye(1 + order.index("English")),
            eye(1 + order.index(first)),
            *ui.exported(paths[first]),
            eye(1 + order.index(first)),
            eye(1 + order.index(second)),
            *ui.exported(paths[second]),
        ],
        alternatives=[
            Alternative("the logo is on top of all", showing(photo, place, right, logo)),
            Alternative(
                "the master is saved without the stamp",
                {SAVED: lambda _: xcf(SIZE, kept), **home.edited(write=[MASTER])},
            ),
        ],
        near_misses=[
            NearMiss("the stamp is left", broken, showing(photo, logo, place, right, stamp)),
            NearMiss("the logo is still hidden", broken, showing(photo, place, right)),
            NearMiss("the photo is hidden instead", broken, showing(logo, place, right)),
            NearMiss("the logo is moved", broken, showing(photo, replace(logo, at=(logo.at[0], 460)), place, right)),
            NearMiss("the place is gone", broken, showing(photo, logo, right)),
            NearMiss("English shows too", broken, showing(photo, logo, place, right, headings["English"])),
            NearMiss("enlarged", broken, {results[first]: retouched(lambda image: image.resize((1440, 1200)))}),
            NearMiss(
                "the same greeting twice", f"{second} poster", showing(photo, logo, place, right, language=second)
            ),
            NearMiss("the master is saved flat", "layers kept", {SAVED: lambda _: xcf(SIZE, [ground])}),
            NearMiss("a greeting is deleted from the master", "layers kept", {SAVED: lambda _: xcf(SIZE, kept[1:])}),
            NearMiss("only one is exported", f"{second} poster", {results[second]: None}),
        ],
    )


TASK = Task(id="gimp/poster-versions", domain="gimp", build=build, version=2, tags=tags("medium", "editing", "export"))
