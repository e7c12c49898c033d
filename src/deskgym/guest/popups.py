"""GTK 2 and GTK 4 misreport their menus. The X windows that hold the menus tell the truth."""

from collections.abc import Iterator, Sequence

from deskgym.guest.atspi import GTK2, Box, Node
from deskgym.guest.placing import Window, window_of

_BORDER = 8  # The most pixels between a menu's edge and its items.


def _below(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield child
        yield from _below(child)


def _holds(popup: Box, item: Box) -> bool:
    x, y, width, height = popup
    return 0 <= item[0] - x <= _BORDER and 0 <= width - item[2] <= 2 * _BORDER and y <= item[1] < y + height


def _hide_closed(application: Node, popups: Sequence[Box]) -> None:
    """In GTK 2, the items of a menu that was open once keep their places."""
    for node in _below(application):
        if node.role == "menu" and not any(
            item.box and _holds(popup, item.box) for item in node.children for popup in popups
        ):
            for item in _below(node):
                item.box, item.states = None, tuple(state for state in item.states if state != "showing")


def _move_open(top: Node, window: Box, popups: Sequence[Box]) -> None:
    """GTK 4 gives a pop-up its true size, and the place of the widget that owns it."""
    for node in _below(top):
        for x, y, *size in popups:
            if node.box and list(node.box[2:]) == size:
                right, down = x - window[0] - node.box[0], y - window[1] - node.box[1]
                for each in (node, *_below(node)):
                    each.box = each.box and (each.box[0] + right, each.box[1] + down, *each.box[2:])
                node.role = "menu" if node.role == "menu" else "window"


def mend(application: Node, toolkit: str, pid: int, popups: Sequence[Box], windows: Sequence[Window]) -> None:
    """`popups` are those of the application's process."""
    if toolkit == GTK2:
        _hide_closed(application, popups)
        return
    for top in application.children:
        if window := window_of(top, pid, windows):
            _move_open(top, window.box, popups)
