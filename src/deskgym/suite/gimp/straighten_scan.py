import cmath
import math
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, holds
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Changes, encoded, looks_like, painted, picture, region, retouched, rgba
from deskgym.core.errors import BadResult
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter, day, people
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import write

FOLDER = "Documents/Scans"
SCAN, FIXED = f"{FOLDER}/scan-0042.png", f"{FOLDER}/certificate.png"
RESULT = file(Home.path(FIXED))
BED, WIDTH, HEIGHT, MARGIN, LID = (1000, 700), 680, 460, 26, (45, 47, 52)
SEALS = {(200, 30, 40): 90 + 370j, (30, 70, 200): 590 + 370j}
"""Their colours occur nowhere else, so they tell where the paper lies in a result."""


def certificate(rng: Random) -> Image.Image:
    paper = Image.new("RGB", (WIDTH, HEIGHT), (248, 244, 230))
    draw = ImageDraw.Draw(paper)
    draw.rectangle((MARGIN, MARGIN, WIDTH - MARGIN, HEIGHT - MARGIN), outline=(150, 125, 60), width=5)
    course = rng.choice(["First Aid at Work", "Forklift Safety", "Fire Warden Training", "Manual Handling"])
    lines = [("CERTIFICATE", 48), (people(rng, 1)[0].name, 36), ("has completed", 20), (course, 30), (day(rng), 20)]
    for number, (words, size) in enumerate(lines):
        write(paper, (WIDTH / 2, 100 + 62 * number), str(words), size, "#333333")
    for fill, at in SEALS.items():
        draw.ellipse((at.real - 28, at.imag - 28, at.real + 28, at.imag + 28), fill)
    return paper


def placing(found: Image.Image) -> tuple[complex, complex]:
    """`turn` and `origin`, such that the picture's point z is the paper's point z * turn + origin."""
    if max(found.size) > 4000:
        raise BadResult("The picture is far larger than the scan.")
    pixels, centres = np.asarray(rgba(found), np.int16), []
    for fill in SEALS:
        ys, xs = np.nonzero(np.abs(pixels - np.array([*fill, 255], np.int16)).max(axis=2) < 40)
        if len(xs) < 50:
            raise BadResult("The certificate's red and blue seals are not both in the picture.")
        centres.append(complex(xs.mean(), ys.mean()))
    if abs(centres[1] - centres[0]) < 10:
        raise BadResult("The certificate's seals are not where they belong.")
    left, right = SEALS.values()
    turn = (right - left) / (centres[1] - centres[0])
    middle = 0.5 + 0.5j  # Of a pixel.
    return turn, left + middle - (centres[0] + middle) * turn


