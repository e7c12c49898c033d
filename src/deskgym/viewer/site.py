"""What the pages of one viewer share."""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from flask import current_app, request
from werkzeug.exceptions import NotFound

from deskgym.core.task import Task
from deskgym.live.broadcast import Listing, running
from deskgym.reports.run import Run
from deskgym.runs.records import Key, Result
from deskgym.runs.stored import DAMAGED
from deskgym.viewer.library import Library
from deskgym.viewer.sitting import Sitting


@dataclass
class Site:
    library: Library
    shows: Callable[[Listing], bool]
    """Which desktops it offers."""
    tasks: Sequence[Task] = ()
    """They stand in for a run's own of the same id, when a pending episode is graded."""
    assets: Path | None = None
    sitting: Sitting | None = None
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    cookie: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    """It lets a browser read and watch, once that has shown the token."""
    cookie_path: str = field(default_factory=lambda: f"/~{secrets.token_hex(8)}")
    writing: threading.Lock = field(default_factory=threading.Lock)

    def desktops(self) -> list[Listing]:
        return list(filter(self.shows, running()))

    def playing(self, name: str) -> dict[Key, Listing]:
        """The episodes of a run that have a desktop now."""
        here = (each for each in self.desktops() if self.library.name_of(each.run) == name)
        return {(each.task, each.seed or 0): each for each in here}


def site() -> Site:
    found: Site = current_app.extensions["deskgym"]
    return found


def state_of(result: Result | None, playing: bool) -> str:
    """One word for how an episode stands."""
    if playing and not (result and result.final):
        return "running"
    if result is None:
        return "unfinished"
    if result.score is not None:
        return "passed" if result.score == 1 else "partial" if result.score else "failed"
    return "damaged" if result.phase == DAMAGED else result.status


@dataclass(frozen=True)
class Episode:
    """An attempt at a selected episode, whether or not it has been played."""

    name: str
    run: Run
    key: Key
    attempt: int

    @classmethod
    def asked(cls, suffix: str = "") -> "Episode":
        """From `run`, `task`, `seed` and `attempt` in the request, each followed by `suffix`."""
        name, task, seed, attempt = (request.args.get(it + suffix, "") for it in ("run", "task", "seed", "attempt"))
        run = site().library.run(name or ".")
        if task not in run.manifest.tasks or seed not in map(str, run.manifest.tasks[task].seeds):
            raise NotFound(f"The run has no episode of {task!r} with the seed {seed!r}.")
        result, attempts = run.episodes.get(key := (task, int(seed))), run.folder.attempts(key)
        latest = result.attempt if result and result.final else max(1, attempts)
        if attempt and not (attempt.isdecimal() and len(attempt) < 9 and 1 <= int(attempt) <= max(latest, attempts)):
            raise NotFound(f"The episode has no attempt {attempt!r}.")
        return cls(name or ".", run, key, int(attempt or latest))

    @property
    def result(self) -> Result | None:
        return self.run.episodes.get(self.key)

    @property
    def place(self) -> str:
        return self.run.folder.place(self.key, self.attempt)

    @property
    def address(self) -> dict[str, object]:
        return {"run": self.name, "task": self.key[0], "seed": self.key[1]}

    @cached_property
    def desktop(self) -> Listing | None:
        return site().playing(self.name).get(self.key)

    @property
    def state(self) -> str:
        return state_of(self.result, bool(self.desktop))
