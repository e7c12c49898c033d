"""The figures of a run. Every selected episode is counted under exactly one heading."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import get_args

from deskgym.core.grade import INFEASIBLE, Grade
from deskgym.models.usage import Usage
from deskgym.reports import metrics
from deskgym.reports.benchmarks import standings
from deskgym.reports.breakdowns import bounds, breakdowns
from deskgym.reports.causes import CAUSES
from deskgym.reports.comparison import compare
from deskgym.reports.human_steps import Counts
from deskgym.reports.metrics import Json
from deskgym.reports.run import Run
from deskgym.runs.records import Key, PlannedTask, Status


def _infeasible(grade: Grade) -> bool:
    return any(check.name == INFEASIBLE for check in grade.checks)


def totals(runs: Sequence[Run]) -> Json:
    """`mean_score` is over the scored episodes alone, and null if there are none.

    `give_up_score` is what giving up at once would have earned on them.
    """
    results, planned = [result for run in runs for result in run.results], sum(run.planned for run in runs)
    statuses = Counter(result.status for result in results)
    scores = [result.score for result in results if result.score is not None]
    grades = [result.grade for result in results if result.grade and result.status == "scored"]
    extra = sorted({name for grade in grades for name in grade.extra_scores})
    causes = Counter(diagnosis.cause for run in runs for diagnosis in run.causes.values())
    used, knows = [run.usage for run in runs if run.usage], all(run.folder.knows_feasibility for run in runs)
    return {
        "episodes": planned,
        **{status: statuses[status] for status in get_args(Status)},
        "unfinished": planned - len(results),
        "successes": scores.count(1),
        "mean_score": fmean(scores) if scores else None,
        "bounds": bounds(scores, statuses["error"]),
        "give_up_score": fmean(map(_infeasible, grades)) if grades and knows else None,
        "mean_extra_scores": {name: fmean(it.extra_scores.get(name, it.score) for it in grades) for name in extra},
        "failed_attempts": sum(len(result.failures) for result in results),
        "endings": dict(Counter(result.ending for result in results if result.ending)),
        "causes": {cause: causes[cause] for cause in CAUSES},
        "overridden": sum(len(run.overridden) for run in runs),
        "taken_over": sum(result.taken_over for result in results),
        "usage": sum(used, Usage()).model_dump() if used else None,
    }


def summarise(runs: Sequence[Run], human: Mapping[str, Counts]) -> Json:
    """A task that several runs have counts as one, with all their episodes."""
    results, tasks = [result for run in runs for result in run.results], dict[str, PlannedTask]()
    for name, task in (item for run in runs for item in run.manifest.tasks.items()):
        tasks[name] = task.model_copy(update={"seeds": tasks[name].seeds + task.seeds}) if name in tasks else task
    return totals(runs) | {"metrics": metrics.of_run(results, human)} | breakdowns(tasks, results)


def _episode(run: Run, key: Key, human: Mapping[str, Counts]) -> Json:
    result, diagnosis = run.episodes[key], run.causes.get(key)
    return result.model_dump(mode="json") | {
        "run": str(run.path),
        "metrics": metrics.of_episode(result, human),
        "diagnosis": diagnosis and diagnosis._asdict() | {"automatic": diagnosis.automatic},
        "overridden": key in run.overridden,
        "reviews": [review.model_dump(mode="json") for review in run.reviews.get(key, ())],
    }


def as_json(runs: Sequence[Run], human: Mapping[str, Counts]) -> Json:
    """The summary is over all the runs together; `runs` has each one's own."""
    return {
        "summary": summarise(runs, human),
        "episodes": [_episode(run, key, human) for run in runs for key in run.episodes],
        "runs": [
            {
                "run": str(run.path),
                **run.manifest.model_dump(mode="json", exclude={"tasks"}),
                "summary": summarise([run], human),
                "extended_images": run.extended_images,
                "benchmarks": standings(run),
                "notices": run.notices,
            }
            for run in runs
        ],
        "comparisons": [compare(runs[0], run) for run in runs[1:]],
    }
