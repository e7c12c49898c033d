"""`DesktopEnv.evaluate`: OSWorld's order of checks, and its account of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deskgym.core.errors import BadResult, GuestError
from deskgym.core.grade import Verdict
from deskgym.osworld.api.evaluators import Function, metrics
from deskgym.osworld.context import Context
from deskgym.osworld.evaluation import combine, judge
from deskgym.osworld.faults import corrected_score
from deskgym.osworld.parts import METRICS, Object
from deskgym.osworld.schema import Entry

_NO_FILE = "error_file_not_found"


@dataclass(frozen=True)
class Resolved:
    """One check with its functions, as OSWorld calls them."""

    entry: Entry
    metric: Function
    result: Function
    expected: Function | None


def summary(score: float, corrected: float, outcome: str, conjunction: str, checks: Sequence[Object] = ()) -> Object:
    return {
        "final_score": score,
        "corrected_score": corrected,
        "failure_reason": outcome,
        "conjunction": conjunction,
        "metric_details": list(checks),
    }


def _run(env: object, check: Resolved, context: Context) -> tuple[Verdict, Object]:
    entry, values = check.entry, list[Any]()
    configs = [getter.model_dump() if getter else None for getter in (entry.result, entry.expected)]
    detail: Object = {"evaluator_result_config": configs[0], "evaluator_expected_config": configs[1]}
    try:
        for getter, config in zip((check.result, check.expected), configs, strict=True):
            if getter and config:
                values.append(getter(env, config))
    except (BadResult, GuestError) as error:
        verdict = Verdict(0, str(error))
    except FileNotFoundError as error:
        if values:  # It is the expected side's, so the task's.
            raise
        verdict, detail["score"] = Verdict(0, str(error)), _NO_FILE
    else:
        name = metrics.registered(check.metric)
        verdict = judge(entry, METRICS[name].function if name else check.metric, values, context)
    shown: list[str | None] = [*(str(value)[:500] for value in values), None, None]
    detail |= {"actual_value": shown[0], "expected_value": shown[1], "reason": verdict.reason}
    return verdict, {"score": float(verdict.score), "corrected_score": float(corrected_score(verdict))} | detail


def score(env: object, checks: Sequence[Resolved], conj: str, context: Context, *, single: bool) -> Object:
    """Checks past OSWorld's early exit run only while the corrected score depends on them."""
    decisive = None if single else {"and": 0, "or": 1}.get(conj)
    kept: list[float] = []
    corrected: list[float] = []
    details, outcome = [], "all_metrics_passed"
    for index, check in enumerate(checks):
        detail: Object = {"index": index, "func_name": check.entry.func, "score": "skipped", "caused_early_exit": False}
        details.append(detail)
        if decisive in kept and decisive in corrected:
            continue
        verdict, found = _run(env, check, context)
        corrected.append(float(corrected_score(verdict)))
        if decisive in kept:
            continue
        kept.append(float(verdict.score))
        detail |= found | {"caused_early_exit": kept[-1] == decisive}
        if not kept[-1] and (single or conj == "and"):
            failed = "metric_0_failed" if single else f"metric_{index}_failed_early_exit"
            outcome = f"file_not_found_at_metric_{index}" if found["score"] == _NO_FILE else failed
    totals = (float(combine(scores, conj)) for scores in (kept, corrected))
    return summary(next(totals), next(totals), outcome, "single" if single else conj, details)
