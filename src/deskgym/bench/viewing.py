"""How long the viewer takes to open a large run and a long episode, beside a tenth of each.

One real episode is copied to make them. Each opening has a new server process and a new tab.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from deskgym.bench.timing import Figures
from deskgym.core.desktop import DesktopSpec, Provider
from deskgym.core.errors import HarnessError, UsageError
from deskgym.core.optional import needing
from deskgym.core.selection import select
from deskgym.models.budget import Budget
from deskgym.runs.episode import EpisodeSpec, play
from deskgym.runs.folder import RunFolder, attempt_path, episode_path
from deskgym.runs.plan import begun
from deskgym.runs.records import Index, Result, Settings

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_SEEDS = 10


def _played(provider: Provider, folder: RunFolder) -> Result:
    task, settings = select(["smoke"])[0], Settings(agent="solution", desktop=DesktopSpec())
    with begun(folder, [task], [0], settings, provider):
        result = play(provider, folder, Budget(), 2, EpisodeSpec(task, 0, settings), threading.Event())
    if not result.grade:
        raise HarnessError(f"The episode to copy has no grade: {result.reason}")
    return result


def _large_run(source: RunFolder, result: Result, folder: RunFolder, episodes: int) -> tuple[str, str]:
    """Every other episode fails. Returns the page, and what shows once it is open."""
    manifest, results = source.manifest(), []
    plan = manifest.tasks[result.task].model_copy(update={"seeds": tuple(range(_SEEDS))})
    for number in range(episodes):
        changed = {"task": f"copy/task-{number // _SEEDS}", "seed": number % _SEEDS, "score": float(number % 2)}
        results.append(copy := result.model_copy(update=changed))
        folder.write(f"{episode_path(copy.task, copy.seed)}/result.json", copy)
    folder.write("manifest.json", manifest.model_copy(update={"tasks": {each.task: plan for each in results}}))
    folder.write("index.json", Index.of(results))
    return "/run", ".episodes td"


def _long_episode(source: RunFolder, result: Result, folder: RunFolder, turns: int) -> tuple[str, str]:
    steps, place = source.steps(result), attempt_path(result)
    folder.write("manifest.json", source.manifest())
    folder.write(f"{episode_path(result.task, 0)}/result.json", result.model_copy(update={"steps": turns}))
    for number in range(turns + 1):
        step, stem = steps[1 + number % result.steps], f"step-{number:04d}"
        copy = step.model_copy(update={"number": number, "files": {"screenshot": f"{stem}.png"}})
        folder.write(f"{place}/{stem}.json", copy)
        (folder.local / place / f"{stem}.png").hardlink_to(source.local / place / step.files["screenshot"])
    return f"/episode?{urlencode({'task': result.task, 'seed': 0, 'step': turns // 2})}", ".strip [aria-current]"


def _seconds(browser: "Browser", folder: Path, page: str, sign: str) -> float:
    command = [sys.executable, "-c", "from deskgym.cli import main; main()", "view", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, browser.new_page() as tab:
        try:
            if not (address := re.search(r"(http://[^/]+)/(#\S+)", server.stdout.readline() if server.stdout else "")):
                raise HarnessError("The viewer did not start.")
            began = time.perf_counter()
            tab.goto(address[1] + page + address[2])
            tab.wait_for_selector(sign)
            return time.perf_counter() - began
        finally:
            server.terminate()


def measure(provider: Provider, repeats: int) -> Figures:
    """The long episode has a tenth as many steps as the run has episodes."""
    with needing("Timing the viewer", "'deskgym[web]'"):
        from playwright.sync_api import sync_playwright
    episodes, repeats = 500 * min(repeats, 20), max(1, repeats // 4)
    if not (chromium := shutil.which("chromium")):
        raise UsageError("Timing the viewer needs chromium on PATH.")
    found = []
    with tempfile.TemporaryDirectory() as root:
        result = _played(provider, source := RunFolder(Path(root, "source")))
        with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
            for subject, make, size in (("episodes", _large_run, episodes), ("steps", _long_episode, episodes // 10)):
                times = []
                for count in (size // 10, size):
                    opened = make(source, result, folder := RunFolder(Path(root, f"{subject}-{count}")), count)
                    times.append(median(_seconds(browser, folder.local, *opened) for _ in range(repeats)))
                figures = {"seconds": times[1], "tenth_seconds": times[0], "ratio": times[1] / times[0]}
                found.append({"of": subject, "size": size, **figures})
    return {"rows": found}


def describe(found: Figures) -> str:
    return "\n".join(
        f"The viewer opens {it['size']:,} {it['of']} in {it['seconds']:.2f} s, "
        f"and a tenth of them in {it['tenth_seconds']:.2f} s: {it['ratio']:.1f} times."
        for it in found["rows"]
    )
