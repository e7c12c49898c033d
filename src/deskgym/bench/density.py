"""Many desktops with Calc, all alive and all stepping at once, beside a tenth of them."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from statistics import median

from deskgym.bench.applications import CALC
from deskgym.bench.memory import used_mib
from deskgym.bench.timing import Figures, duration, seconds, verdict
from deskgym.core.actions import Click
from deskgym.core.desktop import Provider
from deskgym.core.errors import HarnessError
from deskgym.env.environment import Environment

_ROUNDS = 5


def _round(environments: list[Environment], number: int) -> float:
    """Until the last has its settled screenshot. They have rested before, as they would while an agent thinks."""
    environments[-1].desktop.settle(strict=True)
    click = Click(target=(CALC.area.x + 100 * number, CALC.area.y + 50 * number))
    before = [each.desktop.fingerprint() for each in environments]
    with ThreadPoolExecutor(len(environments)) as threads:
        took = seconds(lambda: list(threads.map(lambda each: each.step(click), environments)))
    if any(each.desktop.fingerprint() == picture for each, picture in zip(environments, before, strict=True)):
        raise HarnessError(f"Of {len(environments)} desktops, one did not answer a click.")
    return took


def measure(provider: Provider, repeats: int) -> Figures:
    alive, levels, before = list[Environment](), [], used_mib()
    with ExitStack() as stack, ThreadPoolExecutor(os.cpu_count()) as threads:

        def start(added: list[Environment]) -> None:
            list(threads.map(lambda each: each.reset(seed=0), added))

        for count in (max(1, repeats // 5), 2 * repeats):
            added = [stack.enter_context(Environment(CALC.task, provider=provider)) for _ in range(count - len(alive))]
            starting = seconds(partial(start, added)) / len(added)
            alive += added
            stepping = median(_round(alive, number) for number in range(_ROUNDS)) / count
            each = {"start_seconds": starting, "step_seconds": stepping, "mib": (used_mib() - before) / count}
            levels.append({"desktops": count, **each})
    return {"levels": levels, "ratio": levels[1]["step_seconds"] / levels[0]["step_seconds"], "target": 1}


def describe(found: Figures) -> str:
    levels = (
        f"With {it['desktops']} desktops, each adds {duration(it['start_seconds'])} to the start, "
        f"{duration(it['step_seconds'])} to a step of all, and {it['mib']:.0f} MiB."
        for it in found["levels"]
    )
    target = verdict(found["target"], found["ratio"] <= found["target"])
    return f"{' '.join(levels)} For each desktop, the step takes {found['ratio']:.2f} times as long (target {target})."
