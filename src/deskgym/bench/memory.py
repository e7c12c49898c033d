"""What one more desktop costs the host in memory."""

from contextlib import closing
from pathlib import Path
from random import Random

from deskgym.bench.spreadsheet import open_spreadsheet
from deskgym.core.desktop import Desktop, DesktopSpec, Provider

# All that the kernel cannot take back. The image's files are cached once for all desktops, and are left out.
_FIELDS = ("AnonPages", "Shmem", "KernelStack", "PageTables", "SUnreclaim", "Percpu")


def used_mib() -> float:
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    return sum(int(words[1]) for words in lines if words[0].rstrip(":") in _FIELDS) / 1024


def _observe(desktop: Desktop) -> None:
    desktop.settle(strict=True)
    desktop.screenshot()


def one_more_desktop(provider: Provider, reads: int) -> dict[str, float]:
    """MiB, from the whole machine's counters, so nothing else should be starting or ending meanwhile."""
    with closing(provider.start(DesktopSpec())) as first:
        first.settle(strict=True, limit=10)
        _observe(first)
        before = used_mib()
        with closing(provider.start(DesktopSpec())) as desktop:
            _observe(desktop)
            used = {"idle": used_mib() - before}
            for step in open_spreadsheet(Random(0)):
                step(desktop)
            _observe(desktop)
            used["with Calc"] = used_mib() - before
            for _ in range(reads):
                desktop.elements()
            used[f"after {reads} reads of the tree"] = used_mib() - before
    return used
