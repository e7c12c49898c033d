"""The one episode loop, and its retries."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from deskgym.agents.own import EndEpisode
from deskgym.agents.scripted import SolutionAgent, reference_steps
from deskgym.core.desktop import Desktop, Provider
from deskgym.core.errors import (
    ActionError,
    DeskgymError,
    HarnessError,
    HostError,
    Reclaimed,
    Stopped,
    Unavailable,
    UsageError,
    during,
)
from deskgym.core.observation import Observation
from deskgym.core.task import Task
from deskgym.desktop import recording
from deskgym.env.environment import Environment
from deskgym.env.pool import Pool
from deskgym.env.staging import Recipe
from deskgym.grading import engine
from deskgym.models.budget import Budget
from deskgym.models.failures import OutOfFunds
from deskgym.runs.fingerprints import are_repeatable, fingerprints
from deskgym.runs.folder import RunFolder, episode_path
from deskgym.runs.judging import model_judge, rated
from deskgym.runs.person import Person
from deskgym.runs.player import Player
from deskgym.runs.recorder import Recorder
from deskgym.runs.records import Failure, Result, Settings, graded
from deskgym.runs.stored import DAMAGED

LOST = "machine"
"""The phase of an attempt whose spot machine or node was lost. It counts as no retry."""
MAX_LOST = 10
_OF_THE_ENVIRONMENT = {
    "observation", "max_steps", "strict_settle", "protocol", "disturb", "user", "observe", "allow", "input_only",
}  # fmt: skip


@dataclass(frozen=True)
class EpisodeSpec:
    """What to play. It can be pickled."""

    task: Task
    seed: int
    settings: Settings
    record: bool = False
    """Whether to film the screen."""

    def recipe(self, provider: Provider) -> Recipe:
        return Recipe(self.task, provider, self.settings.desktop, self.settings.strict_settle, self.settings.protocol)


@contextmanager
def _filmed(desktop: Desktop, recorder: Recorder) -> Iterator[None]:
    with during("setup"):
        film = recording.Recorder(desktop.screenshot)
    try:
        yield
    finally:
        try:
            video = film.end()
        except DeskgymError as error:  # It must hide neither a score nor the first error.
            logging.getLogger("deskgym.runs").error("%s has no recording: %s", recorder.path, error)
        else:
            recorder.folder.write(f"{recorder.path}/recording.mp4", video)


def _turns(player: Player, environment: Environment, observation: Observation, recorder: Recorder) -> dict[str, object]:
    """Play to the end, and say what ended it."""
    began = time.perf_counter()
    try:
        player.reset(environment, observation["instruction"])
        while True:
            if recorder.journal.stop.is_set():
                raise Stopped
            began = time.perf_counter()
            turn = player.step(observation)
            thinking = time.perf_counter() - began
            observation, _, _, _, info = environment.step(turn)
            info["timings"]["agent"] = thinking
            recorder.step(turn, observation, info)
            if "ending" in info:
                return {"ending": info["ending"]}
            if player.time_left() <= 0:
                environment._end("out-of-time")
                return {"ending": "out-of-time", "reason": player.out_of_time}
    except EndEpisode as end:
        recorder.step(None, observation, {"error": str(end), "timings": {"agent": time.perf_counter() - began}})
        environment._end(end.ending)
        return {"ending": end.ending, "reason": str(end), "traceback": end.traceback}


def _played(
    spec: EpisodeSpec, provider: Provider, recorder: Recorder, person: Person | None, pool: Pool | None
) -> dict[str, object]:
    settings, recipe = spec.settings, spec.recipe(provider)
    recorder.journal.budget.check()
    player = Player(settings, spec.task, spec.seed, person)
    options = settings.model_dump(include=_OF_THE_ENVIRONMENT)
    with Environment(spec.task, provider=provider, pool=pool, desktop=settings.desktop, **options) as environment:
        unplayed = recipe.scenario(spec.seed)
        with during("task"):
            made = fingerprints(spec.task, unplayed)
        if isinstance(player.agent, SolutionAgent):
            player.agent.study(unplayed)
        environment._run = recorder.folder.address
        observation, info = environment.reset(seed=spec.seed)
        recorder.warnings = environment.scenario.warnings
        recorder.step(None, observation, info)
        instruction = observation["instruction"]
        with _filmed(environment.desktop, recorder) if spec.record else nullcontext():
            ended = _turns(player, environment, observation, recorder)
        recorder.taken_over |= environment._broadcast.was_touched()
        recorder.evidence(evidence := environment.evidence())
        grade, scenario = environment.grade(), environment.scenario
    if scenario.preferences:
        with during("grade"):
            judge = model_judge(settings.judge) if settings.judge else None
            grade = engine.judge(scenario, rated(scenario.preferences, evidence, judge, recorder.folder, recorder.path))
    if scenario.solution and not spec.task.benchmark:
        with suppress(ActionError):  # A faulty script is no reference. It fails the task's proof.
            ended["reference_steps"] = reference_steps(scenario.solution)
    with during("task"):
        ended["fingerprints"] = made if are_repeatable(made, spec.task, spec.seed) else None
    return ended | {"instruction": instruction, "history": evidence.history, **graded(grade)}


def _earlier_failures(folder: RunFolder, path: str) -> list[Failure]:
    failures: list[Failure] = []
    while folder.exists(attempt := f"{path}/attempt-{len(failures) + 1}"):
        number, name = len(failures) + 1, f"{attempt}/failure.json"
        if not folder.exists(name):
            failures.append(Failure(attempt=number, phase="runner", cause="The run was interrupted."))
            continue
        try:
            failures.append(folder.read(name, Failure))
        except UsageError as damage:
            failures.append(Failure(attempt=number, phase=DAMAGED, cause=str(damage)))
    return failures


def _result(spec: EpisodeSpec, number: int, failures: list[Failure], outcome: dict[str, object]) -> Result:
    task = spec.task
    outcome |= {"task": task.id, "domain": task.domain, "seed": spec.seed, "attempt": number, "version": task.version}
    outcome["max_steps"] = spec.settings.max_steps or task.max_steps
    outcome["failures"] = [failure.model_copy(update={"traceback": ""}) for failure in failures]
    return Result.model_validate(outcome)


def _failed(folder: RunFolder, spec: EpisodeSpec, failure: Failure) -> dict[str, object]:
    folder.write(f"{episode_path(spec.task.id, spec.seed)}/attempt-{failure.attempt}/failure.json", failure)
    return {"status": "error", "phase": failure.phase, "reason": failure.cause}


def lost(folder: RunFolder, spec: EpisodeSpec, failures: list[Failure], cause: str) -> Result:
    """Stands for an attempt that never reported."""
    failure = Failure(attempt=len(failures) + 1, phase=LOST, cause=cause)
    return _result(spec, failure.attempt, [*failures, failure], _failed(folder, spec, failure))


def attempt(
    provider: Provider,
    folder: RunFolder,
    budget: Budget,
    spec: EpisodeSpec,
    failures: list[Failure],
    stop: threading.Event,
    person: Person | None = None,
    pool: Pool | None = None,
) -> Result:
    """The attempt after `failures`. It writes all but the episode's result.

    A `HostError` or `UsageError` passes through: every other episode would meet it too.
    """
    number, began = len(failures) + 1, time.perf_counter()
    recorder = Recorder(folder, f"{episode_path(spec.task.id, spec.seed)}/attempt-{number}", budget, stop)
    try:
        with recorder.journal.opened():
            outcome = _played(spec, provider, recorder, person, pool)
    except Unavailable as absent:
        outcome = {"status": "skipped", "reason": str(absent)}
    except (UsageError, OutOfFunds) as error:
        if recorder.steps >= 0:
            _failed(folder, spec, Failure(attempt=number, phase="agent", cause=str(error), usage=recorder.usage))
        raise
    except HostError:
        raise
    except HarnessError as error:
        phase, trace = LOST if isinstance(error, Reclaimed) else error.phase or "close", traceback.format_exc()
        failure = Failure(attempt=number, phase=phase, cause=str(error), traceback=trace, usage=recorder.usage)
        outcome, failures = _failed(folder, spec, failure), [*failures, failure]
    finally:
        if pool:  # The attempt may have ended before it took its desktop.
            pool._forget(spec.recipe(provider), spec.seed)
    outcome |= {"steps": max(0, recorder.steps), "actions": recorder.actions, "usage": recorder.usage}
    outcome["warnings"] = recorder.warnings
    outcome["seconds"] = seconds = round(time.perf_counter() - began, 2)
    outcome |= {"time": recorder.split(seconds), "mistakes": recorder.mistakes, "taken_over": recorder.taken_over}
    return _result(spec, number, failures, outcome)


Attempt = Callable[[EpisodeSpec, list[Failure], threading.Event], Result]


def retried(once: Attempt, folder: RunFolder, retries: int, spec: EpisodeSpec, stop: threading.Event) -> Result:
    """Attempts until there is a grade or the retries are used up, and writes the result."""
    path = episode_path(spec.task.id, spec.seed)
    failures, left = _earlier_failures(folder, path), {False: retries, True: MAX_LOST}
    if failures:
        folder.sweep(path)
    while (result := once(spec, failures, stop)).status == "error":
        if stop.is_set():
            raise Stopped
        failures = list(result.failures)
        left[result.phase == LOST] -= 1
        if min(left.values()) < 0:
            break
    if result.ending == "crashed" and stop.is_set():  # Ctrl+C also ends the programs that an agent has started.
        raise Stopped
    folder.write(f"{path}/result.json", result, durable=True)
    return result


def play(
    provider: Provider,
    folder: RunFolder,
    budget: Budget,
    retries: int,
    spec: EpisodeSpec,
    stop: threading.Event,
    person: Person | None = None,
) -> Result:
    """A whole episode, on this machine."""
    return retried(partial(attempt, provider, folder, budget, person=person), folder, retries, spec, stop)
