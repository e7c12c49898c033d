"""Summarise a result tree, whether deskgym or OSWorld wrote it."""

import argparse
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from deskgym.core.errors import UsageError
from deskgym.core.task import Benchmark
from deskgym.core.terminal import printable
from deskgym.osworld import result_layout
from deskgym.osworld.result_layout import OUTCOME, RESULT
from deskgym.osworld.scripts import results
from deskgym.osworld.scripts.results import Outcome
from deskgym.reports.benchmarks import comparable
from deskgym.reports.breakdowns import GROUPS, bounds

Tree = dict[str, dict[str, Outcome]]
"""One model's outcomes, by domain and id."""


def _task_outcome(folders: Iterable[Path]) -> Outcome:
    """A task with several rollouts counts once, with the mean of those that have a score."""
    outcomes = [results.read(folder) for folder in folders]
    if len(scored := [each for each in outcomes if each.status == "scored"]) < 2:
        return (scored or outcomes)[0]
    means = {key: fmean(getattr(each, key) or 0 for each in scored) for key in ("score", "corrected_score")}
    return scored[0].model_copy(update=means)


def _rate(label: str, outcomes: Collection[Outcome], detailed: bool) -> str:
    scores = [each.score for each in outcomes if each.score is not None]
    if not scores:
        return f"{label} Scored: 0"
    points = f" ({sum(scores):.2f}/{len(scores)})" if detailed else ""
    if found := bounds(scores, sum(each.status == "error" for each in outcomes)):
        points += " (with the errors as 0 and as 1: {low:.2%} to {high:.2%})".format(**found["mean_score"])
    return f"{label} Scored: {len(scores)} Success Rate: {sum(scores) / len(scores):.2%}{points}"


def _standing(benchmark: Benchmark, outcomes: Sequence[Outcome]) -> Iterator[str]:
    counts, scored = Counter(each.status for each in outcomes), [each for each in outcomes if each.status == "scored"]
    whole = max(benchmark.size, len(outcomes))
    yield (
        f"Without a result: {whole - len(scored)} of {whole} ({counts['skipped']} skipped, {counts['error']} errors,"
        f" {counts['unfinished']} unfinished, {whole - len(outcomes)} not run)"
    )
    if not scored:
        return
    yield f"Over all {whole}, counting those as 0: {sum(each.score or 0 for each in scored) / whole:.2%}"
    corrected = sum(each.corrected_score or 0 for each in scored) / len(scored)
    yield f"Corrected for OSWorld's known grading faults: {corrected:.2%} of the {len(scored)} scored"
    images, protocols = ({getattr(each, key) or "unrecorded" for each in scored} for key in ("image", "protocol"))
    yield f"Image: {', '.join(sorted(images))}. Protocol: {', '.join(sorted(protocols))}."
    if all(comparable(benchmark, each.protocol, each.image) for each in scored):
        yield "Comparable with published OSWorld scores."
    else:
        yield "Not comparable with published OSWorld scores: that takes --protocol osworld, on OSWorld's own VM."


def _lines(tree: Tree, detailed: bool) -> Iterator[str]:
    for domain, tasks in tree.items():
        yield _rate(f"Domain: {domain}", tasks.values(), detailed)
        for name, each in tasks.items() if detailed else ():
            corrected = f", corrected {each.corrected_score:g}" if each.corrected_score != each.score else ""
            yield f"  {name}: " + (
                f"{each.status} {each.reason}" if each.score is None else f"{each.score:g}{corrected}"
            )
    for group in ("Office", "Daily", "Professional"):
        if pooled := [each for domain in GROUPS[group].split() for each in tree.get(domain, {}).values()]:
            yield _rate(group, pooled, detailed)
    everything = [each for tasks in tree.values() for each in tasks.values()]
    yield _rate("Overall", everything, detailed)
    yield from _standing(results.benchmark_of(tree), everything)


def show(folder: Path, *, detailed: bool) -> None:
    """Print one model's results, and write its `all_result.json`."""
    try:
        tree = {
            domain: {name: _task_outcome(episodes.values()) for name, episodes in tasks.items()}
            for domain, tasks in result_layout.episode_folders(folder).items()
        }
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    for line in (f"Results in {folder}", *_lines(tree, detailed)):
        print(printable(line))
    scores = {
        domain: {name: each.score for name, each in tasks.items() if each.score is not None}
        for domain, tasks in tree.items()
    }
    try:
        results.write_json(folder / "all_result.json", scores)
    except OSError as error:
        raise UsageError(f"Cannot write all_result.json in {folder}: {error.strerror}.") from None


def _models(args: argparse.Namespace) -> list[Path]:
    root, wanted = Path(args.result_dir), (args.action_space, args.observation_type, args.model)
    files = (file for name in (RESULT, OUTCOME) for file in root.glob(f"*/*/*/*/**/{name}"))
    found = {result_layout.model_folder(file.parent).relative_to(root).parts for file in files}
    return sorted(
        root.joinpath(*parts)
        for parts in found
        if len(parts) > 2
        and all(want in (None, have) for want, have in zip(wanted, (*parts[:2], "/".join(parts[2:])), strict=True))
    )


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("deskgym osworld show-result", description=__doc__)
    parser.add_argument("--result_dir", default="./results")
    for flag in ("--action_space", "--observation_type", "--model"):
        parser.add_argument(flag, help="Default: every one that has results.")
    parser.add_argument("--detailed", action="store_true", help="Also print the sums, and each task.")
    args = parser.parse_args(arguments)
    if not (models := _models(args)):
        raise UsageError(
            f"{args.result_dir} has no results under <action_space>/<observation_type>/<model> that match."
        )
    for folder in models:
        show(folder, detailed=args.detailed)
    return 0
