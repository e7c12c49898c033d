"""A person in the agent's place. One queue takes all that they do, in order, to the episode's thread."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from deskgym.agents.base import BaseAgent
from deskgym.core.actions import Action, Input, Move, Point, Wait
from deskgym.core.errors import DeskgymError, DesktopLost, SessionWrecked, UsageError
from deskgym.core.observation import Observation
from deskgym.env.environment import Environment
from deskgym.env.playing import Witnessed
from deskgym.env.spelling import spelled
from deskgym.live.gestures import Gesture

T = TypeVar("T")
_ROW_PIXELS, _HOVER_SECONDS, _MAX_HOVERS = 12, 0.2, 4


@dataclass
class _Request:
    """A typed turn, or a function of the environment."""

    what: str | Callable[[Environment], Any]
    reply: Future[Any] = field(default_factory=Future)


class _Hovers:
    """Where the pointer stayed in one row while the screen changed, as it does to open a submenu."""

    def __init__(self, fingerprint: Callable[[], int | None], point: Point) -> None:
        self._fingerprint, self._point = fingerprint, point
        self._rests: deque[Point] = deque(maxlen=_MAX_HOVERS)
        self._row: tuple[int, float, int | None] | None = None
        self._rest: Point | None = None

    def move(self, point: Point, when: float) -> None:
        if self._row and not self._rest and when - self._row[1] >= _HOVER_SECONDS:
            self._rest = self._point
        if not self._row or abs(point[1] - self._row[0]) > _ROW_PIXELS:
            now = self._fingerprint()
            if self._row and self._rest and now != self._row[2]:
                self._rests.append(self._rest)
            self._row, self._rest = (point[1], when, now), None
        self._point = point

    def actions(self) -> list[Action]:
        left = self._rest and math.dist(self._rest, self._point) > 4 * _ROW_PIXELS
        rests = [*self._rests, *([self._rest] if self._rest and left else [])]
        return [action for point in rests for action in (Move(target=point), Wait(seconds=0.5))]


class Person(BaseAgent):
    """Input reaches the desktop at once, and each gesture is then stored as a turn."""

    def __init__(self) -> None:
        self.instruction, self.desktop_id, self.turns = "", "", list[str]()
        self.seated = threading.Event()
        """Set once the desktop is ready, or never will be."""
        self._queue: deque[tuple[Input, float] | _Request] = deque()
        self._arrived = threading.Condition()
        self._typed: _Request | None = None
        self._gone = False

    def sit(self, environment: Environment) -> None:
        self._environment, self._point = environment, environment.desktop.pointer()
        environment._broadcast.hand = lambda event: self._put((event, time.monotonic()))
        self.instruction, self.desktop_id = environment.scenario.instruction, environment._broadcast.id
        self.seated.set()

    def leave(self) -> None:
        with self._arrived:
            self._gone = True
        if self._typed:
            self._typed.reply.set_result(None)
        for request in (each for each in self._queue if isinstance(each, _Request)):
            request.reply.set_exception(UsageError("The episode is over."))
        self.seated.set()

    def _put(self, item: tuple[Input, float] | _Request) -> None:
        with self._arrived:
            if self._gone:
                raise UsageError("The episode is over.")
            self._queue.append(item)
            self._arrived.notify()

    def act(self, turn: str) -> Observation | None:
        """From any thread. None if that ended the episode."""
        self._put(request := _Request(turn))
        observation: Observation | None = request.reply.result()
        return observation

    def call(self, function: Callable[[Environment], T]) -> T:
        """From any thread. It runs between two turns."""
        self._put(request := _Request(function))
        value: T = request.reply.result()
        return value

    def step(self, observation: Observation) -> Any:
        if typed := self._typed:
            self._typed, self._point = None, self._environment.desktop.pointer()
            typed.reply.set_result(observation)
        try:
            turn = self._next_turn()
        except SessionWrecked:  # The environment finds the same, and grades things as they stand.
            return Wait(seconds=0)
        self.turns.append(turn if isinstance(turn, str) else "; ".join(turn))
        return turn

    def _peek(self, deadline: float | None) -> tuple[Input, float] | _Request | None:
        with self._arrived:
            self._arrived.wait_for(lambda: self._queue, deadline and max(0, deadline - time.monotonic()))
            return self._queue[0] if self._queue else None

    def _next_turn(self) -> str | Witnessed:
        desktop = self._environment.desktop
        gesture, hovers, before = Gesture(self._point), _Hovers(desktop.fingerprint, self._point), list[Action]()
        while True:
            item, begun = self._peek(gesture.deadline), gesture.actions()
            if begun and not (isinstance(item, tuple) and gesture.takes(*item)):
                self._point = gesture.point
                return Witnessed(spelled(action) for action in (*before, *begun))
            if isinstance(item := self._queue.popleft(), _Request):
                if isinstance(item.what, str):
                    self._typed = item
                    return item.what
                self._run(item.what, item.reply)
                continue
            event, when = item
            if not begun and not gesture.holding:
                if isinstance(event, Move) and isinstance(event.target, tuple):
                    hovers.move(event.target, when)
                else:
                    before = hovers.actions()
            gesture.add(event, when)
            following = self._peek(time.monotonic())
            if not (isinstance(event, Move) and isinstance(following, tuple) and isinstance(following[0], Move)):
                desktop.send_input(event)  # Moves that are already overtaken would make a slow desktop fall behind.

    def _run(self, function: Callable[[Environment], Any], reply: Future[Any]) -> None:
        try:
            reply.set_result(function(self._environment))
        except BaseException as error:
            reply.set_exception(error)
            if isinstance(error, DesktopLost) or not isinstance(error, DeskgymError):
                raise
