"""One task as a Gymnasium environment, which can go on from any moment of an episode."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from copy import copy, deepcopy
from typing import Any

from deskgym.core.errors import UsageError, during
from deskgym.core.observation import Observation
from deskgym.desktop import clock
from deskgym.env import snapshots
from deskgym.env.playing import Info, Playing
from deskgym.env.snapshots import Diverged, Snapshot
from deskgym.env.staging import Staged
from deskgym.providers import sizing

MAX_FORKS = 1024


class Environment(Playing):
    """Every reset starts a new desktop. A step is one turn, and an episode's rewards add up to its score.

    A fault of the harness raises `HarnessError`; it never becomes a reward.
    """

    def _settings(self, seed: int) -> object:
        return self._recipe.key(seed), self._kind, self._max_steps, self._disturb, self._extras, self._reward

    def _facts(self) -> dict[str, object]:
        fired = [(each.name, each.step) for each in self._director.history.events]
        facts = {"the set of checkpoints": sorted(self._director.reached), "the list of events": fired}
        return facts | snapshots.verdicts(self.scenario, self.desktop)

    def snapshot(self) -> Snapshot:
        """This moment of the episode, for `restore` in this or a like environment."""
        self._require_episode()
        taken = self.task.id, self._seed, self._steps, self._settings(self._seed), tuple(self._log), self._last
        with during("snapshot"):
            if isinstance(self._provider, snapshots.Remembering) and not self.scenario.services:
                memory = self._provider.remember(self.desktop)
                parts = self._copied((self._director, self._mistakes, self._payer), self._current, self._user)
                return Snapshot(*taken, b"", {}, (memory, (self._current, self._user, parts, self._unlogged)))
            if self._unlogged:
                raise UsageError(f"This episode cannot be replayed: {self._unlogged}.")
            self.desktop.settle(strict=True)
            return Snapshot(*taken, self.desktop.screenshot(cursor=False), self._facts())

    def _copied(self, parts: Any, old: Staged, user: object) -> Any:
        """What follows an episode on the `old` desktop, made to follow it on this one."""
        scenario = old.scenario
        kept = {id(each): each for each in (scenario, *scenario.checks, *scenario.events, *scenario.probes)}
        return deepcopy(
            parts, kept | {id(old.desktop): self.desktop, id(old.hosting): self._hosting, id(user): self._user}
        )

    def restore(self, snapshot: Snapshot, *, tolerance: int = 0) -> tuple[Observation, Info]:
        """Go on from a snapshot, on a new desktop. A replay raises `Diverged` if it leads anywhere else.

        `tolerance` is the number of pixels that may differ.
        """
        if snapshot._settings != self._settings(snapshot.seed):
            raise UsageError("The snapshot is of another task, or of an environment with other settings.")
        began = time.perf_counter()
        with during("restore"):
            if snapshot._memory:
                self._resume(snapshot.seed, *snapshot._memory)
            else:
                self._replay(snapshot, tolerance)
        self._steps, self._log, self._last = snapshot.steps, list(snapshot._log), snapshot._observation
        info = {"task": self.task.id, "seed": snapshot.seed, "steps": snapshot.steps, "method": snapshot.method}
        return self._last.copy(), info | {"timings": {"restore": time.perf_counter() - began}}

    def _resume(self, seed: int, memory: snapshots.Memory, state: Any) -> None:
        old, user, parts, unlogged = state
        desktop = memory.resume()  # First, so that a closed snapshot costs no episode.
        clock.inherit(desktop, old.desktop)
        with self._entering(seed):
            self._staged, self.scenario, self._unlogged = Staged(old.scenario, desktop), old.scenario, unlogged
            self._director, self._mistakes, self._payer = self._copied(parts, old, user)
            self._show(desktop)
            self._watch()

    def _replay(self, snapshot: Snapshot, tolerance: int) -> None:
        self._begin(snapshot.seed)
        try:
            for turn in snapshot._log:
                snapshots.catch_up(self.desktop, turn)
                info = self.step(turn)[4]
                if "ending" in info or (info["error"] and not turn.error):
                    raise Diverged(f"The replay of {self.task.id} failed in step {self._steps}: {info['error']}")
            snapshots.require_screen(snapshot, self.desktop, tolerance)
            snapshots.require_facts(snapshot, self._facts())
        except BaseException:
            self._leave()
            raise

    def _twin(self) -> "Environment":
        """A like environment without an episode."""
        twin = copy(self)
        twin._vacate()
        twin.np_random = self.np_random.spawn(1)[0]
        return twin

    def fork(self, count: int = 1, *, tolerance: int = 0) -> list["Environment"]:
        """New environments that go on from this moment, each on its own desktop. The caller closes them."""
        if not (isinstance(count, int) and 1 <= count <= MAX_FORKS):
            raise UsageError(f"A number of forks is from 1 to {MAX_FORKS}.")
        sizing.require_memory(self._provider, self._spec, {"the number of forks": count})
        twins = [self._twin() for _ in range(count)]
        with closing(self.snapshot()) as snapshot, ExitStack() as made:
            for twin in twins:
                made.callback(twin.close)
            with ThreadPoolExecutor(os.cpu_count()) as threads:
                list(threads.map(lambda twin: twin.restore(snapshot, tolerance=tolerance), twins))
            made.pop_all()
        return twins
