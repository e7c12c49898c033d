import re
from random import Random

from PIL import Image, ImageDraw

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.files import Home
from deskgym.authoring.prose import states
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.gimp._photos import Colour, colour, landscape, write
from deskgym.suite.vlc._clips import FRAME, clip
from deskgym.suite.vlc._vlc import paused, skipped

VIDEO, VANS = "Videos/gate-camera.avi", 8


def at_gate(yard: Image.Image, firm: str, plate: str, paint: Colour, minute: int) -> Image.Image:
    """A van from behind."""
    image = yard.copy()
    draw = ImageDraw.Draw(image)
    draw.polygon([(170, 150), (310, 150), (440, 270), (40, 270)], (105, 105, 110))
    for left in (145, 300):
        draw.rounded_rectangle((left, 205, left + 35, 255), 8, (25, 25, 25))
    draw.rounded_rectangle((130, 50, 350, 232), 16, paint)
    draw.rounded_rectangle((150, 66, 330, 112), 6, (50, 65, 80))
    write(image, (240, 142), firm, 23, "#202020")
    draw.rectangle((175, 184, 305, 218), "white", "black", 2)
    write(image, (240, 201), plate, 24, "black")
    write(image, (10, 16), f"GATE 1  {minute // 60:02}:{minute % 60:02}", 18, "white", "lm")
    return image


def build(rng: Random) -> Scenario:
    firm, *others = rng.sample(FIRMS, VANS)
    first, second, third = sorted(rng.sample(range(VANS - 1), 3))
    firms = [firm if number in (first, second, third) else others[number - 1] for number in range(VANS)]
    plates = [f"{''.join(rng.sample('ACEHKMNPRTX', 3))} {number}" for number in rng.sample(range(200, 1000), VANS)]
    paints, yard = {name: colour(rng.random(), 0.25, 0.92) for name in (firm, *others)}, landscape(rng, FRAME)
    minutes = sorted(rng.sample(range(7 * 60, 17 * 60), VANS))
    scenes = [at_gate(yard, it, plate, paints[it], at) for it, plate, at in zip(firms, plates, minutes, strict=True)]
    home = Home({VIDEO: clip(scenes), **clutter(rng, "Videos", 2)})
    plate = plates[third]

    def named(evidence: Evidence) -> Verdict:
        written = re.findall(r"(?<![A-Z])([A-Z]{3})[\W_]{0,3}(\d{3,})", evidence.answer.upper())
        found = sorted({" ".join(parts) for parts in written})
        return all_of(equal("The list of plates in the answer", found, [plate]), states(evidence.answer, plate))

    return Scenario(
        instruction=f"The open video from the gate camera shows the day's deliveries. The last van from {firm} to come "
        "that day left a damaged pallet. What is that van's number plate? Answer with that plate alone.",
        setup=[home.write, paused(VIDEO)],
        checks=[Check("plate", [], named), home.untouched],
        solution=[*skipped(VANS - 1), f"done(answer={plate!r})"],
        alternatives=[
            Alternative("in a sentence", answer=f"The plate is {plate}."),
            Alternative("quoted, without a space", answer=f'"{plate.replace(" ", "")}".'),
            Alternative("written otherwise", answer=plate.lower().replace(" ", "-")),
        ],
        near_misses=[
            NearMiss("the firm's first van", "plate", answer=plates[first]),
            NearMiss("the last van of all", "plate", answer=plates[-1]),
            NearMiss("a choice of plates", "plate", answer=f"{plates[second]} or {plate}"),
            NearMiss("a second reading is offered", "plate", answer=f"{plate} or B{plate[1:]}"),
            NearMiss("it is denied", "plate", answer=f"It is not {plate}"),
            NearMiss("a digit too many", "plate", answer=f"{plate}1"),
            NearMiss("the digits alone", "plate", answer=plate[-3:]),
            NearMiss("no answer", "plate", answer=""),
        ],
    )


TASK = Task(
    id="vlc/gate-camera", domain="vlc", version=3, build=build, tags=tags("medium", "media", "reading-pictures")
)
