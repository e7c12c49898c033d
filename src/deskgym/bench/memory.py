"""What one more desktop costs the host in memory."""

from contextlib import closing
from pathlib import Path
from random import Random

from deskgym.bench.applications import APPLICATIONS, CALC
from deskgym.bench.timing import Figures, verdict
from deskgym.core.actions import Press
from deskgym.core.desktop import Desktop, DesktopSpec, Provider

# All that the kernel cannot take back. The image's files are cached once for all desktops, and are left out.
_FIELDS = ("AnonPages", "Shmem", "KernelStack", "PageTables", "SUnreclaim", "Percpu")
_TARGETS = {"idle": 220, CALC.name: 420}


def used_mib() -> float:
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    return sum(int(words[1]) for words in lines if words[0].rstrip(":") in _FIELDS) / 1024


def _weigh(desktop: Desktop) -> float:
    desktop.settle(strict=True, limit=10)
    desktop.screenshot()
    return used_mib()


def _read(desktop: Desktop, count: int) -> None:
    """The key moves the cursor, so that no read is answered from the one before."""
    for number in range(count):
        desktop.send_input(Press(keys=("up" if number % 2 else "down",)))
        desktop.elements()


def measure(provider: Provider, repeats: int) -> Figures:
    """MiB, from the whole machine's counters, so nothing else should be starting or ending meanwhile."""
    used, reads = {}, dict[int, float]()
    with closing(provider.start(DesktopSpec())) as first:
        for application in reversed(APPLICATIONS):
            steps, before = application.steps(Random(0)), _weigh(first)
            with closing(provider.start(DesktopSpec())) as desktop:
                used["idle"] = _weigh(desktop) - before
                for step in steps:
                    step(desktop)
                used[application.name] = _weigh(desktop) - before
                for count in (5 * repeats, 25 * repeats, 50 * repeats) if application is CALC else ():
                    _read(desktop, count - max(reads, default=0))
                    reads[count] = _weigh(desktop) - before
    return {"mib": used, "calc_after_reads": reads, "targets": _TARGETS}


def describe(found: Figures) -> str:
    sizes = (
        f"{name} {mib:.0f}" + (f" (target {verdict(most, mib <= most)})" if (most := _TARGETS.get(name)) else "")
        for name, mib in found["mib"].items()
    )
    reads = (f"{mib:.0f} after {count:,}" for count, mib in found["calc_after_reads"].items())
    return f"One more desktop, in MiB: {'; '.join(sizes)}. With Calc and reads of the tree: {'; '.join(reads)}."
