"""How long each operation takes, as the host sees it, beside the baseline on the same desktop."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from random import Random
from statistics import median

from deskgym.bench import spreadsheet
from deskgym.core.actions import Click, Point
from deskgym.core.desktop import Desktop, Provider
from deskgym.core.errors import HarnessError
from deskgym.env.environment import Environment


@dataclass(frozen=True)
class Comparison:
    """Medians, in seconds."""

    operation: str
    ours: float
    baseline: float
    target: int

    @property
    def ratio(self) -> float:
        return self.baseline / self.ours


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _cells(desktop: Desktop, count: int) -> list[Point]:
    """Different cells each time, so that every click changes the screen and none makes a double click."""
    cells = [each.box.centre for each in desktop.elements() if each.role == "table-cell" and each.box and each.text]
    if not cells:
        raise HarnessError("The accessibility tree has no cells.")
    return Random(0).sample(cells, min(count, len(cells)))


def _ours(desktop: Desktop, points: list[Point], work: Callable[[Point], object], *, clicks: bool = True) -> float:
    times = []
    for point in points:
        if not clicks:  # Nothing is read twice from an unchanged screen.
            desktop.send_input(Click(target=point))
        desktop.settle()
        times.append(_seconds(lambda: work(point)))  # noqa: B023 - called at once
    return median(times)


def _baseline(desktop: Desktop, operation: str, points: list[Point]) -> float:
    source = files("deskgym.bench").joinpath("baseline.py").read_bytes()
    result = desktop.run(["python3", "-", operation, json.dumps(points)], stdin=source, timeout=900)
    if result.returncode:
        raise HarnessError(f"The baseline failed: {result.stderr.decode(errors='replace')[-1000:]}")
    return float(median(json.loads(result.stdout.splitlines()[-1])))


def compare(provider: Provider, repeats: int) -> list[Comparison]:
    """The baseline is slow, so it gets a quarter of the repeats. Its tree walk leaks, so it comes last."""
    with Environment(spreadsheet.TASK, provider=provider) as environment:
        environment.reset(seed=0)
        desktop = environment.desktop
        points = _cells(desktop, max(2, repeats))
        few = points[: max(1, repeats // 4)]
        desktop.run_pyautogui("pass")
        screenshot = _ours(desktop, points, lambda _: desktop.screenshot(), clicks=False)
        typed = _ours(desktop, points, lambda point: desktop.send_input(Click(target=point)))
        source = _ours(desktop, points, lambda point: desktop.run_pyautogui(f"pyautogui.click{point}"))
        tree = _ours(desktop, points, lambda _: desktop.elements(), clicks=False)
        step = _ours(desktop, points, lambda point: environment.step(Click(target=point)))
        slow = {name: _baseline(desktop, name, few) for name in ("screenshot", "click", "step", "tree")}
    return [
        Comparison("PNG screenshot", screenshot, slow["screenshot"], 20),
        Comparison("Click, typed action", typed, slow["click"], 50),
        Comparison("Click, PyAutoGUI source", source, slow["click"], 10),
        Comparison("Accessibility tree", tree, slow["tree"], 10),
        Comparison("Click, settle, screenshot", step, slow["step"], 10),
    ]


def reset_seconds(provider: Provider, repeats: int) -> dict[str, float]:
    """Medians of whole resets, each of which destroys a desktop first."""
    whole, session = [], []
    with Environment(spreadsheet.TASK, provider=provider) as environment:
        environment.reset(seed=0)
        for _ in range(repeats):
            began = time.perf_counter()
            session.append(environment.reset(seed=0)[1]["timings"]["start"])
            whole.append(time.perf_counter() - began)
    return {"empty desktop": median(session), "spreadsheet open": median(whole)}
