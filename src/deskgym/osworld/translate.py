"""From a task file to a scenario."""

import inspect
from collections.abc import Sequence
from random import Random
from statistics import fmean

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError, Unavailable
from deskgym.core.grade import Check, CheckResult, Evidence, Probe, Verdict
from deskgym.core.task import Scenario, SetupStep
from deskgym.osworld.assets import Assets
from deskgym.osworld.getters import GETTERS
from deskgym.osworld.metrics import METRICS
from deskgym.osworld.schema import Entry, Step, TaskFile
from deskgym.osworld.solutions import solution
from deskgym.osworld.steps import Steps


def _unsupported(file: TaskFile) -> list[str]:
    entries = file.evaluator.entries
    getters = [getter for entry in entries for getter in (entry.result, entry.expected) if getter]
    found = [f"the metric {entry.func}" for entry in entries if entry.func not in METRICS]
    found += [f"the getter {getter.type}" for getter in getters if getter.type not in GETTERS]
    for step in (*file.config, *file.evaluator.postconfig):
        if step.type not in Steps.TYPES:
            found.append(f"the step {step.type}")
        else:
            known = inspect.signature(getattr(Steps, step.type)).parameters
            found += [f"the parameter {name} of {step.type}" for name in step.parameters if name not in known]
    return list(dict.fromkeys(found))


def lacking_parameters(file: TaskFile) -> list[str]:
    """The required parameters that supported steps do not have, by their place in the file."""
    return [
        f"{field}.{number}.parameters.{name}"
        for field, steps in (("config", file.config), ("evaluator.postconfig", file.evaluator.postconfig))
        for number, step in enumerate(steps)
        if step.type in Steps.TYPES
        for name, parameter in inspect.signature(getattr(Steps, step.type)).parameters.items()
        if name != "self" and parameter.default is parameter.empty and name not in step.parameters
    ]


def _steps(steps: Sequence[Step], assets: Assets) -> list[SetupStep]:
    return [getattr(Steps(assets), step.type)(**step.parameters) for step in steps]


def _postconfig(steps: Sequence[SetupStep]) -> Probe:
    """Its evidence is a log. A step that the desktop's state defeats does not stop the later ones."""

    def collect(desktop: Desktop) -> bytes:
        log = []
        for number, step in enumerate(steps, start=1):
            try:
                step(desktop)
                log.append(f"step {number}: done")
            except GuestError as error:
                log.append(f"step {number}: {error}")
        return "\n".join(log).encode()

    return Probe("postconfig", collect, intrusive=True)


def _check(entry: Entry, first: Sequence[Probe], assets: Assets) -> Check:
    sources = [GETTERS[getter.type](getter.model_dump(), assets) for getter in (entry.result, entry.expected) if getter]

    def judge(evidence: Evidence) -> Verdict:
        return METRICS[entry.func](*(source.read(evidence) for source in sources), **entry.options)

    return Check(entry.func, [*first, *(probe for source in sources for probe in source.probes)], judge)


def _all(results: Sequence[CheckResult]) -> float:
    scores = [result.score for result in results]
    return fmean(scores) if all(scores) else 0


def _best(results: Sequence[CheckResult]) -> float:
    return max(result.score for result in results)


def scenario(file: TaskFile, assets: Assets, _: Random) -> Scenario:
    """These tasks are the same on every seed."""
    if unsupported := _unsupported(file):
        raise Unavailable(f"deskgym does not support {', '.join(unsupported)} yet.")
    evaluator = file.evaluator
    first = [_postconfig(_steps(evaluator.postconfig, assets))] if evaluator.postconfig else []
    return Scenario(
        instruction=file.instruction,
        setup=_steps(file.config, assets),
        checks=[_check(entry, first, assets) for entry in evaluator.entries],
        solution=solution(file.id),
        feasible=bool(evaluator.entries),
        combine=_all if evaluator.conj == "and" else _best,
    )
