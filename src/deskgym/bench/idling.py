"""What a desktop that nobody uses costs in processor time."""

import time
from contextlib import ExitStack

import psutil

from deskgym.bench.applications import APPLICATIONS
from deskgym.bench.timing import Figures, verdict
from deskgym.core.desktop import Provider
from deskgym.core.errors import UsageError
from deskgym.env.environment import Environment
from deskgym.providers.sandbox import SandboxProvider

_TARGET = 0.01


def _spent(keeper: int) -> float:
    """By the keeper, both containers and their ended children, and all of this process."""
    root = psutil.Process(keeper)
    return time.process_time() + sum(sum(each.cpu_times()[:4]) for each in (root, *root.children(recursive=True)))


def measure(provider: Provider, repeats: int) -> Figures:
    """Applications go on with work of their own for a while after their start, so they first rest for half as long."""
    if not isinstance(provider, SandboxProvider):
        raise UsageError("Idle desktops are measured in the sandbox.")
    keepers, seconds = {}, 3 * repeats
    with ExitStack() as stack:
        for application in APPLICATIONS:
            environment = stack.enter_context(Environment(application.task, provider=provider))
            environment.reset(seed=0)
            keepers[application.name] = int(environment._name)
        time.sleep(seconds / 2)
        before = {name: _spent(keeper) for name, keeper in keepers.items()}
        time.sleep(seconds)
        shares = {name: (_spent(keeper) - before[name]) / seconds for name, keeper in keepers.items()}
    return {"seconds": seconds, "shares": shares, "target": _TARGET}


def describe(found: Figures) -> str:
    shares = "; ".join(f"{name} {share:.2%}" for name, share in found["shares"].items())
    target = verdict(f"{_TARGET:.0%}", max(found["shares"].values()) < _TARGET)
    return f"Of a core, over {found['seconds']} idle seconds: {shares} (target {target})."
