"""Headline scores on published benchmarks, against all their tasks and with what they can be compared to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from deskgym.core.task import Benchmark
from deskgym.reports.run import Run
from deskgym.runs.records import Result


def comparable(benchmark: Benchmark, protocol: str, image: str) -> bool:
    """Whether a score was made as the benchmark's published ones are."""
    return protocol == benchmark.protocol and image.startswith(benchmark.image)


def _total(results: Sequence[Result], name: str | None) -> float:
    """Each task counts once, with the mean of its scored episodes."""
    scores = defaultdict(list)
    for result in results:
        if result.grade and result.score is not None:
            scores[result.task].append(result.grade.extra_scores.get(name, result.score) if name else result.score)
    return sum(map(fmean, scores.values()))


def _standing(benchmark: Benchmark, run: Run) -> dict[str, Any]:
    manifest = run.manifest
    tasks = {name for name, task in manifest.tasks.items() if task.benchmark == benchmark}
    results = [result for result in run.results if result.task in tasks]
    best = {result.task: result.status for result in sorted(results, key=lambda result: result.status == "scored")}
    statuses, size = Counter(best.values()), max(benchmark.size, len(tasks))
    names = sorted({name for result in results if result.grade for name in result.grade.extra_scores})
    overridden, extended = sum(task in tasks for task, _ in run.overridden), len(tasks & run.extended_images.keys())
    return {
        "benchmark": benchmark.name,
        "image": manifest.image,
        "protocol": manifest.settings.protocol,
        "tasks": size,
        **{status: statuses[status] for status in ("scored", "skipped", "error")},
        "not_played": size - sum(statuses[status] for status in ("scored", "skipped", "error")),
        "score": _total(results, None) / size,
        "extra_scores": {name: _total(results, name) / size for name in names},
        "overridden": overridden,
        "graders_score": _total([result for result in run.graders_results if result.task in tasks], None) / size,
        "extended_tasks": extended,
        "comparable": comparable(benchmark, manifest.settings.protocol, manifest.image)
        and not (overridden or extended),
        "human_score": benchmark.human_score,
        "human_year": benchmark.human_year,
    }


def standings(run: Run) -> list[dict[str, Any]]:
    """One for each benchmark in the run. A task without a score adds nothing, and still counts."""
    benchmarks = dict.fromkeys(task.benchmark for task in run.manifest.tasks.values() if task.benchmark)
    return [_standing(benchmark, run) for benchmark in benchmarks]


def headline(standing: dict[str, Any]) -> str:
    extras = "".join(f", {name} {score:.1%}" for name, score in standing["extra_scores"].items())
    counts = ", ".join(
        f"{standing[key]} {key.replace('_', ' ')}" for key in ("scored", "skipped", "error", "not_played")
    )
    verdict = (
        "Comparable with published scores."
        if standing["comparable"]
        else "Not comparable with published scores, which need its own machine and protocol."
    )
    if standing["extended_tasks"]:
        verdict += f" Tasks on an extended image: {standing['extended_tasks']}."
    if standing["overridden"]:
        verdict += f" Without a person's overrides, it is {standing['graders_score']:.1%}."
    if standing["human_score"] is not None:
        verdict += f" For scale, people scored {standing['human_score']:.2%} (published in {standing['human_year']})."
    return (
        f"{standing['benchmark']} on image {standing['image']}: {standing['score']:.1%} of all {standing['tasks']} "
        f"tasks{extras} ({counts}). {verdict}"
    )
