"""What the tasks in Calc share: a workbook that is open at the start, and pieces of solutions."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from deskgym.authoring.files import Home
from deskgym.authoring.sheets import Spreadsheet
from deskgym.core.grade import Change, Probe
from deskgym.suite._office import opened
from deskgym.suite._world import clutter

MONEY, DATE = "#,##0.00", "yyyy-mm-dd"
SAVE = ("hotkey('ctrl', 's')", "wait('Save')")  # One turn. The toolbar answers once the file is written.


class Opened(Spreadsheet):
    """A workbook among other files. `setup` writes them all and opens it. `year` is that in their names."""

    def __init__(
        self,
        rng: Random,
        path: str,
        start: bytes,
        files: Mapping[str, bytes | str | None] | None = None,
        results: Sequence[str] = (),
        year: int = 2025,
        tidy: Sequence[str] = (),
    ) -> None:
        super().__init__(path, start)
        folder = posixpath.dirname(path)
        self.home = Home(
            {path: start, **clutter(rng, folder, year=year), **(files or {})}, results=[path, *results], tidy=tidy
        )
        self.setup = [self.home.write, opened(path, "A1")]


def filtered(sheet: Spreadsheet, title: str, reference: str) -> dict[Probe, Change]:
    """The change of an alternative that leaves filter buttons on a table."""
    return sheet.edited(change=lambda book: setattr(book[title].auto_filter, "ref", reference))


def folded(values: Iterable[object]) -> list[object]:
    """For text that is typed in, where capitals and spaces around it make no difference."""
    return [value.strip().casefold() if isinstance(value, str) else value for value in values]


def go(reference: str) -> list[str]:
    """Selects a cell or a range, such as `Orders.B2:B9`, through the Name Box."""
    return ["hotkey('ctrl', 'shift', 'f5')", typed(f"{reference}\n")]


def typed(text: str) -> str:
    return f"type({text!r})"


def enter(cell: str, *rows: Sequence[object]) -> list[str]:
    """Types rows of values, from a cell onwards."""
    return [*go(cell), *(typed("\t".join(map(str, row)) + "\n") for row in rows)]


def fill(reference: str, formula: str) -> list[str]:
    """Fills a range with the formula of its first cell."""
    return [*go(reference), typed(formula), "hotkey('alt', 'enter')"]


def confirm(window: str, button: str = "OK") -> list[str]:
    return [f"click({button!r}, role='push-button')", f"wait(window={window!r}, gone=True)"]


def to_calc(cell: str = "A1") -> list[str]:
    """Brings the open workbook to the front, by the dock."""
    return ["click('LibreOffice Calc', role='push-button')", f"wait({cell!r})"]
