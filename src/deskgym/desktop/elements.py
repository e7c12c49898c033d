"""Finding elements in an accessibility tree, and writing the tree out for an agent."""

import json
from collections.abc import Callable, Iterator, Sequence

from deskgym.core.actions import Selector
from deskgym.core.errors import ActionError, NoSuchElement, nearest
from deskgym.core.observation import Element

_CONTROL_ROLES = """
check-box check-menu-item combo-box entry icon link list-item menu menu-item page-tab password-text push-button
push-button-menu radio-button radio-menu-item slider spin-button table-cell table-column-header terminal
toggle-button tree-item
"""
_CONTROLS = frozenset(_CONTROL_ROLES.split())
_WINDOWS = ("frame", "dialog", "alert", "file-chooser")
_SHOWN_STATES = ("focused", "selected", "checked", "pressed", "expanded", "editable", "modal")
_MAX_CANDIDATES = 8


def visible(element: Element) -> bool:
    """Whether a click on its centre would reach it."""
    return element.box is not None and not element.covered


def is_control(element: Element) -> bool:
    """Whether it takes input, as opposed to only saying something."""
    return element.role in _CONTROLS or (element.role == "text" and "editable" in element.states)


def is_window(element: Element) -> bool:
    return element.role in _WINDOWS


def _plain(text: str) -> str:
    """As a person would quote a label: `Save As…` and `Name:` are `save as` and `name`."""
    return " ".join(text.casefold().split()).rstrip(".…:")


def ancestors(element: Element, tree: Sequence[Element]) -> Iterator[Element]:
    """From its parent upwards."""
    while element.parent is not None:
        element = tree[element.parent]
        yield element


def matching(selector: Selector, tree: Sequence[Element]) -> list[Element]:
    """The visible elements that fit best: by exact name, else by loose name, else by their whole text."""
    if selector.id is not None:
        return [element for element in tree if element.id == selector.id and visible(element)]
    role = selector.role and "-".join(selector.role.casefold().replace("_", " ").split())
    role = "push-button" if role == "button" else role
    pool = [element for element in tree if visible(element) and role in (None, element.role)]
    if (name := selector.name) is None:
        return pool
    plain = _plain(name) or name

    def in_menu(element: Element) -> bool:
        return element.parent is not None and tree[element.parent].role == "menu"

    loose = [element for element in pool if _plain(element.name) == plain]
    exact = [element for element in pool if element.name == name]
    # While a menu is open, a click elsewhere only closes it. So its `Chart…` counts before a toolbar's `Chart`.
    found = (
        list(filter(in_menu, exact))
        or list(filter(in_menu, loose))
        or exact
        or loose
        or [element for element in pool if _plain(element.text) == plain]
    )
    # A control counts before its label, an open menu before what is behind it, the active window before others.
    preferences: list[Callable[[Element], bool]] = [
        is_control,
        in_menu,
        lambda element: any("active" in each.states for each in ancestors(element, tree) if is_window(each)),
    ]
    for preferred in preferences:
        found = list(filter(preferred, found)) or found
    return _distinct(found, tree)


def _distinct(found: list[Element], tree: Sequence[Element]) -> list[Element]:
    """Toolkits wrap a control in others of the same name, and list some twice."""
    wrappers = {ancestor.id for element in found for ancestor in ancestors(element, tree)}
    return list({element.box: element for element in found if element.id not in wrappers}.values())


def find(selector: Selector, tree: Sequence[Element]) -> Element:
    """The one element meant. Otherwise an `ActionError` that helps the agent to try again."""
    found = matching(selector, tree)
    wanted = ", ".join(f"{key}={value!r}" for key, value in selector.model_dump(exclude_none=True).items())
    if not found:
        names = {element.name for element in tree if element.name and visible(element)}
        hint = nearest(selector.name, names) if selector.name and selector.name not in names else ""
        raise NoSuchElement(f"No visible element has {wanted}.{hint}")
    if selector.index is not None:
        if not -len(found) <= selector.index < len(found):
            raise NoSuchElement(f"No element has {wanted}: there are {len(found)} matches, counted from 0.")
        return found[selector.index]
    if len(found) > 1:
        places = "; ".join(
            f"index={index}: {element.role} at {element.box and element.box.centre}"
            for index, element in enumerate(found[:_MAX_CANDIDATES])
        )
        raise ActionError(f"{len(found)} elements have {wanted}. Add a role or an index. {places}.")
    return found[0]


def _cell(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1].replace('\\"', '"')


def table(tree: Sequence[Element]) -> str:
    """A row for each visible element that is a control or says something. Tabs and line breaks are escaped."""
    rows = ["id\trole\tname\ttext\tvalue\tstates\tx\ty\twidth\theight"]
    for element in tree:
        if element.box and visible(element) and (element.name or element.text or is_control(element)):
            states = [state for state in _SHOWN_STATES if state in element.states]
            states += [] if element.states & {"enabled", "sensitive"} else ["disabled"]
            text = "" if element.text == element.name and element.role != "table-cell" else element.text
            value = "" if element.value is None else f"{element.value:.15g}"
            cells = element.id, element.role, _cell(element.name), _cell(text), value, " ".join(states)
            rows.append("\t".join(map(str, (*cells, *element.box))))
    return "\n".join(rows)
