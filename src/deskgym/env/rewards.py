"""Rewards in mid-episode. They are changes of a potential, so that an episode's rewards add up to its score."""

import math
from dataclasses import replace
from typing import Literal

from deskgym.core.checkpoints import Checkpoint
from deskgym.core.desktop import Desktop
from deskgym.core.task import Scenario
from deskgym.env.progress import Progress

Reward = Literal["sparse", "checkpoints"]


class Payer:
    """What is undone is paid back, so doing it again gains nothing. What holds at the start earns nothing."""

    def __init__(self, scenario: Scenario, desktop: Desktop, reached: set[str]) -> None:
        """Without checkpoints, each check stands for one."""
        self._own: Progress | None = None
        if not scenario.checkpoints and scenario.feasible:
            checks = [Checkpoint.of(check, f"{n}") for n, check in enumerate(scenario.checks)]
            scenario = replace(scenario, checks=checks, near_misses=(), events=(), facts=(), breakpoints=())
            self._own = Progress(scenario, desktop)
        given = self._reached(reached)
        self._weights = {it.name: it.weight for it in scenario.checkpoints if it.name not in given}
        self._paid = 0.0

    def _reached(self, reached: set[str]) -> set[str]:
        if self._own:
            self._own.read(0)
        return self._own.reached if self._own else reached

    def pay(self, reached: set[str]) -> float:
        now = self._reached(reached)
        earned = math.fsum(weight for name, weight in self._weights.items() if name in now)
        return self.settle(earned and earned / math.fsum(self._weights.values()))

    def settle(self, total: float) -> float:
        before, self._paid = self._paid, total
        return total - before
