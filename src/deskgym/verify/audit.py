"""The proofs of many tasks, and what they came to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

from deskgym.core.desktop import DesktopSpec, Provider
from deskgym.core.task import Task
from deskgym.core.terminal import console, printable
from deskgym.runs.workers import side_by_side
from deskgym.verify.proofs import Proof, prove
from deskgym.verify.trials import NAMES, Status, Trial


def _fault(trial: Trial) -> str:
    return f"{trial.name}{f' ({trial.case})' if trial.case else ''}: {trial.reason}"[:600]


def _line(proof: Proof) -> str:
    faults = [_fault(trial) for trial in proof.trials if trial.status != "passed"]
    counts = Counter(trial.name for trial in proof.trials)
    told = "; ".join(faults) or ", ".join(name if n == 1 else f"{name} ({n})" for name, n in counts.items())
    return printable(f"{proof.task} ({proof.domain}): {proof.status}: {told}")


def audit(
    tasks: Sequence[Task], seed: int, provider: Provider, desktop: DesktopSpec, workers: int, keep: Path | None
) -> list[Proof]:
    """In the order of `tasks`. Each is told on standard error as it ends."""
    proofs, out = {}, console(stderr=True)
    for proof in side_by_side(tasks, workers, lambda task, _: prove(task, seed, provider, desktop, keep)):
        proofs[proof.task] = proof
        out.print(f"[{len(proofs)}/{len(tasks)}] {_line(proof)}", soft_wrap=True)
    return [proofs[task.id] for task in tasks]


def summarise(proofs: Sequence[Proof]) -> dict[str, Any]:
    statuses = Counter(proof.status for proof in proofs)
    trials = [trial for proof in proofs for trial in proof.trials if trial.status != "skipped"]
    graded = [proof.trials[:2] for proof in proofs if len(proof.trials) > 1 and proof.trials[1].score is not None]
    return {
        "tasks": len(proofs),
        **{status: statuses[status] for status in get_args(Status)},
        "trials": {
            name: {"run": len(ran), "passed": sum(trial.status == "passed" for trial in ran)}
            for name in NAMES
            if (ran := [trial for trial in trials if trial.name == name])
        },
        "setup_and_grading_seconds": round(fmean(a.seconds + b.seconds for a, b in graded), 2) if graded else None,
    }


def as_json(proofs: Sequence[Proof], image: str) -> dict[str, Any]:
    return {"summary": {"image": image, **summarise(proofs)}, "tasks": [asdict(proof) for proof in proofs]}


def show(proofs: Sequence[Proof], image: str) -> None:
    out, summary = console(), summarise(proofs)
    for proof in proofs:
        if proof.status in ("failed", "error"):
            out.print(_line(proof), soft_wrap=True)
    for name, count in summary["trials"].items():
        out.print(f"{name}: {count['passed']} of {count['run']} passed")
    if seconds := summary["setup_and_grading_seconds"]:
        out.print(f"Start, set-up and grading took {seconds:.1f} s for each task.")
    rest = "".join(f", {summary[key]} {key}" for key in ("failed", "error", "skipped") if summary[key])
    out.print(f"{summary['passed']} of {len(proofs)} tasks proven on image {image}{rest}.", style="bold")
