"""AT-SPI's vocabulary, and a walk that asks about a whole level of the tree at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from deskgym.guest.dbus import Call, Method, get, method

Ask = Callable[[Sequence[Call]], list[Any]]
Box = tuple[int, int, int, int]

ROOT = "/org/a11y/atspi/accessible/root"
GTK4, GTK2, CHROMIUM = "GTK", "GAIL", "Chromium"  # As the toolkits name themselves. GTK 3 is "gtk".
MAX_NODES = 10_000
MAX_CHILDREN = 2_000
MAX_TEXT = 20_000
_MAX_DEPTH = 100

# In the order of their numbers on the wire.
_ROLES = """
invalid accelerator-label alert animation arrow calendar canvas check-box check-menu-item color-chooser
column-header combo-box date-editor desktop-icon desktop-frame dial dialog directory-pane drawing-area
file-chooser filler focus-traversable font-chooser frame glass-pane html-container icon image internal-frame
label layered-pane list list-item menu menu-bar menu-item option-pane page-tab page-tab-list panel password-text
popup-menu progress-bar push-button radio-button radio-menu-item root-pane row-header scroll-bar scroll-pane
separator slider spin-button split-pane status-bar table table-cell table-column-header table-row-header
tearoff-menu-item terminal text toggle-button tool-bar tool-tip tree tree-table unknown viewport window extended
header footer paragraph ruler application autocomplete editbar embedded entry chart caption document-frame
heading page section redundant-object form link input-method-window table-row tree-item document-spreadsheet
document-presentation document-text document-web document-email comment list-box grouping image-map notification
info-bar level-bar title-bar block-quote audio video definition article landmark log marquee math rating timer
static math-fraction math-root subscript superscript description-list description-term description-value
footnote content-deletion content-insertion mark suggestion push-button-menu
"""
_STATES = """
invalid active armed busy checked collapsed defunct editable enabled expandable expanded focusable focused
has-tooltip horizontal iconified modal multi-line multiselectable opaque pressed resizable selectable selected
sensitive showing single-line stale transient vertical visible manages-descendants indeterminate required
truncated animated invalid-entry supports-autocompletion selectable-text is-default visited checkable has-popup
read-only
"""
ROLE_NAMES = dict(enumerate(_ROLES.split()))
_LAYOUT_ROLES = frozenset({"filler", "panel", "scroll-pane", "separator", "tool-bar", "viewport", "menu-bar"})

_ACCESSIBLE = "org.a11y.atspi.Accessible"
NAME = get(_ACCESSIBLE, "Name")
CHILDREN = method(_ACCESSIBLE, "GetChildren")
TOOLKIT = get("org.a11y.atspi.Application", "ToolkitName")
ADDRESS = method("org.a11y.atspi.Application", "GetApplicationBusAddress")
ATTRIBUTES = method(_ACCESSIBLE, "GetAttributes")
STATE = method(_ACCESSIBLE, "GetState")
ROLE = method(_ACCESSIBLE, "GetRole")
COUNT = get(_ACCESSIBLE, "ChildCount")
INTERFACES = method(_ACCESSIBLE, "GetInterfaces")
_RELATIONS = method(_ACCESSIBLE, "GetRelationSet")
_LABELLED_BY = 2
EXTENTS = method("org.a11y.atspi.Component", "GetExtents", "u", 0)
TEXT = method("org.a11y.atspi.Text", "GetText", "ii", 0, -1)
_VALUE = get("org.a11y.atspi.Value", "CurrentValue")


@dataclass(slots=True)
class Node:
    """An accessible object. `box` is where its application says that it is."""

    path: str
    role: str = "unknown"
    name: str = ""
    text: str = ""
    value: float | None = None
    states: tuple[str, ...] = ()
    box: Box | None = None
    children: list["Node"] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """What only the detailed walk reads, under the field names of `Accessible`."""

    def mark_incomplete(self) -> None:
        """Says that some of what lies below could not be read."""
        self.states = (*self.states, "incomplete")


@lru_cache(maxsize=1024)
def state_names(low: int, high: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(_STATES.split()) if (high << 32 | low) >> bit & 1)


def each(ask: Ask, nodes: Sequence[Node], *methods: Method) -> list[tuple[Any, ...]]:
    replies = ask([(node.path, one) for node in nodes for one in methods])
    return list(zip(nodes, *(replies[start :: len(methods)] for start in range(len(methods))), strict=True))


def _describe(ask: Ask, nodes: Sequence[Node]) -> list[Node]:
    """Fills in the nodes, and returns those whose children can be listed."""
    parents, speaking = [], []
    for node, role, name, extents, count in each(ask, nodes, ROLE, NAME, EXTENTS, COUNT):
        node.role, node.name = ROLE_NAMES.get(role, "unknown"), str(name or "")[:MAX_TEXT]
        if node.role == "paragraph":  # VS Code's lines keep their indentation as no-break spaces.
            node.name = node.name.replace("\xa0", " ")
        match extents:
            case [int(x), int(y), int(width), int(height)]:
                node.box = x, y, width, height
        if node.role not in _LAYOUT_ROLES:
            speaking.append(node)
        if node.role == "list" and node.box == (0, 0, 0, 0):
            continue  # Qt calls the items of a closed combo box showing.
        if count and (0 < count <= MAX_CHILDREN or "manages-descendants" not in node.states):
            parents.append(node)
        elif count:  # A sheet claims billions of children, and would try to list them.
            node.mark_incomplete()
    offered = [(node, interfaces or ()) for node, interfaces in each(ask, speaking, INTERFACES)]
    for node, text in each(ask, [node for node, has in offered if "org.a11y.atspi.Text" in has], TEXT):
        text = str(text or "").replace("\ufffc", "")  # That character stands for a child.
        node.text = text.rstrip()[-MAX_TEXT:] if node.role == "terminal" else text[:MAX_TEXT]
    for node, value in each(ask, [node for node, has in offered if "org.a11y.atspi.Value" in has], _VALUE):
        node.value = float(value) if isinstance(value, float) and abs(value) < float("inf") else None
    _name_by_label(ask, [node for node in speaking if not node.name and "focusable" in node.states])
    return parents


def _name_by_label(ask: Ask, nodes: Sequence[Node]) -> None:
    """A field often has no name of its own, but knows the label that stands beside it."""
    labelled = [
        (node, targets[0][1])
        for node, relations in each(ask, nodes, _RELATIONS)
        for kind, targets in relations or ()
        if kind == _LABELLED_BY and targets
    ]
    for (node, _), name in zip(labelled, ask([(path, NAME) for _, path in labelled]), strict=True):
        node.name = str(name or "")[:MAX_TEXT]


def shown(ask: Ask, candidates: Sequence[tuple[Node, Node]], toolkit: str) -> list[tuple[Node, Node]]:
    """Of pairs of parent and child, those whose child is on the screen."""
    for node, words in each(ask, [node for _, node in candidates], STATE):
        node.states = state_names(*words) if words else ()
    if toolkit == GTK4:  # It calls nothing but windows showing, and leaves out what is hidden.
        return [(parent, node) for parent, node in candidates if "visible" in node.states]
    if toolkit == GTK2:  # It does not call an open menu's items showing, but only those have a place.
        items = [node for parent, node in candidates if parent.role == "menu" and "visible" in node.states]
        for node, extents in each(ask, items, EXTENTS):
            node.states += ("showing",) if extents and extents[0] >= 0 else ()
    if toolkit == CHROMIUM:
        _show_menu_items(ask, candidates)
    return [(parent, node) for parent, node in candidates if "showing" in node.states]


def _show_menu_items(ask: Ask, candidates: Sequence[tuple[Node, Node]]) -> None:
    """Chromium clips a page's menu to the bar that holds it, even when the menu is drawn outside of that bar."""
    parents = {
        node.path: parent
        for parent, node in candidates
        if parent.role in ("menu", "menu-item") and "visible" in node.states and "showing" not in node.states
    }
    for node, extents in each(ask, [node for _, node in candidates if node.path in parents], EXTENTS):
        parent = parents[node.path]
        if extents and parent.box:
            scrolled_away = parent.role == "menu" and not 0 <= extents[1] - parent.box[1] < parent.box[3]
            node.states += () if scrolled_away else ("showing",)


def walk(ask: Ask, application: Node, toolkit: str) -> None:
    """Fills in the descendants that are showing, and looks below no other."""
    parents, seen, kept = [application], {application.path}, 0
    for _ in range(_MAX_DEPTH):
        candidates = []
        for parent, children in each(ask, parents, CHILDREN):
            paths = [path for _, path in children or () if path not in seen]
            seen.update(paths)
            candidates += [(parent, Node(path)) for path in paths]
        level = []
        for parent, node in shown(ask, candidates, toolkit):
            parent.children.append(node)
            level.append(node)
        if (kept := kept + len(level)) > MAX_NODES:
            break
        if not (parents := _describe(ask, level)):
            return
    for parent in parents:
        parent.children.clear()
    application.mark_incomplete()
