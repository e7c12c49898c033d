from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring import setup
from deskgym.authoring.media import vlc_edited, vlc_has
from deskgym.suite._tags import tags

NEIGHBOURS = ("snapshot-format", "snapshot-path", "snapshot-preview", "video", "fullscreen", "video-deco")


def build(rng: Random) -> Scenario:
    prefix = f"{rng.choice(['lecture', 'harbour', 'rehearsal', 'survey', 'workshop'])}{rng.randint(10, 99)}-"

    return Scenario(
        instruction=f'Set VLC up so that the names of video snapshots start with "{prefix}", followed by a '
        "sequential number in place of the date.",
        setup=[setup.start("vlc", window="VLC media player")],
        checks=[
            vlc_has("prefix", {"snapshot-prefix": prefix}),
            vlc_has("numbering", {"snapshot-sequential": "1"}),
            vlc_has("other video settings", dict.fromkeys(NEIGHBOURS)),
        ],
        solution=[
            "hotkey('ctrl', 'p')",
            "wait(window='Preferences')",
            "click('Video', role='check-box')",
            "click('Prefix')",
            "hotkey('ctrl', 'a')",
            f"type({prefix!r})",
            "click('Sequential numbering')",
            "click('Save')",
        ],
        alternatives=[
            Alternative("the full list of preferences is left showing", vlc_edited({"qt-advanced-pref": "1"}))
        ],
        near_misses=[
            NearMiss("without the dash", "prefix", vlc_edited({"snapshot-prefix": prefix[:-1]})),
            NearMiss("added to the old prefix", "prefix", vlc_edited({"snapshot-prefix": f"vlcsnap-{prefix}"})),
            NearMiss("in quotation marks", "prefix", vlc_edited({"snapshot-prefix": f'"{prefix}"'})),
            NearMiss("as the scene filter's", "prefix", vlc_edited({"snapshot-prefix": None, "scene-prefix": prefix})),
            NearMiss("still dated", "numbering", vlc_edited({"snapshot-sequential": None})),
            NearMiss("the format is changed too", "other video settings", vlc_edited({"snapshot-format": "jpg"})),
        ],
    )


TASK = Task(id="vlc/snapshot-prefix", domain="vlc", build=build, version=2, tags=tags("easy", "settings"))
