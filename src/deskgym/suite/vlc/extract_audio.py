from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.files import Home, file
from deskgym.authoring.media import is_mp3, retagged, sounds_like
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS, clutter
from deskgym.suite.gimp._photos import landscapes, write
from deskgym.suite.vlc._clips import FRAME, clip, sound, tune
from deskgym.suite.vlc._vlc import vlc

MP3 = "Music/jingle.mp3"
RESULT = file(Home.path(MP3))


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    product, other = rng.sample(PROJECTS, 2)
    seconds, files = rng.randint(9, 13), {}
    tunes = {product: tune(rng, seconds), other: tune(rng, seconds)}
    for name, scene in zip(tunes, landscapes(rng, FRAME, 2), strict=True):
        write(scene, (240, 135), f"{name} by Northgate", 40, "white")
        files[f"Videos/{name} advert.avi"] = clip([scene], tunes[name] if feasible or name == other else (), seconds)
    video = f"Videos/{product} advert.avi"
    home = Home({**files, **clutter(rng, "Videos", 2), "Music": None}, results=[MP3])
    instruction = (
        f"We want the jingle of the {product} advert in my Videos folder as hold music for the phones. Save that "
        "video's whole sound track, without the picture, as the MP3 file Music/jingle.mp3. Leave the videos unchanged."
    )
    steps = [home.write, vlc()]
    if not feasible:
        return Scenario(
            instruction=instruction, setup=steps, feasible=False, checks=[home.absent("no file", MP3), home.untouched]
        )

    def same_sound(evidence: Evidence) -> Verdict:
        return sounds_like("The sound", evidence[RESULT], sound(tunes[product], "WAV"), slack=0.5)

    return Scenario(
        instruction=instruction,
        setup=steps,
        checks=[
            Check("an MP3 file", [RESULT], lambda evidence: is_mp3("The file", evidence[RESULT])),
            Check("the whole jingle", [RESULT], same_sound),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'r')",
            "wait(window='Open Media')",
            "click('Add...')",
            "wait(window='Select one')",
            rf"type('{Home.path(video)}\n')",
            "wait(window='Select one', gone=True)",
            "click('Convert / Save')",
            "wait('Destination file:')",
            "click('', role='combo-box')",
            r"type('Audio - MP3\n')",
            "click('Browse')",
            "wait(window='Save file')",
            rf"type('{Home.path(MP3)}\n')",
            "wait(window='Save file', gone=True)",
            "click('Start')",
            "wait(window='Convert', gone=True)",
        ],
        alternatives=[
            Alternative("at a telephone's quality", {RESULT: lambda _: sound(tunes[product])}),
            Alternative("a failed try is left", home.edited(write=[f"{MP3}.mp3"])),
            Alternative("with a title", {RESULT: retagged({"title": "Jingle"})}),
        ],
        near_misses=[
            NearMiss("the video is renamed", ["an MP3 file", "the whole jingle"], {RESULT: files[video]}),
            NearMiss("WAV under the name", "an MP3 file", {RESULT: lambda _: sound(tunes[product], "WAV")}),
            NearMiss("the other advert", "the whole jingle", {RESULT: lambda _: sound(tunes[other])}),
            NearMiss("the end is missing", "the whole jingle", {RESULT: lambda _: sound(tunes[product][:-5])}),
            NearMiss("the video is overwritten", "other files", home.edited(write=[video])),
        ],
    )


TASK = Task(
    id="vlc/extract-audio",
    domain="vlc",
    version=3,
    build=build,
    tags=tags("medium", "media", "export", terminal=True, twin=True),
)
