from random import Random

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import equal
from deskgym.suite._tags import tags

SETTINGS = probes.file("~/.config/vlc/vlcrc")


def setting(evidence: Evidence, name: str) -> str | None:
    lines = (line.partition("=") for line in readers.text(evidence[SETTINGS]).splitlines())
    return {key: value for key, _, value in lines}.get(name)


def build(rng: Random) -> Scenario:
    prefix = f"{rng.choice(['lecture', 'harbour', 'rehearsal', 'survey', 'workshop'])}{rng.randint(10, 99)}-"

    def named(evidence: Evidence) -> Verdict:
        return equal("The prefix of snapshots", setting(evidence, "snapshot-prefix"), prefix)

    def numbered(evidence: Evidence) -> Verdict:
        return equal("Sequential numbering", setting(evidence, "snapshot-sequential") == "1", True)

    return Scenario(
        instruction=f'Set VLC up so that the names of video snapshots start with "{prefix}", followed by a '
        "sequential number in place of the date.",
        setup=[setup.start("vlc", window="VLC media player")],
        checks=[Check("prefix", [SETTINGS], named), Check("numbering", [SETTINGS], numbered)],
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
    )


TASK = Task(id="vlc/snapshot-prefix", domain="vlc", build=build, tags=tags("easy", "editing"))
