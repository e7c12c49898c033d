"""What the parts of the benchmark share."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rich import box
from rich.table import Table

Figures = dict[str, Any]
"""What a part has found, ready for JSON."""


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def spread(times: Sequence[float]) -> dict[str, float]:
    return {"median": float(np.median(times)), "p95": float(np.percentile(times, 95))}


def duration(time: float) -> str:
    return f"{time:.2f} s" if time >= 1 else f"{time * 1000:.{int(time < 0.1)}f} ms"


def verdict(target: object, met: bool) -> str:
    return f"{target}{'' if met else ' MISSED'}"


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    made = Table(*heads, box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    for column in made.columns:
        column.no_wrap = True
    for row in rows:
        made.add_row(*row)
    return made
