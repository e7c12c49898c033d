"""From the description of a target to a point on the screen."""

import re

from deskgym.agents.frames import Frame
from deskgym.agents.planner import forms
from deskgym.agents.planner.consult import Consultant
from deskgym.agents.planner.perception import View
from deskgym.core.actions import Action, Selector
from deskgym.core.errors import ActionError
from deskgym.desktop.elements import find, matching
from deskgym.models import journal

_NUMBER = r"\d{1,5}(?:\.\d+)?"
_POINT = re.compile(
    rf"(?:[(\[]|<point>)\s*({_NUMBER})[\s,]+({_NUMBER})(?:[\s,]+({_NUMBER})[\s,]+({_NUMBER}))?\s*[)\]<]"
)


class NotFound(Exception):
    """The target is not on the screen."""


def targets(action: Action) -> dict[str, Selector]:
    return {name: at for name in ("start", "target") if isinstance(at := getattr(action, name, None), Selector)}


def _centre(selector: Selector, view: View) -> tuple[int, int]:
    box = find(selector, view.elements).box
    assert box
    return box.centre


def _read(text: str, view: View, frame: Frame) -> tuple[int, int]:
    """A model that was trained to point answers in its own notation, whatever it is asked for."""
    place = forms.read(text, forms.Place) if re.search('"(element|point|missing)"', text) else forms.Place()
    if place.element is not None:
        return _centre(Selector(id=place.element), view)
    if place.point:
        return frame.point(place.point)
    if place.missing:
        raise NotFound(place.missing)
    if not (found := _POINT.findall(text)):
        raise ActionError("It names neither an element nor a point.")
    return frame.centre([number for number in found[-1] if number])


def _point(selector: Selector, view: View, grounder: Consultant | None, goal: str) -> tuple[int, int]:
    if grounder and selector.name and selector.index is None and len(matching(selector, view.elements)) != 1:
        target = f"{selector.name} ({selector.role})" if selector.role else selector.name
        try:
            return grounder.ask(
                "ground", view, lambda text: _read(text, view, grounder.frame), target=target, goal=goal
            )
        except NotFound as absent:
            raise NotFound(f"The target {target!r} was not found: {absent}") from None
    try:
        return _centre(selector, view)
    except ActionError as error:
        raise NotFound(str(error)) from None


def ground(action: Action, view: View, grounder: Consultant | None, goal: str) -> Action:
    """A description that is the name of just one element needs no model. Raises `NotFound`."""
    points = {}
    for field, selector in targets(action).items():
        points[field] = _point(selector, view, grounder, goal)
        journal.current().note("grounded", {"target": selector.model_dump(exclude_none=True), "at": points[field]})
    return action.model_copy(update=points)
