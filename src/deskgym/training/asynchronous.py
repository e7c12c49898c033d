"""The environment for asyncio."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

if TYPE_CHECKING:
    from deskgym.core.grade import Grade
    from deskgym.core.observation import Observation
    from deskgym.env.environment import Environment
    from deskgym.env.playing import Info
    from deskgym.env.snapshots import Snapshot

T = TypeVar("T")


class AsyncEnvironment:
    """Wraps an environment in a thread of its own, so that a slow episode holds up no other, however many there are.

    Calls run in order. One that is cancelled still runs to its end.
    """

    def __init__(self, environment: "Environment") -> None:
        self.unwrapped = environment
        self._thread = ThreadPoolExecutor(1, "deskgym-async")

    async def _call(self, function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(partial(function, *arguments, **keywords))))

    async def prepare(self, *seeds: int) -> None:
        self.unwrapped.prepare(*seeds)

    async def reset(self, *, seed: int | None = None, options: "Info | None" = None) -> "tuple[Observation, Info]":
        return await self._call(self.unwrapped.reset, seed=seed, options=options)

    async def step(self, action: Any) -> "tuple[Observation, float, bool, bool, Info]":
        return await self._call(self.unwrapped.step, action)

    async def grade(self) -> "Grade":
        return await self._call(self.unwrapped.grade)

    async def snapshot(self) -> "Snapshot":
        return await self._call(self.unwrapped.snapshot)

    async def restore(self, snapshot: "Snapshot", *, tolerance: int = 0) -> "tuple[Observation, Info]":
        return await self._call(self.unwrapped.restore, snapshot, tolerance=tolerance)

    async def fork(self, count: int = 1, *, tolerance: int = 0) -> list[Self]:
        return [type(self)(each) for each in await self._call(self.unwrapped.fork, count, tolerance=tolerance)]

    async def close(self) -> None:
        await self._call(self.unwrapped.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
