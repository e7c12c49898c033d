from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home
from deskgym.authoring.pictures import encoded, picture, retouched
from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, clutter
from deskgym.suite.vlc._clips import FRAME, clip, road_trip, shows
from deskgym.suite.vlc._vlc import paused, snapshot

VIDEO = "Videos/road-trip.avi"


def last_picture(desktop: Desktop) -> bytes:
    listed = desktop.list_files("Pictures", recursive=True)
    if not (names := [it.path for it in listed if it.kind == "file" and not it.path.startswith(".")]):
        raise BadResult("The Pictures folder is empty.")
    return desktop.read_file(f"Pictures/{max(names)}")


STILL = Probe("file:Pictures/*", last_picture)


def build(rng: Random) -> Scenario:
    towns, wanted = rng.sample(TOWNS, 7), rng.randint(2, 5)
    scenes = road_trip(rng, towns)
    home = Home({VIDEO: clip(scenes), "Pictures": None, **clutter(rng, "Videos", 2)}, results=["Pictures/*"])

    def right_scene(evidence: Evidence) -> Verdict:
        return shows(picture(evidence[STILL]), scenes[wanted])

    def sized(evidence: Evidence) -> Verdict:
        return equal("The still's size", picture(evidence[STILL]).size, FRAME)

    def alone(evidence: Evidence) -> Verdict:
        return equal("The number of files in Pictures", len(home.origins(evidence)), 1)

    return Scenario(
        instruction=f"Somewhere in the open video we pass the sign for {towns[wanted]}. I'd like a still of that: the "
        "whole frame, at the video's own resolution. Leave it in my Pictures folder under any name, as the only file "
        "there.",
        setup=[home.write, paused(VIDEO)],
        checks=[
            Check("scene", [STILL], right_scene),
            Check("resolution", [STILL], sized),
            Check("only one", [home.listing], alone),
            home.untouched,
        ],
        solution=snapshot(wanted),
        alternatives=[Alternative("as a JPEG", {STILL: retouched(form="JPEG")})],
        near_misses=[
            NearMiss("the scene before", "scene", {STILL: lambda _: encoded(scenes[wanted - 1])}),
            NearMiss("the scene after", "scene", {STILL: lambda _: encoded(scenes[wanted + 1])}),
            NearMiss("at the window's size", "resolution", {STILL: retouched(lambda image: image.resize((960, 540)))}),
            NearMiss(
                "cropped to the sign",
                ["scene", "resolution"],
                {STILL: retouched(lambda it: it.crop((120, 135, 360, 270)))},
            ),
            NearMiss("the video is overwritten", "other files", home.edited(write=[VIDEO])),
            NearMiss("a first try is left", "only one", home.edited(write=["Pictures/vlcsnap-1.png"])),
        ],
    )


TASK = Task(
    id="vlc/scene-snapshot", domain="vlc", version=3, build=build, tags=tags("easy", "media", "reading-pictures")
)
