"""Reads the visible cells of a Calc window through UNO, inside the agent's container.

Through AT-SPI, Calc takes five times as long and leaks 7 KiB for each cell read.
"""

import math
import socket
from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any

import uno

from deskgym.guest.helpers import requests

_TABLE_ROLE, _DOCUMENT_ROLE = 58, 84

Places = list[tuple[int, int]]
# Name, text, value, whether the cursor is on it, x, y, width, height.
Cell = tuple[str, str, float | None, bool, int, int, int, int]


def _tables(accessible: Any) -> Iterator[Any]:
    if not (context := accessible and accessible.getAccessibleContext()):  # A bar that was closed leaves such a child.
        return
    role = context.getAccessibleRole()
    if role == _TABLE_ROLE:
        yield context
    elif role == _DOCUMENT_ROLE:
        yield from _tables(context.getAccessibleChild(0))
    else:
        for index in range(context.getAccessibleChildCount()):
            yield from _tables(context.getAccessibleChild(index))


def _spans(starts: list[int], last_length: int) -> Places:
    """Start and length of each row or column. Lengths come from the next start, as a merged cell is longer."""
    return [(start, end - start) for start, end in pairwise([*starts, starts[-1] + last_length])]


def _corner(table: Any) -> tuple[int, int]:
    point = table.getLocationOnScreen()
    return point.X, point.Y


def _offsets(frame: Any) -> list[tuple[int, int]]:
    """Where each pane lies, seen from the last. A frozen or split sheet has two or four."""
    if frame.Controller.Count == 1:
        return [(0, 0)]
    corners = sorted(map(_corner, _tables(frame.ComponentWindow)))
    return [(x - corners[-1][0], y - corners[-1][1]) for x, y in corners]


def _measure(frame: Any, pane: int, columns: list[int], rows: list[int]) -> tuple[Places, Places]:
    table = sorted(_tables(frame.ComponentWindow), key=_corner)[pane]
    across = [table.getAccessibleCellAt(rows[0], column).getBounds() for column in columns]
    down = [table.getAccessibleCellAt(row, columns[0]).getBounds() for row in rows]
    return _spans([box.X for box in across], across[-1].Width), _spans([box.Y for box in down], down[-1].Height)


def _content(view: Any, pane: int) -> dict[tuple[int, int], tuple[str, float]]:
    """Text and number by column and row, without those that are hidden."""
    # A chart's data source is the only call that gives a whole range as it is displayed.
    source = view.Model.createInstance("com.sun.star.chart2.data.DataProvider")
    content: dict[tuple[int, int], tuple[str, float]] = {}
    for block in view.getByIndex(pane).getReferredCells().queryVisibleCells():
        at = block.RangeAddress
        data = source.createDataSequenceByRangeRepresentation(source.convertRangeFromXML(block.AbsoluteName))
        addresses = product(range(at.StartColumn, at.EndColumn + 1), range(at.StartRow, at.EndRow + 1))
        values = zip(data.getTextualData(), data.getNumericalData(), strict=True)
        content |= dict(zip(addresses, values, strict=True))
    return content


def _cursor(view: Any) -> tuple[int, int]:
    """The view data has the zoom, the active sheet, a bar's width, and then each sheet's cursor first."""
    _, sheet, _, *sheets = view.getViewData().split(";")
    column, row, *_ = sheets[int(sheet)].replace("+", "/").split("/")
    return int(column), int(row)


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


class Reader:
    """Remembers each pane's geometry while the sheet's stays the same, because measuring leaks a little too."""

    def __init__(self) -> None:
        self._geometry: dict[tuple[str, int], tuple[object, tuple[Places, Places]]] = {}

    def cells(self, title: str) -> list[Cell]:
        """In reading order, placed from the corner of the bottom right pane."""
        resolver = uno.getComponentContext().ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
        services = resolver.resolve("uno:pipe,name=deskgym;urp;StarOffice.ServiceManager")
        frames = services.createInstance("com.sun.star.frame.Desktop").Frames
        frame = next(frame for frame in frames if frame.Title == title)
        cells = (cell for pane, offset in enumerate(_offsets(frame)) for cell in self._pane(frame, pane, *offset))
        return sorted(cells, key=lambda cell: (cell[5], cell[4]))

    def _pane(self, frame: Any, pane: int, left: int, top: int) -> Iterator[Cell]:
        view = frame.Controller
        if not (content := _content(view, pane)):
            return
        columns, rows = (sorted(set(axis)) for axis in zip(*content, strict=True))
        column, row = view.ActiveSheet.Columns.getByIndex, view.ActiveSheet.Rows.getByIndex
        layout = (view.ZoomValue, [(at, column(at).Width) for at in columns], [(at, row(at).Height) for at in rows])
        if self._geometry.get(key := (frame.Title, pane), (None,))[0] != layout:
            self._geometry[key] = layout, _measure(frame, pane, columns, rows)
        across, down = self._geometry[key][1]
        cursor = _cursor(view)
        for (r, (y, height)), (c, (x, width)) in product(
            zip(rows, down, strict=True), zip(columns, across, strict=True)
        ):
            text, number = content[c, r]
            value = number if math.isfinite(number) else None
            yield f"{_letters(c)}{r + 1}", text, value, (c, r) == cursor, left + x, top + y, width, height


def main() -> None:
    reader = Reader()
    for daemon in requests(socket.socket(fileno=0)):
        daemon.send(reader.cells(daemon.receive()))


if __name__ == "__main__":
    main()
