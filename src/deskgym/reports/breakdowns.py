"""Success by domain, by OSWorld's groups, by difficulty and by skill."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from deskgym.core.task import OSWORLD_TAG
from deskgym.reports import statistics
from deskgym.runs.records import PlannedTask, Result

GROUPS = {
    "OS": "os",
    "Office": "libreoffice_calc libreoffice_impress libreoffice_writer",
    "Daily": "vlc thunderbird chrome",
    "Professional": "gimp vs_code",
    "Workflow": "multi_apps",
}
"""OSWorld's groups, with their domains. Other tasks are in no group, whatever their domain is called."""
_GROUP_OF = {domain: group for group, domains in GROUPS.items() for domain in domains.split()}
_DIFFICULTIES = ("easy", "medium", "hard")
FACETS = ("domain", "group", "difficulty", "skill")


def facets(task: PlannedTask) -> dict[str, list[str]]:
    is_osworlds = OSWORLD_TAG in task.tags or bool(task.benchmark and task.benchmark.name.startswith("OSWorld"))
    return {
        "domain": [task.domain],
        "group": [_GROUP_OF[task.domain]] if is_osworlds and task.domain in _GROUP_OF else [],
        "difficulty": [tag for tag in task.tags if tag in _DIFFICULTIES],
        "skill": [tag.removeprefix("skill:") for tag in task.tags if tag.startswith("skill:")],
    }


def in_order(names: Iterable[str]) -> list[str]:
    ranks = {name: rank for rank, name in enumerate((*GROUPS, *_DIFFICULTIES))}
    return sorted(names, key=lambda name: (ranks.get(name, len(ranks)), name))


def scores_by_task(results: Iterable[Result]) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for result in results:
        if result.score is not None:
            scores[result.task].append(result.score)
    return dict(scores)


def bounds(scores: Sequence[float], errors: int) -> dict[str, dict[str, float]] | None:
    """Return what the rates would be if every error had scored 0, and if every error had scored 1."""
    if not errors:
        return None
    totals, count = {"success_rate": scores.count(1), "mean_score": sum(scores)}, len(scores) + errors
    return {rate: {"low": total / count, "high": (total + errors) / count} for rate, total in totals.items()}


def _row(
    name: str, tasks: Mapping[str, PlannedTask], scores: Mapping[str, list[float]], errors: Counter[str]
) -> dict[str, Any]:
    scored = [scores[task] for task in tasks if task in scores]
    return {
        "name": name,
        "tasks": len(tasks),
        "episodes": sum(len(task.seeds) for task in tasks.values()),
        "scored": sum(map(len, scored)),
        "successes": sum(task.count(1) for task in scored),
        "success_rate": statistics.success_rate(scored)._asdict() if scored else None,
        "mean_score": statistics.mean_score(scored)._asdict() if scored else None,
        "bounds": bounds([score for task in scored for score in task], sum(errors[task] for task in tasks)),
    }


def breakdowns(tasks: Mapping[str, PlannedTask], results: Sequence[Result]) -> dict[str, Any]:
    """A task with several skills counts under each."""
    scores = scores_by_task(results)
    errors = Counter(result.task for result in results if result.status == "error")
    members = {facet: defaultdict[str, dict[str, PlannedTask]](dict) for facet in FACETS}
    for name, task in tasks.items():
        for facet, values in facets(task).items():
            for value in values:
                members[facet][value][name] = task
    return {
        "overall": _row("all", tasks, scores, errors),
        "by": {
            facet: [_row(name, each[name], scores, errors) for name in in_order(each)]
            for facet, each in members.items()
        },
        "repeats": statistics.over_repeats(list(scores.values())),
    }
