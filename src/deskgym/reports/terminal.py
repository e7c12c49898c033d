"""Reports in a terminal."""

from collections.abc import Sequence

from rich import box
from rich.table import Table

from deskgym.core.terminal import console, printable
from deskgym.reports.document import Chapter, Section


def _table(section: Section) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for place, heading in enumerate(section.headings):
        table.add_column(printable(heading or section.title), justify="right" if place else "left", overflow="fold")
    for row in section.rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    return table


def show(chapters: Sequence[Chapter], *, details: bool = True) -> None:
    """What matters most comes last, where it stays in sight."""
    out = console()
    for chapter in [*chapters[1:], *chapters[:1]]:
        out.print(printable(f"{chapter.title}: {chapter.subtitle}"), soft_wrap=True)
        for section in (each for each in reversed(chapter.sections) if details or not each.detail):
            if section.rows:
                out.print(_table(section))
            for line in section.lines:
                out.print(printable(line), style="bold" if section is chapter.sections[0] else None, soft_wrap=True)
