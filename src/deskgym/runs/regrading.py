"""Grading a run's episodes again, from their stored evidence."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Literal

from deskgym.core import registry
from deskgym.core.errors import HarnessError, Unavailable, UsageError, during
from deskgym.core.grade import Evidence, Missing, Rating
from deskgym.core.selection import select
from deskgym.core.task import Task
from deskgym.grading import engine
from deskgym.runs.fingerprints import fingerprints
from deskgym.runs.folder import RunFolder, attempt_path, episode_path
from deskgym.runs.judging import Judge, rated
from deskgym.runs.records import Index, Key, Manifest, PlannedTask, Result, StoredEvidence, Verdicts, graded
from deskgym.runs.stored import DAMAGED, StoredRun

Ask = Callable[[Result, str, Path], float | None]
"""Given an episode, a question and the folder of its evidence, a person's score. None leaves it open."""
_PLAY_AGAIN = "Put the task back as it was, or play it in a new run."


@dataclass(frozen=True)
class Regraded:
    """What became of one episode. With `error` it keeps its grade, and `reason` says why."""

    task: str
    seed: int
    outcome: Literal["same", "changed", "error"]
    before: float | None
    after: float | None
    reason: str = ""
    task_changed: bool = False
    """Whether the task's code or data is not what the episode was last graded with."""


def _origin(folder: RunFolder, source: str) -> list[str]:
    """Where to look for a task. A manifest may come from anyone, so an id is never read as a path or a module."""
    if not source:
        return registry.names("suite")
    if not os.path.isfile(source):
        raise UsageError(f"There is no file {source}.")
    if Path(source).resolve().is_relative_to(folder.local.resolve()):
        raise UsageError("A run folder may come from anyone, so no task file inside it is loaded unasked.")
    return [os.path.abspath(source)]


def _tasks(
    folder: RunFolder, planned: Mapping[str, PlannedTask], given: Sequence[Task], assets: Path | None
) -> dict[str, Task | str]:
    """Each task as it is today, or why it cannot be had."""

    @cache
    def load(source: str) -> tuple[dict[str, Task], str]:
        refused: list[str] = []
        try:
            tasks = {task.id: task for task in select(_origin(folder, source), assets, refused)}
        except UsageError as error:
            return {}, str(error)
        return tasks, refused[0] if refused else f"The task is not in {source or 'any installed suite'}."

    found = dict[str, Task | str]({task.id: task for task in given})
    for name in (name for name in planned if name not in found):
        tasks, why = load(planned[name].source)
        found[name] = (
            tasks.get(name) or tasks.get(name.rpartition("@")[0]) or f"{why} Name the task's file with --tasks."
        )
    return found


def _evidence(folder: RunFolder, attempt: str) -> Evidence:
    stored = folder.read(f"{attempt}/evidence.json", StoredEvidence)
    items = {
        key: folder.read_bytes(f"{attempt}/{item.file}") if item.file else Missing(item.missing or "")
        for key, item in stored.items.items()
    }
    asked = folder.read(name, Verdicts) if folder.exists(name := f"{attempt}/verdicts.json") else Verdicts()
    return Evidence(items, stored.ending, stored.answer, asked.scores, stored.history, asked.ratings)


def about_rubric(statement: str) -> str:
    return f"Does this hold? {statement}"


def _person(ask: Ask, result: Result, shown_in: Path) -> Judge:
    def judge(rubric: Sequence[str], _: object) -> Rating | None:
        scores = []
        for statement in rubric:
            if (score := ask(result, about_rubric(statement), shown_in)) is None:
                return None
            scores.append(score)
        unmet = " ".join(statement for statement, score in zip(rubric, scores, strict=True) if score < 1)
        return Rating(score=fmean(scores), reason=f"Not so: {unmet}" if unmet else "All hold.", judge="person")

    return judge


