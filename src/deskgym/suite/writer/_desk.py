"""What the tasks on a text document share: its place among the user's files, and the turns of common gestures."""

from collections.abc import Mapping, Sequence
from posixpath import dirname
from random import Random

from deskgym.authoring.documents import DocumentFile
from deskgym.authoring.files import Home
from deskgym.core.grade import Change, Probe
from deskgym.suite._office import opened
from deskgym.suite._world import clutter
from deskgym.suite.writer._papers import Block, paper

SAVE = ["hotkey('ctrl', 's')", "wait('Save')"]  # The toolbar answers once the file is written.


class Desk(DocumentFile):
    """A document among clutter and `beside` it, which `setup` opens in Writer. `results` are further results."""

    def __init__(
        self,
        rng: Random,
        path: str,
        start: bytes,
        *,
        beside: Mapping[str, bytes | str] | None = None,
        results: Sequence[str] = (),
    ) -> None:
        super().__init__(Home.path(path))
        files = {path: start, **clutter(rng, dirname(path)), **(beside or {})}
        self.home = Home(files, results=[path, *results])
        self.setup = [self.home.write, opened(path)]

    def holding(self, blocks: Sequence[Block], *, header: str = "", footer: str = "") -> dict[Probe, Change]:
        """The changes of a near miss or an alternative, in which the document is made anew."""
        return {self.probe: lambda _: paper(blocks, header=header, footer=footer)}


def find(text: str) -> list[str]:
    """Selects the next occurrence of `text`."""
    return ["hotkey('ctrl', 'f')", "wait('Find Next')", f"type({text + chr(10)!r})", "press('esc')"]


def retype(old: str, new: str) -> list[str]:
    """Types over the next occurrence of `old`."""
    return [*find(old), f"type({new!r})"]


def export_as(path: str) -> list[str]:
    """Finishes the dialog that asks where a PDF goes."""
    return [
        "wait('Create Folder')",
        "hotkey('ctrl', 'a')",
        f"type({Home.path(path) + chr(10)!r})",
        "wait(window='Export', gone=True)",
    ]


def switch_to(application: str) -> list[str]:
    """Raises an application from the dock, and waits for a button that the others do not have."""
    button = {"LibreOffice Writer": "Footnote", "LibreOffice Calc": "Sort Ascending", "Google Chrome": "Reload"}
    return [f"click({application!r}, role='push-button')", f"wait({button[application]!r})"]
