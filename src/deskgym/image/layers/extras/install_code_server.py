"""Installs conda-forge's code-server, since Debian has no VS Code."""

import asyncio
import os

import rattler


async def install() -> None:
    records = await rattler.solve(
        ["conda-forge"], ["code-server==4.114.0"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix="/opt/code-server", show_progress=False)


asyncio.run(install())
os._exit(0)  # rattler's threads can crash an interpreter that is shutting down.
