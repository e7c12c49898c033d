from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.settings import Gnome
from deskgym.suite._tags import tags
from deskgym.suite.system._desktop import DESKTOP, FAVOURITES, PREFERENCES

STAPLES = ("google-chrome.desktop", "org.gnome.Nautilus.desktop", "org.gnome.Terminal.desktop")
PINNED = {
    "thunderbird.desktop": ("Thunderbird", "the mail program"),
    "vlc.desktop": ("VLC media player", "the video player"),
    "libreoffice-writer.desktop": ("LibreOffice Writer", "the word processor"),
    "libreoffice-calc.desktop": ("LibreOffice Calc", "the spreadsheet program"),
    "libreoffice-impress.desktop": ("LibreOffice Impress", "the presentation program"),
    "code.desktop": ("Visual Studio Code", "the code editor"),
}
UNPINNED = {
    "org.gnome.FileRoller.desktop": "Archive Manager",
    "org.gnome.Evince.desktop": "Document Viewer",
    "org.gnome.eog.desktop": "Image Viewer",
    "libreoffice-draw.desktop": "LibreOffice Draw",
}


def build(rng: Random) -> Scenario:
    start = rng.sample([*STAPLES, *PINNED], 9)
    unused = rng.sample(list(PINNED), 2)
    *needed, unwanted = rng.sample(list(UNPINNED), 3)
    kept = [app for app in start if app not in unused]
    gnome = Gnome(PREFERENCES, {FAVOURITES: repr(start)})

    def dock(name: str, among: list[str] | None, wanted: list[str]) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            apps = gnome.values(evidence)[FAVOURITES]
            if among is None:
                return equal("The rest of the dock", [app for app in apps if app not in unused + needed], wanted)
            return equal(f"Of {' and '.join(among)}, what is pinned", [app for app in among if app in apps], wanted)

        return Check(name, [gnome.probe], judge)

    def pin(name: str) -> list[str]:
        return [
            "hotkey('super', 's')",
            "wait('Overview')",
            f"type({name!r})",
            f"wait({name!r}, role='push-button')",
            f"right_click({name!r}, role='push-button')",
            "wait('Pin to Dash')",
            "click('Pin to Dash')",
            "hotkey('super', 's')",
            "wait('Overview', gone=True)",
        ]

    def unpin(name: str) -> list[str]:
        return [f"right_click({name!r})", "wait('Unpin')", "click('Unpin')", f"wait({name!r}, gone=True)"]

    return Scenario(
        instruction=f"I never use {PINNED[unused[0]][1]} or {PINNED[unused[1]][1]}, so take them off the dock. I keep "
        f"having to search for {UNPINNED[needed[0]]} and {UNPINNED[needed[1]]}: pin those two. The other icons should "
        "stay, in their present order.",
        setup=[gnome.write],
        checks=[
            dock("unpinned", unused, []),
            dock("pinned", needed, needed),
            dock("other icons", None, kept),
            gnome.untouched([FAVOURITES]),
        ],
        solution=[
            *(turn for app in unused for turn in unpin(PINNED[app][0])),
            *(turn for app in needed for turn in pin(UNPINNED[app])),
        ],
        alternatives=[Alternative("pinned at the top", gnome.edited({FAVOURITES: needed[::-1] + kept}))],
        near_misses=[
            NearMiss("one is still there", "unpinned", gnome.edited({FAVOURITES: kept + unused[:1] + needed})),
            NearMiss("one is not pinned", "pinned", gnome.edited({FAVOURITES: kept + needed[:1]})),
            NearMiss(
                "a launcher that does not exist",
                ["pinned", "other icons"],
                gnome.edited({FAVOURITES: [*kept, needed[0], "viewer.desktop"]}),
            ),
            NearMiss("a third is pinned", "other icons", gnome.edited({FAVOURITES: [*kept, *needed, unwanted]})),
            NearMiss("a third is unpinned", "other icons", gnome.edited({FAVOURITES: kept[1:] + needed})),
            NearMiss("the order is changed", "other icons", gnome.edited({FAVOURITES: kept[::-1] + needed})),
            NearMiss(
                "the dark style is on",
                "other settings",
                gnome.edited({f"{DESKTOP}interface/color-scheme": "prefer-dark"}),
            ),
        ],
    )


TASK = Task(
    id="system/tidy-dock",
    needs=frozenset({"linux", "gnome"}),
    domain="system",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("easy", "settings", terminal=True),
)
