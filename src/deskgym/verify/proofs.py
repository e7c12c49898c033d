"""A task's proof: set-up completes, doing nothing scores 0, and each known right result scores 1."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from deskgym.agents.scripted import SolutionAgent
from deskgym.core.actions import Done
from deskgym.core.desktop import DesktopSpec, Provider
from deskgym.core.errors import HarnessError, HostError, Unavailable, during
from deskgym.core.grade import Grade
from deskgym.core.task import Task
from deskgym.env.environment import Environment
from deskgym.grading import engine

Status = Literal["passed", "failed", "error", "skipped"]
_ENDLESS = 100_000  # A script has a turn for each action, so an agent's limit does not bind it.


@dataclass(frozen=True)
class Trial:
    """One part of a proof: `setup`, `noop`, `reference` or `solution`."""

    name: str
    status: Status
    reason: str = ""
    score: float | None = None
    seconds: float = 0


@dataclass(frozen=True)
class Proof:
    task: str
    domain: str
    seed: int
    status: Status
    trials: tuple[Trial, ...]


def _scored(name: str, grade: Grade, wanted: int, began: float, slip: str = "") -> Trial:
    seconds = round(time.perf_counter() - began, 2)
    if abs(grade.score - wanted) < 1e-6:  # Similarities are computed in floating point.
        return Trial(name, "passed", "", grade.score, seconds)
    telling = next((check for check in grade.checks if check.score != wanted), grade.checks[0])
    reason = f"Scored {grade.score:g}, not {wanted}. {slip}{telling.name}: {telling.reason}"
    return Trial(name, "failed", reason, grade.score, seconds)


def _untouched(environment: Environment, seed: int) -> Iterator[Trial]:
    began = time.perf_counter()
    environment.reset(seed=seed)
    yield Trial("setup", "passed", seconds=round(time.perf_counter() - began, 2))
    began = time.perf_counter()
    environment.step(Done())
    yield _scored("noop", environment.grade(), 0, began)
    if answer := environment.scenario.answer:
        began, scenario = time.perf_counter(), replace(environment.scenario, checks=answer.checks)
        with during("grade"):
            answer.put(environment.desktop)
            grade = engine.judge(scenario, engine.collect(scenario, environment.desktop, "done"))
        yield _scored("reference", grade, 1, began)


def _solved(environment: Environment, seed: int) -> Trial:
    began, agent, slip = time.perf_counter(), SolutionAgent(), ""
    observation, info = environment.reset(seed=seed)
    agent.study(environment.scenario)
    while "ending" not in info:
        observation, _, _, _, info = environment.step(agent.step(observation))
        slip = slip or (observation["error"] and f"The solution slipped: {observation['error']} ")
    return _scored("solution", environment.grade(), 1, began, slip)


def prove(task: Task, seed: int, provider: Provider, desktop: DesktopSpec) -> Proof:
    """Nothing is retried: a task that needs a second attempt has not been proven."""
    trials: list[Trial] = []
    with Environment(task, provider=provider, desktop=desktop, max_steps=_ENDLESS) as environment:
        stage = ""
        try:
            trials.extend(_untouched(environment, seed))
            if environment.scenario.feasible and environment.scenario.solution is not None:
                stage = "solution"
                trials.append(_solved(environment, seed))
        except HostError:
            raise
        except (Unavailable, HarnessError) as error:
            name = stage or ("setup", "noop", "reference")[len(trials)]
            trials.append(Trial(name, "skipped" if isinstance(error, Unavailable) else "error", str(error)))
    order: tuple[Status, ...] = ("error", "failed", "skipped", "passed")
    status = min((trial.status for trial in trials), key=order.index)
    return Proof(task.id, task.domain, seed, status, tuple(trials))
