from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageStat

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import equal
from deskgym.suite._material import saved
from deskgym.suite._tags import tags

FOLDER = "/home/user/Pictures"
ORIGINAL, RESULT = probes.file(f"{FOLDER}/poster.png"), probes.file(f"{FOLDER}/poster-small.png")
# Of 255, averaged over the picture. GIMP's ways of scaling stay under 2; a crop or a flip is above 20.
TOLERANCE = 4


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
    original, size = saved(lambda file: image.save(file, "PNG")), (width, width * 3 // 4)

    def sized(evidence: Evidence) -> Verdict:
        found = readers.picture(evidence[RESULT])
        return equal("The copy's format and size", (found.format, found.size), ("PNG", size))

    def alike(evidence: Evidence) -> Verdict:
        found = readers.picture(evidence[RESULT]).convert("RGBA").resize(size)
        distance = max(ImageStat.Stat(ImageChops.difference(found, image.convert("RGBA").resize(size))).mean)
        reason = f"The copy's colours differ from the poster's by {distance:.1f} of 255; {TOLERANCE} is allowed."
        return Verdict(distance <= TOLERANCE, reason)

    def kept(evidence: Evidence) -> Verdict:
        return equal("The original's hash", probes.digest(evidence[ORIGINAL]), probes.digest(original))

    return Scenario(
        instruction=f"Scale the open poster to {width} pixels wide, keeping its proportions, and export it as "
        "poster-small.png in the same folder. Leave the original file as it is.",
        setup=[
            setup.write_files({f"{FOLDER}/poster.png": original}),
            setup.start("gimp", f"{FOLDER}/poster.png", window="[poster]"),
        ],
        checks=[
            Check("size", [RESULT], sized),
            Check("content", [RESULT], alike),
            Check("original kept", [ORIGINAL], kept),
        ],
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
    )


TASK = Task(id="gimp/shrink-picture", domain="gimp", build=build, tags=tags("easy", "editing"))
