"""Two runs, task by task."""

from statistics import fmean
from typing import Any

from deskgym.reports import statistics
from deskgym.reports.breakdowns import scores_by_task
from deskgym.reports.run import Run
from deskgym.runs.plan import differences


def compare(first: Run, second: Run) -> dict[str, Any]:
    """Over the tasks that both have scored, each with the mean of its episodes."""
    one, other = scores_by_task(first.results), scores_by_task(second.results)
    shared = [task for task in one if task in other]
    before, after = ([fmean(scores[task]) for task in shared] for scores in (one, other))
    test = statistics.paired(before, after) if len(shared) > 1 else None
    unlike = differences(first.manifest, second.manifest)
    if seeds := sum(first.manifest.tasks[task].seeds != second.manifest.tasks[task].seeds for task in shared):
        unlike.append(f"the seeds of {seeds} of the shared tasks")
    return {
        "first": str(first.path),
        "second": str(second.path),
        "tasks": len(shared),
        "unpaired": len(first.manifest.tasks.keys() | second.manifest.tasks.keys()) - len(shared),
        "better": sum(new > old for old, new in zip(before, after, strict=True)),
        "worse": sum(new < old for old, new in zip(before, after, strict=True)),
        "difference": test and test.difference._asdict(),
        "test": test and test.test,
        "p_value": test and test.p_value,
        "settings": unlike,
    }
