"""The half of `DesktopEnv` that holds a task and grades it."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from deskgym.core.errors import UsageError, during
from deskgym.osworld import playing, schema
from deskgym.osworld.api import scoring, tasks
from deskgym.osworld.api.actions import special
from deskgym.osworld.api.evaluators import getters, infeasible, metrics
from deskgym.osworld.api.folders import EpisodeFolder
from deskgym.osworld.api.python_controller import PythonController
from deskgym.osworld.api.setup_controller import SetupController
from deskgym.osworld.assets import Assets
from deskgym.osworld.parts import Object


def _remove(folder: str, owner: int) -> None:
    if owner == os.getpid():  # A forked copy leaves its parent's folder alone.
        shutil.rmtree(folder, ignore_errors=True)


class LoadedTask:
    """`cache_dir_base` is only read. `cache_dir` is a new, empty folder for each episode, and goes with it."""

    controller: PythonController
    setup_controller: SetupController
    cache_dir_base: str
    action_history: list[Any]
    is_environment_used: bool
    current_use_proxy = False
    instruction: str | None = None
    evaluator: Object | None = None
    last_eval_details: Object | None = None
    _cleanup: Callable[[], object] | None = None

    def _assets(self, task: str) -> Assets:
        return Assets(task, Path(self.cache_dir_base).absolute())

    def _new_folder(self) -> None:
        self._drop_folder()
        self.cache_dir = folder = EpisodeFolder(tempfile.mkdtemp(prefix="deskgym-episode-"))
        self._cleanup = weakref.finalize(self, _remove, str(folder), os.getpid())
        folder.assets = self._assets(self.task_id)
        self.setup_controller.reset_cache_dir(folder)

    def _drop_folder(self) -> None:
        if self._cleanup:
            self._cleanup()

    def _set_task_info(self, task_config: Object) -> None:
        self.task_id: str = task_config["id"]
        self.instruction = schema.parse(task_config, "task_config").instruction
        self.config: list[Object] = task_config.get("config") or []
        self.last_eval_details = None
        self._new_folder()
        self._set_evaluator_info(task_config)

    def _set_evaluator_info(self, task_config: Object) -> None:
        self.evaluator = raw = task_config["evaluator"]
        tasks.checked(
            {"id": "task", "instruction": "", "evaluator": raw}, "task_config", self.setup_controller.is_custom
        )
        parsed = schema.Evaluator.model_validate(raw)
        entries = parsed.entries

        def column(values: Sequence[object], otherwise: object = None) -> Any:
            return values if parsed.listed else next(iter(values), otherwise)

        self.metric_conj = parsed.conj
        self.metric = column([metrics.find(entry.func) for entry in entries], infeasible)
        self.metric_options = column([entry.options for entry in entries], {})
        self.result_getter = column([getters.find(entry.result.type) for entry in entries])
        self.expected_getter = column([entry.expected and getters.find(entry.expected.type) for entry in entries])

    def evaluate(self) -> float:
        """OSWorld's score. `last_eval_details` has the reasons, and the corrected score."""
        if self.evaluator is None:
            raise UsageError("There is no task to evaluate: pass one to reset() first.")
        self.last_eval_details = None
        with during("grade"):
            evaluator = schema.Evaluator.model_validate(self.evaluator)
            playing.await_late_saves(self.setup_controller.context.desktop, evaluator)
            if postconfig := self.evaluator.get("postconfig"):
                self.is_environment_used = True
                self.setup_controller.play(postconfig, lenient=True)
            details = self._grade(evaluator)
            if relay := self.setup_controller.context.relay:
                relay.check()
        self.last_eval_details = details
        return float(details["final_score"])

    def _grade(self, evaluator: schema.Evaluator) -> Object:
        gave_up = bool(self.action_history) and special(self.action_history[-1]) == "FAIL"
        if not evaluator.entries:
            outcome = "infeasible_task_correctly_identified" if gave_up else "infeasible_task_not_identified"
            return scoring.summary(float(gave_up), float(gave_up), outcome, "single")
        if gave_up:
            return scoring.summary(0.0, 0.0, "agent_sent_FAIL", self.metric_conj if evaluator.listed else "single")
        columns = self.metric_options, self.metric, self.result_getter, self.expected_getter
        rows = zip(*columns, strict=True) if evaluator.listed else [columns]
        checks = [
            scoring.Resolved(entry.model_copy(update={"options": options}), *functions)
            for entry, (options, *functions) in zip(evaluator.entries, rows, strict=True)
        ]
        return scoring.score(self, checks, self.metric_conj, self.setup_controller.context, single=not evaluator.listed)
