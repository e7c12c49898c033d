"""The episodes of one task: reset, step and grade."""

import io
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

import gymnasium
import numpy as np
from PIL import Image

from deskgym.core.actions import Action, Ask, Code, Done, Fail, Input, SystemAction
from deskgym.core.desktop import Desktop, DesktopSpec, Provider
from deskgym.core.errors import (
    ActionError,
    GuestError,
    HarnessError,
    Reclaimed,
    SessionWrecked,
    Unavailable,
    UsageError,
    during,
    nearest,
)
from deskgym.core.grade import Ending, Evidence, Grade
from deskgym.core.history import Question
from deskgym.core.observation import Observation, ObservationType, Protocol
from deskgym.core.registry import DEFAULT_PROVIDER
from deskgym.core.task import Scenario, Task
from deskgym.desktop import states
from deskgym.desktop.elements import table
from deskgym.desktop.marks import draw_marks
from deskgym.env import acting, spaces, system_actions
from deskgym.env.director import Director
from deskgym.env.disturbances.base import Stage
from deskgym.env.disturbances.schedule import Schedule, parse_disturb
from deskgym.env.extras import Extras
from deskgym.env.mistakes import Mistakes
from deskgym.env.parsing import parse
from deskgym.env.pool import Pool
from deskgym.env.rewards import Payer, Reward
from deskgym.env.snapshots import Logged
from deskgym.env.staging import PAUSES, Recipe, Staged
from deskgym.env.user import load_user
from deskgym.env.watching import Watcher
from deskgym.grading import engine
from deskgym.live.broadcast import Broadcast
from deskgym.models import journal
from deskgym.providers import load_provider
from deskgym.services.hosting import Hosting

Info = dict[str, Any]


class Witnessed(list[str]):
    """A turn that a person has already carried out, and that is only to be recorded."""


