"""The figures of a run. Every selected episode is counted under exactly one heading."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

from deskgym.core.grade import INFEASIBLE, Grade
from deskgym.models.usage import Usage
from deskgym.reports import metrics
from deskgym.reports.benchmarks import standings
from deskgym.reports.human_steps import Counts
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Manifest, Result, Status


@dataclass(frozen=True)
class Run:
    """A run folder's content, without its steps."""

    path: Path
    manifest: Manifest
    results: Sequence[Result]
    usage: Usage | None = None

    @classmethod
    def read(cls, path: Path) -> "Run":
        folder = RunFolder(path)
        return cls(path, folder.manifest(), list(folder.results().values()), folder.usage())

    @property
    def planned(self) -> int:
        return sum(len(task.seeds) for task in self.manifest.tasks.values())


def _infeasible(grade: Grade) -> bool:
    return any(check.name == INFEASIBLE for check in grade.checks)


def summarise(results: Sequence[Result], planned: int, usage: Usage | None = None) -> dict[str, Any]:
    """`mean_score` is over the scored episodes alone, and null if there are none.

    `give_up_score` is what giving up at once would have earned on them.
    """
    statuses = Counter(result.status for result in results)
    scores = [result.score for result in results if result.score is not None]
    grades = [result.grade for result in results if result.grade and result.status == "scored"]
    extra = sorted({name for grade in grades for name in grade.extra_scores})
    return {
        "episodes": planned,
        **{status: statuses[status] for status in get_args(Status)},
        "unfinished": planned - len(results),
        "successes": scores.count(1),
        "mean_score": fmean(scores) if scores else None,
        "give_up_score": fmean(map(_infeasible, grades)) if grades else None,
        "mean_extra_scores": {name: fmean(it.extra_scores.get(name, it.score) for it in grades) for name in extra},
        "failed_attempts": sum(len(result.failures) for result in results),
        "endings": dict(Counter(result.ending for result in results if result.ending)),
        "usage": usage and usage.model_dump(),
    }


def as_json(runs: Sequence[Run], human: Mapping[str, Counts]) -> dict[str, Any]:
    """The summary is over all the runs together; `runs` has each one's own."""
    results, used = [result for run in runs for result in run.results], [run.usage for run in runs if run.usage]
    return {
        "summary": summarise(results, sum(run.planned for run in runs), sum(used, Usage()) if used else None)
        | {"metrics": metrics.of_run(results, human)},
        "episodes": [
            {**result.model_dump(mode="json"), "run": str(run.path), "metrics": metrics.of_episode(result, human)}
            for run in runs
            for result in run.results
        ],
        "runs": [
            {
                "run": str(run.path),
                **run.manifest.model_dump(mode="json", exclude={"tasks"}),
                "summary": summarise(run.results, run.planned, run.usage)
                | {"metrics": metrics.of_run(run.results, human)},
                "benchmarks": standings(run.manifest, run.results),
            }
            for run in runs
        ],
    }
