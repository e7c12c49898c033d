"""Puts right what LibreOffice 7.4 gets wrong in its accessibility tree."""

from collections.abc import Iterator

from deskgym.core.errors import GuestError
from deskgym.guest import atspi
from deskgym.guest.atspi import Ask, Node
from deskgym.guest.deadline import Deadline
from deskgym.guest.helpers import Helper

_CELL_STATES = ("enabled", "sensitive", "showing", "transient", "visible")
_MAX_CELLS = 50_000


def _below(node: Node) -> Iterator[tuple[Node, Node]]:
    for child in node.children:
        yield node, child
        yield from _below(child)


def wraps_window(node: Node, parent: Node) -> bool:
    """A menu bar in such a node is a twin of the real one, which is GTK's, at places where nothing is."""
    return bool(node.role == "root-pane" and node.box and parent.box and node.box[2:] == parent.box[2:])


def mend(ask: Ask, application: Node, cells: Helper, deadline: Deadline) -> None:
    for frame in application.children:
        tables = []
        for parent, node in list(_below(frame)):
            if node.box and parent.box and wraps_window(node, parent):
                node.children = [child for child in node.children if child.role != "menu-bar"]
                _move_down(ask, node, parent.box[1] - node.box[1])
            elif node.role == "table" and parent.role == "document-spreadsheet" and "showing" in node.states:
                tables.append(node)
        if tables:
            _add_cells(sorted(tables, key=lambda table: table.box or ()), frame.name, cells, deadline)


def _move_down(ask: Ask, pane: Node, distance: int) -> None:
    """Its own widgets' places leave out the menu bar's height. The GTK widgets among them are right."""
    level = [pane] if distance else []
    while level:
        for node in level:
            node.box = node.box and (node.box[0], node.box[1] + distance, *node.box[2:])
        level = [child for node in level for child in node.children]
        panels = [node for node in level if node.role == "panel"]
        replies = ask([(node.path, atspi.ATTRIBUTES) for node in panels])
        gtk = {node.path for node, pairs in zip(panels, replies, strict=True) if ["toolkit", "gtk"] in (pairs or ())}
        level = [node for node in level if node.path not in gtk]


def _add_cells(tables: list[Node], title: str, cells: Helper, deadline: Deadline) -> None:
    """If the helper fails, the tables stay marked as incomplete.

    A frozen or split sheet has a table for each pane, but Calc denies that the upper ones are showing. So all
    cells go to the bottom right one.
    """
    try:
        with cells.conversation(deadline) as helper:
            found = helper.exchange(title)
    except GuestError:
        return
    left, top, *_ = tables[-1].box or (0, 0)
    for name, text, value, focused, x, y, width, height in found[:_MAX_CELLS]:
        box = left + int(x), top + int(y), int(width), int(height)
        states = (*_CELL_STATES, "focused") if focused else _CELL_STATES
        number = None if value is None else float(value)
        tables[-1].children.append(Node("", "table-cell", str(name), str(text)[: atspi.MAX_TEXT], number, states, box))
    for table in tables:
        table.states = tuple(state for state in table.states if state != "incomplete")
