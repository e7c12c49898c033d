"""The environment for asyncio."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from deskgym_client._environment import Environment


class AsyncEnvironment:
    """Each method of the environment, to be awaited. It has a thread of its own, so that it holds up no other."""

    def __init__(self, environment: Environment) -> None:
        self.unwrapped, self._thread = environment, ThreadPoolExecutor(1)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not callable(method := getattr(self.unwrapped, name)):
            raise AttributeError(f"{name} is no method of an environment: see `unwrapped`")

        async def call(*arguments: Any, **keywords: Any) -> Any:
            result = await asyncio.shield(asyncio.wrap_future(self._thread.submit(method, *arguments, **keywords)))
            return [AsyncEnvironment(each) for each in result] if name == "fork" else result

        return call

    async def __aenter__(self) -> AsyncEnvironment:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
