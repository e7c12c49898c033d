"""Grounding pairs: what an element is called, and where it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from random import Random

from deskgym.core.observation import Element
from deskgym.desktop.elements import is_control, visible
from deskgym.training.data.chats import Keep
from deskgym.training.data.episodes import Episode, Json

MAX_PER_SCREEN = 24
_MAX_NAME, _LEAST_SIDE = 80, 6
_SHELL = "gnome-shell"
_WORDS = {"push-button": "button", "page-tab": "tab", "table-cell": "cell", "entry": "field", "text": "field"}


def _description(element: Element) -> str:
    return f'the {_WORDS.get(element.role) or element.role.replace("-", " ")} "{" ".join(element.name.split())}"'


def _fits(element: Element) -> bool:
    named = 0 < len(element.name.strip()) <= _MAX_NAME
    return bool(named and is_control(element) and element.box and min(element.box[2:]) >= _LEAST_SIDE)


def _in_view(tree: Sequence[Element]) -> Sequence[Element]:
    """The shell's overview and menus are no windows, so the tree does not know what they cover."""
    shell = list(takewhile(lambda it: it.parent is not None, tree[1:])) if tree and tree[0].name == _SHELL else []
    return shell if shell and "active" in shell[0].states else tree


def pairs(episode: Episode, keep: Keep) -> Iterator[Json]:
    """Only a description that fits one place is kept, and only once for each place in an episode."""
    settings, used = episode.run.manifest.settings, set[object]()
    if settings.observation != "screenshot_a11y_tree":  # Marks give the answer away.
        return
    for turn in episode.turns():
        tree = _in_view(episode.elements(turn.seen))
        found = {(_description(it), it.box): it for it in tree if visible(it) and _fits(it)}
        counts = Counter(description for description, _ in found)
        # An open menu hides what lies under it, though that is in the same window.
        menus = [it.box for it in tree if it.box and visible(it) and "menu-item" in it.role]
        new = [
            (description, box, it)
            for (description, box), it in found.items()
            if box and counts[description] == 1 and (description, box) not in used
            if "menu" in it.role or not any(menu.holds(*box.centre) for menu in menus)
        ]
        rng, common = Random(f"{episode.id}:{turn.seen.number}"), Counter(it.role for _, _, it in new)
        new.sort(key=lambda each: rng.random() * common[each[2].role])  # A sheet's cells must not crowd out the rest.
        screenshot = episode.part(turn.seen, "screenshot") if new else None
        for description, box, element in new[:MAX_PER_SCREEN] if screenshot else ():
            used.add((description, box))
            yield episode.about | {
                "step": turn.seen.number,
                "image": keep(screenshot or b""),
                "size": [settings.desktop.width, settings.desktop.height],
                "description": description,
                "role": element.role,
                "box": [box.x, box.y, box.x + box.width, box.y + box.height],
            }
