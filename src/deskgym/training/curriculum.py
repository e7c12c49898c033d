"""Which task to train on next."""

import threading
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Annotated, Any

from pydantic import BaseModel, Field

from deskgym.core.errors import UsageError
from deskgym.core.selection import select
from deskgym.core.task import Task

Tasks = str | Path | Task | Iterable[str | Path | Task]
LEVELS = ("easy", "medium", "hard", "several applications", "workflows")
_FORMAT = 1
_EARLIER, _NEXT = 0.2, 0.1
_LONG_STEPS = 100
_TASK_WINDOW = 16
_Score = Annotated[float, Field(ge=0, le=1)]


class _State(BaseModel):
    level: str
    recent: list[_Score]
    scores: dict[str, list[_Score]]
    generator: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...]


def tasks_of(given: Tasks, assets: str | Path | None = None) -> list[Task]:
    items = [given] if isinstance(given, str | Path | Task) else list(given)
    named = select([str(it) for it in items if not isinstance(it, Task)], None if assets is None else Path(assets))
    if not (tasks := {task.id: task for task in (*(it for it in items if isinstance(it, Task)), *named)}):
        raise UsageError("There are no tasks: name a suite, a task or a folder.")
    return list(tasks.values())


def _level(task: Task) -> int:
    if task.domain == "long" or task.max_steps > _LONG_STEPS:
        return 4
    if task.domain.startswith("multi"):
        return 3
    return next((LEVELS.index(tag) for tag in LEVELS[:3] if tag in task.tags), 1)


class Curriculum:
    """Starts with the easy tasks in one application, and ends with long workflows.

    It moves up when the mean of the level's last `window` scores reaches `promote`, and down below `demote`.
    """

    def __init__(
        self, tasks: Tasks, *, seed: int = 0, window: int = 32, promote: float = 0.7, demote: float = 0.1
    ) -> None:
        if not (window >= 1 and 0 <= demote < promote <= 1):
            raise UsageError("A curriculum needs a window of at least 1, and 0 <= demote < promote <= 1.")
        self.tasks = tasks_of(tasks)
        self._levels = sorted({_level(task) for task in self.tasks})
        self._rungs = {task.id: self._levels.index(_level(task)) for task in self.tasks}
        self._rng, self._lock, self._rung = Random(seed), threading.Lock(), 0
        self._bounds, self._recent = (demote, promote), deque[float](maxlen=window)
        self._scores = defaultdict[str, deque[float]](lambda: deque(maxlen=_TASK_WINDOW))

    @property
    def level(self) -> str:
        return LEVELS[self._levels[self._rung]]

    def _weight(self, task: Task) -> float:
        """Most for a task that is solved half of the time, where rollouts differ most, and for one not yet tried."""
        scores = self._scores[task.id]
        rate = (sum(scores) + 0.5) / (len(scores) + 1)
        return rate * (1 - rate)

    def sample(self) -> tuple[Task, int]:
        """A task and a seed. A fifth come from earlier levels, and a tenth from the next."""
        with self._lock:
            draw = self._rng.random()
            rungs = range(self._rung) if draw < _EARLIER else [self._rung + (draw > 1 - _NEXT)]
            chosen = [it for it in self.tasks if self._rungs[it.id] in rungs]
            chosen = chosen or [it for it in self.tasks if self._rungs[it.id] == self._rung]
            return self._rng.choices(chosen, [self._weight(it) for it in chosen])[0], self._rng.randrange(2**31)

    def record(self, task: Task | str, score: float) -> None:
        """An episode's score. One that the harness failed has none, and is not recorded."""
        if (name := task if isinstance(task, str) else task.id) not in self._rungs:
            raise UsageError(f"The task {name!r} is not in this curriculum.")
        if not 0 <= score <= 1:
            raise UsageError(f"A score is from 0 to 1, not {score}.")
        with self._lock:
            self._scores[name].append(float(score))
            if self._rungs[name] != self._rung:
                return
            self._recent.append(float(score))
            if len(self._recent) == self._recent.maxlen:
                mean = fmean(self._recent)
                rung = self._rung + (mean >= self._bounds[1]) - (mean < self._bounds[0])
                if rung != self._rung and 0 <= rung < len(self._levels):
                    self._rung = rung
                    self._recent.clear()

    def state_dict(self) -> dict[str, Any]:
        """For a trainer's checkpoint. JSON can hold it."""
        with self._lock:
            scores = {name: list(each) for name, each in self._scores.items() if each}
            state = {"format": _FORMAT, "level": self.level, "recent": list(self._recent), "scores": scores}
            return state | {"generator": list(self._rng.getstate()[1])}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Tasks may have come and gone since."""
        if state.get("format") != _FORMAT:
            raise UsageError(f"That is no curriculum's state of format {_FORMAT}.")
        try:
            saved, rng = _State.model_validate(state), Random()
            reached = LEVELS.index(saved.level)
            rng.setstate((Random.VERSION, saved.generator, None))
        except ValueError as error:
            raise UsageError(f"The curriculum's state is damaged: {error}") from None
        with self._lock:
            self._rung = max(0, sum(level <= reached for level in self._levels) - 1)
            self._recent, self._rng = deque(saved.recent, self._recent.maxlen), rng
            self._scores.clear()
            for name, scores in saved.scores.items():
                self._scores[name].extend(scores)
