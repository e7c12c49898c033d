"""One model's folder of OSWorld's result tree, read as a run."""

import json
from codecs import BOM_UTF8
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import ActionError, UsageError
from deskgym.core.grade import CheckResult, Ending, Grade
from deskgym.core.task import OSWORLD_TAG
from deskgym.core.validation import explain
from deskgym.env.parsing import parse
from deskgym.models.usage import Usage
from deskgym.osworld import result_layout
from deskgym.osworld.faults import CORRECTED
from deskgym.osworld.loader import is_published, storable
from deskgym.osworld.result_layout import OUTCOME, RESULT, TRAJECTORY
from deskgym.osworld.scripts import results
from deskgym.osworld.scripts.results import Outcome
from deskgym.runs.records import Key, Manifest, PlannedTask, Result, Settings, Step
from deskgym.runs.stored import DAMAGED, Damaged, StoredRun
from deskgym.runs.stores import Place

_FLAGS = ("temperature", "top_p", "max_tokens", "max_trajectory_length", "sleep_after_execution", "action_space")


class _Line(BaseModel):
    step_num: int = 0
    action: Any = None
    response: Any = None
    action_error: str = ""
    screenshot_file: str | None = None
    error: str = Field(default="", alias="Error")


def _actions(action: object) -> list[dict[str, Any]]:
    with suppress(ActionError):  # It is still shown as it was written.
        return [each.model_dump(mode="json") for each in parse(action)]
    return []


def _grade(score: float, outcome: Outcome) -> Grade:
    checks = [CheckResult(name=RESULT, score=score, reason=f"OSWorld's evaluator gave {score:g}.")]
    for each in details if isinstance(details := (outcome.details or {}).get("metric_details"), list) else ():
        with suppress(ValidationError, LookupError, TypeError):  # A check that was skipped has no score.
            values = {"expected": each["expected_value"], "actual": each["actual_value"]}
            checks.append(CheckResult(name=each["func_name"], score=each["score"], reason=each["reason"], **values))
    extra = {} if outcome.corrected_score is None or not outcome.image else {CORRECTED: outcome.corrected_score}
    return Grade(score=score, checks=tuple(checks[1:] or checks), extra_scores=extra)