def _graded(
    folder: RunFolder, task: Task | str, result: Result, ask: Ask | None, judge: Judge | None, write: bool
) -> Result:
    if isinstance(task, str):
        raise UsageError(task)
    attempt = attempt_path(result)
    evidence = _evidence(folder, attempt)
    with during("grade"):
        scenario = task.scenario(result.seed)
        if scenario.instruction != result.instruction:
            raise HarnessError("The task now asks for something else than the agent was told. " + _PLAY_AGAIN)
        now = result.fingerprints and fingerprints(task, scenario)
        if now and result.fingerprints and now.content != result.fingerprints.content:
            raise HarnessError(f"The task's content has changed: the seed now sets up something else. {_PLAY_AGAIN}")
    judge = judge or (ask and _person(ask, result, folder.local / attempt / "preferences"))
    with during("grade"):
        evidence = rated(scenario.preferences, evidence, judge, folder if write else None, attempt)
        grade = engine.judge(scenario, evidence)
    for question in [check.reason for check in grade.checks if check.pending]:
        if ask and grade.pending and (score := ask(result, question, folder.local / attempt / "evidence")) is not None:
            evidence = replace(evidence, verdicts={**evidence.verdicts, question: score})
            folder.write(f"{attempt}/verdicts.json", Verdicts.of(evidence), durable=True)
            with during("grade"):
                grade = engine.judge(scenario, evidence)
    return result.model_copy(update=graded(grade) | {"version": task.version, "fingerprints": now})


def _store(folder: RunFolder, old: Result, new: Result) -> None:
    path = episode_path(old.task, old.seed)
    earlier = (f"{path}/superseded-{number}.json" for number in count(1))
    folder.write(next(name for name in earlier if not folder.exists(name)), old, durable=True)
    folder.write(f"{path}/result.json", new, durable=True)


def answer(
    folder: RunFolder, key: Key, scores: Mapping[str, float], given: Sequence[Task], assets: Path | None
) -> None:
    """Grade one waiting episode with a person's scores, by question. The index has no copy of it to go stale."""
    old = folder.read(f"{episode_path(*key)}/result.json", Result)
    if not old.waiting:
        raise UsageError("This episode no longer waits for an answer.")
    task = _tasks(folder, {old.task: folder.manifest().tasks[key[0]]}, given, assets)[old.task]
    if (new := _graded(folder, task, old, lambda _, question, __: scores.get(question), None, True)) == old:
        raise UsageError("That settles nothing: answer a check, or all the statements of a preference.")
    _store(folder, old, new)


def _with_versions(manifest: Manifest, tasks: Mapping[str, Task]) -> Manifest:
    planned = dict(manifest.tasks)
    for name, task in tasks.items():
        today = {"version": task.version, "digest": task.digest, "source": task.source}
        planned[name] = planned[name].model_copy(update=today)
    return manifest.model_copy(update={"tasks": planned})


def _outcome(old: Result, new: Result, *, source_changed: bool) -> Regraded:
    changed, notes = source_changed or new.fingerprints != old.fingerprints, []
    if old.status == "scored" and new.score != old.score:
        if new.version == old.version:
            notes.append("The scoring has changed, but the task's version has not: raise it.")
        if changed and not old.fingerprints:
            notes.append("The result does not record the task's content, so check that this is still the same.")
    outcome: Literal["same", "changed"] = "same" if new.score == old.score else "changed"
    return Regraded(old.task, old.seed, outcome, old.score, new.score, " ".join(notes), changed)


def regrade(
    path: Path,
    given: Sequence[Task] = (),
    assets: Path | None = None,
    *,
    write: bool = True,
    ask: Ask | None = None,
    judge: Judge | None = None,
) -> Iterator[Regraded]:
    """`given` tasks stand in for the run's own of the same id. A result that is replaced is kept beside the new one."""
    folder = StoredRun(path)
    manifest = folder.manifest()
    with folder.locked() if write else nullcontext():
        tasks, results = _tasks(folder, manifest.tasks, given, assets), folder.look()[1]
        whole = {name: task for name, task in tasks.items() if name in manifest.tasks and isinstance(task, Task)}
        if write:
            folder.write("index.json", Index(), durable=True)  # If this is interrupted, it must hold no old grade.
        for key, old in results.items():
            if old.phase == DAMAGED:
                yield Regraded(*key, "error", None, None, f"{old.reason} Resume the run to play it again.")
            if not old.final:
                continue
            try:
                new = _graded(folder, tasks[old.task], old, ask, judge, write)
            except (HarnessError, Unavailable, UsageError) as error:
                whole.pop(key[0], None)
                yield Regraded(*key, "error", old.score, old.score, str(error))
                continue
            if write and new != old:
                _store(folder, old, new)
                results[key] = new
            task = tasks[old.task]
            edited = isinstance(task, Task) and task.digest != manifest.tasks[old.task].digest
            yield _outcome(old, new, source_changed=edited)
        if write:
            folder.write("manifest.json", _with_versions(manifest, whole), durable=True)
            folder.write("index.json", Index.of(results.values()))
