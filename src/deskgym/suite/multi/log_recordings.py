from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.sheets import Book, block, same_rows, xlsx
from deskgym.suite._tags import tags
from deskgym.suite.calc._calc import SAVE, Opened, enter, folded
from deskgym.suite.vlc._clips import titles, track
from deskgym.suite.vlc._vlc import switched_to, vlc

PATH, SHEET = "Documents/recordings-log.xlsx", "Log"
SERIES = ("Field notes", "Staff stories", "Walking tours")
LOGGED, NEW = 14, 10


def build(rng: Random) -> Scenario:
    lengths = rng.sample(range(65, 280, 3), LOGGED + NEW)
    rows = [(title, rng.choice(SERIES), it) for title, it in zip(titles(rng, LOGGED + NEW), lengths, strict=True)]
    logged, new = rows[:LOGGED], rows[LOGGED:]
    kept = rng.sample([*logged[-5:], *new], NEW + 5)
    files = {
        f"Music/Recordings/REC{101 + number}.mp3": track(rng, seconds, {"title": title, "album": series})
        for number, (title, series, seconds) in enumerate(kept)
    }
    log = Opened(rng, PATH, xlsx({SHEET: [("Title", "Series (album)", "Length in seconds"), *logged]}), files)
    first, last = LOGGED + 2, LOGGED + NEW + 1
    area = f"{SHEET}!A{first}:C999"

    def added(book: Book) -> Verdict:
        return same_rows([folded(it) for it in book.rows(area).values()], [folded(it) for it in new], tolerance=1)

    def row(number: int, *values: object) -> dict[str, object]:
        return block(f"{SHEET}!A{number}", [values])

    title, series, seconds = new[0]
    return Scenario(
        instruction="The recordings in Music/Recordings are loaded in VLC, and only some of them are in "
        "recordings-log.xlsx yet. Add a row below the others for each one that is missing, with its title, its series "
        "and its length in whole seconds. Leave the existing rows alone, and save the log.",
        setup=[*log.setup, vlc(*files)],
        checks=[log.check("new recordings", added), log.unchanged(area), log.home.untouched],
        solution=[
            "hotkey('ctrl', 'l')",
            f"wait({kept[-1][0]!r})",
            *switched_to("LibreOffice Calc", showing="A1"),
            *enter(f"A{first}", *new),
            SAVE,
        ],
        alternatives=[
            Alternative("in another order", log.edited(block(f"{SHEET}!A{first}", new[::-1]))),
            Alternative("by a formula", log.edited(row(first, title, series, f"={seconds // 60}*60+{seconds % 60}"))),
            Alternative("with a space after it", log.edited(row(first, f"{title} "))),
            Alternative("rounded up", log.edited(row(first, title, series, seconds + 1))),
        ],
        near_misses=[
            NearMiss("one is missing", "new recordings", log.edited(row(last, None, None, None))),
            NearMiss("one is logged again", "new recordings", log.edited(row(last + 1, *logged[-1]))),
            NearMiss("a file's name as the title", "new recordings", log.edited(row(first, "REC101.mp3"))),
            NearMiss("the length as a time", "new recordings", log.edited(row(first, title, series, seconds / 86400))),
            NearMiss("the length as text", "new recordings", log.edited(row(first, title, series, f"{seconds} s"))),
            NearMiss("no series", "new recordings", log.edited(row(first, title, None))),
            NearMiss(
                "minutes and seconds run together",
                "new recordings",
                log.edited(row(first, title, series, seconds // 60 * 100 + seconds % 60)),
            ),
        ],
    )


TASK = Task(
    id="multi/log-recordings", domain="multi", version=3, build=build, tags=tags("medium", "media", "data-entry")
)
