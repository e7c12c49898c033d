"""A walk that reads all that an application says of its nodes, the hidden ones included."""

import time
from collections.abc import Sequence
from typing import Any

from deskgym.guest import atspi, libreoffice
from deskgym.guest.atspi import Ask, Box, Node, each
from deskgym.guest.dbus import get, method
from deskgym.guest.placing import Window, window_of

# Parent's index, role, name, text, states, box, details.
Row = tuple[int | None, str, str, str, tuple[str, ...], Box | None, dict[str, Any]]

_MAX_DEPTH = 100
_MAX_ACTIONS = 32
_MAX_CHARACTERS = 20 << 20
_MAX_NODES = 100_000
_BATCH = 400
_HIDDEN_SECONDS = 5  # Half of what an application may take.

_PREFIX = "org.a11y.atspi."
_ACTIONS = method(_PREFIX + "Action", "GetActions")
_VALUES = {
    key: get(_PREFIX + "Value", name)
    for key, name in [
        ("current", "CurrentValue"),
        ("minimum", "MinimumValue"),
        ("maximum", "MaximumValue"),
        ("increment", "MinimumIncrement"),
    ]
}


class Walk:
    """For one reading of the desktop, whose size it bounds.

    What shows is read first, so that a long web page can cost only hidden nodes. Their parent is then `incomplete`.
    GNOME Shell's hidden nodes are never read: they are over a thousand, of its overview and closed menus.
    """

    def __init__(self, hidden: bool) -> None:
        self._hidden = hidden
        self._characters, self._nodes = _MAX_CHARACTERS, _MAX_NODES

    def __call__(self, ask: Ask, application: Node, toolkit: str) -> None:
        late = time.monotonic() + _HIDDEN_SECONDS
        thorough = self._hidden and application.name != "gnome-shell"
        parents: dict[str, Node] = {}
        depths = {application.path: 0}
        showing: list[Node] = []
        hidden: list[Node] = []

        def discover(counted: Sequence[tuple[Node, int]]) -> None:
            found = []
            for parent, paths in _children(ask, counted, parents):
                for path in paths:
                    if path not in depths and depths[parent.path] < _MAX_DEPTH:
                        depths[path], parents[path] = depths[parent.path] + 1, parent
                        parent.children.append(Node(path))
                        found.append(parent.children[-1])
            _read_states(ask, found, parents, toolkit)
            for node in found:
                (showing if "showing" in node.states else hidden).append(node)

        def twin(node: Node) -> bool:
            if application.name != "soffice" or node.role != "menu-bar":
                return False
            return libreoffice.wraps_window(pane := parents[node.path], parents.get(pane.path, pane))

        discover([(application, 1)])
        allowed = min(2 * atspi.MAX_NODES, self._nodes)
        while allowed > 0 and (queue := showing or (hidden if thorough and time.monotonic() < late else [])):
            batch, queue[:] = queue[:_BATCH], queue[_BATCH:]
            allowed, self._nodes = allowed - len(batch), self._nodes - len(batch)
            discover([(node, count) for node, count in self._describe(ask, batch) if not twin(node)])
        unread = {node.path for node in (*showing, *hidden)}
        for parent in {parents[path].path: parents[path] for path in unread}.values():
            parent.children = [child for child in parent.children if child.path not in unread]
            if thorough or showing:
                parent.mark_incomplete()

    def _text(self, value: object) -> str:
        text = str(value or "")[: max(0, self._characters)]
        self._characters -= len(text)
        return text

    def _describe(self, ask: Ask, nodes: Sequence[Node]) -> list[tuple[Node, int]]:
        """Fills in the nodes, and returns those that have children, with how many."""
        counted = []
        questions = atspi.ROLE, atspi.NAME, atspi.COUNT, atspi.INTERFACES, atspi.ATTRIBUTES
        for node, role, name, count, interfaces, attributes in each(ask, nodes, *questions):
            node.role, node.name = atspi.ROLE_NAMES.get(role, "unknown"), self._text(name)
            node.details = {
                "interfaces": [str(one).removeprefix(_PREFIX)[:30] for one in (interfaces or ())[:20]],
                "attributes": {self._text(key): self._text(value) for key, value in (attributes or ())[:100]},
            }
            if count:
                counted.append((node, count))

        def offering(interface: str) -> list[Node]:
            return [node for node in nodes if interface in node.details["interfaces"]]

        placed = [node for node in offering("Component") if "showing" in node.states]
        for node, extents in each(ask, placed, atspi.EXTENTS):
            match extents:
                case [int(x), int(y), int(width), int(height)]:
                    node.box = x, y, width, height
        for node, text in each(ask, offering("Text"), atspi.TEXT):
            node.text = self._text(text)
        for node, *values in each(ask, offering("Value"), *_VALUES.values()):
            pairs = zip(_VALUES, values, strict=True)
            node.details["values"] = {key: value for key, value in pairs if isinstance(value, float)}
        self._read_actions(ask, offering("Action"))
        return counted

    def _read_actions(self, ask: Ask, nodes: Sequence[Node]) -> None:
        """The list of actions has only their translated names."""
        actions = [
            (node, index, description, keys)
            for node, listed in each(ask, nodes, _ACTIONS)
            for index, (_, description, keys) in enumerate((listed or ())[:_MAX_ACTIONS])
        ]
        names = ask([(node.path, method(_PREFIX + "Action", "GetName", "i", index)) for node, index, *_ in actions])
        for (node, _, *rest), name in zip(actions, names, strict=True):
            node.details.setdefault("actions", []).append([self._text(part) for part in (name, *rest)])


