"""OSWorld's `lib_run_single`: one episode, written to its task's folder."""

import logging
import os
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from deskgym.agents.calling import call_agent
from deskgym.agents.own import EndEpisode
from deskgym.agents.shape import split_prediction
from deskgym.core.errors import ActionError, HarnessError, during
from deskgym.env.staging import PAUSES
from deskgym.models import journal
from deskgym.osworld.agents.predicting import reset_agent
from deskgym.osworld.api.python_controller import PythonController
from deskgym.osworld.api.setup_controller import SetupController
from deskgym.osworld.loader import task_hash
from deskgym.osworld.parts import Object
from deskgym.osworld.scripts import results
from deskgym.osworld.scripts.agents import Adapted

logger = logging.getLogger("desktopenv.experiment")


def setup_logger(example: Object, example_result_dir: str | Path) -> logging.Logger:
    runtime = logging.getLogger(f"desktopenv.example.{example['id']}")
    runtime.setLevel(logging.DEBUG)
    runtime.addHandler(logging.FileHandler(Path(example_result_dir, "runtime.log"), encoding="utf-8"))
    return runtime


def _save(folder: Path, name: str, obs: Object) -> str | None:
    if obs["screenshot"] is None:
        return None
    (folder / name).write_bytes(obs["screenshot"])
    return name


def _step(env: Any, action: object, pause: float) -> tuple[tuple[Object, int, bool, Object], str]:
    try:
        return env.step(action, pause), getattr(env, "last_error", "")
    except ActionError as error:  # The agent's fault, so the episode goes on.
        return (env._get_obs(), 0, False, {}), str(error)


def _turns(agent: Any, env: Any, obs: Object, steps: int, instruction: str, args: Any, folder: Path) -> None:
    feedback = getattr(args, "protocol", "") != "osworld"
    controller = own if isinstance(own := getattr(env, "controller", None), PythonController) else None
    if controller:
        controller.protocol = "deskgym" if feedback else "osworld"
    for number in range(1, steps + 1):
        prediction = call_agent(partial(agent.predict, instruction, obs))
        response, actions = split_prediction(getattr(args, "agent", None) or type(agent).__name__, prediction)
        for earlier, action in enumerate([actions] if isinstance(actions, str) else actions or ()):
            stamp = f"{datetime.now():%Y%m%d@%H%M%S%f}"
            if os.environ.get("GET_OBS_BEFORE_ACTION") == "1":
                _save(folder, f"obs_before_step_{number}_{stamp}.png", env._get_obs())
            with during("step"):
                if earlier and controller:
                    controller.catch_up()
                (obs, reward, done, info), error = _step(env, action, args.sleep_after_execution)
            line = {"step_num": number, "action_timestamp": stamp, "action": action, "response": response}
            line |= {"reward": reward, "done": done, "info": info} | ({"action_error": error} if error else {})
            line["screenshot_file"] = _save(folder, f"step_{number}_{stamp}.png", obs)
            results.append(folder / "traj.jsonl", line)
            if done:
                return
            if error and feedback:
                obs = obs | {"error": error}
            if error and isinstance(agent, Adapted):  # Its batches stop at the first failure, as in `deskgym run`.
                break
            if isinstance(agent, Adapted) and not error:
                call_agent(agent.acted)


def _ended(part: Callable[[], object]) -> EndEpisode | None:
    """Play a part of the episode. If the agent cannot go on, return why."""
    try:
        part()
    except EndEpisode as end:
        logger.warning("The episode is graded as it stands (%s): %s", end.ending, end)
        return end
    return None


def _play(
    agent: Any, env: Any, example: Object, steps: int, instruction: str, args: Any, folder: Path
) -> tuple[float, EndEpisode | None, tuple[str, ...]]:
    """Return the score, why the agent could not go on, and the set-up commands that failed."""
    before, after = PAUSES["osworld" if getattr(args, "protocol", "") == "osworld" else "deskgym"]
    end = _ended(partial(call_agent, partial(agent.prepare, example))) if isinstance(agent, Adapted) else None
    obs = env.reset(task_config=example)
    set_up = getattr(env, "setup_controller", None)
    warnings = tuple(set_up.context.failed_commands) if isinstance(set_up, SetupController) else ()
    runtime = setup_logger(example, folder)
    handler = runtime.handlers[-1]
    try:
        end = end or _ended(partial(call_agent, partial(reset_agent, agent, runtime, lambda: env.vm_ip)))
        if before:
            time.sleep(before)
            obs = env._get_obs()
        results.append(folder / "task_instruction.jsonl", {"instruction": instruction})
        env.controller.start_recording()
        try:
            end = end or _ended(partial(_turns, agent, env, obs, steps, instruction, args, folder))
            time.sleep(after)
            return float(env.evaluate()), end, warnings
        finally:
            try:
                env.controller.end_recording(str(folder / "recording.mp4"))
            except HarnessError as error:  # It must hide neither a score nor the first error.
                logger.error("There is no recording: %s", error)
    finally:
        runtime.removeHandler(handler)
        handler.close()


def run_single_example(
    agent: Any,
    env: Any,
    example: Object,
    max_steps: int,
    instruction: str,
    args: Any,
    example_result_dir: str | Path,
    scores: list[float],
) -> None:
    """OSWorld's long pauses are kept only if `args.protocol` is `osworld`. An error or a skip raises."""
    folder = Path(example_result_dir)
    folder.mkdir(parents=True, exist_ok=True)
    played = task_hash(example)
    score, end, warnings = _play(agent, env, example, max_steps, instruction, args, folder)
    details = getattr(env, "last_eval_details", None) or {}
    outcome = results.Outcome(
        status="scored",
        score=score,
        corrected_score=details.get("corrected_score", score),
        image=getattr(getattr(env, "provider", None), "image", ""),
        protocol=getattr(args, "protocol", "deskgym"),
        details=details,
        ending=end.ending if end else None,
        reason=str(end or ""),
        traceback=end.traceback if end else "",
        warnings=warnings,
        task_hash=played,
        usage=usage if (usage := journal.current().usage).calls else None,
    )
    results.store(folder, outcome)
    scores.append(score)
    if getattr(args, "result_dir", None):
        results.log_task_completion(example, score, folder, args)
