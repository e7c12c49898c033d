"""How often a step's screenshot is taken too early.

A frame is stale if, within the next two seconds, the focus, the windows or a document's text change, or more
than 0.1% of the pixels outside the clock, toolbars and status bars.
"""

import io
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import count, takewhile
from random import Random

import numpy as np
from PIL import Image

from deskgym.bench.timing import Figures, duration, spread, verdict
from deskgym.core.desktop import Desktop, Provider
from deskgym.core.errors import HarnessError
from deskgym.core.observation import Element
from deskgym.core.selection import select
from deskgym.core.task import Task
from deskgym.desktop.elements import ancestors
from deskgym.env.environment import Environment
from deskgym.runs.workers import side_by_side

_TARGET = 0.01
_WATCH_SECONDS = 2
_SAMPLE_SECONDS = 0.2
_PIXEL_SHARE = 0.001
_BARS = ("tool-bar", "status-bar")
_CLOCK_HEIGHT, _CLOCK_HALF_WIDTH = 32, 100


@dataclass(frozen=True)
class Frame:
    """One step of a solution. `change` says why its screenshot was stale, or is empty."""

    task: str
    turn: str
    seconds: float
    """To settle and take the screenshot."""
    change: str


def _content(tree: Sequence[Element]) -> dict[str, object]:
    def within(element: Element, *roles: str) -> bool:
        return any(each.role.startswith(roles) for each in (element, *ancestors(element, tree)))

    body = [element for element in tree if not within(element, *_BARS)]
    return {
        "focus": [(each.role, each.name) for each in body if "focused" in each.states],
        "text": [each.text for each in body if each.text and ("editable" in each.states or within(each, "document"))],
    }


def _pixels(png: bytes, bars: Sequence[Element]) -> np.ndarray:
    pixels = np.array(Image.open(io.BytesIO(png)).convert("RGBX")).view(np.uint32)
    middle = pixels.shape[1] // 2
    pixels[:_CLOCK_HEIGHT, middle - _CLOCK_HALF_WIDTH : middle + _CLOCK_HALF_WIDTH] = 0
    for x, y, width, height in (bar.box for bar in bars if bar.box):
        pixels[y : y + height, x : x + width] = 0
    return pixels


def watch(desktop: Desktop, frame: bytes) -> str:
    """What changes in the two seconds after `frame` was taken, or an empty string."""
    end = time.monotonic() + _WATCH_SECONDS
    windows, later = [desktop.windows()], [desktop.screenshot()]
    first = desktop.elements()
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, _SAMPLE_SECONDS))
        windows.append(desktop.windows())
        later.append(desktop.screenshot())
    last = desktop.elements()
    bars = [element for element in (*first, *last) if element.role in _BARS and not element.covered]
    start = _pixels(frame, bars)
    share = max((float(np.mean(_pixels(png, bars) != start)) for png in set(later) - {frame}), default=0)
    before, after = _content(first), _content(last)
    changes = [f"{share:.2%} of the pixels"] if share > _PIXEL_SHARE else []
    changes += ["windows"] if any(each != windows[0] for each in windows) else []
    return ", ".join(changes + [key for key in before if before[key] != after[key]])


def frames(provider: Provider, task: Task, seed: int) -> Iterator[Frame]:
    """Plays a solution. Steps that only wait, answer or give up do nothing to the desktop, and are not counted."""
    with Environment(task, provider=provider) as environment:
        environment.reset(seed=seed)
        for turn in environment.scenario.solution or ():
            observation, _, _, _, info = environment.step(turn)
            if observation["error"]:
                raise HarnessError(f"The solution of {task.id} failed at {turn}: {observation['error']}")
            if "settle" in info["timings"] and any(action["type"] != "wait" for action in info["actions"]):
                seconds = info["timings"]["settle"] + info["timings"]["observe"]
                yield Frame(task.id, str(turn), seconds, watch(environment.desktop, observation["screenshot"]))


def measure(provider: Provider, repeats: int) -> Figures:
    """The solutions of `core` in a shuffled order, one for each core at a time, until there are enough steps."""
    tasks, found = select(["core"]), list[Frame]()
    episodes = ((task, seed) for seed in count() for task in Random(seed).sample(tasks, len(tasks)))
    needed = takewhile(lambda _: len(found) < 50 * repeats, episodes)
    for played in side_by_side(needed, os.cpu_count() or 1, lambda job, _: list(frames(provider, *job))):
        found += played
    stale = [asdict(frame) for frame in found if frame.change]
    totals = {"steps": len(found), "tasks": len({frame.task for frame in found}), "share": len(stale) / len(found)}
    return {**totals, "target": _TARGET, "seconds": spread([frame.seconds for frame in found]), "stale": stale}


def describe(found: Figures) -> str:
    summary = (
        f"Over {found['steps']:,} steps of {found['tasks']} solutions, {len(found['stale'])} frames were stale: "
        f"{found['share']:.1%} (target {verdict(f'{_TARGET:.0%}', found['share'] <= _TARGET)}). Settling and the "
        f"screenshot take {duration(found['seconds']['median'])}, p95 {duration(found['seconds']['p95'])}."
    )
    return "\n".join([summary, *(f"  {it['task']}, after {it['turn']}: {it['change']}" for it in found["stale"])])
