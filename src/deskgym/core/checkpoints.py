"""Checks that earn a part of the score."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from graphlib import CycleError, TopologicalSorter
from typing import Self

from deskgym.core.errors import BadPlot, nearest
from deskgym.core.grade import Check, CheckResult

GATE_FACTOR = 0.5


@dataclass(frozen=True)
class Checkpoint(Check):
    """A check that earns its `weight`, whenever and however its state came about.

    It counts only while the checkpoints named in `after` are reached too. While a `gate` is not, the score is halved.
    """

    weight: float = 1
    after: str | Sequence[str] = ()
    gate: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.weight, int | float) and 0 < self.weight < math.inf):
            raise BadPlot(f"the checkpoint {self.name!r} needs a weight above 0")

    @classmethod
    def of(
        cls, check: Check, name: str = "", *, weight: float = 1, after: str | Sequence[str] = (), gate: bool = False
    ) -> Self:
        """Any check as a checkpoint, under another `name` if one is given."""
        check = renamed(check, name or check.name)
        parts = {each.name: getattr(check, each.name) for each in fields(Check)}
        return cls(**parts, weight=weight, after=after, gate=gate)


def renamed(check: Check, name: str) -> Check:
    """With its near misses."""
    misses = [
        replace(miss, breaks=[name if each == check.name else each for each in sorted(miss.broken)])
        for miss in check.near_misses
    ]
    return replace(check, name=name, near_misses=misses)


def needs(check: Check) -> Sequence[str]:
    after = check.after if isinstance(check, Checkpoint) else ()
    return [after] if isinstance(after, str) else after


def in_order(checks: Sequence[Check]) -> list[Check]:
    """Each after those that it needs. Raises `BadPlot`."""
    named = {check.name: check for check in checks}
    if len(named) < len(checks):
        twice = next(check.name for check in checks if check is not named[check.name])
        raise BadPlot(f"two checks have the name {twice!r}")
    known = [check.name for check in checks if isinstance(check, Checkpoint)]
    for check in checks:
        for name in set(needs(check)).difference(known):
            raise BadPlot(f"{check.name!r} comes after {name!r}, which is no checkpoint.{nearest(name, known)}")
    try:
        return [named[name] for name in TopologicalSorter({it.name: needs(it) for it in checks}).static_order()]
    except CycleError as cycle:
        raise BadPlot(f"the checkpoints form a cycle: {' -> '.join(map(repr, cycle.args[1]))}") from None


def with_dependants(checks: Sequence[Check], names: Iterable[str]) -> set[str]:
    """These, and all that are lost with them."""
    found = set(names)
    if any(map(needs, checks)):
        for check in in_order(checks):
            found |= {check.name} if found.intersection(needs(check)) else set()
    return found


def readable(checks: Sequence[Check]) -> list[Check]:
    """The checkpoints that can be read in mid-episode."""
    hidden = with_dependants(checks, (it.name for it in checks if any(probe.intrusive for probe in it.probes)))
    return [check for check in checks if isinstance(check, Checkpoint) and check.name not in hidden]


def results(checks: Sequence[Check], judge: Callable[[Check], CheckResult]) -> tuple[CheckResult, ...]:
    """A checkpoint that waits for another is not judged."""
    if not any(isinstance(check, Checkpoint) for check in checks):
        return tuple(map(judge, checks))
    found: dict[str, CheckResult] = {}
    for check in in_order(checks):
        if unmet := [name for name in needs(check) if not (found[name].passed or found[name].pending)]:
            result = CheckResult(name=check.name, score=0, reason=f"It needs {unmet[0]!r}, which is not reached.")
        else:
            result = judge(check)
        role = {"weight": check.weight, "gate": check.gate} if isinstance(check, Checkpoint) else {"gate": True}
        found[check.name] = result.model_copy(update=role)
    return tuple(found[check.name] for check in checks)


def partial_credit(judged: Sequence[CheckResult]) -> float:
    """The weighted mean of the checkpoints. Plain checks beside them are gates that earn nothing."""
    earned = math.fsum(each.weight * each.score for each in judged) / math.fsum(each.weight for each in judged)
    return earned * (GATE_FACTOR if any(each.gate and not each.passed for each in judged) else 1)
