import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deskgym.cli import options
from deskgym.core.errors import UsageError

if TYPE_CHECKING:
    from deskgym.runs.records import Result

_ANSWERS = {"y": 1.0, "yes": 1.0, "n": 0.0, "no": 0.0, "s": None, "skip": None}
_MAX_NAMED = 10


def _ask(result: "Result", question: str, evidence: Path) -> float | None:
    from deskgym.core.terminal import printable

    for line in ("", f"{result.task}, seed {result.seed}: {result.instruction}", f"Evidence: {evidence}"):
        typer.echo(printable(line), err=True)
    while (answer := typer.prompt(f"{printable(question)} (yes, no, skip)", err=True).strip().lower()) not in _ANSWERS:
        typer.echo("Answer yes, no or skip.", err=True)
    return _ANSWERS[answer]


def _score(score: float | None) -> str:
    return "pending" if score is None else f"{score:g}"


def regrade(
    folders: Annotated[list[Path], typer.Argument(help="Run folders.")],
    tasks: options.MovedTasks = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and store nothing.")] = False,
    ask: Annotated[bool, typer.Option("--ask", help="Put pending checks and preferences to you.")] = False,
    judge: options.Judge = None,
    assets: options.Assets = None,
    plugin: options.Plugins = None,
    as_json: options.Json = False,
) -> None:
    """Grade runs again from their stored evidence, with today's graders and no desktop."""
    from deskgym.core.terminal import printable
    from deskgym.runs import regrading
    from deskgym.runs.judging import tried_judge

    if (ask or judge) and dry_run:
        raise UsageError("--ask and --judge store their answers, so neither goes with --dry-run.")
    given, refused = options.chosen(tasks or [], assets, plugin)
    episodes, rater = [], tried_judge(judge) if judge else None
    for folder in folders:
        for each in regrading.regrade(folder, given, assets, write=not dry_run, ask=_ask if ask else None, judge=rater):
            episodes.append({"run": str(folder), **asdict(each)})
            if each.outcome != "same" and not as_json:
                told = "not regraded" if each.outcome == "error" else f"{_score(each.before)} -> {_score(each.after)}"
                print(printable(f"{each.task}, seed {each.seed}: {told}. {each.reason}".strip()))
    counts = Counter(episode["outcome"] for episode in episodes)
    if as_json:
        summary = {"episodes": len(episodes)} | {name: counts[name] for name in ("same", "changed", "error")}
        print(json.dumps({"summary": summary, "episodes": episodes}, indent=1))
    else:
        if edited := sorted({episode["task"] for episode in episodes if episode["task_changed"]}):
            more = f" and {len(edited) - _MAX_NAMED} more" * (len(edited) > _MAX_NAMED)
            print(printable(f"Tasks whose code or data is not as before: {', '.join(edited[:_MAX_NAMED])}{more}."))
        line = f"{counts['same']} of {len(episodes)} scores are the same, and {counts['changed']} changed."
        print(
            line
            + f" {counts['error']} could not be regraded." * bool(counts["error"])
            + " Nothing was stored." * dry_run
        )
    options.leave(refused, bool(counts["error"]))
