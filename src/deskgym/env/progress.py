"""Reading checkpoints between turns, without touching the desktop."""

from deskgym.core import checkpoints
from deskgym.core.desktop import Desktop
from deskgym.core.grade import Check, CheckResult, Evidence, Missing
from deskgym.core.history import Turnover
from deskgym.core.task import Scenario
from deskgym.grading import engine


class Progress:
    """A checkpoint is judged again only when its evidence has changed."""

    def __init__(self, scenario: Scenario, desktop: Desktop) -> None:
        self._checks, self._desktop = checkpoints.readable(scenario.checks), desktop
        self._judged: dict[str, tuple[list[bytes | Missing], CheckResult]] = {}
        self.reached: set[str] = set()

    def read(self, step: int) -> list[Turnover]:
        items: dict[str, bytes | Missing] = {}

        def judge(check: Check) -> CheckResult:
            for probe in check.probes:
                if probe.key not in items:
                    items[probe.key] = engine.take(probe.glance or probe.collect, self._desktop)
            seen = [items[probe.key] for probe in check.probes]
            if check.name not in self._judged or self._judged[check.name][0] != seen:
                self._judged[check.name] = seen, engine.result_of(Evidence(items, "unfinished"), check)
            return self._judged[check.name][1]

        results, before = checkpoints.results(self._checks, judge), self.reached
        self.reached = {each.name for each in results if each.passed}
        changed = (each for each in results if each.passed != (each.name in before))
        return [Turnover(step=step, checkpoint=each.name, reached=each.passed) for each in changed]
