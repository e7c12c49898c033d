"""How long the package and the command take to start, beside Gymnasium."""

import subprocess
import sys
from functools import partial

from rich.table import Table

from deskgym.bench.timing import Figures, duration, seconds, spread, table, verdict
from deskgym.core.desktop import Provider

_PEER, _TARGET = "import gymnasium", 2
_PROGRAMS = {
    _PEER: _PEER,
    "import deskgym": "import deskgym",
    "deskgym --help": "import sys; from deskgym.cli import main; sys.argv[1:] = ['--help']; main()",
    "from deskgym import make": "from deskgym import make",
}
_WITH_TARGET = ("import deskgym", "deskgym --help")


def measure(provider: Provider, repeats: int) -> Figures:
    """Whole processes, taking turns."""
    times: dict[str, list[float]] = {name: [] for name in _PROGRAMS}
    for _ in range(repeats):
        for name, source in _PROGRAMS.items():
            run = partial(subprocess.run, [sys.executable, "-c", source], check=True, capture_output=True)
            times[name].append(seconds(run))
    peer = spread(times[_PEER])["median"]
    return {name: (it := spread(each)) | {"ratio": it["median"] / peer} for name, each in times.items()}


def describe(found: Figures) -> Table:
    rows = [
        [name, duration(it["median"]), duration(it["p95"]), f"{it['ratio']:.2f}"]
        + [verdict(_TARGET, it["ratio"] <= _TARGET)] * (name in _WITH_TARGET)
        for name, it in found.items()
    ]
    return table(["", "median", "p95", "ratio", "target"], rows)
