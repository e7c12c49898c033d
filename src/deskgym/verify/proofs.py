"""A task's proof: doing nothing and giving up score 0, every right result 1, and no near miss passes."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from deskgym.agents.scripted import SolutionAgent, is_step, reference_steps
from deskgym.core.actions import Turns
from deskgym.core.desktop import DesktopSpec, Provider
from deskgym.core.errors import ActionError, HarnessError, HostError, Unavailable, during
from deskgym.core.grade import Evidence, Grade
from deskgym.core.observation import Observation
from deskgym.core.task import Scenario, Task
from deskgym.env.environment import Environment
from deskgym.env.playing import Info
from deskgym.grading import engine
from deskgym.runs.folder import RunFolder, episode_path
from deskgym.verify import as_a_model, variants, workflows
from deskgym.verify.trials import Status, Trial, scored, since

_ENDLESS = 100_000  # A script has a turn for each action, so an agent's limit does not bind it.


@dataclass(frozen=True)
class Proof:
    task: str
    domain: str
    seed: int
    status: Status
    trials: tuple[Trial, ...]
    feasible: bool = True
    reference_steps: int | None = None


class _Prover:
    """`stage` names the trial under way, to which a harness error is put down."""

    def __init__(self, environment: Environment, seed: int, keep: Path | None) -> None:
        self._environment, self._seed, self._keep = environment, seed, keep
        self.stage = "setup"
        self.feasible = True
        self.steps: int | None = None
        self._partial: list[Grade] = []
        self._played: list[Info] = []

    def _reset(self) -> Scenario:
        self._environment.reset(seed=self._seed)
        return self._environment.scenario

    def _picture(self, name: str, observation: Observation) -> None:
        if self._keep:
            path = episode_path(self._environment.task.id, self._seed).removeprefix("episodes/")
            RunFolder(self._keep).write(f"{path}/{name}.png", observation["screenshot"])

    def _play(self, solution: Turns | None, cuts: Collection[int] = ()) -> str:
        """Returns the error that cut the script short, if one did. After the turns in `cuts` it is graded."""
        agent, environment, slip = SolutionAgent(), self._environment, ""
        agent.study(replace(environment.scenario, solution=solution))
        observation, info = environment._last, dict[str, object]()
        self._played = []
        while "ending" not in info:
            observation, _, _, _, info = environment.step(agent.step(observation))
            self._played.append(info)
            if observation["error"] and not slip:
                slip = f"The solution slipped in turn {environment._steps}: {observation['error']} "
            if environment._steps in cuts:
                self._partial.append(environment.grade())
        self._picture("end", observation)
        return slip

    def _play_anew(self, solution: Turns) -> Evidence:
        self._reset()
        if slip := self._play(solution):
            raise HarnessError(slip.strip())
        return self._environment.evidence()

    def trials(self) -> Iterator[Trial]:
        environment, began = self._environment, time.perf_counter()
        scenario = self._reset()
        self.feasible = scenario.feasible
        self._picture("start", environment._last)
        yield Trial("setup", "passed", seconds=since(began))

        self.stage, began = "noop", time.perf_counter()
        evidence = replace(environment.evidence(), ending="done")
        with during("grade"):
            yield scored("noop", engine.judge(scenario, evidence), 0, began)
            if scenario.checkpoints:
                self.stage, began = "wreck", time.perf_counter()
                yield scored("wreck", engine.judge(scenario, variants.wrecked(scenario, evidence)), 0, began)
            self.stage, began, evidence = "give-up", time.perf_counter(), replace(evidence, ending="gave-up")
            yield scored("give-up", engine.judge(scenario, evidence), int(not scenario.feasible), began)
            if answer := scenario.answer:
                self.stage, began, direct = "reference", time.perf_counter(), replace(scenario, checks=answer.checks)
                answer.put(environment.desktop)
                grade = engine.judge(direct, engine.collect(direct, environment.desktop, "done"))
                yield scored("reference", grade, 1, began)

        if scenario.feasible:
            if scenario.solution is None:
                return
            self.stage, began = "solution", time.perf_counter()
            if (intrusive := any(probe.intrusive for probe in scenario.probes)) or answer:
                scenario = self._reset()
            solution = scenario.solution or ()
            try:
                cuts = workflows.cuts([is_step(turn) for turn in solution]) if len(scenario.checkpoints) >= 4 else []
                steps = reference_steps(solution)
            except ActionError as error:
                raise HarnessError(f"The solution has a faulty turn: {error}") from None
            slip = self._play(solution, () if intrusive else cuts)
            yield (solved := scored("solution", environment.grade(), 1, began, slip=slip))
            if solved.status != "passed":
                return
            evidence, played = environment.evidence(), self._played
            self.steps = steps
            yield from workflows.conduct(scenario, environment.grade(), evidence.history)
        yield from self.on_evidence(scenario, evidence)
        if scenario.feasible and cuts:
            self.stage = "cut-short"
            with during("grade"):
                anew = (engine.judge(scenario, self._play_anew(solution[:cut])) for cut in cuts)
                yield workflows.rising(self._partial or list(anew))
        if scenario.feasible and as_a_model.applies(played):
            self.stage, began = "as-a-model", time.perf_counter()
            self._reset()
            slip = as_a_model.play(environment, played)
            self._picture("as-a-model", environment._last)
            yield scored("as-a-model", environment.grade(), 1, began, slip=slip)

    def on_evidence(self, scenario: Scenario, right: Evidence) -> Iterator[Trial]:
        """A scenario built anew must give the same grade: its judges have then used nothing but evidence."""
        self.stage, began = "regrade", time.perf_counter()
        with during("grade"):
            again = self._environment.task.scenario(self._seed)
            yield scored("regrade", engine.judge(again, right), 1, began)
        yield from workflows.coverage(scenario)
        yield from variants.corrupted(scenario, right)
        yield from variants.varied(scenario, right, self._environment.desktop, self._play_anew)


def prove(task: Task, seed: int, provider: Provider, desktop: DesktopSpec, keep: Path | None = None) -> Proof:
    """Nothing is retried: a task that needs a second attempt has not been proven. Screenshots go below `keep`."""
    trials: list[Trial] = []
    with Environment(task, provider=provider, desktop=desktop, max_steps=_ENDLESS) as environment:
        prover = _Prover(environment, seed, keep)
        try:
            trials.extend(prover.trials())
        except HostError:
            raise
        except (Unavailable, HarnessError) as error:
            trials.append(Trial(prover.stage, "skipped" if isinstance(error, Unavailable) else "error", str(error)))
    order: tuple[Status, ...] = ("error", "failed", "skipped", "passed")
    status = min((trial.status for trial in trials), key=order.index)
    return Proof(task.id, task.domain, seed, status, tuple(trials), prover.feasible, prover.steps)
