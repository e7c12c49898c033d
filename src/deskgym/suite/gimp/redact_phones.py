from random import Random

from PIL import Image, ImageDraw, ImageFilter

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.files import Home, file
from deskgym.authoring.pictures import Box, Changes, encoded, looks_like, painted, picture, region, retouched
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, clutter, people, phone
from deskgym.suite.gimp import _gimp as ui
from deskgym.suite.gimp._photos import write

FOLDER = "Documents/Scans"
SCAN, PUBLIC = f"{FOLDER}/on-call.png", f"{FOLDER}/on-call-public.png"
RESULT = file(Home.path(PUBLIC))
SIZE, ROWS, PAPER = (960, 700), 14, (246, 243, 234)
COLUMNS = {"Name": 40, "Department": 270, "Desk phone": 430, "Home phone": 610, "Share home no.?": 790}


def cell(row: int, column: str = "Home phone", inset: int = 0) -> Box:
    left, top = COLUMNS[column] - 12, 115 + 40 * row
    return left + inset, top + inset, left + 180 - inset, top + 40 - inset


def sheet(rows: list[tuple[str, ...]]) -> Image.Image:
    image = Image.new("RGB", SIZE, PAPER)
    write(image, (40, 40), "Northgate on-call list", 28, "#223355", "lm")
    for number, row in enumerate([tuple(COLUMNS), *rows], start=-1):
        _, top, _, bottom = cell(number)
        ImageDraw.Draw(image).line((28, bottom, 932, bottom), "#aaaaaa")
        for left, words in zip(COLUMNS.values(), row, strict=True):
            write(image, (left, top + 20), words, 18, "#223355" if number < 0 else "#303030", "lm")
    return image


def build(rng: Random) -> Scenario:
    # Never in neighbouring rows: a drag that starts near the last selection would resize it.
    count = rng.randint(5, 6)
    private = [row + before for before, row in enumerate(sorted(rng.sample(range(ROWS - count + 1), count)))]
    rows: list[tuple[str, ...]] = [
        (person.name, rng.choice(DEPARTMENTS), phone(rng), phone(rng), "No" if row in private else "Yes")
        for row, person in enumerate(people(rng, ROWS))
    ]
    scan, sharing = sheet(rows), min(set(range(ROWS)) - set(private))
    home = Home({SCAN: encoded(scan), **clutter(rng, FOLDER)}, results=[PUBLIC])

    def digits(row: int, column: str = "Home phone") -> Box:
        ink = scan.crop(box := cell(row, column, inset=3)).convert("L").point(lambda value: value < 200).getbbox()
        assert ink
        return box[0] + ink[0], box[1] + ink[1], box[0] + ink[2], box[1] + ink[3]

    def room(row: int) -> Box:
        """All the blank paper around a number, up to the ink of its neighbours."""
        left, right = digits(row, "Desk phone")[2], digits(row, "Share home no.?")[0]
        return left, digits(row - 1)[3], right, digits(row + 1)[1] if row + 1 < ROWS else SIZE[1]

    def hidden(evidence: Evidence) -> Verdict:
        found, black, where = picture(evidence[RESULT]), Image.new("RGB", SIZE), region(SIZE, map(digits, private))
        return looks_like("The black over the private numbers", found, black, tolerance=8, where=where, patch=2)

    def rest_kept(evidence: Evidence) -> Verdict:
        where = region(SIZE, map(room, private), outside=True)
        return looks_like("The rest of the list", picture(evidence[RESULT]), scan, tolerance=12, where=where)

    def covered(boxes: list[Box], cover: Image.Image | str = "black") -> Changes:
        def change(_: bytes) -> bytes:
            source = Image.new("RGB", SIZE, cover) if isinstance(cover, str) else cover
            return encoded(Image.composite(source, scan, region(SIZE, boxes)))

        return {RESULT: change}

    bars = [cell(row, inset=6) for row in private]
    return Scenario(
        instruction="The open on-call list is going on the notice board. Cover the home phone number of everyone who "
        "has not agreed to share it with a solid black bar, and leave all the rest readable as it is. Export it at the "
        "same size as on-call-public.png beside the scan, which must stay unchanged.",
        setup=[home.write, ui.gimp(SCAN)],
        checks=[
            ui.formed(RESULT, "PNG", SIZE),
            Check("private numbers hidden", [RESULT], hidden),
            Check("rest readable", [RESULT], rest_kept),
            home.untouched,
        ],
        solution=[
            "press('r')",
            *(turn for bar in bars for turn in (ui.dragged(SIZE, bar), "hotkey('ctrl', ',')")),
            ui.DESELECT,
            *ui.exported(PUBLIC),
        ],
        alternatives=[
            Alternative("tight bars", covered([digits(row) for row in private])),
            Alternative("bars that overlap the rules", covered([cell(row, inset=-4) for row in private])),
            Alternative("bars that fill the blank paper", covered([room(row) for row in private])),
        ],
        near_misses=[
            NearMiss("one is missed", "private numbers hidden", covered(bars[1:])),
            NearMiss("the ends show", "private numbers hidden", covered([(a, b, a + 105, d) for a, b, _, d in bars])),
            NearMiss("the tops show", "private numbers hidden", covered([(a, b + 11, c, d) for a, b, c, d in bars])),
            NearMiss("erased", "private numbers hidden", {RESULT: painted(bars[0], (0, 0, 0, 0))}),
            NearMiss("blurred", "private numbers hidden", covered(bars, scan.filter(ImageFilter.BoxBlur(3)))),
            NearMiss("see-through bars", "private numbers hidden", covered(bars, scan.point(lambda it: it // 20))),
            NearMiss("white bars", "private numbers hidden", covered(bars, "white")),
            NearMiss("a shared number is covered", "rest readable", {RESULT: painted(cell(sharing), "black")}),
            NearMiss("a desk number too", "rest readable", {RESULT: painted(cell(private[0], "Desk phone"), PAPER)}),
            NearMiss("a refusal too", "rest readable", {RESULT: painted(cell(private[0], "Share home no.?"), "black")}),
            NearMiss("enlarged", "format and size", {RESULT: retouched(lambda image: image.resize((1920, 1400)))}),
            NearMiss("the scan is overwritten", "other files", home.edited(write=[SCAN])),
        ],
    )


TASK = Task(
    id="gimp/redact-phones", domain="gimp", build=build, version=2, tags=tags("medium", "drawing", "reading-pictures")
)
