"""A cold reset, beside starting the session and then the application by hand."""

from contextlib import closing
from functools import partial
from random import Random

from rich.table import Table

from deskgym.bench.applications import APPLICATIONS, Application
from deskgym.bench.timing import Figures, duration, seconds, spread, table, verdict
from deskgym.core.desktop import Desktop, DesktopSpec, Provider
from deskgym.core.errors import HarnessError, UsageError
from deskgym.desktop.waiting import find_window, wait_for
from deskgym.env.environment import Environment
from deskgym.providers.containers import ContainerProvider

_TARGET = 1.3


def _by_hand(desktop: Desktop, application: Application) -> None:
    if desktop.run(["/usr/share/deskgym/session", "gnome"], root=True).returncode:
        raise HarnessError("The session did not start.")
    desktop.launch(application.argv)
    wait_for(lambda: find_window(desktop, "bench"), f"the window of {application.name}")
    desktop.settle()


def _compare(provider: ContainerProvider, application: Application, repeats: int) -> Figures:
    """By hand, the container, its X server and the document are there already. A reset also destroys a desktop."""
    ours, by_hand = [], []
    with Environment(application.task, provider=provider) as environment:
        environment.reset(seed=0)
        for _ in range(repeats):
            ours.append(seconds(partial(environment.reset, seed=0)))
            environment.desktop.settle(strict=True)
            with closing(provider.start_bare(DesktopSpec())) as bare:
                bare.write_file(application.file, application.make(Random(0)))
                by_hand.append(seconds(partial(_by_hand, bare, application)))
    times = {"ours": spread(ours), "by_hand": spread(by_hand)}
    return {"application": application.name, **times, "ratio": times["ours"]["median"] / times["by_hand"]["median"]}


def measure(provider: Provider, repeats: int) -> Figures:
    if not isinstance(provider, ContainerProvider):
        raise UsageError("Resets are compared in containers: name sandbox, docker or podman.")
    return {"rows": [_compare(provider, each, max(1, repeats // 4)) for each in APPLICATIONS], "target": _TARGET}


def describe(found: Figures) -> Table:
    rows = [
        [
            it["application"],
            *(duration(it[side][key]) for side in ("ours", "by_hand") for key in ("median", "p95")),
            f"{it['ratio']:.2f}",
            verdict(_TARGET, it["ratio"] <= _TARGET),
        ]
        for it in found["rows"]
    ]
    return table(["cold reset", "median", "p95", "by hand", "p95", "ratio", "target"], rows)