class Playing(gymnasium.Env[Observation, Any]):
    """All of an `Environment` but its snapshots."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012 - as Gymnasium declares it

    def __init__(
        self,
        task: Task,
        *,
        observation: ObservationType = "screenshot",
        provider: str | Provider = DEFAULT_PROVIDER,
        desktop: DesktopSpec | None = None,
        max_steps: int | None = None,
        strict_settle: bool = False,
        protocol: Protocol = "deskgym",
        disturb: str | Iterable[str] = (),
        user: str = "rule",
        reward: Reward = "sparse",
        observe: str | Iterable[str] = (),
        allow: str | Iterable[str] = (),
        input_only: bool = False,
        pool: Pool | None = None,
        render_mode: str | None = None,
    ) -> None:
        for what, name, known in (
            ("protocol", protocol, PAUSES),
            ("observation type", observation, get_args(ObservationType)),
            ("reward", reward, get_args(Reward)),
        ):
            if name not in known:
                raise UsageError(f"Unknown {what} {name!r}.{nearest(name, known)}")
        if max_steps is not None and max_steps < 1:
            raise UsageError("max_steps must be at least 1.")
        self.task = task
        self.render_mode = render_mode
        self._kind, self._reward, self._pool = observation, reward, pool
        self._provider = load_provider(provider)
        self._spec = desktop or DesktopSpec()
        self._max_steps = max_steps or task.max_steps
        self._strict = strict_settle
        self._protocol = protocol
        source = provider if isinstance(provider, str) else ""
        self._recipe = Recipe(task, self._provider, self._spec, strict_settle, protocol, source)
        self._disturb, self._user = parse_disturb(disturb), load_user(user)
        self._extras = Extras.given(observe, allow, input_only).for_task(task.input_only)
        self._acted: Callable[[], None] = lambda: None
        """Called after each action that was carried out."""
        self._run: str | None = None
        """The folder that the episode is written to."""
        size = self._spec.width, self._spec.height
        self.observation_space = spaces.observation_space(observation, size, self._extras)  # type: ignore[assignment]
        self.action_space = spaces.Actions(size)
        self._vacate()

    def _vacate(self) -> None:
        self._staged: Staged | None = None
        self._open = ExitStack()
        self._graded: tuple[Evidence, Grade] | None = None
        self._drawn: int | None = None
        """The next seed, which the pool is preparing."""
        self._name = ""
        """That of the last desktop."""

    @property
    def _current(self) -> Staged:
        if self._staged is None:
            raise gymnasium.error.ResetNeeded("There is no desktop: call reset() first.")
        return self._staged

    @property
    def desktop(self) -> Desktop:
        """The running desktop, for looking around. What is done through it counts towards the grade."""
        return self._current.desktop

    @property
    def _hosting(self) -> Hosting:
        return self._current.hosting

    @property
    def observation(self) -> Observation:
        """The last one. A fork has its original's."""
        self.desktop  # noqa: B018 - raises without one
        return self._last.copy()

    def prepare(self, *seeds: int) -> None:
        """Have the pool set up a desktop for each of these seeds, which later resets will name."""
        if self._pool is None:
            raise UsageError("Preparing episodes takes a pool: give make() pool=deskgym.Pool(SIZE).")
        for seed in seeds:
            self._pool._add(self._recipe, seed)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Start an episode. Without a seed, the next is drawn from the environment's generator."""
        super().reset(seed=seed)
        drawn, self._drawn = self._drawn, None
        if seed is not None:
            if self._pool and drawn is not None:
                self._pool._forget(self._recipe, drawn)
            return self._begin(seed)
        try:
            return self._begin(int(self.np_random.integers(2**31)) if drawn is None else drawn)
        finally:
            if self._pool:
                self._drawn = int(self.np_random.integers(2**31))
                self.prepare(self._drawn)

    @contextmanager
    def _entering(self, seed: int) -> Iterator[None]:
        """Leaves the last episode, and no desktop if the block fails."""
        self._leave()
        self._graded, self._seed, self._steps, self._answer = None, seed, 0, ""
        self._ending: Ending = "unfinished"
        self._log: list[Logged] = []
        self._unlogged = ""
        """What has changed the desktop that a replay would not do again."""
        self._watcher: Watcher | None = None
        try:
            yield
        except BaseException:
            self._leave()
            raise

    def _show(self, desktop: Desktop) -> None:
        self._name = getattr(desktop, "name", "")
        self._broadcast = Broadcast(desktop, self.task.id, self._seed, self._run)
        self._open.callback(self._broadcast.close)

    def _watch(self) -> None:
        if wanted := self._extras.observe:
            self._watcher = Watcher(self.desktop, self._hosting, frames="frames" in wanted, events="events" in wanted)
            self._open.callback(self._watcher.close)

    def _begin(self, seed: int) -> tuple[Observation, Info]:
        info: Info = {"task": self.task.id, "seed": seed}
        with self._entering(seed), ExitStack() as afterwards:
            if "linux" not in self._provider.capabilities:
                if self._disturb:
                    raise Unavailable("Disturbances need a Linux desktop.")
                if self._extras.system_actions or "events" in self._extras.observe:
                    raise Unavailable("System events and actions need a Linux desktop.")
            if self._spec.session == "light" and any(it.startswith("permission-dialog") for it in self._disturb):
                raise Unavailable("The disturbance permission-dialog needs GNOME Shell: leave out --session light.")
            if self._pool:
                afterwards.callback(self._pool._refill)
                self._staged, info["warm"] = self._pool._take(self._recipe, seed, self._show)
            else:
                self._staged = self._recipe.stage(seed, self._show)
            self.scenario: Scenario = self._staged.scenario
            info["timings"] = self._timings = self._staged.timings
            if self.scenario.warnings:
                info["warnings"] = list(self.scenario.warnings)
            with during("setup"), self._timed("setup"):
                if info.get("warm"):
                    self._show(self.desktop)
                stage = Stage(self.desktop, self._hosting, self.scenario, self._spec.network)
                schedule = Schedule(self._disturb, stage, f"{self.task.id}:{seed}", self._max_steps)
                self._director = Director(self.scenario, self.desktop, self._user, schedule)
                self._mistakes = Mistakes(self.desktop)
                info["checkpoints"] = self._director.read(0)
                dense = self._reward == "checkpoints"
                self._payer = Payer(self.scenario, self.desktop, self._director.reached) if dense else None
                info["events"] = self._advance()
                self._watch()
                self._outputs: list[str] = []
                self._last = self._observe("")
        return self._last.copy(), info

    def _require_episode(self) -> None:
        if self._staged is None or self._ending != "unfinished":
            raise gymnasium.error.ResetNeeded("No episode is under way: call reset() first.")

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """Do one action, or a list of them in order up to the first that fails, and observe."""
        self._require_episode()
        self._steps += 1
        self._timings, self._outputs, reward = {}, [], 0.0
        info: Info = {"actions": [], "settled": True, "timings": self._timings, "mistakes": [], "events": []}
        journal.current().waited += self._broadcast.wait_while_taken()
        with during("step"):
            try:
                self._turn(action, info)
                with self._timed("observe"):
                    error = info["error"] if self._protocol == "deskgym" else ""
                    self._last = self._observe(error, info["question"]["reply"] if "question" in info else "")
                if self._payer and self._ending == "unfinished":
                    with self._timed("watch"), during("grade"):
                        reward = self._payer.pay(self._director.reached)
            except SessionWrecked as wreck:
                info["error"] = str(wreck)
                self._last = self._last | {"error": str(wreck), "reply": ""}
                self._ending = "wrecked" if self._ending == "unfinished" else self._ending
            self._hosting.check()
        terminated = self._ending != "unfinished"
        if truncated := not terminated and self._steps >= self._max_steps:
            self._ending = "out-of-steps"
        if terminated or truncated:
            with self._timed("grade"):
                time.sleep(PAUSES[self._protocol][1])
                score = self.grade().score
            reward += self._payer.settle(score) if self._payer else score
            info |= {"ending": self._ending, "score": score}
            if self.grade().pending:
                info["pending"] = True
            elif info["ending"] == "done" and score < 1:
                info["mistakes"].append("false-completion")
        if self._broadcast.was_touched():
            info["taken_over"], self._unlogged = True, "a person has used the desktop"
        return self._last.copy(), reward, terminated, truncated, info

    def _end(self, ending: Ending) -> None:
        """End the episode between two turns, without the agent's saying that it is done or impossible."""
        self._ending = ending
        time.sleep(PAUSES[self._protocol][1])

    def _turn(self, turn: object, info: Info) -> None:
        begun: list[Action] = []
        error, schedule = None, self._director.schedule
        with self._timed("watch"):
            self._mistakes.look()
        try:
            if isinstance(turn, Witnessed):
                begun += parse(turn)
                with self._timed("settle"):
                    info["settled"] = self.desktop.settle(strict=self._strict)
            elif isinstance(turn, Logged):
                self._act(list(turn.actions), begun, info, turn.question)
            else:
                self._extras.permit(actions := parse(turn))
                self._act(actions, begun, info)
        except ActionError as fault:
            error = fault
        finally:
            info["actions"] = [action.model_dump(mode="json") for action in begun]
        info["error"] = str(error or "")
        question = self._director.history.questions[-1] if "question" in info else None
        self._log.append(Logged(tuple(begun), info["error"], question, self._mistakes.before))
        with self._timed("watch"):
            schedule.review(self._steps)
            if not isinstance(turn, Witnessed):  # The screen before it was not seen.
                info["mistakes"] = self._mistakes.of(begun, error, schedule.covered)
            info["checkpoints"] = self._director.read(self._steps)
        if self._ending == "unfinished" and self._steps < self._max_steps:
            with self._timed("events"):
                info["events"] = self._advance()

    def _advance(self) -> list[Info]:
        if fired := self._director.advance(self._steps):
            self.desktop.settle(strict=self._strict)
        return [each.model_dump(include={"name", "kind", "detail"}) for each in fired]

    def _act(self, actions: list[Action], begun: list[Action], info: Info, answered: Question | None = None) -> None:
        for action in actions:
            if begun and isinstance(action, Input | Code) and self._protocol == "deskgym":
                with self._timed("settle"):
                    acting.catch_up(None if isinstance(action, Code) else action, self.desktop)
            if isinstance(action, Input):
                with self._timed("act"):
                    action = acting.locate(action, self.desktop, self._last.get("elements"))
            begun.append(action)
            if isinstance(action, Done | Fail):
                self._ending = "done" if isinstance(action, Done) else "gave-up"
                self._answer = action.answer if isinstance(action, Done) else action.reason
                return
            if isinstance(action, Ask):
                with self._timed("user"):
                    question = self._director.answer(self._steps, action.question, answered)
                info["question"] = question.model_dump(mode="json")
                if len(begun) < len(actions):
                    raise ActionError("A question ends the turn: the actions after it were not carried out.")
                return
            try:
                with self._timed("act"):
                    if isinstance(action, SystemAction):
                        system_actions.run(action, self.desktop, self._outputs)
                    else:
                        acting.perform(action, self.desktop, self._protocol)
            finally:  # Code that failed may have done something first.
                with self._timed("settle"):
                    info["settled"] = self.desktop.settle(strict=self._strict)
            self._acted()

    def _observe(self, error: str, reply: str = "") -> Observation:
        observation = Observation(instruction=self.scenario.instruction, error=error, reply=reply)
        if self._kind != "screenshot":
            observation["elements"] = tree = self.desktop.elements()
            observation["accessibility_tree"] = table(tree)
            terminals = (each.text for each in tree if each.role == "terminal" and "focused" in each.states)
            observation["terminal"] = next(terminals, "").rstrip()
        if self._kind != "a11y_tree":
            screenshot = self.desktop.screenshot()
            observation["screenshot"] = draw_marks(screenshot, tree) if self._kind == "som" else screenshot
        if self._watcher:
            frames, events = self._watcher.take()
            if "frames" in self._extras.observe:
                observation["frames"] = frames
            if "events" in self._extras.observe:
                observation["system_events"] = events
        if self._extras.system_actions:
            observation["output"] = system_actions.shortened("".join(self._outputs))
        return observation

    def _evaluate(self) -> tuple[Evidence, Grade]:
        if self._graded:
            return self._graded
        desktop = self.desktop
        with during("grade"):
            if self._ending != "unfinished":
                with suppress(GuestError):  # The agent's own doing can stand in the way, and must not earn a retry.
                    self._director.schedule.lift()
            evidence = engine.collect(self.scenario, desktop, self._ending, self._answer)
            evidence = replace(evidence, history=self._director.history)
            self._hosting.check()
            graded = evidence, engine.judge(self.scenario, evidence)
        if self._ending != "unfinished":
            self._graded = graded
        elif any(probe.intrusive for probe in self.scenario.probes):
            self._unlogged = "grade() has run checks that change the desktop"
        return graded

    def grade(self) -> Grade:
        """The grade of the finished episode, or in mid-episode of the desktop as it is now.

        A task's intrusive probes run either way, and may change the desktop.
        """
        return self._evaluate()[1]

    def evidence(self) -> Evidence:
        """What the grade is computed from."""
        return self._evaluate()[0]

    def save_state(self, path: str | Path) -> None:
        """Write what has changed on the desktop's disk to a file, which a task can name as its `initial_state`."""
        Path(path).write_bytes(self._state())

    def __exit__(self, *failure: Any) -> Literal[False]:
        self.close()
        reclaimed = getattr(self._provider, "was_reclaimed", lambda _: False)
        if isinstance(failure[1], HarnessError) and reclaimed(self._name):
            raise Reclaimed(f"The cloud took the spot machine back. {failure[1]}") from failure[1]
        return False

    def _state(self) -> bytes:
        self.desktop.settle()
        return states.save(self.desktop)

    def render(self) -> Any:
        """With `render_mode="rgb_array"`, the screen as an array of height x width x 3."""
        if self.render_mode is None:
            return None
        return np.array(Image.open(io.BytesIO(self.desktop.screenshot()), formats=["PNG"]))

    def close(self) -> None:
        """Destroy the desktop and its services."""
        if self._pool and self._drawn is not None:
            self._pool._forget(self._recipe, self._drawn)
        self._leave(wait=True)

    def _leave(self, *, wait: bool = False) -> None:
        staged, self._staged = self._staged, None
        with ExitStack() as stack:
            if staged:
                stack.callback(staged.close if wait or not self._pool else partial(self._pool._retire, staged))
            self._open.close()

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._timings[name] = self._timings.get(name, 0) + time.perf_counter() - start
