"""Known faults of OSWorld's grading: the score keeps them, and a corrected score stands beside it."""

from collections.abc import Callable
from dataclasses import replace

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict

CORRECTED = "corrected"


def _or_zero(judge: Callable[[bool], Verdict], corrected: bool) -> Verdict:
    try:
        return judge(corrected)
    except BadResult as bad:
        return Verdict(0, str(bad))


def corrected_score(verdict: Verdict) -> float:
    return verdict.extra_scores.get(CORRECTED, verdict.score)


def both(judge: Callable[[bool], Verdict]) -> Verdict:
    """`judge(False)` is OSWorld's verdict, and `judge(True)` is the one without its fault."""
    kept, mended = _or_zero(judge, False), _or_zero(judge, True)
    score = float(corrected_score(mended))
    if score == corrected_score(kept):
        return kept
    reason = f"{kept.reason} Without OSWorld's fault it scores {score:g}: {mended.reason}"
    return replace(kept, reason=reason, extra_scores={CORRECTED: score})
