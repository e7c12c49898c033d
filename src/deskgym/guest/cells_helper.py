"""Reads the visible cells of a Calc window through UNO, inside the agent's container.

Through AT-SPI, Calc takes five times as long and leaks 7 KiB for each cell read.
"""

import math
import socket
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, product
from typing import Any

import uno

from deskgym.guest.helpers import requests

_TABLE_ROLE, _DOCUMENT_ROLE = 58, 84
_RIGHT_TO_LEFT = 1
_TWIPS = 1440 / 2540

Span = tuple[int, int]  # Start and length, in pixels.
Pixels = dict[int | tuple[int, int], int]
# Name, text, value, whether the cursor is on it, x, y, width, height.
Cell = tuple[str, str, float | None, bool, int, int, int, int]


def connect(attempts: int = 3) -> Any:
    """LibreOffice's service manager."""
    resolver = uno.getComponentContext().ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    try:
        return resolver.resolve("uno:pipe,name=deskgym;urp;StarOffice.ServiceManager")
    except uno.getClass("com.sun.star.lang.DisposedException"):  # About one handshake in 100 breaks off.
        if attempts == 1:
            raise
        return connect(attempts - 1)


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


def _spans(sizes: dict[int, int], known: Pixels, measure: Callable[[int], Span]) -> list[Span]:
    """Of each row or column. Only a size that is not yet `known` is measured.

    Lengths come from the next start, as a merged cell is longer. The last has none, so its length holds for it alone.
    """
    *inner, (last, last_size) = sizes.items()
    for (index, size), following in zip(inner, list(sizes)[1:], strict=True):
        if size not in known:
            known[size] = measure(following)[0] - measure(index)[0]
    if (key := last_size if last_size in known else (last, last_size)) not in known:
        known[key] = measure(last)[1]
    lengths = [*(known[size] for _, size in inner), known[key]]
    return list(zip(accumulate(lengths[:-1], initial=0), lengths, strict=True))


def _twips(start: int, length: int) -> int:
    """Calc keeps twips, and gives edges in hundredths of a millimetre. A length counts both of its edges."""
    return round((start + length - 1) * _TWIPS) - round(start * _TWIPS)


def _sizes(sheet: Any, columns: list[int], rows: list[int]) -> tuple[dict[int, int], dict[int, int]]:
    """Widths and heights. One cursor walks the diagonal, since each new UNO object costs as much as ten calls."""
    widths, heights, at = {}, {}, (columns[0], rows[0])
    cursor = sheet.createCursorByRange(sheet.getCellByPosition(*at))
    for step in range(max(len(columns), len(rows))):
        column, row = columns[min(step, len(columns) - 1)], rows[min(step, len(rows) - 1)]
        cursor.gotoOffset(column - at[0], row - at[1])
        corner, size = cursor.getPropertyValues(("Position", "Size"))
        widths[column], heights[row], at = _twips(corner.X, size.Width), _twips(corner.Y, size.Height), (column, row)
    return widths, heights


def _corner(table: Any) -> tuple[int, int]:
    point = table.getLocationOnScreen()
    return point.X, point.Y


def _mirrored(frame: Any) -> bool:
    return bool(frame.Controller.ActiveSheet.TableLayout == _RIGHT_TO_LEFT)


def _panes(frame: Any) -> list[Any]:
    """Their tables, in the controller's order."""
    sign = -1 if _mirrored(frame) else 1
    return sorted(_tables(frame.ComponentWindow), key=lambda it: (sign * (at := _corner(it))[0], at[1]))


def _bounds(table: Any, row: int, column: int) -> Any:
    if not (box := table.getAccessibleCellAt(row, column).getBounds()).Width:
        raise LookupError("The sheet scrolled while it was measured.")
    return box


def _offsets(frame: Any) -> list[tuple[int, int]]:
    """Where each pane lies, seen from the last. A frozen or split sheet has two or four."""
    if frame.Controller.Count == 1:
        return [(0, 0)]
    corners = list(map(_corner, _panes(frame)))
    return [(x - corners[-1][0], y - corners[-1][1]) for x, y in corners]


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
    """Remembers how many pixels each width and height takes, because measuring a cell leaks too."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int, bool], tuple[Pixels, Pixels]] = defaultdict(lambda: ({}, {}))

    def cells(self, title: str) -> list[Cell]:
        """In reading order, placed from the corner of the last pane."""
        frames = connect().createInstance("com.sun.star.frame.Desktop").Frames
        frame = next(frame for frame in frames if frame.Title == title)
        cells = (cell for pane, offset in enumerate(_offsets(frame)) for cell in self._pane(frame, pane, *offset))
        return sorted(cells, key=lambda cell: (cell[5], cell[4]))

    def _measure(self, frame: Any, pane: int, columns: list[int], rows: list[int]) -> tuple[list[Span], list[Span]]:
        sheet, mirrored = frame.Controller.ActiveSheet, _mirrored(frame)
        table = cache(lambda: _panes(frame)[pane])

        def of_column(column: int) -> Span:
            box = _bounds(table(), rows[0], column)
            return -box.X if mirrored else box.X, box.Width  # In a mirrored sheet, X is the right edge.

        def of_row(row: int) -> Span:
            box = _bounds(table(), row, columns[0])
            return box.Y, box.Height

        widths, heights = self._known[frame.Title, frame.Controller.ZoomValue, mirrored]
        of_columns, of_rows = _sizes(sheet, columns, rows)
        across = _spans(of_columns, widths, of_column)
        if mirrored:
            right = table().getSize().Width
            across = [(right - x - width, width) for x, width in across]
        return across, _spans(of_rows, heights, of_row)

    def _pane(self, frame: Any, pane: int, left: int, top: int) -> Iterator[Cell]:
        view = frame.Controller
        if not (content := _content(view, pane)):
            return
        columns, rows = (sorted(set(axis)) for axis in zip(*content, strict=True))
        across, down = self._measure(frame, pane, columns, rows)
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
