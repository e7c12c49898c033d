from random import Random

from PIL import Image

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import all_of, same_items
from deskgym.authoring.files import Home, file
from deskgym.authoring.media import mp3_tags, retagged, sounds_like
from deskgym.authoring.pictures import Changes, encoded
from deskgym.suite._tags import tags
from deskgym.suite._world import people
from deskgym.suite.gimp._photos import colour, landscape, write
from deskgym.suite.vlc._clips import titles, track
from deskgym.suite.vlc._vlc import switched_to, vlc

FOLDER, TRACKS = "Music/Ripped CD", 7
COVER = f"{FOLDER}/back-cover.png"
PATHS = [f"{FOLDER}/{number:02}.mp3" for number in range(1, TRACKS + 1)]
PROBES = [file(Home.path(path)) for path in PATHS]


def cover(rng: Random, artist: str, album: str, names: list[str]) -> Image.Image:
    image = Image.new("RGB", (760, 560), colour(rng.random(), 0.5, 0.25))
    image.paste(landscape(rng, (280, 560)), (480, 0))
    write(image, (40, 55), album, 40, "white", "lm")
    write(image, (40, 105), artist, 24, "#dddddd", "lm")
    for number, name in enumerate(names, start=1):
        write(image, (40, 135 + 50 * number), f"{number}.  {name}", 28, "white", "lm")
    return image


def build(rng: Random) -> Scenario:
    (album, stray, *names), artist = titles(rng, TRACKS + 2), people(rng, 1)[0].name
    shared = {"artist": artist, "album": album, "genre": "Folk", "date": str(rng.randint(1995, 2020))}
    right = [{"title": name, "tracknumber": str(number), **shared} for number, name in enumerate(names, start=1)]
    blank, typo, mistaken, sound = rng.sample(range(TRACKS), 4)
    wrong = {blank: f"Track {blank + 1}", typo: names[typo][:-2] + names[typo][-1], mistaken: stray}
    tracks = [track(rng, rng.randint(20, 40), it | {"title": wrong.get(n, names[n])}) for n, it in enumerate(right)]
    files = {**dict(zip(PATHS, tracks, strict=True)), COVER: encoded(cover(rng, artist, album, names))}
    home = Home(files, results=PATHS)

    def tagged(name: str, *fields: str) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            found, wanted = (
                {
                    f"track {number}'s {field}": each.get(field)
                    for number, each in enumerate(side, 1)
                    for field in fields
                }
                for side in ([mp3_tags(evidence[probe]) for probe in PROBES], right)
            )
            return same_items("The tags", found, wanted)

        return Check(name, PROBES, judge)

    def music_kept(evidence: Evidence) -> Verdict:
        return all_of(*(sounds_like(PATHS[n], evidence[PROBES[n]], tracks[n]) for n in range(TRACKS)))

    def with_tags(number: int, **changed: str) -> Changes:
        return {PROBES[number]: retagged(right[number] | changed)}

    def corrected(number: int) -> list[str]:
        return [
            f"right_click({wrong[number]!r})",
            "press('down', count=4)",  # To "Information...": this menu is not in the accessibility tree.
            "press('enter')",
            "wait(window='Media Information')",
            f"click({wrong[number]!r}, role='text', count=3)",
            f"type({names[number]!r})",
            "wait('Save Metadata')",
            "click('Save Metadata')",
            "click('Close', role='button')",
            "wait(window='Media Information', gone=True)",
        ]

    return Scenario(
        instruction="The CD that I ripped to Music/Ripped CD is loaded in VLC, and some of its tracks have wrong "
        "titles. Correct the title tags in the files so that they match the open scan of the back cover exactly. "
        "Keep the other tags and the file names as they are.",
        setup=[home.write, vlc(*PATHS), setup.start("eog", Home.path(COVER), window="back-cover")],
        checks=[
            tagged("titles", "title"),
            tagged("other tags", "tracknumber", *shared),
            Check("music kept", PROBES, music_kept),
            home.untouched,
        ],
        solution=[
            *switched_to("VLC media player", showing="Playback"),
            "hotkey('ctrl', 'l')",
            f"wait({wrong[max(wrong)]!r})",
            *(turn for number in sorted(wrong) for turn in corrected(number)),
        ],
        alternatives=[
            Alternative("written by another tag editor", with_tags(typo)),
            Alternative("a space at the end", with_tags(typo, title=f"{names[typo]} ")),
        ],
        near_misses=[
            NearMiss("the misspelling is missed", "titles", {PROBES[typo]: tracks[typo]}),
            NearMiss("in small letters", "titles", with_tags(blank, title=names[blank].lower())),
            NearMiss("with the number in it", "titles", with_tags(blank, title=f"{blank + 1}. {names[blank]}")),
            NearMiss("a right title is changed", "titles", with_tags(sound, title=stray)),
            NearMiss("the artist is overwritten", "other tags", with_tags(blank, artist=names[blank])),
            NearMiss("the other tags are lost", "other tags", {PROBES[typo]: retagged({"title": names[typo]})}),
            NearMiss("another track's music", "music kept", {PROBES[blank]: retagged(right[blank])(tracks[sound])}),
        ],
    )


TASK = Task(id="vlc/correct-tags", domain="vlc", version=3, build=build, tags=tags("medium", "media", "data-cleaning"))