def build(rng: Random) -> Scenario:
    paper, tilt = certificate(rng), rng.choice([-1, 1]) * rng.randrange(6, 18) / 2
    left, top = (BED[0] - WIDTH) // 2, (BED[1] - HEIGHT) // 2

    def scanned(angle: float) -> Image.Image:
        bed = Image.new("RGB", BED, LID)
        bed.paste(paper, (left, top))
        return bed.rotate(angle, Image.Resampling.BICUBIC, fillcolor=LID)

    def straight(evidence: Evidence) -> Verdict:
        angle = math.degrees(cmath.phase(placing(picture(evidence[RESULT]))[0]))
        return holds(abs(angle) <= 0.55, "The certificate is level to within half a degree", round(angle, 2))

    def cropped(evidence: Evidence) -> Verdict:
        turn, origin = placing(found := picture(evidence[RESULT]))
        corners = [complex(x, y) * turn + origin for x in (0, found.width) for y in (0, found.height)]
        cuts = [round(min(at, end - at)) for it in corners for at, end in ((it.real, WIDTH), (it.imag, HEIGHT))]
        shades = np.asarray(rgba(found).convert("L"))
        dark = max(float((edge < 100).mean()) for edge in (shades[0], shades[-1], shades[:, 0], shades[:, -1]))
        return all_of(
            holds(all(-2 <= cut <= MARGIN + 1 for cut in cuts), "Each corner lies in the paper's margin", cuts),
            holds(dark < 0.1, "No dark line of the lid is left along an edge"),
        )

    def intact(evidence: Evidence) -> Verdict:
        turn, origin = placing(found := picture(evidence[RESULT]))
        if abs(abs(turn) - 1) > 0.02:
            return Verdict(0, f"The certificate is scaled to {1 / abs(turn):.0%}.")
        matrix = (turn.real, -turn.imag, origin.real, turn.imag, turn.real, origin.imag)
        wanted, where = (
            each.transform(found.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
            for each in (paper, region(paper.size, [(3, 3, WIDTH - 3, HEIGHT - 3)]).convert("L"))
        )
        return looks_like("The certificate", found, wanted, tolerance=20, where=where, patch=16)

    def inside(cut: int) -> tuple[int, int, int, int]:
        return left + cut, top + cut, left + WIDTH - cut, top + HEIGHT - cut

    def redone(angle: float, cut: int) -> Changes:
        return {RESULT: lambda _: encoded(scanned(angle).crop(inside(cut)))}

    home = Home({SCAN: encoded(scanned(tilt)), **clutter(rng, FOLDER)}, results=[FIXED])
    return Scenario(
        instruction="The certificate in the open scan lay crooked on the glass. Straighten it to within half a degree, "
        "and crop it so that only paper is left, with none of the dark scanner lid and all of the gold frame. Don't "
        "scale it. Export it as certificate.png in the same folder, and keep the scan as it is.",
        setup=[home.write, ui.gimp(SCAN)],
        checks=[
            ui.formed(RESULT, "PNG", None),
            Check("straight", [RESULT], straight),
            Check("cropped to the paper", [RESULT], cropped),
            Check("content and scale kept", [RESULT], intact),
            home.untouched,
        ],
        solution=[
            "hotkey('shift', 'r')",
            "wait('Angle:')",
            *ui.entered("Angle:", tilt),
            "hotkey('alt', 'o')",
            "wait(window='*[scan')",
            "hotkey('shift', 'c')",
            ui.dragged(BED, inside(10)),
            "press('enter')",
            f"wait(window='{BED[0]}x{BED[1]}', gone=True)",
            *ui.exported(FIXED),
        ],
        alternatives=[
            Alternative("to the paper's very edge", redone(0, 0)),
            Alternative("close to the frame", redone(0, MARGIN - 2)),
            Alternative("levelled by eye", redone(0.4, 12)),
        ],
        near_misses=[
            NearMiss("still a little crooked", "straight", redone(1, 12)),
            NearMiss("upside down", "straight", redone(180, 10)),
            NearMiss(
                "mirrored",
                ["straight", "cropped to the paper", "content and scale kept"],
                {RESULT: retouched(ImageOps.mirror)},
            ),
            NearMiss(
                "a transparent margin",
                "cropped to the paper",
                {RESULT: lambda _: encoded(rgba(paper).crop((-8, -8, WIDTH, HEIGHT)))},
            ),
            NearMiss("a strip of the lid is left", "cropped to the paper", redone(0, -8)),
            NearMiss("a line of the lid is left", "cropped to the paper", redone(0, -2)),
            NearMiss("the frame is cut off", "cropped to the paper", redone(0, MARGIN + 8)),
            NearMiss(
                "scaled", "content and scale kept", {RESULT: retouched(lambda image: ImageOps.scale(image, 0.95))}
            ),
            NearMiss("the name is wiped", "content and scale kept", {RESULT: painted((200, 130, 460, 175), "white")}),
            NearMiss("a JPEG under the name", "format", {RESULT: retouched(form="JPEG")}),
            NearMiss("the scan is overwritten", "other files", home.edited(write=[SCAN])),
        ],
    )


TASK = Task(id="gimp/straighten-scan", domain="gimp", build=build, version=2, tags=tags("medium", "editing", "export"))
