"""The screen in three layers: its pixels, its elements, and a few sentences on the scene."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PIL import Image

from deskgym.core.observation import Element
from deskgym.desktop.elements import ancestors, is_window, visible
from deskgym.grading import ocr

_KINDS = {"save|export": "save dialog", "open|select|choose|import": "dialog to choose a file", "print": "print dialog"}
_WINDOW_BUTTONS = ("Minimize", "Maximize", "Restore")
_LEAST_LABELLED = 3
_MAX_LISTED = 10


@dataclass(frozen=True)
class View:
    """What the models are shown. A layer that is off is empty."""

    screenshot: bytes | None
    elements: Sequence[Element]
    scene: Sequence[str]

    def shows(self, text: str) -> bool:
        wanted = " ".join(text.casefold().split())
        said = (f"{each.name} {each.text}" for each in self.elements if visible(each) or is_window(each))
        return any(wanted in " ".join(each.casefold().split()) for each in said)


def windows(tree: Sequence[Element]) -> list[Element]:
    """Those on the screen, without the frames that a toolkit nests inside them."""
    return [each for each in tree if is_window(each) and each.box and not any(map(is_window, ancestors(each, tree)))]


def active_window(tree: Sequence[Element]) -> Element | None:
    return next((each for each in reversed(windows(tree)) if "active" in each.states), None)


def _inside(window: Element, tree: Sequence[Element]) -> list[Element]:
    return [each for each in tree if visible(each) and any(it.id == window.id for it in ancestors(each, tree))]


def with_ocr(tree: Sequence[Element], screenshot: bytes) -> list[Element]:
    """If the active window says next to nothing of itself, the text in the picture is added as elements."""
    window = active_window(tree)
    if window and sum(bool(each.name or each.text) for each in _inside(window, tree)) > _LEAST_LABELLED:
        return list(tree)
    known = [(each.box, f"{each.name} {each.text}") for each in tree if each.box and visible(each)]
    found = list(tree)
    for text, box in ocr.located(Image.open(io.BytesIO(screenshot), formats=["PNG"])):
        if not any(place.holds(*box.centre) and text in said for place, said in known):
            found.append(Element(len(found), None, "ocr-text", text, "", None, frozenset({"enabled"}), box))
    return found


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:120]) for name in list(dict.fromkeys(names))[:_MAX_LISTED])


def _dialog(window: Element, tree: Sequence[Element]) -> str:
    parts = _inside(window, tree)
    buttons = [each.name for each in parts if each.role == "push-button" and each.name not in ("", *_WINDOW_BUTTONS)]
    labels = [each.name or each.text for each in parts if each.role in ("label", "static") and (each.name or each.text)]
    kinds = (kind for words, kind in _KINDS.items() if re.match(rf"({words})\b", window.name, re.IGNORECASE))
    message = window.role == "alert" or any(label.endswith("?") for label in labels)
    sentence = f"A {'message' if message else next(kinds, 'dialog')} is open: {window.name!r}."
    sentence += f" It says {_listed(labels[:3])}." * bool(message and labels)
    sentence += f" Its buttons are {_listed(buttons[-_MAX_LISTED:])}." * bool(buttons)
    return sentence + " It blocks its application." * ("modal" in window.states)


def scene(tree: Sequence[Element]) -> Iterator[str]:
    shown, active = windows(tree), active_window(tree)
    yield from (_dialog(window, tree) for window in shown if window.role != "frame")
    if active and active.role == "frame":
        yield f"The active window is {active.name!r}."
    if others := [each.name for each in shown if each is not active and each.role == "frame" and each.name]:
        yield f"{'Other windows' if active else 'Windows'}: {_listed(others)}."
    items = (each for each in tree if each.role.endswith("menu-item") and visible(each))
    if menus := [
        tree[each.parent].name for each in items if each.parent is not None and tree[each.parent].role == "menu"
    ]:
        yield f"A menu is open: {_listed([name or 'a context menu' for name in menus])}."
    focused = [each for each in (_inside(active, tree) if active else ()) if "focused" in each.states]
    for element in focused[-1:]:
        yield f"The focus is on the {element.role} {element.name[:120]!r}."
