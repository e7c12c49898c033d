"""OSWorld's result tree. Beside each `result.txt`, or in its place, `outcome.json` says how the task ended."""

import json
import math
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from deskgym.core.errors import UsageError
from deskgym.core.grade import Ending
from deskgym.core.task import Benchmark
from deskgym.models.usage import Usage
from deskgym.osworld.loader import UBUNTU, WINDOWS
from deskgym.osworld.parts import Object
from deskgym.osworld.result_layout import OUTCOME, RESULT

_WINDOWS_DOMAINS = {"excel", "multi_app", "ppt", "word"}


class Outcome(BaseModel, allow_inf_nan=False):
    status: Literal["scored", "skipped", "error", "unfinished"]
    score: float | None = None
    corrected_score: float | None = None
    reason: str = ""
    image: str = ""
    protocol: str = ""
    details: Object | None = None
    usage: Usage | None = None
    ending: Ending | None = None
    """Only if the episode was ended for the agent, as when it crashed. `reason` then says why."""
    traceback: str = ""
    warnings: tuple[str, ...] = ()
    """The set-up commands that failed."""
    task_hash: str = ""


def write(path: Path, text: str) -> None:
    """Whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, "utf-8")
    partial.replace(path)


def write_json(path: Path, value: object) -> None:
    write(path, json.dumps(value, indent=2, default=str) + "\n")


def append(path: Path, line: Object) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(line, default=repr) + "\n")


def store(folder: Path, outcome: Outcome) -> None:
    """`result.txt` comes last, since it marks the task as finished."""
    write_json(folder / OUTCOME, outcome.model_dump())
    if outcome.score is not None:
        write(folder / RESULT, f"{outcome.score}\n")


def read(folder: Path) -> Outcome:
    """`result.txt` decides, since OSWorld's own scripts write nothing else."""
    try:
        known = Outcome.model_validate_json((folder / OUTCOME).read_bytes())
    except (FileNotFoundError, ValidationError):
        known = Outcome(status="unfinished")
    if not (folder / RESULT).is_file():
        return Outcome(status="unfinished") if known.status == "scored" or known.score is not None else known
    text = (folder / RESULT).read_text("utf-8-sig", "replace").strip()
    try:
        score = float({"True": "1", "False": "0"}.get(text, text))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        return Outcome(
            status="error", reason=f"{RESULT} holds {text[:40]!r}, which is no score. Delete it to run again."
        )
    corrected = known.corrected_score if known.score == score and known.corrected_score is not None else score
    return known.model_copy(update={"status": "scored", "score": score, "corrected_score": corrected})


def benchmark_of(domains: Collection[str]) -> Benchmark:
    return WINDOWS if domains and _WINDOWS_DOMAINS.issuperset(domains) else UBUNTU


def log_task(example: Object, folder: str | Path, args: Any, status: str, score: float | None, error: str = "") -> None:
    """Append to `summary/results.json`. `folder` is the task's own."""
    path = Path(args.result_dir, "summary", "results.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    entry = {"application": Path(folder).parent.name, "task_id": example.get("id"), "status": status, "score": score}
    entry |= {"timestamp": f"{datetime.now():%Y-%m-%d %H:%M:%S}"} | ({"err_message": error} if error else {})
    with FileLock(path.with_name(".lock")):
        try:
            entries = [*json.loads((path.read_bytes() if path.exists() else b"") or b"[]"), entry]
        except (ValueError, TypeError) as fault:
            raise UsageError(f"{path} is not a JSON array: {fault}.") from None
        write_json(path, entries)


def log_task_completion(example: Object, result: float, result_dir: str | Path, args: Any) -> None:
    log_task(example, result_dir, args, "success", result)


def log_task_error(example: Object, error_msg: str, result_dir: str | Path, args: Any) -> None:
    log_task(example, result_dir, args, "error", None, error_msg)
