"""Intervals and tests. Repeats of one task are alike, so the task is the unit and not the episode."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from statistics import NormalDist, fmean, pstdev, stdev
from typing import Literal, NamedTuple

Tasks = Sequence[Sequence[float]]
"""For each task, the scores of its episodes. None is empty."""
_UPPER = 0.975


class Estimate(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class PairedTest(NamedTuple):
    difference: Estimate
    test: Literal["mcnemar-exact", "paired-t"]
    p_value: float


def _beta(a: float, b: float, x: float, rest: float) -> float:
    """The regularised incomplete beta function, by its continued fraction. `rest` is 1 - x, without the rounding."""
    if x > (a + 1) / (a + b + 2):  # The fraction converges quickly only on the other side.
        return 1 - _beta(b, a, rest, x)
    if x == 0:
        return 0
    fraction = 1.0
    for m in range(200, -1, -1):
        fraction = 1 + (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / fraction
        fraction = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / fraction
    logarithm = a * math.log(x) + b * math.log(rest) + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return math.exp(logarithm) / (a * fraction)


def _t_tails(t: float, freedom: int) -> float:
    """The chance that Student's t lies further from 0 than `t`."""
    return _beta(freedom / 2, 0.5, freedom / (freedom + t * t), t * t / (freedom + t * t))


@cache
def _t(freedom: int) -> float:
    """The `_UPPER` quantile of Student's t, by bisection."""
    low, high = 0.0, 16.0
    while high - low > 1e-12:
        middle = (low + high) / 2
        low, high = (middle, high) if _t_tails(middle, freedom) > 2 * (1 - _UPPER) else (low, middle)
    return high


def _coin_tails(heads: int, tosses: int) -> float:
    """The chance that a fair coin shows either side at most `heads` times."""
    ways = sum(accumulate(range(heads), lambda count, k: count * (tosses - k) // (k + 1), initial=1))
    return min(1.0, 2 * ways / (1 << tosses))


def _pooled(tasks: Tasks) -> tuple[float, float, int, int]:
    """The mean, its cluster-robust variance, and how many units and episodes there are.

    With one task alone, the question is about that task, and its episodes are the units.
    """
    units = tasks if len(tasks) > 1 else [[score] for score in tasks[0]]
    episodes = sum(map(len, units))
    mean = sum(map(sum, units)) / episodes
    squares = sum((sum(unit) - mean * len(unit)) ** 2 for unit in units)
    return mean, squares / episodes**2 * len(units) / max(1, len(units) - 1), len(units), episodes


def success_rate(tasks: Tasks) -> Estimate:
    """Wilson's interval, for the number of independent episodes that would give the same variance."""
    rate, variance, units, episodes = _pooled([[float(score == 1) for score in task] for task in tasks])
    size = min(max(rate * (1 - rate) / variance, units), episodes) if variance > 1e-15 else units
    z = NormalDist().inv_cdf(_UPPER)
    centre, spread = rate + z * z / (2 * size), z * math.sqrt(rate * (1 - rate) / size + z * z / (4 * size * size))
    return Estimate(rate, *(min(1, max(0, (centre + side * spread) / (1 + z * z / size))) for side in (-1, 1)))


def mean_score(tasks: Tasks) -> Estimate:
    """Student's interval. Where every score is 0 or 1, the mean is the success rate and has its interval."""
    if all(score in (0, 1) for task in tasks for score in task):
        return success_rate(tasks)
    mean, variance, units, _ = _pooled(tasks)
    spread = _t(units - 1) * math.sqrt(variance) if units > 1 else 1
    return Estimate(mean, max(0, mean - spread), min(1, mean + spread))


def over_repeats(tasks: Tasks) -> list[dict[str, float]]:
    """Unbiased estimates that any, and that all, of k episodes succeed, over the tasks that have k."""
    counts, found = [(len(task), list(task).count(1)) for task in tasks], []
    most = max((episodes for episodes, _ in counts), default=0)
    for k in sorted({k for k in (1, 2, 3, 5, 10, 20, 50, 100, most) if k <= most} if most > 1 else ()):
        enough = [(n, passed) for n, passed in counts if n >= k]
        pass_at_k = fmean(1 - math.comb(n - passed, k) / math.comb(n, k) for n, passed in enough)
        all_of_k = fmean(math.comb(passed, k) / math.comb(n, k) for n, passed in enough)
        found.append({"k": k, "tasks": len(enough), "pass_at_k": pass_at_k, "all_of_k": all_of_k})
    return found


def paired(first: Sequence[float], second: Sequence[float]) -> PairedTest:
    """Of `second` minus `first`, for two tasks or more. The test is two-sided."""
    gains = [after - before for before, after in zip(first, second, strict=True)]
    mean, error = fmean(gains), stdev(gains) / math.sqrt(len(gains))
    if error > 1e-12 and not all(score in (0, 1) for score in (*first, *second)):
        spread = _t(len(gains) - 1) * error
        difference = Estimate(mean, max(-1, mean - spread), min(1, mean + spread))
        return PairedTest(difference, "paired-t", _t_tails(mean / error, len(gains) - 1))
    # Where all tasks differ alike, t is undefined, and only the signs are left to go by.
    # Bonett and Price's interval adds one win and one loss, so that a few tasks never give a sure difference.
    padded = [*gains, 1, -1]
    spread = NormalDist().inv_cdf(_UPPER) * pstdev(padded) / math.sqrt(len(padded))
    difference = Estimate(mean, max(-1, fmean(padded) - spread), min(1, fmean(padded) + spread))
    better, worse = sum(gain > 1e-12 for gain in gains), sum(gain < -1e-12 for gain in gains)
    return PairedTest(difference, "mcnemar-exact", _coin_tails(min(better, worse), better + worse))