def _children(ask: Ask, counted: Sequence[tuple[Node, int]], parents: dict[str, Node]) -> list[tuple[Node, list[str]]]:
    """Each node's first children. A sheet claims billions, and its cells are read another way."""
    listable, found = [], []
    for node, count in counted:
        if 0 < count <= atspi.MAX_CHILDREN:
            listable.append(node)
            continue
        node.mark_incomplete()
        if parents[node.path].role != "document-spreadsheet":
            calls = (method(_PREFIX + "Accessible", "GetChildAtIndex", "i", at) for at in range(atspi.MAX_CHILDREN))
            found.append((node, ask([(node.path, call) for call in calls])))
    found += each(ask, listable, atspi.CHILDREN)
    return [(node, [child[1] for child in (listed or ())[: atspi.MAX_CHILDREN] if child]) for node, listed in found]


def _read_states(ask: Ask, nodes: Sequence[Node], parents: dict[str, Node], toolkit: str) -> None:
    """With `showing` and `enabled` as GTK 3 would set them."""
    shown = {node.path for _, node in atspi.shown(ask, [(parents[node.path], node) for node in nodes], toolkit)}
    for node in nodes:
        parent, states = parents[node.path], dict.fromkeys(node.states)
        closed_list = parent.role == "list" and parent.box == (0, 0, 0, 0)  # Qt calls its items showing.
        if node.path in shown and not closed_list and (toolkit != atspi.GTK4 or _open(parent)):
            states["showing"] = None
        else:
            states.pop("showing", None)
        if toolkit == atspi.GTK4 and "sensitive" in states:
            states["enabled"] = None
        node.states = tuple(states)


def _open(node: Node) -> bool:
    return node.path == atspi.ROOT or "showing" in node.states


def flatten(applications: Sequence[tuple[Node, int, bool]], windows: Sequence[Window]) -> list[Row]:
    """Each application comes with its process id, and whether its boxes are relative to their window."""
    rows: list[Row] = []

    def add(node: Node, parent: int | None, shift: tuple[int, int], minimised: bool) -> None:
        box = None if minimised else node.box and (node.box[0] + shift[0], node.box[1] + shift[1], *node.box[2:])
        states = tuple(state for state in node.states if state != "showing") if minimised else node.states
        details = node.details if node.value is None else {"values": {"current": node.value}}
        index = len(rows)
        rows.append((parent, node.role, node.name, node.text, states, box, details))
        for child in node.children:
            add(child, index, shift, minimised)

    for application, pid, relative in applications:
        index = len(rows)
        rows.append((None, application.role, application.name, "", application.states, None, {}))
        for top in application.children:
            window = None if top.role == "window" else window_of(top, pid, windows)
            add(top, index, window.box[:2] if window and relative else (0, 0), bool(window and window.hidden))
    return rows
