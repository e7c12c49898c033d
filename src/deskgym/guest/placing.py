"""Where each accessible node really shows: inside its scrolled area and the screen, and under which windows."""

from collections.abc import Sequence
from typing import NamedTuple

from deskgym.guest.atspi import Box, Node

# Parent's index, role, name, text, value, states, box, covered.
Row = tuple[int | None, str, str, str, float | None, tuple[str, ...], Box | None, bool]

_CLIPPING = frozenset(
    {"scroll-pane", "viewport", "document-web", "document-text", "document-presentation", "tree", "tree-table"}
)
_POPUPS = frozenset({"menu", "popup-menu", "window", "dialog", "frame", "tool-tip"})
_SHELL = "gnome-shell"
_SHELL_COVERS = frozenset({"popup-menu", "glass-pane", "dialog", "notification"})


class Window(NamedTuple):
    id: int
    title: str
    wm_class: str
    box: Box
    """Without the shadow that a window may draw around itself."""
    active: bool
    hidden: bool
    pid: int
    modal: bool = False


def _common(one: Box | None, other: Box | None) -> Box | None:
    if one is None or other is None:
        return None
    x, y = max(one[0], other[0]), max(one[1], other[1])
    width = min(one[0] + one[2], other[0] + other[2]) - x
    height = min(one[1] + one[3], other[1] + other[3]) - y
    return (x, y, width, height) if width > 0 and height > 0 else None


def _around(one: Box, other: Box) -> Box:
    x, y = min(one[0], other[0]), min(one[1], other[1])
    return x, y, max(one[0] + one[2], other[0] + other[2]) - x, max(one[1] + one[3], other[1] + other[3]) - y


def _under(box: Box | None, over: Sequence[Box]) -> bool:
    return bool(box and any(_common((box[0] + box[2] // 2, box[1] + box[3] // 2, 1, 1), each) for each in over))


def window_of(top: Node, pid: int, windows: Sequence[Window]) -> Window | None:
    """No toolkit says which X window a node is. Of its process's windows, this takes the most alike."""
    if top.box is None:
        return None
    box = top.box

    def unlikeness(window: Window) -> tuple[bool, int]:
        return window.title != top.name, sum(abs(a - b) for a, b in zip(window.box, box, strict=True))

    return min((window for window in reversed(windows) if window.pid == pid), key=unlikeness, default=None)


class _Flattener:
    def __init__(self, screen: Box) -> None:
        self.rows: list[Row] = []
        self._screen = screen

    def add(
        self, node: Node, parent: int | None, clip: Box | None, shift: tuple[int, int], over: Sequence[Box]
    ) -> None:
        clip = self._screen if node.role in _POPUPS else clip
        box = node.box and _common((node.box[0] + shift[0], node.box[1] + shift[1], *node.box[2:]), clip)
        covered = _under(box, over)
        index = len(self.rows)
        self.rows.append((parent, node.role, node.name, node.text, node.value, node.states, box, covered))
        for child in node.children:
            self.add(child, index, box if node.role in _CLIPPING else clip, shift, over)


def flatten(
    applications: Sequence[tuple[Node, int, bool]], windows: Sequence[Window], size: tuple[int, int]
) -> list[Row]:
    """Each application comes with its process id, and whether its boxes are relative to their window."""
    screen = (0, 0, *size)
    flat = _Flattener(screen)
    for application, pid, relative in applications:
        index = len(flat.rows)
        flat.rows.append((None, application.role, application.name, "", None, application.states, None, False))
        for top in application.children:
            # A bare `window` is a pop-up, which the window manager does not know and which nothing covers.
            window = None if top.role == "window" else window_of(top, pid, windows)
            if window and window.hidden:
                continue
            above = windows[windows.index(window) + 1 :] if window else ()
            shift = window.box[:2] if window and relative else (0, 0)
            flat.add(top, index, screen, shift, [each.box for each in above if not each.hidden])
    return _under_shell(_under_menus(flat.rows))


def _under_shell(rows: list[Row]) -> list[Row]:
    """Mark what GNOME Shell's menus, overview, dialogs and notifications cover.

    They lie over every window, and over the parts of the shell that come before them in the tree.
    """
    in_shell: set[int] = set()
    covers: dict[int, Box] = {}
    for index, (parent, role, name, *_, box, _) in enumerate(rows):
        if parent in in_shell or (parent is None and name == _SHELL):
            in_shell.add(index)
            if box and role in _SHELL_COVERS:
                covers[index] = box

    def covered(index: int, row: Row) -> bool:
        return row[7] or _under(row[6], [box for at, box in covers.items() if at > index or index not in in_shell])

    return [(*row[:7], covered(index, row)) for index, row in enumerate(rows)] if covers else rows


def _under_menus(rows: list[Row]) -> list[Row]:
    """An open menu lies over everything else, other windows included."""
    inside: set[int] = set()
    areas: dict[int, Box] = {}
    for index, (parent, role, *_, box, _) in enumerate(rows):
        if parent in inside:
            inside.add(index)
        if parent is not None and box and "menu" in role and rows[parent][1] in ("menu", "popup-menu"):
            inside.add(index)
            areas[parent] = _around(areas.get(parent, box), box)
    return [
        (*row[:7], index not in inside and (row[7] or _under(row[6], list(areas.values()))))
        for index, row in enumerate(rows)
    ]