class ResultTree(StoredRun):
    """Each task is an episode of seed 0, or one for each of its rollouts. An episode has one attempt."""

    knows_feasibility = False

    @classmethod
    def holds(cls, path: Place) -> bool:
        return isinstance(path, Path) and result_layout.is_model_folder(path)

    def _object(self, name: str) -> dict[str, Any]:
        """The first JSON object of a file, if there is one."""
        if not self.exists(name):
            return {}
        try:
            return storable(dict(json.JSONDecoder().raw_decode(self.read_bytes(name).decode("utf-8-sig"))[0]))
        except (UsageError, ValueError, TypeError, RecursionError) as damage:
            self.notices.add(f"{self.path / name} is damaged: {damage}")
            return {}

    def _outcome(self, folder: Path) -> Outcome:
        try:
            for name in (RESULT, OUTCOME):
                if (folder / name).exists():
                    self.file((folder / name).relative_to(self.local).as_posix())
            return results.read(folder)
        except (UsageError, OSError) as damage:
            return Outcome(status="error", reason=str(damage))

    def look(self) -> tuple[Manifest, dict[Key, Result]]:
        self.notices.clear()
        tree, flags = result_layout.episode_folders(self.local), self._object("args.json")
        listed = [(domain, name, episodes) for domain, tasks in tree.items() for name, episodes in tasks.items()]
        outcomes = {folder: self._outcome(folder) for *_, episodes in listed for folder in episodes.values()}
        scored = [each for each in outcomes.values() if each.status == "scored"]
        settings = self._settings(flags, {each.protocol for each in scored})
        tasks, found, places, limit = dict[str, PlannedTask](), {}, {}, settings.max_steps or 0
        for domain, name, episodes in listed:
            task = f"{domain}/{name}" if name in tasks else name
            tasks[task] = PlannedTask(
                domain=domain,
                version=1,
                digest="",
                max_steps=limit,
                seeds=tuple(episodes),
                benchmark=results.benchmark_of(tree) if is_published(domain, name) else None,
                tags=(OSWORLD_TAG,),
            )
            for seed, folder in episodes.items():
                places[task, seed] = place = folder.relative_to(self.local).as_posix()
                if result := self._ended((task, seed), domain, place, outcomes[folder], limit):
                    found[task, seed] = result
        self._places = places
        images = {each.image or "unrecorded" for each in scored}
        self._usage = [each.usage for each in outcomes.values() if each.usage]
        created = datetime.fromtimestamp(self.local.stat().st_mtime, UTC)
        image = images.pop() if len(images) == 1 else "unrecorded"
        return Manifest(deskgym="unrecorded", created=created, image=image, settings=settings, tasks=tasks), found

    def _settings(self, flags: dict[str, Any], protocols: set[str]) -> Settings:
        folder = self.local.absolute()
        known = {
            "agent": flags.get("agent") or "OSWorld's",
            "model": flags.get("model", folder.name),
            "observation": flags.get("observation_type", folder.parent.name),
            "provider": flags.get("provider_name") or "unrecorded",
            "max_steps": flags.get("max_steps"),
            "protocol": "deskgym" if "deskgym" in protocols else "osworld",
            "options": {name: flags[name] for name in _FLAGS if name in flags},
            "desktop": {"width": flags.get("screen_width", 1920), "height": flags.get("screen_height", 1080)},
        }
        try:
            return Settings.model_validate(known)
        except ValidationError as error:  # Forks of OSWorld have values of their own, and a folder may have been moved.
            odd = {each["loc"][0] for each in error.errors()}
            usable = {name: value for name, value in known.items() if name not in odd}
            return Settings.model_validate({"agent": "OSWorld's", "desktop": DesktopSpec()} | usable)

    def _lines(self, place: str) -> list[_Line | str]:
        """A line that cannot be read is the reason why."""
        try:
            data = self.read_bytes(name) if self.exists(name := f"{place}/{TRAJECTORY}") else b""
        except UsageError as damage:
            return [str(damage)]
        lines: list[_Line | str] = []
        for line in filter(bytes.strip, data.removeprefix(BOM_UTF8).splitlines()):
            try:
                lines.append(_Line.model_validate_json(line))
            except ValidationError as error:
                lines.append(f"A line of {self.path / name} is damaged: {explain(error)}.")
        return lines

    def _ended(self, key: Key, domain: str, place: str, outcome: Outcome, limit: int) -> Result | None:
        read = self._lines(place)
        lines = [line for line in read if isinstance(line, _Line)]
        self.notices.update(line for line in read if isinstance(line, str))
        turns, crash = max((line.step_num for line in lines), default=0), lines[-1].error if lines else ""
        known: dict[str, Any] = {"task": key[0], "domain": domain, "seed": key[1], "attempt": 1, "steps": turns}
        known |= {"actions": sum(not line.error for line in lines), "usage": outcome.usage, "max_steps": limit or None}
        known["instruction"] = str(self._object(f"{place}/task_instruction.jsonl").get("instruction", ""))
        known |= {"traceback": outcome.traceback, "warnings": outcome.warnings}
        if outcome.status == "unfinished":
            return Result(**known, status="error", reason=crash) if crash else None
        if outcome.score is None:
            return Result(**known, status=outcome.status, reason=outcome.reason)
        if not 0 <= outcome.score <= 1:
            return Result(**known, status="error", phase=DAMAGED, reason=f"{RESULT} holds {outcome.score:g}.")
        last = _actions(lines[-1].action)[-1:] if lines else []
        said: dict[str, Ending] = {"done": "done", "fail": "gave-up"}
        ending = (said.get(last[0]["type"]) if last else None) or ("out-of-steps" if turns >= (limit or 1) else None)
        if outcome.ending:
            ending, known["reason"] = outcome.ending, outcome.reason
        return Result(
            **known, status="scored", score=outcome.score, ending=ending, grade=_grade(outcome.score, outcome)
        )

    def usage(self) -> Usage | None:
        return sum(self._usage, Usage()) if self._usage else None

    def attempts(self, key: Key) -> int:
        return 1

    def place(self, key: Key, attempt: int) -> str:
        return self._places[key]

    def trail(self, key: Key, attempt: int, turns: int = 0) -> list[Step]:
        """A step for each action. OSWorld keeps the first screen only on request."""
        place = self.place(key, attempt)
        first = [name for name in self.names(place) if name.startswith("obs_before_step_1_")]
        steps = [Step(number=0, files={"screenshot": first[0]} if first else {})]
        for number, line in enumerate(self._lines(place), 1):
            if isinstance(line, str):
                steps.append(Damaged(number=number, error=line))
                continue
            steps.append(
                Step(
                    number=number,
                    turn=line.action,
                    actions=_actions(line.action),
                    error=line.action_error or line.error,
                    files={"screenshot": line.screenshot_file} if line.screenshot_file else {},
                    notes={"response": [line.response]} if line.response else {},
                )
            )
        return steps
