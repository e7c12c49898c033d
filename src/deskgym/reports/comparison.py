"""Two runs, task by task."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from deskgym.reports import statistics
from deskgym.reports.breakdowns import scores_by_task
from deskgym.reports.run import Run
from deskgym.runs.plan import differences
from deskgym.runs.records import Manifest, Result


def unlike_settings(first: Manifest, second: Manifest) -> list[str]:
    """Name all that shapes a score and differs. That includes a task's image where only one run extended it."""
    tasks_by_images = defaultdict(list)
    for name in (name for name in first.tasks if name in second.tasks):
        if bool(first.tasks[name].image) != bool(second.tasks[name].image):
            images = (it.tasks[name].image or f"{it.image}, not extended" for it in (first, second))
            tasks_by_images[" and ".join(images)].append(name)
    extended = [
        f"image of the task {names[0]}{f' and {len(names) - 1} more' * (len(names) > 1)} ({images})"
        for images, names in tasks_by_images.items()
    ]
    return [*extended, *differences(first, second)]


def _paired(first: Sequence[Result], second: Sequence[Result], planned: int) -> dict[str, Any]:
    one, other = scores_by_task(first), scores_by_task(second)
    shared = [task for task in one if task in other]
    before, after = ([fmean(scores[task]) for task in shared] for scores in (one, other))
    test = statistics.paired(before, after) if len(shared) > 1 else None
    return {
        "tasks": len(shared),
        "unpaired": planned - len(shared),
        "better": sum(new > old for old, new in zip(before, after, strict=True)),
        "worse": sum(new < old for old, new in zip(before, after, strict=True)),
        "difference": test and test.difference._asdict(),
        "test": test and test.test,
        "p_value": test and test.p_value,
    }


def compare(first: Run, second: Run) -> dict[str, Any]:
    """Compare over the tasks that both have scored, each with the mean of its episodes.

    If a person overrode any of their scores, `graders` has the same comparison without the overrides.
    """
    shared = scores_by_task(first.results).keys() & scores_by_task(second.results).keys()
    planned = len(first.manifest.tasks.keys() | second.manifest.tasks.keys())
    unlike = unlike_settings(first.manifest, second.manifest)
    if seeds := sum(first.manifest.tasks[task].seeds != second.manifest.tasks[task].seeds for task in shared):
        unlike.append(f"the seeds of {seeds} of the shared tasks")
    sides = {"first": first, "second": second}
    overridden = {side: sum(task in shared for task, _ in run.overridden) for side, run in sides.items()}
    graders = _paired(first.graders_results, second.graders_results, planned) if any(overridden.values()) else None
    return {
        **{side: str(run.path) for side, run in sides.items()},
        **_paired(first.results, second.results, planned),
        "settings": unlike,
        "overridden": overridden,
        "graders": graders,
    }
