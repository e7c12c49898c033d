import io
from collections.abc import Iterator, Mapping
from itertools import islice
from random import Random
from typing import NamedTuple

import docx
from docx.document import Document as Editable
from docx.oxml.ns import qn
from docx.shared import Cm
from PIL import Image

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.documents import DocumentFile, Edit, adding, paragraph_with, replacing
from deskgym.authoring.files import Home, parsing
from deskgym.authoring.pictures import encoded, picture, rgba
from deskgym.grading.readers import document
from deskgym.suite._material import saved
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, clutter, day, paragraph, people
from deskgym.suite.gimp._photos import write
from deskgym.suite.vlc._clips import FRAME, clip, road_trip, shows
from deskgym.suite.vlc._vlc import paused, snapshot, switched_to

PATH, VIDEO = "Documents/incident-report.docx", "Videos/dashcam.avi"
REPORT = DocumentFile(Home.path(PATH))
BEFORE, AFTER = "The dashboard camera recorded the place:", "Follow-up"


class Still(NamedTuple):
    image: Image.Image
    """What is left of it after cropping."""
    shape: float
    """Width over height, on the page."""
    in_place: bool
    """It is anchored from `BEFORE` to `AFTER`, and the text makes room for it."""
    turned: bool
    width: float
    """In centimetres."""


def cropped(image: Image.Image, cuts: Mapping[str, str]) -> Image.Image:
    left, top, right, bottom = (min(1, max(0, int(cuts.get(side, 0)) / 100_000)) for side in "ltrb")
    width, height = image.size
    return image.resize(FRAME, box=(left * width, top * height, (1 - right) * width, (1 - bottom) * height))


def without_bars(image: Image.Image, shape: float) -> tuple[Image.Image, float]:
    """A capture of the player's window has black bars beside the frame."""
    frame = image.crop(image.convert("L").point(lambda light: light > 16).getbbox())
    if frame.width * frame.height < image.width * image.height / 2:
        return image, shape
    return frame.resize(FRAME), shape * (frame.width / image.width) / (frame.height / image.height)


def stills(data: bytes) -> Iterator[Still]:
    report, inside = document(data), False
    with parsing("text document"):
        for each in report.element.body.xpath(".//w:p"):
            inside = inside or BEFORE in each.text
            for drawing in each.xpath("w:r/w:drawing[.//a:blip/@r:embed]"):
                extent, blip = drawing.find(".//{*}extent"), drawing.find(".//{*}blip")
                shape = int(extent.get("cx")) / max(1, int(extent.get("cy")))
                cuts = {side: cut for it in drawing.iterfind(".//{*}srcRect") for side, cut in it.items()}
                image = cropped(rgba(picture(report.part.related_parts[blip.embed].blob)), cuts)
                turned = any(
                    it not in ("0", "false") for xfrm in drawing.iterfind(".//{*}xfrm") for it in xfrm.values()
                )
                in_place = inside and drawing.find(".//{*}wrapNone") is None
                yield Still(*without_bars(image, shape), in_place, turned, int(extent.get("cx")) / Cm(1))
            inside = inside and AFTER not in each.text


def unpictured(made: Editable) -> None:
    for drawing in made.element.xpath(".//w:drawing"):
        drawing.getparent().remove(drawing)


def over_text(made: Editable) -> None:
    made.element.find(".//{*}wrapSquare").tag = qn("wp:wrapNone")


def zoomed(made: Editable) -> None:
    blip = made.element.find(".//{*}blip")
    blip.addnext(blip.makeelement(qn("a:srcRect"), {"l": "20000", "t": "20000"}))


def flipped(made: Editable) -> None:
    made.element.find(".//{*}xfrm").set("flipH", "1")


