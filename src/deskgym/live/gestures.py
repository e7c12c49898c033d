"""A person's inputs, gathered into the actions that an agent would have sent."""

import math

from deskgym.core.actions import (
    Click,
    Drag,
    Input,
    KeyDown,
    KeyUp,
    MouseDown,
    MouseUp,
    Move,
    Point,
    Press,
    Scroll,
    Type,
)

_DOUBLE_CLICK_SECONDS, _TYPING_SECONDS = 0.4, 1.0
_SLIP_PIXELS, _CURVE_PIXELS = 4, 20
_MAX_PATH, _MAX_STROKE, _MAX_REPEATS = 30, 40, 1000


def _curved(path: list[Point]) -> bool:
    """Whether it strays from the straight line between its ends."""
    (x0, y0), (x1, y1), length = path[0], path[-1], math.dist(path[0], path[-1])
    if length <= _SLIP_PIXELS:
        return any(math.dist(path[0], point) > _CURVE_PIXELS for point in path)
    return any(abs((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)) / length > _CURVE_PIXELS for x, y in path)


class Gesture:
    """One click, drag, turn of the wheel, run of text or repeated key. `point` is where the pointer is."""

    def __init__(self, point: Point) -> None:
        self.point = point
        self._action: Input | None = None
        self._path: list[Point] = []
        self._stroke: list[Input] = []
        self._modifiers: list[str] = []
        self._held = 0
        self._last = 0.0

    @property
    def holding(self) -> bool:
        return self._held > 0

    @property
    def deadline(self) -> float | None:
        """When it is over, unless more comes. None if it has not begun, or something is still held."""
        if self.holding or not (self._action or self._stroke):
            return None
        return self._last + (_TYPING_SECONDS if isinstance(self._action, Type) else _DOUBLE_CLICK_SECONDS)

    @property
    def _full(self) -> bool:
        """Whether more might not fit a turn."""
        match self._action:
            case Type(text=text):
                repeats = len(text)
            case Press(count=count):
                repeats = count
            case Scroll(dx=dx, dy=dy):
                repeats = abs(dx) + abs(dy)
            case _:
                repeats = 0
        return repeats >= _MAX_REPEATS or len(self._stroke) >= _MAX_STROKE

    def takes(self, event: Input, when: float) -> bool:
        """Whether it belongs to this gesture, and not to the next."""
        if self._full:
            return False
        if (deadline := self.deadline) is None:
            return True
        match self._action, event:
            case _ if when > deadline:
                return False
            case (_, Move()) | (Type(), Type()):
                return True
            case Press() as earlier, Press():
                return earlier.keys == event.keys
            case Scroll() as earlier, Scroll() if not self._modifiers:
                return earlier.target == event.target
            case Click(target=tuple(place), count=1 | 2, modifiers=()) as earlier, MouseDown():
                return earlier.button == event.button and math.dist(place, self.point) <= _SLIP_PIXELS
        return False

    def add(self, event: Input, when: float) -> None:
        earlier = self._action
        if isinstance(event, Move):
            assert isinstance(event.target, tuple)
            self.point = event.target
            self._path.append(self.point)
            return
        self._last = when
        self._held = max(0, self._held + isinstance(event, KeyDown | MouseDown) - isinstance(event, KeyUp | MouseUp))
        match event, earlier:
            case KeyDown(key=key), _ if key not in self._modifiers:
                self._modifiers.append(key)
            case KeyUp(), None if not self._stroke:  # It was held for a button that does nothing.
                self._modifiers = []
            case MouseDown(), _:
                self._path = [self.point]
            case MouseUp(), _:
                self._release(event)
            case Type(), Type():
                self._action = Type(text=earlier.text + event.text)
            case Press(), Press() if earlier.keys == event.keys:
                self._action = Press(keys=event.keys, count=earlier.count + 1)
            case Scroll(), Scroll():
                self._action = Scroll(dx=earlier.dx + event.dx, dy=earlier.dy + event.dy, target=event.target)
            case Type() | Press() | Scroll(), _:
                self._keep()
                self._action = event

    def _keep(self) -> None:
        """For what cannot be joined with what follows, such as a key that is pressed during a drag."""
        self._stroke += [self._action] if self._action else []
        self._action = None

    def _release(self, event: MouseUp) -> None:
        path, earlier = self._path or [self.point], self._action
        if not _curved(path) and math.dist(path[0], path[-1]) <= _SLIP_PIXELS:
            if isinstance(earlier, Click) and earlier.button == event.button and earlier.count < 3:
                self._action = earlier.model_copy(update={"count": earlier.count + 1})
                return
            self._keep()
            self._action = Click(target=path[0], button=event.button, modifiers=tuple(self._modifiers))
            self._modifiers = []
            return
        self._keep()
        if _curved(path):
            moves = [Move(target=point) for point in (*path[1 : -1 : 1 + len(path) // _MAX_PATH], path[-1])]
            self._stroke += [Move(target=path[0]), MouseDown(button=event.button), *moves, event]
        else:
            self._stroke.append(Drag(start=path[0], target=path[-1], button=event.button))

    def actions(self) -> list[Input]:
        inner = [*self._stroke, *filter(None, [self._action])]
        held = self._modifiers if inner else []
        return [*(KeyDown(key=key) for key in held), *inner, *(KeyUp(key=key) for key in reversed(held))]
