"""How long each operation takes, as the host sees it, beside the baseline on the same desktop."""

import json
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from itertools import cycle
from random import Random

from rich.table import Table

from deskgym.bench.applications import APPLICATIONS, CALC, Application
from deskgym.bench.timing import Figures, duration, seconds, spread, table, verdict
from deskgym.core.actions import Click, Move, Point, Press
from deskgym.core.desktop import Desktop, Provider
from deskgym.core.errors import HarnessError
from deskgym.desktop.waiting import wait_for
from deskgym.env.environment import Environment


def _baseline(desktop: Desktop, operation: str, points: list[Point], sign: str) -> dict[str, float]:
    source = files("deskgym.bench").joinpath("baseline.py").read_bytes()
    result = desktop.run(["python3", "-", operation, json.dumps(points), sign], stdin=source, timeout=900)
    if result.returncode:
        raise HarnessError(f"The baseline failed: {result.stderr.decode(errors='replace')[-1000:]}")
    return spread(json.loads(result.stdout.splitlines()[-1]))


def _compare(provider: Provider, application: Application, repeats: int) -> list[Figures]:
    """The baseline is slow, so it gets a quarter of the repeats. Its tree walk leaks, so it comes last."""
    rng, pages, (x, y, width, height) = Random(0), cycle(application.pages), application.area

    def points(count: int) -> list[Point]:
        return [(x + rng.randrange(width), y + rng.randrange(height)) for _ in range(count)]

    with Environment(application.task, provider=provider) as environment:
        environment.reset(seed=0)
        desktop = environment.desktop
        wait_for(lambda: application.sign in {each.role for each in desktop.elements()}, f"a {application.sign}")
        if application.program == "gimp":
            environment.step("press('p')")  # The paintbrush.

        def timed(work: Callable[[Point], object], *before: Callable[[Point], object]) -> dict[str, float]:
            times = []
            for point in points(repeats):
                for each in before:
                    each(point)
                    desktop.settle()
                times.append(seconds(partial(work, point)))
                desktop.settle()
            return spread(times)

        def click(point: Point) -> None:
            desktop.send_input(Click(target=point))

        def turn_page(_: Point) -> None:
            desktop.send_input(Press(keys=(next(pages),)))

        def rest(point: Point) -> None:
            """A click would go on changing the screen: toolbars follow it on timers."""
            desktop.send_input(Move(target=point))

        def screenshot(_: Point) -> None:
            desktop.screenshot()

        def tree(_: Point) -> None:
            desktop.elements()

        ours = [
            ("screenshot", "screenshot", 30, timed(screenshot, click)),
            ("screenshot, paged", "screenshot", 30, timed(screenshot, turn_page)),
            ("tree", "tree", 20 if application is CALC else None, timed(tree, click)),
            ("tree, no change", "tree", 100, timed(tree, rest, tree)),
            ("whole step", "step", 15, timed(lambda point: environment.step(Click(target=point)))),
        ]
        if application is CALC:
            desktop.run_pyautogui("pass")
            source = timed(lambda point: desktop.run_pyautogui(f"pyautogui.click{point}"))
            ours += [("typed click", "click", 50, timed(click)), ("PyAutoGUI click", "click", 10, source)]
        wanted = sorted({peer for _, peer, _, _ in ours})
        slow = {name: _baseline(desktop, name, points(max(1, repeats // 4)), application.sign) for name in wanted}
    return [
        {"application": application.name, "operation": name, "ours": times, "baseline": slow[peer], "target": target}
        | {"ratio": slow[peer]["median"] / times["median"]}
        for name, peer, target, times in ours
    ]


def measure(provider: Provider, repeats: int) -> Figures:
    return {"rows": [row for application in APPLICATIONS for row in _compare(provider, application, repeats)]}


def describe(found: Figures) -> Table:
    rows = [
        [
            f"{it['application']} {it['operation']}",
            *(duration(it[side][key]) for side in ("ours", "baseline") for key in ("median", "p95")),
            f"{it['ratio']:.0f}x",
            verdict(f"{it['target']}x", it["ratio"] >= it["target"]) if it["target"] else "",
        ]
        for it in found["rows"]
    ]
    return table(["", "median", "p95", "baseline", "p95", "ratio", "target"], rows)
