"""The one episode loop, and its retries."""

import threading
import time
import traceback
from dataclasses import dataclass

from deskgym.agents import load_agent
from deskgym.agents.scripted import SolutionAgent
from deskgym.core.desktop import Provider
from deskgym.core.errors import HarnessError, HostError, Unavailable, during
from deskgym.core.task import Task
from deskgym.env.environment import Environment
from deskgym.runs.folder import RunFolder, episode_path
from deskgym.runs.recorder import Recorder
from deskgym.runs.records import Failure, Result, Settings


class Stopped(BaseException):
    """The run is ending. The episode gets no result, and is played again when the run is resumed."""


@dataclass(frozen=True)
class EpisodeSpec:
    """What to play. It can be pickled."""

    task: Task
    seed: int
    settings: Settings


def _attempt(spec: EpisodeSpec, provider: Provider, recorder: Recorder, stop: threading.Event) -> dict[str, object]:
    settings = spec.settings
    with during("agent"):
        agent = load_agent(settings.agent)()
    with Environment(
        spec.task,
        observation=settings.observation,
        provider=provider,
        desktop=settings.desktop,
        max_steps=settings.max_steps,
        strict_settle=settings.strict_settle,
        protocol=settings.protocol,
    ) as environment:
        if isinstance(agent, SolutionAgent):
            agent.study(environment._scenario(spec.seed))
        observation, info = environment.reset(seed=spec.seed)
        recorder.step(None, observation, info)
        instruction = observation["instruction"]
        with during("agent"):
            agent.reset(instruction)
        while "ending" not in info:
            if stop.is_set():
                raise Stopped
            began = time.perf_counter()
            with during("agent"):
                turn = agent.step(observation)
            thinking = time.perf_counter() - began
            observation, _, _, _, info = environment.step(turn)
            info["timings"]["agent"] = thinking
            recorder.step(turn, observation, info)
        recorder.evidence(environment.evidence())
        grade = environment.grade()
    return {"instruction": instruction, "ending": info["ending"], "grade": grade, "score": grade.score}


def _earlier_failures(folder: RunFolder, path: str) -> list[Failure]:
    failures: list[Failure] = []
    while folder.exists(attempt := f"{path}/attempt-{len(failures) + 1}"):
        if folder.exists(name := f"{attempt}/failure.json"):
            failures.append(folder.read(name, Failure))
        else:
            failures.append(Failure(attempt=len(failures) + 1, phase="runner", cause="The run was interrupted."))
    return failures


def play(spec: EpisodeSpec, provider: Provider, folder: RunFolder, retries: int, stop: threading.Event) -> Result:
    """Play until there is a grade or the retries are used up, and write the result.

    A `HostError` passes through: every other episode would meet it too.
    """
    path = episode_path(spec.task.id, spec.seed)
    failures = _earlier_failures(folder, path)
    for _ in range(1 + retries):
        number, began = len(failures) + 1, time.perf_counter()
        recorder = Recorder(folder, f"{path}/attempt-{number}")
        try:
            outcome = {"status": "scored", **_attempt(spec, provider, recorder, stop)}
            break
        except Unavailable as absent:
            outcome = {"status": "skipped", "reason": str(absent)}
            break
        except HostError:
            raise
        except HarnessError as error:
            phase = error.phase or "close"
            failures.append(Failure(attempt=number, phase=phase, cause=str(error), traceback=traceback.format_exc()))
            folder.write(f"{path}/attempt-{number}/failure.json", failures[-1])
            outcome = {"status": "error", "phase": phase, "reason": str(error)}
            if stop.is_set():
                raise Stopped from None
    outcome |= {"task": spec.task.id, "domain": spec.task.domain, "seed": spec.seed, "attempt": number}
    outcome |= {"steps": max(0, recorder.steps), "actions": recorder.actions}
    outcome["seconds"] = round(time.perf_counter() - began, 2)
    outcome["failures"] = [failure.model_copy(update={"traceback": ""}) for failure in failures]
    result = Result.model_validate(outcome)
    folder.write(f"{path}/result.json", result, durable=True)
    return result
