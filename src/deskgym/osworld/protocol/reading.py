"""Reads the accessibility XML of Ubuntu, Windows and macOS into elements, with AT-SPI's roles."""

import math
import re
from collections.abc import Iterator, Sequence

from lxml import etree

from deskgym.core.errors import HarnessError
from deskgym.core.observation import Box, Element
from deskgym.guest.atspi import MAX_TEXT, Node
from deskgym.guest.placing import Window, flatten
from deskgym.osworld.protocol.tree import namespace

_SYSTEMS = {"Linux": "ubuntu", "Windows": "windows", "Darwin": "macos"}
_PAIR = re.compile(r"\((-?\d{1,10})(?:\.\d+)?, ?(-?\d{1,10})(?:\.\d+)?\)")
# Windows' friendly class names, and macOS's roles without `AX`, in lower case.
_ROLE_ALIASES = {
    "push-button": "button splitbutton menubutton",
    "check-box": "checkbox",
    "radio-button": "radiobutton",
    "combo-box": "combobox popupbutton",
    "entry": "edit textfield textarea",
    "label": "static statictext",
    "link": "hyperlink",
    "list": "listbox listview",
    "list-item": "listitem",
    "menu-bar": "menubar",
    "menu-item": "menuitem menubaritem",
    "page-tab": "tabitem",
    "page-tab-list": "tabcontrol tabgroup",
    "tree": "treeview outline",
    "tree-item": "treeitem",
    "table-cell": "dataitem cell",
    "table-column-header": "headeritem",
    "scroll-bar": "scrollbar",
    "scroll-pane": "scrollarea",
    "spin-button": "spinner updown incrementor",
    "tool-bar": "toolbar",
    "status-bar": "statusbar",
    "panel": "pane group groupbox",
    "frame": "window",
    "icon": "dockitem",
    "document-web": "webarea",
}
_ROLES = {alias: role for role, aliases in _ROLE_ALIASES.items() for alias in aliases.split()}
_STATES = {"has-keyboard-focus": "focused", "keyboard-focused": "focused", "is-keyboard-focusable": "focusable"}


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


class _Reader:
    def __init__(self, system: str) -> None:
        self._system = _SYSTEMS[system]

    def _group(self, element: etree._Element, suffix: str) -> dict[str, str]:
        prefix = f"{{{namespace(self._system, suffix)}}}"
        return {key.removeprefix(prefix): value for key, value in element.items() if key.startswith(prefix)}

    def _role(self, element: etree._Element) -> str:
        if self._system == "ubuntu":
            return str(element.tag)
        windows, macos = self._group(element, "class"), self._group(element, "role")
        role = windows.get("friendly_class_name") or macos.get("AXRole", "").removeprefix("AX") or str(element.tag)
        return _ROLES.get(role.lower(), role.lower())

    def nodes(self, parent: etree._Element) -> Iterator[Node]:
        """Its children that are showing."""
        for element in parent.iterchildren(etree.Element):
            flags = self._group(element, "state").items()
            names = (
                key.removeprefix("AX").lower().replace("_", "-") for key, on in flags if on.lower() in ("true", "1")
            )
            states = {_STATES.get(name, name) for name in names}
            if self._system == "macos" or ("visible" in states and self._system == "windows"):
                states |= {"visible", "showing"}
            role = self._role(element)
            if "showing" not in states and role != "application":
                continue
            place, described = self._group(element, "component"), self._group(element, "attributes")
            corner, size = (_PAIR.fullmatch(place.get(key, "")) for key in ("screencoord", "size"))
            name = element.get("name") or described.get("AXTitle") or described.get("AXDescription") or ""
            text = element.text or ""
            yield Node(
                "",
                role,
                name[:MAX_TEXT],
                text.rstrip()[-MAX_TEXT:] if role == "terminal" else text[:MAX_TEXT],
                _number(self._group(element, "value").get("value", "")),
                tuple(states),
                (int(corner[1]), int(corner[2]), int(size[1]), int(size[2])) if corner and size else None,
                list(self.nodes(element)),
            )


def elements(xml: str, system: str, windows: Sequence[Window], size: tuple[int, int]) -> tuple[Element, ...]:
    """The XML names no process, so `windows` have the process id 0 and are matched by title and place."""
    if "<!DOCTYPE" in xml:
        raise HarnessError("The guest's accessibility tree declares a document type.")
    try:
        parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding="utf-8")
        root = etree.fromstring(xml.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise HarnessError(f"The guest's accessibility tree is not XML: {error}") from None
    tops = list(_Reader(system).nodes(root))
    if system != "Linux":  # The task bar and the Dock are in no list of windows, and nothing covers them.
        titles = {window.title for window in windows} | {window.wm_class for window in windows if window.wm_class}
        for top in tops:
            top.role = "frame" if top.name in titles else "window"
        tops = [Node("", "application", top.name, children=[top]) for top in tops]
    rows = flatten([(top, 0, False) for top in tops if top.children], windows, size)
    return tuple(
        Element(number, parent, role, name, text, value, frozenset(states), box and Box(*box), covered)
        for number, (parent, role, name, text, value, states, box, covered) in enumerate(rows)
    )
