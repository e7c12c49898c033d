from collections import Counter
from collections.abc import Sequence
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal, holds, same_items
from deskgym.authoring.files import Home, file, text
from deskgym.authoring.media import playlist
from deskgym.authoring.pictures import Changes
from deskgym.suite._tags import tags
from deskgym.suite._world import people
from deskgym.suite.vlc._clips import titles, track
from deskgym.suite.vlc._vlc import vlc

SAVED = "Music/reception.m3u"
RESULT = file(Home.path(SAVED))


def build(rng: Random) -> Scenario:
    *names, first, second, third = titles(rng, 21)
    limit, artists = rng.choice([2, 3]), dict(zip((first, second, third), people(rng, 3), strict=True))
    short, long = rng.sample(range(45, 60 * limit - 2, 3), 11), rng.sample(range(60 * limit + 3, 280, 3), 7)
    albums = [*[first, second] * 3, rng.choice([first, second]), *[third] * 4, *[first, second] * 3, third]
    paths = [f"Music/Library/track{number:03}.mp3" for number in rng.sample(range(1, 200), 18)]
    seconds, title = dict(zip(paths, short + long, strict=True)), dict(zip(paths, names, strict=True))
    files = {
        path: track(rng, seconds[path], {"title": title[path], "album": album, "artist": artists[album].name})
        for path, album in sorted(zip(paths, albums, strict=True))
    }
    home, wanted = Home(files, results=[SAVED]), sorted(paths[:7], key=seconds.__getitem__)

    def chosen(evidence: Evidence) -> Verdict:
        found = Counter(playlist(evidence[RESULT], "Music"))
        return same_items("How often each track is listed", found, Counter(wanted))

    def ordered(evidence: Evidence) -> Verdict:
        lengths = [seconds[path] for path in playlist(evidence[RESULT], "Music") if path in seconds]
        return equal("The order of the lengths", lengths, sorted(lengths))

    def m3u(evidence: Evidence) -> Verdict:
        return holds(not text(evidence[RESULT]).lstrip().startswith("<"), "The playlist is in the M3U format")

    def listing(entries: Sequence[str], prefix: str = "") -> Changes:
        return {RESULT: "".join(f"{prefix}{path.removeprefix('Music/')}\n" for path in entries)}

    def with_also(path: str) -> Changes:
        return listing(sorted([*wanted, path], key=seconds.__getitem__))

    locations = "".join(f"<track><location>file://{Home.path(path)}</location></track>" for path in wanted)
    xspf = f'<playlist xmlns="http://xspf.org/ns/0/" version="1"><trackList>{locations}</trackList></playlist>'
    return Scenario(
        instruction="I've loaded my library into VLC. For the reception desk, make a playlist of just the tracks from "
        f'the albums "{first}" and "{second}" that are shorter than {limit} minutes, ordered from the shortest to the '
        "longest. Save it in the Music folder as the M3U playlist reception.m3u. Don't change the music files.",
        setup=[home.write, vlc(*files)],
        checks=[
            Check("tracks", [RESULT], chosen),
            Check("order", [RESULT], ordered),
            Check("format", [RESULT], m3u),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'l')",
            f"wait({title[max(files)]!r})",
            *(f"click({title[path]!r}, modifiers='ctrl')" for path in files if path not in wanted),
            "press('delete')",
            "click('Duration')",
            "hotkey('ctrl', 'y')",
            "wait(window='Save playlist')",
            rf"type('{Home.path(SAVED)}\n')",
            "wait(window='Save playlist', gone=True)",
        ],
        alternatives=[
            Alternative("plain relative paths", listing(wanted)),
            Alternative("absolute addresses", listing(wanted, f"file://{Home.path('Music')}/")),
            Alternative("Windows line ends", {RESULT: lambda data: data.replace(b"\n", b"\r\n")}),
        ],
        near_misses=[
            NearMiss("one is missing", "tracks", listing(wanted[1:])),
            NearMiss("one is there twice", "tracks", with_also(wanted[0])),
            NearMiss("one from the third album", "tracks", with_also(paths[7])),
            NearMiss("one is too long", "tracks", with_also(paths[11])),
            NearMiss("the whole library", "tracks", listing(sorted(paths, key=seconds.__getitem__))),
            NearMiss("paths that lead nowhere", "tracks", listing(wanted, "Music/")),
            NearMiss("longest first", "order", listing(wanted[::-1])),
            NearMiss("XSPF under the name", "format", {RESULT: xspf}),
        ],
    )


TASK = Task(id="vlc/save-playlist", domain="vlc", version=3, build=build, tags=tags("medium", "media", "organising"))
