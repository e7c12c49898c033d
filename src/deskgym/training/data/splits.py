"""Training, validation and test sets that share no scenario."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from deskgym.core.errors import UsageError
from deskgym.core.observation import TOP_BAR_ROWS
from deskgym.reports.film import picture
from deskgym.training.data.episodes import Episode

SplitBy = Literal["task", "seed"]


@dataclass(frozen=True)
class Splits:
    """A hash decides, so an episode's side is the same in every export."""

    by: SplitBy = "task"
    test: float = 0
    validation: float = 0

    def __post_init__(self) -> None:
        if not (min(self.test, self.validation) >= 0 and self.test + self.validation < 1):
            raise UsageError("--test and --validation are shares from 0 on, and must leave something to train on.")

    def _side(self, *key: object) -> str:
        draw = int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:8]) / 2**64
        return "test" if draw < self.test else "validation" if draw < self.test + self.validation else "train"

    def divide(self, episodes: Sequence[Episode]) -> tuple[dict[str, list[Episode]], int]:
        """With the number of episodes that were left out, since they start as one of a held-out side does."""
        sides: dict[str, list[Episode]] = {"test": [], "validation": [], "train": []}
        for episode in episodes:
            task = episode.result.task
            varies = self.by == "seed" and _varies(episode)
            sides[self._side(task, episode.result.seed) if varies else self._side(task)].append(episode)
        if self.by == "seed" and len(sides["train"]) < len(episodes):
            taken: dict[object, str] = {}
            for name, side in sides.items():
                side[:] = [episode for episode in side if taken.setdefault(_start(episode), name) == name]
        return {name: sides[name] for name in reversed(sides)}, len(episodes) - sum(map(len, sides.values()))


def _varies(episode: Episode) -> bool:
    """Data tasks, OSWorld's among them, are the same on every seed."""
    task = episode.run.manifest.tasks[episode.result.task]
    return not task.benchmark and Path(task.source).suffix.lower() in ("", ".py")


def _start(episode: Episode) -> object:
    """Two seeds of a small task may draw the same scenario."""
    first = episode.turns()[0].seen
    if name := first.files.get("screenshot"):
        image = picture(episode.run.folder, f"{episode.place}/{name}")
        seen = image.crop((0, TOP_BAR_ROWS, *image.size)).tobytes()
    else:
        seen = repr(
            [(it.name, it.text) for it in episode.elements(first) if it.box and it.box.y >= TOP_BAR_ROWS]
        ).encode()
    return episode.result.task, episode.result.instruction, hashlib.sha256(seen).digest()
