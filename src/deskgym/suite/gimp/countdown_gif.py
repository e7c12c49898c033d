from collections.abc import Sequence
from random import Random

from PIL import Image, ImageDraw

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Changes, animation, encoded, identified, picture
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import colour, write

FOLDER = "Pictures/Launch"
ANIMATION = f"{FOLDER}/countdown.gif"
RESULT = file(Home.path(ANIMATION))
ORDER = (4, 3, 2, 1)


def card(number: int, product: str, hue: float) -> Image.Image:
    image = Image.new("RGB", (800, 400), colour(hue, 0.7, 0.45))
    ImageDraw.Draw(image).ellipse((60, 60, 340, 340), colour(hue, 0.15, 0.95))
    write(image, (200, 200), str(number), 200, colour(hue, 0.7, 0.3))
    write(image, (570, 160), product, 84, "white")
    write(image, (570, 255), "is almost here", 44, "white")
    return image


def build(rng: Random) -> Scenario:
    product, width, delay = rng.choice(PROJECTS), rng.randrange(320, 640, 40), rng.randrange(400, 1000, 50)
    cards, size = {number: card(number, product, rng.random()) for number in ORDER}, (width, width // 2)
    paths = {number: f"{FOLDER}/card-{letter}.png" for number, letter in zip(ORDER, rng.sample("abcd", 4), strict=True)}
    home = Home({paths[it]: encoded(cards[it]) for it in ORDER}, results=[ANIMATION])

    def ordered(evidence: Evidence) -> Verdict:
        """GIMP scales in linear light, which alone puts white text 25 off. Another card is over 100 off."""
        shown = tuple(identified(frame, cards, tolerance=50) for frame, _ in animation(evidence[RESULT])[:20])
        return equal("The order of the cards", shown, ORDER)

    def timed(evidence: Evidence) -> Verdict:
        return equal("The frames' time in milliseconds", {time for _, time in animation(evidence[RESULT])}, {delay})

    def looping(evidence: Evidence) -> Verdict:
        return equal("Whether it loops for ever", picture(evidence[RESULT]).info.get("loop") == 0, True)

    def remade(order: Sequence[int] = ORDER, to: tuple[int, int] = size, **changed: object) -> Changes:
        def change(_: bytes) -> bytes:
            first, *rest = (cards[number].resize(to) for number in order)
            return encoded(
                first, "GIF", save_all=True, append_images=rest, **({"duration": delay, "loop": 0} | changed)
            )

        return {RESULT: change}

    return Scenario(
        instruction="Turn the four cards in Pictures/Launch into an animated GIF for the newsletter. It should count "
        f"down from 4 to 1, show each card for {delay} milliseconds, and repeat for ever. Make it {width} pixels "
        "wide, in the cards' proportions, and export it as countdown.gif in that folder. Leave the cards as they are.",
        setup=[home.write, ui.gimp()],
        checks=[
            ui.formed(RESULT, "GIF", size),
            Check("counts down", [RESULT], ordered),
            Check("timing", [RESULT], timed),
            Check("loops", [RESULT], looping),
            home.untouched,
        ],
        solution=[
            *ui.opened(paths[ORDER[0]]),
            *(
                turn
                for layers, number in enumerate(ORDER[1:], 2)
                for turn in ui.added_layer(paths[number], layers, browse=False)
            ),
            *ui.scaled(width),
            *ui.exported(ANIMATION, "hotkey('alt', 'a')", "hotkey('alt', 'd')", rf"type('{delay}\t')"),
        ],
        alternatives=[Alternative("each frame replaces the last", remade(disposal=2))],
        near_misses=[
            NearMiss("it counts up", "counts down", remade(ORDER[::-1])),
            NearMiss("it starts with 3", "counts down", remade((3, 2, 1, 4))),
            NearMiss("a card is missing", "counts down", remade(ORDER[:-1])),
            NearMiss("a surplus frame", "counts down", remade((*ORDER, 4))),
            NearMiss("the default speed", "timing", remade(duration=100)),
            NearMiss("one frame is quick", "timing", remade(duration=[delay, delay, delay, 100])),
            NearMiss("it stops", "loops", remade(loop=1)),
            NearMiss("it plays once", "loops", remade(loop=None)),
            NearMiss("not scaled", "format and size", remade(to=(800, 400))),
            NearMiss("stretched", "format and size", remade(to=(width, 400))),
        ],
    )


TASK = Task(
    id="gimp/countdown-gif",
    domain="gimp",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "export", terminal=True),
)
