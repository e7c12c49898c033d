"""A task with a dialog on its way. If the file is there already, a second dialog asks whether to replace it."""

from deskgym import Check, Scenario, Task
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import equal

FINAL = probes.file("~/Documents/final.txt")


def saving(files):
    return Scenario(
        instruction="Save the open draft as final.txt.",
        setup=[
            setup.write_files({"Documents/draft.txt": "The draft.\n"} | files),
            setup.start("gedit", "Documents/draft.txt", window="draft.txt"),
        ],
        checks=[Check("saved", [FINAL], lambda found: equal("The text", readers.text(found[FINAL]), "The draft.\n"))],
    )


def _plain(rng):
    return saving({})


def _taken(rng):
    return saving({"Documents/final.txt": "An old one.\n"})


PLAIN = Task(id="test/plain", domain="test", build=_plain)
TAKEN = Task(id="test/taken", domain="test", build=_taken)