def build(rng: Random) -> Scenario:
    towns, wanted = rng.sample(TOWNS, 7), rng.randint(3, 5)
    scenes, times = (
        road_trip(rng, towns),
        [f"{at // 60}:{at % 60:02}" for at in sorted(rng.sample(range(780, 1080), 7))],
    )
    for scene, time in zip(scenes, times, strict=True):
        scene.paste("black", (0, 0, 84, 32))
        write(scene, (42, 16), time, 24, "white")
    driver, date, follow_up = people(rng, 1)[0].name, day(rng), paragraph(rng)

    def report(time: str, still: str) -> bytes:
        made = docx.Document()
        made.add_heading("Vehicle incident report", 1)
        made.add_paragraph(f"On {date}, {driver} took the delivery van from {towns[0]} to {towns[-1]}.")
        made.add_heading("What happened", 2)
        made.add_paragraph(f"A stone cracked the windscreen at {time} as the van passed the sign for {towns[wanted]}.")
        made.add_paragraph(BEFORE)
        made.add_paragraph(still)
        made.add_heading(AFTER, 2)
        made.add_paragraph(follow_up)
        return saved(made.save)

    files = {PATH: report("[time]", "[still]"), VIDEO: clip(scenes)}
    home = Home({**files, **clutter(rng, "Documents", 3)}, results=[PATH])
    done = report(times[wanted], "")

    def pictured(evidence: Evidence) -> Verdict:
        if len(found := list(islice(stills(evidence[REPORT.probe]), 9))) != 1:
            return equal("The number of pictures", len(found), 1)
        image, shape, in_place, turned, width = found[0]
        return all_of(
            shows(image, scenes[wanted]),
            holds(abs(shape * FRAME[1] / FRAME[0] - 1) < 0.05, "It has the frame's proportions", round(shape, 2)),
            holds(in_place, "It stands where [still] stood, and covers no text"),
            holds(3 <= width <= 19, "It is large enough to make out, and fits on the page", round(width, 1)),
            holds(not turned, "It is neither turned nor flipped"),
        )

    def inserted(number: int = wanted, before: str = AFTER, height: float = 6.75, width: float = 12) -> Edit:
        def edit(made: Editable) -> None:
            run = paragraph_with(made, before).insert_paragraph_before().add_run()
            run.add_picture(io.BytesIO(encoded(scenes[number], "JPEG")), Cm(width), Cm(height))

        return edit

    def found(words: str) -> list[str]:
        return ["hotkey('ctrl', 'f')", "wait('Find Next')", rf"type('{words}\n')", "press('esc')"]

    return Scenario(
        instruction="Please finish incident-report.docx from the dashcam video that is open in VLC. Find the moment "
        "that the report describes. Replace [time] with the time on the camera's clock, as it is shown, and [still] "
        "with a still of that whole frame, undistorted. Change nothing else, and save the report.",
        setup=[home.write, setup.start("libreoffice", Home.path(PATH), window="incident-report"), paused(VIDEO)],
        checks=[
            Check("still", [REPORT.probe], pictured),
            REPORT.worded("text", done),
            REPORT.styled("formatting kept", done, ignore=["objects"]),
            home.untouched,
        ],
        solution=[
            *snapshot(wanted),
            *switched_to("LibreOffice Writer", showing="Styles"),
            *found("[time]"),
            f"type({times[wanted]!r})",
            *found("[still]"),
            "press('delete')",
            "click('Insert', role='menu')",
            "click('Image...')",
            "wait(window='Insert Image')",
            f"type({Home.path('Pictures/vlcsnap')!r})",
            "press('enter')",
            "wait(window='Insert Image', gone=True)",
            "hotkey('ctrl', 's')",
            "wait('Save')",
        ],
        alternatives=[Alternative("in line with the text, and smaller", REPORT.edited(unpictured, inserted()))],
        near_misses=[
            NearMiss("no still", "still", REPORT.edited(unpictured)),
            NearMiss("another scene", "still", REPORT.edited(unpictured, inserted(wanted - 1))),
            NearMiss("two stills", "still", REPORT.edited(inserted())),
            NearMiss("in another place", "still", REPORT.edited(unpictured, inserted(before="What happened"))),
            NearMiss("stretched", "still", REPORT.edited(unpictured, inserted(height=10))),
            NearMiss("wider than the page", "still", REPORT.edited(unpictured, inserted(height=18, width=32))),
            NearMiss("cropped", "still", REPORT.edited(zoomed)),
            NearMiss("flipped", "still", REPORT.edited(flipped)),
            NearMiss("over the text", "still", REPORT.edited(over_text)),
            NearMiss("the brackets are left", "text", REPORT.edited(replacing(times[wanted], f"[{times[wanted]}]"))),
            NearMiss("another scene's time", "text", REPORT.edited(replacing(times[wanted], times[wanted + 1]))),
            NearMiss("the placeholder is left", "text", REPORT.edited(adding("[still]", before=AFTER))),
        ],
    )


TASK = Task(
    id="multi/still-in-report",
    domain="multi",
    version=3,
    build=build,
    max_steps=70,
    tags=tags("hard", "media", "transfer"),
)
