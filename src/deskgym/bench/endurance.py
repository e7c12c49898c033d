"""Whether a long episode slows down or grows: Calc, with the tree and a checkpoint, through the whole run loop."""

import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random

from deskgym.bench.applications import CALC
from deskgym.bench.memory import used_mib
from deskgym.bench.timing import Figures
from deskgym.core.checkpoints import Checkpoint
from deskgym.core.desktop import Desktop, DesktopSpec, Provider
from deskgym.core.errors import HarnessError
from deskgym.core.story import Event
from deskgym.core.task import Scenario
from deskgym.grading import books, probes
from deskgym.grading.verdicts import equal
from deskgym.models.budget import Budget
from deskgym.models.journal import Journal
from deskgym.runs.episode import EpisodeSpec, play
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Settings

_ROUND = (
    "click('B2')", "type('7\\n')", "press('pagedown')", "press('pageup')", "click('Format', role='menu')",
    "press('esc')", "click('C5')", "type('8\\n')", "scroll(-3, (900, 600))",
    ("scroll(3, (900, 600))", "hotkey('ctrl', 's')"),
)  # fmt: skip
_FILE = probes.file("bench.xlsx")


def measure(provider: Provider, repeats: int) -> Figures:
    """The first and the last tenth have the same actions. Memory is the whole machine's, after each of the two."""
    steps = 10 if repeats == 1 else 100 * (repeats // 2)
    tenth, marks = steps // 10, list[tuple[float, float]]()

    def mark(_: Desktop) -> None:
        marks.append((time.perf_counter(), used_mib()))

    def build(rng: Random) -> Scenario:
        saved = Checkpoint("saved", [_FILE], lambda it: equal("B2", books.read(it[_FILE]).values["Sheet!B2"], 7))
        return Scenario(
            instruction="Type and save, over and over.",
            setup=CALC.steps(rng),
            checks=[saved],
            solution=list(islice(cycle(_ROUND), steps)),
            events=[Event(f"step {step}", mark, step=step) for step in (0, tenth, steps - tenth, steps)],
        )

    settings = Settings(agent="solution", observation="screenshot_a11y_tree", desktop=DesktopSpec())
    with tempfile.TemporaryDirectory() as folder:
        spec = EpisodeSpec(replace(CALC.task, build=build), 0, settings)
        result = play(provider, RunFolder(Path(folder)), Budget(), 0, spec, Journal().stop)
    if len(marks) < 4 or result.score != 1:
        raise HarnessError(f"The long episode stopped after {result.steps} steps: {result.reason or result.mistakes}")
    first, last = marks[1][0] - marks[0][0], marks[3][0] - marks[2][0]
    seconds = {"first_seconds": first, "last_seconds": last, "ratio": last / first}
    return {"steps": steps, **seconds, "growth_mib": marks[3][1] - marks[1][1]}


def describe(found: Figures) -> str:
    return (
        f"Over {found['steps']} steps, the last tenth took {found['last_seconds']:.1f} s and the first "
        f"{found['first_seconds']:.1f} s: {found['ratio']:.2f} times. Memory grew by {found['growth_mib']:.0f} MiB."
    )
