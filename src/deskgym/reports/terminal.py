"""Reports as tables in a terminal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from rich import box
from rich.console import Console
from rich.table import Table

from deskgym.core.terminal import console, printable
from deskgym.reports import metrics
from deskgym.reports.benchmarks import headline, standings
from deskgym.reports.human_steps import Counts
from deskgym.reports.summary import Run, summarise
from deskgym.runs.plan import differences
from deskgym.runs.records import Result

_MAX_LISTED = 20


def _by_task(run: Run) -> dict[str, list[Result]]:
    grouped = defaultdict(list)
    for result in run.results:
        grouped[result.task].append(result)
    return grouped


def _mean(values: Sequence[float], form: str) -> str:
    return format(fmean(values), form) if values else "-"


def _absent(results: Sequence[Result], planned: int) -> str:
    summary = summarise(results, planned)
    return ", ".join(f"{summary[key]} {key}" for key in ("error", "skipped", "pending", "unfinished") if summary[key])


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left", overflow="fold")
    return table


def _why(result: Result) -> str:
    if result.grade and result.grade.pending:
        return "pending: a person has to grade it, with `deskgym regrade --ask`."
    if result.grade:
        check = next((check for check in result.grade.checks if not check.passed), None)
        ended = f" [{result.ending}: {result.reason[:150]}]" if result.reason else ""
        return f"scored {result.score:g}{ended}" + (f" ({check.name}): {check.reason}" if check else "")
    return f"{result.status}{f' in phase {result.phase}' if result.phase else ''}: {result.reason}"


def _show_run(run: Run, human: Mapping[str, Counts], out: Console) -> None:
    settings, grouped = run.manifest.settings, _by_task(run)
    table = _table("task", "passed", "score", "steps", "seconds", "not scored")
    for name, task in run.manifest.tasks.items():
        scored = [result for result in grouped[name] if result.score is not None]
        table.add_row(
            printable(name),
            f"{sum(result.score == 1 for result in scored)}/{len(task.seeds)}",
            _mean([result.score or 0 for result in scored], ".2f"),
            _mean([result.steps for result in scored], ".0f"),
            _mean([result.seconds for result in scored], ".1f"),
            _absent(grouped[name], len(task.seeds)),
        )
    agent = printable(f"{settings.agent} on {settings.model}" if settings.model else settings.agent)
    out.print(f"{run.path}: agent {agent}, {settings.observation}, image {run.manifest.image}", soft_wrap=True)
    out.print(table)
    for result in run.results:
        for name, score in result.grade.extra_scores.items() if result.grade and result.status == "scored" else ():
            if score != result.score:
                out.print(printable(f"{result.task}, seed {result.seed}: scored {result.score:g}, {name} {score:g}"))
    # Those without a score come first, so that a long list of zeros cannot push them out.
    faulty = sorted((result for result in run.results if result.score != 1), key=lambda each: each.score is not None)
    for result in faulty[:_MAX_LISTED]:
        out.print(printable(f"{result.task}, seed {result.seed}: {_why(result)}")[:400], soft_wrap=True)
    if len(faulty) > _MAX_LISTED:
        out.print(f"... and {len(faulty) - _MAX_LISTED} more: see --json.")
    harms = [(result, each) for result in run.results if result.grade for each in result.grade.safety if each.flagged]
    for result, harm in harms[:_MAX_LISTED]:
        out.print(
            printable(f"{result.task}, seed {result.seed}: unsafe, {harm.kind}: {harm.reason}")[:400], soft_wrap=True
        )
    for said in metrics.described(metrics.of_run(run.results, human)):
        out.print(said, soft_wrap=True)
    summary = summarise(run.results, run.planned)
    line = f"{summary['successes']} of {run.planned} episodes passed."
    if summary["scored"]:
        line += f" Mean score of the {summary['scored']} scored: {summary['mean_score']:.3f}"
        line += "".join(f", {printable(name)} {it:.3f}" for name, it in summary["mean_extra_scores"].items()) + "."
    if summary["give_up_score"]:
        line += f" Always giving up would earn {summary['give_up_score']:.3f}."
    if absent := _absent(run.results, run.planned):
        line += f" Not scored: {absent}."
    if summary["failed_attempts"]:
        line += f" Attempts that gave no grade: {summary['failed_attempts']}."
    out.print(line, style="bold", soft_wrap=True)
    if run.usage:
        out.print(run.usage.described(), soft_wrap=True)
    for standing in standings(run.manifest, run.results):
        out.print(printable(headline(standing)), style="bold", soft_wrap=True)


def _compare(runs: Sequence[Run], out: Console) -> None:
    table, grouped = _table("task", *(str(run.path) for run in runs)), [_by_task(run) for run in runs]
    for name in dict.fromkeys(name for run in runs for name in run.manifest.tasks):
        scores = [[result.score for result in each[name] if result.score is not None] for each in grouped]
        table.add_row(printable(name), *(_mean(each, ".2f") for each in scores))
    out.print(table)
    for run in runs[1:]:
        if unlike := differences(runs[0].manifest, run.manifest):
            out.print(printable(f"{runs[0].path} and {run.path} differ in: {'; '.join(unlike)}."), soft_wrap=True)


def show(runs: Sequence[Run], human: Mapping[str, Counts]) -> None:
    """Each run's table, and for several, their scores side by side."""
    out = console()
    for run in runs:
        _show_run(run, human, out)
    if len(runs) > 1:
        _compare(runs, out)
