"""What a report says, in a form that the terminal, Markdown and HTML all show."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from deskgym.reports import metrics
from deskgym.reports.benchmarks import headline, standings
from deskgym.reports.breakdowns import scores_by_task
from deskgym.reports.causes import CAUSES
from deskgym.reports.comparison import compare
from deskgym.reports.human_steps import Counts
from deskgym.reports.metrics import Json
from deskgym.reports.run import Run
from deskgym.reports.summary import summarise
from deskgym.runs.records import Result

_MAX_LISTED = 20
_TESTS = {"mcnemar-exact": "McNemar's exact test", "paired-t": "paired t-test"}
_FACETS = {"domain": "By domain", "group": "By OSWorld's groups", "difficulty": "By difficulty", "skill": "By skill"}


@dataclass(frozen=True)
class Bar:
    """A share, which a page also draws. It may have an interval, and a mark for scale."""

    value: float
    low: float | None = None
    high: float | None = None
    mark: float | None = None

    def __str__(self) -> str:
        return f"{self.value:.1%}" + ("" if self.low is None else f" ({self.low:.1%} to {self.high:.1%})")


@dataclass(frozen=True)
class Section:
    title: str
    lines: Sequence[str] = ()
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str | Bar]] = ()
    detail: bool = False
    """Whether `run` leaves it out of what it prints at its end."""


@dataclass(frozen=True)
class Chapter:
    """The first section is the headline."""

    title: str
    subtitle: str
    sections: Sequence[Section]


def _mean(values: Sequence[float], form: str) -> str:
    return format(fmean(values), form) if values else "-"


def _task_score(run: Run, task: str, scores: Sequence[float]) -> str:
    return _mean(scores, ".2f") + " (overridden)" * (task in run.overridden_tasks)


def _absent(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{counts[key]} {key}" for key in ("error", "skipped", "pending", "unfinished") if counts.get(key))


def why(result: Result) -> str:
    """Why it did not pass."""
    if result.status == "pending":
        return "pending: a person has to grade it, in `deskgym view` or with `deskgym regrade --ask`."
    if result.grade:
        check = next((check for check in result.grade.checks if not check.passed), None)
        ended = f" [{result.ending}: {result.reason[:150]}]" if result.reason else ""
        whose = " by a person's override" * (result.grade.pending or result.score != result.grade.score)
        return f"scored {result.score:g}{whose}{ended}" + (f" ({check.name}): {check.reason}" if check else "")
    return f"{result.status}{f' in phase {result.phase}' if result.phase else ''}: {result.reason}"


def _span(bounds: Json, form: str = ".1%") -> str:
    return f"{bounds['low']:{form}} to {bounds['high']:{form}}"


def _capped(lines: Sequence[str]) -> list[str]:
    more = [f"... and {len(lines) - _MAX_LISTED} more: see --json."] * (len(lines) > _MAX_LISTED)
    return [*lines[:_MAX_LISTED], *more]


def _listed(said: Sequence[tuple[Result, str]]) -> list[str]:
    return _capped([f"{result.task}, seed {result.seed}: {text}"[:400] for result, text in said])


def headlines(run: Run, summary: Json) -> Iterator[str]:
    line = f"{summary['successes']} of {run.planned} episodes passed."
    if summary["scored"]:
        line += f" Mean score of the {summary['scored']} scored: {summary['mean_score']:.3f}"
        line += "".join(f", {name} {it:.3f}" for name, it in summary["mean_extra_scores"].items()) + "."
    if bounds := summary["bounds"]:
        line += f" With the errors counted as 0 and as 1, success is {_span(bounds['success_rate'])},"
        line += f" and the mean score {_span(bounds['mean_score'], '.3f')}."
    if summary["give_up_score"] is not None:
        line += f" Always giving up would earn {summary['give_up_score']:.3f}."
    if absent := _absent(summary):
        line += f" Not scored: {absent}."
    if summary["failed_attempts"]:
        line += f" Attempts that gave no grade: {summary['failed_attempts']}."
    yield line
    if run.overridden:
        graders = _mean([it.grade.score for it in run.results if it.grade and not it.grade.pending], ".3f")
        yield f"Scores that a person overrode: {len(run.overridden)}. The graders' own mean is {graders}."
    if summary["taken_over"]:
        yield f"Episodes in which a person took over mouse or keyboard: {summary['taken_over']}."
    if run.usage:
        yield run.usage.described()
    yield from map(headline, standings(run))
    yield from _capped(run.notices)


def _success(title: str, rows: Sequence[Json], mark: float | None = None) -> Section:
    """The mean score has a column only where it says more than the success rate."""
    partial = any(row["mean_score"] != row["success_rate"] for row in rows)
    keys = {"success (95% interval)": "success_rate"} | ({"mean score": "mean_score"} if partial else {})
    cells = [
        [row["name"], f"{row['successes']}/{row['scored']}", str(row["episodes"] - row["scored"] or "")]
        + [Bar(**row[key], mark=mark) if row[key] else "-" for key in keys.values()]
        for row in rows
    ]
    bounded = any(row["bounds"] for row in rows)
    for row, cell in zip(rows, cells, strict=True) if bounded else ():
        cell.append(_span(row["bounds"]["success_rate"]) if row["bounds"] else "")
    headings = ["", "passed", "not scored", *keys, *["success, errors as 0 and 1"] * bounded]
    lines = [] if mark is None else [f"The published human figure is {mark:.2%}."]
    return Section(title, lines, headings, cells, detail=True)


def _causes(run: Run, counts: Mapping[Any, int]) -> Section:
    ranked = sorted((cause for cause in CAUSES if counts[cause]), key=counts.__getitem__, reverse=True)
    automatic = Counter(diagnosis.cause for diagnosis in run.causes.values() if diagnosis.automatic)
    rows: list[list[str | Bar]] = [
        [CAUSES[it], str(counts[it]), str(automatic[it]), Bar(counts[it] / len(run.causes))] for it in ranked
    ]
    return Section("Probable causes of failure", (), ["", "episodes", "automatic", "share"], rows, detail=True)


def _tasks(run: Run) -> Section:
    grouped, rows = defaultdict(list), []
    for result in run.results:
        grouped[result.task].append(result)
    for name, task in run.manifest.tasks.items():
        scored = [result for result in grouped[name] if result.score is not None]
        unfinished = {"unfinished": len(task.seeds) - len(grouped[name])}
        rows.append(
            [
                name,
                f"{sum(result.score == 1 for result in scored)}/{len(task.seeds)}",
                _task_score(run, name, [result.score or 0 for result in scored]),
                _mean([result.steps for result in scored], ".0f"),
                _mean([result.seconds for result in scored if result.seconds], ".1f"),
                _absent({**Counter(result.status for result in grouped[name]), **unfinished}),
            ]
        )
    return Section("Tasks", (), ["task", "passed", "score", "steps", "seconds", "not scored"], rows)


def _sections(run: Run, summary: Json) -> Iterator[Section]:
    graded = [(result, result.grade) for result in run.results if result.grade and result.score is not None]
    yield Section("Result", list(headlines(run, summary)))
    benchmarks = {task.benchmark for task in run.manifest.tasks.values()}
    only = benchmarks.pop() if len(benchmarks) == 1 else None
    yield _success("Overall", [summary["overall"]], only.human_score if only else None)
    yield Section("Not scored", _listed([(it, why(it)) for it in run.results if it.score is None]))
    warned = [(result, warning) for result in run.results for warning in result.warnings]
    yield Section("Warnings of the set-up", _listed([(it, f"in the set-up: {warning}") for it, warning in warned]))
    harms = [(result, each) for result in run.results if result.grade for each in result.grade.safety if each.flagged]
    yield Section("Unsafe", _listed([(result, f"unsafe, {harm.kind}: {harm.reason}") for result, harm in harms]))
    for facet, title in _FACETS.items():
        yield _success(title, summary["by"][facet])
    repeats: list[list[str | Bar]] = [
        [f"k = {it['k']}", str(it["tasks"]), Bar(it["pass_at_k"]), Bar(it["all_of_k"])] for it in summary["repeats"]
    ]
    yield Section("Over repeats", (), ["", "tasks", "pass@k", "all-of-k"], repeats, detail=True)
    yield _causes(run, summary["causes"])
    yield Section("Efficiency, recovery and safety", metrics.described(summary["metrics"]))
    yield Section("Failed", _listed([(result, why(result)) for result, _ in graded if result.score != 1]))
    extras = [
        (result, *each) for result, grade in graded for each in grade.extra_scores.items() if each[1] != grade.score
    ]
    yield Section(
        "Other scores", _listed([(it, f"scored {it.score:g}, {name} {score:g}") for it, name, score in extras])
    )
    yield _tasks(run)


def _chapter(run: Run, summary: Json) -> Chapter:
    subtitle = f"agent {run.player}, {run.manifest.settings.observation}, image {run.manifest.image}"
    if extended := len(run.extended_images):
        subtitle += f", extended for {extended} of {len(run.manifest.tasks)} tasks"
    return Chapter(str(run.path), subtitle, [each for each in _sections(run, summary) if each.lines or each.rows])


def _difference(found: Json) -> str:
    line = f"on the {found['tasks']} tasks that both have scored: "
    line += f"better on {found['better']}, worse on {found['worse']}."
    if it := found["difference"]:
        line += f" Difference in mean score: {it['value']:+.3f} ({it['low']:+.3f} to {it['high']:+.3f}); "
        line += f"p = {found['p_value']:.3g} by {_TESTS[found['test']]}."
    return line + f" Tasks left out: {found['unpaired']}." * bool(found["unpaired"])


def _verdicts(found: Json) -> Iterator[str]:
    yield f"{found['second']} against {found['first']}, {_difference(found)}"
    if found["graders"]:
        counts = " and ".join(f"{count} in {found[side]}" for side, count in found["overridden"].items())
        yield f"Scores that a person overrode: {counts}. By the graders' own scores, {_difference(found['graders'])}"
    if unlike := found["settings"]:
        more = f"; and {len(unlike) - _MAX_LISTED} more" * (len(unlike) > _MAX_LISTED)
        yield f"{found['first']} and {found['second']} differ in: {'; '.join(unlike[:_MAX_LISTED])}{more}."


def _comparison(runs: Sequence[Run], summaries: Sequence[Json]) -> Chapter:
    scores, names = [scores_by_task(run.results) for run in runs], [str(run.path) for run in runs]
    tasks = dict.fromkeys(name for run in runs for name in run.manifest.tasks)
    rows = [
        [name, *(_task_score(run, name, each.get(name, ())) for run, each in zip(runs, scores, strict=True))]
        for name in tasks
    ]
    labels = [f"{run.path}" + f" ({len(run.overridden)} overridden)" * bool(run.overridden) for run in runs]
    sections = [
        Section("Result", [line for run in runs[1:] for line in _verdicts(compare(runs[0], run))]),
        _success("Runs", [it["overall"] | {"name": name} for name, it in zip(labels, summaries, strict=True)]),
        Section("Task by task", (), ["task", *names], sorted(rows, key=lambda row: len(set(row[1:])) == 1)),
    ]
    return Chapter("Comparison", f"each run against {names[0]}", sections)


def document(runs: Sequence[Run], human: Mapping[str, Counts]) -> list[Chapter]:
    """What matters most comes first."""
    summaries = [summarise([run], human) for run in runs]
    chapters = list(map(_chapter, runs, summaries))
    return [_comparison(runs, summaries), *chapters] if len(runs) > 1 else chapters
