"""Whether the driver keeps up: a run on Ray beside one a tenth of its size, with desktops that do nothing."""

import io
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache
from pathlib import Path
from typing import cast

import psutil
from PIL import Image

from deskgym.bench.timing import Figures, verdict
from deskgym.core.desktop import Desktop, DesktopSpec, Finding, Provider
from deskgym.core.errors import HarnessError
from deskgym.core.grade import Check
from deskgym.core.optional import needing
from deskgym.core.task import Scenario, Task
from deskgym.grading.verdicts import equal
from deskgym.runs import driver
from deskgym.runs.records import Settings

_CPUS = 0.5


@cache
def _picture(size: tuple[int, int]) -> bytes:
    Image.new("RGB", size).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class _Blank:
    """As much of a desktop as an episode without actions uses."""

    size = (1920, 1080)

    def screenshot(self) -> bytes:
        return _picture(self.size)

    def settle(self, **_: object) -> bool:
        return True

    def fingerprint(self) -> None:
        """There is no picture."""

    def windows(self) -> list[object]:
        return []

    def close(self) -> None:
        """There is nothing to destroy."""


class StandIn:
    capabilities = frozenset({"linux"})

    def diagnose(self) -> list[Finding]:
        return []

    def prepare(self) -> str:
        return "stand-in"

    def packages(self) -> dict[str, str]:
        return {}

    def start(self, spec: DesktopSpec) -> Desktop:
        return cast(Desktop, _Blank())

    def clean(self, *, images: bool = False, dry_run: bool = False) -> list[str]:
        return []


def _scenario(_: object) -> Scenario:
    check = Check("ended", [], lambda evidence: equal("The ending", evidence.ending, "done"))
    return Scenario(instruction="End the episode.", setup=[], checks=[check])


def _weigh(sizes: list[int]) -> None:
    while True:
        sizes.append(psutil.Process().memory_info().rss)
        time.sleep(0.2)


def _drive(address: str, episodes: int) -> dict[str, float]:
    """The time includes joining the cluster and starting its workers."""
    task = Task(id="bench/nothing", domain="bench", build=_scenario)
    settings = Settings(agent="noop", provider="deskgym.bench.scheduling:StandIn", desktop=DesktopSpec())
    threading.Thread(target=_weigh, args=(sizes := list[int](),), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        counts = driver.run([task], range(episodes), settings, Path(folder), workers=None, cpus=_CPUS, ray=address)
        seconds = time.perf_counter() - began
    if counts != {"scored": episodes}:
        raise HarnessError(f"Of {episodes} episodes, there are {dict(counts)}.")
    return {"episodes": episodes, "seconds": seconds, "driver_mib": max(sizes) / (1 << 20)}


def measure(provider: Provider, repeats: int) -> Figures:
    """On a cluster of one node, which is started for it on the loopback. Each run has a driver of its own."""
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    with needing("Timing the scheduler", "'deskgym[ray]'"):
        import ray
    runs = []
    with ray.init(address="local", include_dashboard=False, logging_level="WARNING") as cluster:
        for count in (100 * repeats, 1000 * repeats):
            command = [sys.executable, "-m", __name__, cluster.address_info["gcs_address"], str(count)]
            if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
                raise HarnessError(f"The run of {count} episodes failed: {done.stderr[-1000:]}")
            runs.append(json.loads(done.stdout.splitlines()[-1]))
    return {"runs": runs, "ratio": runs[1]["seconds"] / runs[0]["seconds"], "target": 12}


def describe(found: Figures) -> str:
    runs = (
        f"{it['episodes']:,} episodes in {it['seconds']:.1f} s with {it['driver_mib']:.0f} MiB" for it in found["runs"]
    )
    target = verdict(found["target"], found["ratio"] <= found["target"])
    return f"On Ray, the driver plays {' and '.join(runs)}: {found['ratio']:.1f} times (target {target})."


if __name__ == "__main__":
    print(json.dumps(_drive(sys.argv[1], int(sys.argv[2]))))
