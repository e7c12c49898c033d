"""Many desktops as one Gymnasium vector environment."""

import logging
import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from deskgym.core.errors import HarnessError, HostError, UsageError
from deskgym.core.observation import Observation
from deskgym.core.registry import DEFAULT_PROVIDER
from deskgym.core.task import Task
from deskgym.env.environment import Environment
from deskgym.env.making import make
from deskgym.env.playing import Info
from deskgym.env.pool import Pool
from deskgym.providers import load_provider, sizing
from deskgym.training.curriculum import Curriculum, Tasks, tasks_of

Batch = dict[str, tuple[Any, ...]]
_START_TRIES = 3
logger = logging.getLogger("deskgym.training")


class _Drawn(NamedTuple):
    task: Task
    seed: int
    group: int


@dataclass
class _Member:
    environment: Environment
    episode: _Drawn
    observation: Observation
    over: bool = False


class VectorEnvironment(VectorEnv[Batch, Sequence[Any], Any]):
    """From `make_vec`. A step waits for the slowest member: where that costs too much, use `AsyncEnvironment`.

    A member that the harness fails is truncated, with a reward of NaN and the cause in `info["harness_error"]`.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012 - as Gymnasium declares it

    def __init__(
        self,
        tasks: list[Task] | Curriculum,
        num_envs: int,
        group_size: int,
        warm: int,
        mode: AutoresetMode,
        **options: Any,
    ) -> None:
        self.num_envs, self._group_size, self._tasks = num_envs, group_size, tasks
        self.metadata, self._mode = {"autoreset_mode": mode}, mode
        self._options: Info = options | {"provider": load_provider(options.get("provider", DEFAULT_PROVIDER))}
        self._members: dict[int, _Member] = {}
        self._upcoming, self._groups = deque[_Drawn](), 0
        model = make((tasks.tasks if isinstance(tasks, Curriculum) else tasks)[0], **self._options)
        sizing.require_memory(model._provider, model._spec, {"num_envs": num_envs, "warm": warm})
        self.single_observation_space, self.single_action_space = model.observation_space, model.action_space
        self.observation_space = batch_space(model.observation_space, num_envs)
        self.action_space = batch_space(model.action_space, num_envs)
        self._pool, self._threads = Pool(warm), ThreadPoolExecutor(num_envs, "deskgym-vector")

    @property
    def envs(self) -> list[Environment]:
        """Each member's current environment."""
        return [member.environment for _, member in sorted(self._members.items())]

    def _made(self, episode: _Drawn) -> Environment:
        return make(episode.task, pool=self._pool, **self._options)

    def _next(self, count: int) -> list[_Drawn]:
        """With as many more as the pool holds, which it begins to prepare."""
        while len(self._upcoming) < count + self._pool.size:
            if isinstance(self._tasks, Curriculum):
                task, seed = self._tasks.sample()
            else:
                task, seed = self._tasks[self.np_random.integers(len(self._tasks))], int(self.np_random.integers(2**31))
            self._upcoming += [episode := _Drawn(task, seed, self._groups)] * self._group_size
            self._made(episode).prepare(*[seed] * self._group_size)
            self._groups += 1
        return [self._upcoming.popleft() for _ in range(count)]

    def _start(self, index: int, episode: _Drawn) -> Info:
        if member := self._members.pop(index, None):
            member.environment._leave()
        environment, failures = self._made(episode), list[str]()
        while True:
            try:
                observation, info = environment.reset(seed=episode.seed)
            except HarnessError as error:
                failures.append(str(error))
                if isinstance(error, HostError) or len(failures) == _START_TRIES:
                    raise
                logger.warning("%s, seed %d, is started again: %s", episode.task.id, episode.seed, error)
            else:
                self._members[index] = _Member(environment, episode, observation)
                return info | {"group": episode.group}

    def _step(self, index: int, action: Any) -> tuple[float, bool, bool, Info]:
        member = self._members[index]
        about = {"task": member.episode.task.id, "seed": member.episode.seed, "group": member.episode.group}
        try:
            member.observation, reward, terminated, truncated, info = member.environment.step(action)
        except HarnessError as error:
            logger.warning("%s, seed %d, has no score: %s", about["task"], about["seed"], error)
            reward, terminated, truncated, info = math.nan, False, True, {"harness_error": str(error)}
        member.over = terminated or truncated
        if isinstance(self._tasks, Curriculum) and "score" in info and not info.get("pending"):
            self._tasks.record(member.episode.task, info["score"])
        return reward, terminated, truncated, info | about

    def _all(self, jobs: dict[int, tuple[Any, ...]]) -> dict[int, Any]:
        """Each job is a method and its last argument. All have ended before the first failure is raised."""
        futures = {index: self._threads.submit(work, index, given) for index, (work, given) in jobs.items()}
        for future in futures.values():
            future.exception()
        return {index: future.result() for index, future in futures.items()}

    def _starts(self, indexes: Sequence[int]) -> dict[int, tuple[Callable[..., Info], _Drawn]]:
        return {index: (self._start, it) for index, it in zip(indexes, self._next(len(indexes)), strict=True)}

    def _batched(self, infos: dict[int, Info]) -> tuple[Batch, Info]:
        merged: Info = {}
        for index, info in sorted(infos.items()):
            merged = self._add_info(merged, info, index)
        seen: list[Any] = [self._members[index].observation for index in range(self.num_envs)]
        return {key: tuple(each[key] for each in seen) for key in seen[0]}, merged

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Batch, Info]:
        """`seed` decides which tasks and seeds follow, unless a curriculum does. `options` may hold a `reset_mask`."""
        super().reset(seed=seed)
        mask = np.asarray((options or {}).get("reset_mask", [True] * self.num_envs), bool)
        if mask.shape != (self.num_envs,):
            raise UsageError(f"reset_mask needs {self.num_envs} values.")
        if mask.all() and (seed is not None or len(self._upcoming) % self._group_size):
            for episode in self._upcoming:
                self._pool._forget(self._made(episode)._recipe, episode.seed)
            self._upcoming.clear()
        indexes = [index for index in range(self.num_envs) if mask[index] or index not in self._members]
        return self._batched(self._all(self._starts(indexes)))

    def step(self, actions: Sequence[Any]) -> tuple[Batch, Any, Any, Any, Info]:
        if isinstance(actions, str) or len(actions) != self.num_envs:
            raise UsageError(f"A step takes a list of {self.num_envs} actions, one for each environment.")
        over = [index for index, member in sorted(self._members.items()) if member.over]
        if len(self._members) < self.num_envs or (over and self._mode == AutoresetMode.DISABLED):
            raise ResetNeeded("A member has no episode under way: call reset() first.")
        done = self._all({index: (self._step, action) for index, action in enumerate(actions)} | self._starts(over))
        outcomes = [
            (0.0, False, False, done[index]) if index in over else done[index] for index in range(self.num_envs)
        ]
        rewards, terminated, truncated, listed = zip(*outcomes, strict=True)
        infos = dict(enumerate(listed))
        if self._mode == AutoresetMode.SAME_STEP:
            ended = {index: it.observation for index, it in sorted(self._members.items()) if it.over}
            for index, info in self._all(self._starts(list(ended))).items():
                infos[index] = info | {"final_obs": ended[index], "final_info": infos[index]}
        observations, info = self._batched(infos)
        return observations, np.array(rewards), np.array(terminated), np.array(truncated), info

    def close_extras(self, **_: Any) -> None:
        with ExitStack() as stack:
            stack.callback(self._pool.close)
            for environment in self.envs:
                stack.callback(environment._leave)
            self._threads.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def make_vec(
    tasks: Tasks | Curriculum,
    num_envs: int = 1,
    *,
    group_size: int = 1,
    warm: int = 0,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    assets: str | Path | None = None,
    **options: Any,
) -> VectorEnvironment:
    """Each task and seed that is drawn is played `group_size` times. `warm` desktops are set up ahead.

    `options` are those of `make`.
    """
    if not (isinstance(num_envs, int) and isinstance(group_size, int) and min(num_envs, group_size) >= 1):
        raise UsageError("num_envs and group_size are whole numbers from 1 on.")
    if "pool" in options:
        raise UsageError("A vector environment has its own pool: give its size as warm.")
    modes = {key: mode for mode in AutoresetMode for key in (mode, mode.value)}
    if autoreset_mode not in modes:
        raise UsageError(f"autoreset_mode is one of {', '.join(mode.value for mode in AutoresetMode)}.")
    source = tasks if isinstance(tasks, Curriculum) else tasks_of(tasks, assets)
    return VectorEnvironment(source, num_envs, group_size, warm, modes[autoreset_mode], **options)
