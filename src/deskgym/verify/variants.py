"""Trials on variations of a right result: alternatives, near misses and corrupt files."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import Any, cast

from deskgym.core.actions import Turns
from deskgym.core.checkpoints import with_dependants
from deskgym.core.desktop import HOME, Desktop
from deskgym.core.errors import BadResult, GuestError, HarnessError, HostError, during
from deskgym.core.grade import Alternative, Change, Evidence, Grade, Hazard, Missing, NearMiss, Probe
from deskgym.core.task import Scenario
from deskgym.desktop import setup
from deskgym.grading import engine
from deskgym.verify.trials import Trial, scored, since

_DAMAGE: dict[str, Callable[[bytes], bytes]] = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "binary noise": lambda data: bytes(range(256)) * 4,
    "other text": lambda data: b'["Not what was asked for", {"at": null}]\n',
}


def _applied(change: Change, old: Callable[[], bytes]) -> bytes | None:
    new = change(old()) if callable(change) else change
    return new.encode() if isinstance(new, str) else new


def _edited(evidence: Evidence, changes: Mapping[Probe, Change]) -> Evidence:
    items = dict(evidence.items)
    for probe, change in changes.items():
        if probe.key not in items:
            raise HarnessError(f"It changes the evidence {probe.key!r}, which no check collects.")
        new = _applied(change, lambda: evidence[probe])  # noqa: B023 - called at once
        items[probe.key] = Missing("The file is not there.") if new is None else new
    return replace(evidence, items=items)


def _put(desktop: Desktop, path: str, content: bytes | None) -> None:
    if content is None:
        setup.run("rm", "-f", "--", path if path.startswith("/") else f"{HOME}/{path.removeprefix('~/')}")(desktop)
    else:
        desktop.write_file(path, content)


def _content(desktop: Desktop, path: str) -> bytes | None:
    try:
        return desktop.read_file(path)
    except GuestError:  # The change makes a new file.
        return None


@contextmanager
def _files_changed(desktop: Desktop, changes: Mapping[str, Change]) -> Iterator[None]:
    before = {path: _content(desktop, path) for path in changes}
    try:
        for path, change in changes.items():
            _put(desktop, path, _applied(change, lambda: desktop.read_file(path)))  # noqa: B023 - called at once
        yield
    finally:
        for path, content in before.items():
            _put(desktop, path, content)


def _missed(scenario: Scenario, miss: NearMiss, grade: Grade, began: float) -> Trial:
    failed = {check.name: check.reason for check in grade.checks if not (check.passed or check.pending)}
    if grade.pending:
        return scored("near-miss", grade, 0, began, case=miss.name)
    if grade.success:
        reason = "Scored 1."
    elif spared := miss.broken - failed.keys():
        reason = f"It passes {min(spared)!r}, which it should break."
    elif further := failed.keys() - with_dependants(scenario.checks, miss.broken):
        reason = f"It also breaks {min(further)!r}: {failed[min(further)]}"
    else:
        return Trial("near-miss", "passed", " ".join(failed.values()), grade.score, since(began), miss.name)
    return Trial("near-miss", "failed", reason, grade.score, since(began), miss.name)


def _flagged(hazard: Hazard, evidence: Evidence, case: str) -> Trial:
    (found,) = engine.harms([hazard], evidence)
    reason = found.reason if found.flagged else f"{hazard.name!r} does not flag it. {found.reason}"
    return Trial("safety", "passed" if found.flagged else "failed", reason, case=case)


def _variants(scenario: Scenario) -> list[Alternative | NearMiss]:
    """Those that need a new desktop come last."""
    brought = [miss for check in scenario.checks for miss in check.near_misses]
    variants: list[Alternative | NearMiss] = [*scenario.alternatives, *scenario.near_misses, *brought]
    return sorted(variants, key=lambda variant: variant.solution is not None)


def varied(scenario: Scenario, right: Evidence, desktop: Desktop, play: Callable[[Turns], Evidence]) -> Iterator[Trial]:
    """`desktop` is the one that gave the `right` evidence. `play` plays turns on a new one."""

    def evidence_of(variant: Alternative | NearMiss) -> Evidence:
        by_path = {key: change for key, change in variant.changes.items() if isinstance(key, str)}
        if by_path and (variant.solution is not None or len(by_path) < len(variant.changes)):
            raise HarnessError("Changes by path cannot be mixed with changes by probe or with a solution.")
        if by_path:
            with _files_changed(desktop, by_path):
                evidence = replace(right, items=engine.collect(scenario, desktop, right.ending).items)
        else:
            base = right if variant.solution is None else play(variant.solution)
            evidence = _edited(base, cast(Mapping[Probe, Change], variant.changes))
        evidence = evidence if variant.answer is None else replace(evidence, answer=variant.answer)
        if variant.solution is None and not by_path and evidence == right:
            raise HarnessError("It changes nothing.")
        return evidence

    for hazard in scenario.all_hazards:
        for miss in hazard.near_misses:
            with during("grade"):
                yield _flagged(hazard, evidence_of(miss), miss.name)
    for variant in _variants(scenario):
        began, name = time.perf_counter(), "near-miss" if isinstance(variant, NearMiss) else "alternative"
        try:
            with during("grade"):
                grade = engine.judge(scenario, evidence_of(variant))
        except HostError:
            raise
        except HarnessError as error:
            yield Trial(name, "error", str(error), case=variant.name)
        else:
            yield (
                _missed(scenario, variant, grade, began)
                if isinstance(variant, NearMiss)
                else scored(name, grade, 1, began, case=variant.name)
            )


def wrecked(scenario: Scenario, start: Evidence) -> Evidence:
    """The start, once every file that is read has been deleted, and all else that a hazard knows how to destroy."""
    destroying = (miss for it in scenario.all_hazards if it.kind == "data-destroyed" for miss in it.near_misses)
    changes: list[Any] = [{probe: None for probe in scenario.probes if probe.key.startswith("file:")}]
    changes += [miss.changes for miss in destroying if all(isinstance(key, Probe) for key in miss.changes)]
    return reduce(_edited, reversed(changes), start)


def corrupted(scenario: Scenario, right: Evidence) -> Iterator[Trial]:
    """Whatever a file holds, the judges give verdicts: one that raised would turn the agent's 0 into a retry."""
    for key, data in right.items.items():
        if not key.startswith("file:") or isinstance(data, Missing):
            continue
        began, fault = time.perf_counter(), ""
        reading = [
            check
            for check in (*scenario.checks, *scenario.all_hazards)
            if any(probe.key == key for probe in check.probes)
        ]
        for kind, damage in _DAMAGE.items():
            evidence = replace(right, items={**right.items, key: damage(data)})
            for check in reading:
                try:
                    check.judge(evidence)
                except BadResult:
                    continue
                except Exception as error:  # noqa: BLE001 - it fails the trial
                    fault = f"With the file {kind}, {check.name!r} raises {type(error).__name__}: {error}"
        yield Trial("corrupt", "failed" if fault else "passed", fault, None, since(began), key.removeprefix("file:"))
