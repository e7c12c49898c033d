"""Intervals and tests, against SciPy and statsmodels."""

from itertools import combinations
from random import Random
from statistics import fmean

import numpy as np
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from deskgym.reports.statistics import mean_score, over_repeats, paired, success_rate


def clustered(tasks):
    scores, groups = zip(*((score, number) for number, task in enumerate(tasks) for score in task), strict=True)
    return OLS(np.array(scores), np.ones(len(scores))).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)


@pytest.mark.parametrize(("passed", "count"), [(0, 1), (0, 10), (10, 10), (3, 7), (267, 369)])
def test_single_episodes_get_wilsons_interval(passed, count):
    scores = [1] * passed + [0] * (count - passed)
    known = stats.binomtest(passed, count).proportion_ci(method="wilson")
    for tasks in ([[score] for score in scores], [scores]):
        assert success_rate(tasks) == mean_score(tasks) == pytest.approx((passed / count, *known))


def test_repeats_of_a_task_count_for_as_much_as_they_differ():
    tasks = [[1, 1, 1, 1], [0, 0, 1], [0, 0, 0, 0], [1, 0, 1, 1], [1, 1], [0, 1, 0, 0]]
    rate = 11 / 21
    size = rate * (1 - rate) / clustered(tasks).bse[0] ** 2
    assert 6 < size < 21
    assert success_rate(tasks) == pytest.approx((rate, *proportion_confint(rate * size, size, method="wilson")))
    assert success_rate([[1] * 50, [0] * 50, [1] * 50]) == pytest.approx(success_rate([[1], [0], [1]]))


def test_partial_scores_get_students_interval():
    rng = Random(1)
    tasks = [[rng.random() for _ in range(rng.randint(1, 4))] for _ in range(15)]
    assert mean_score(tasks)[1:] == pytest.approx(clustered(tasks).conf_int()[0])
    scores = [task[0] for task in tasks]
    assert mean_score([[it] for it in scores])[1:] == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval())


def test_repeats_match_a_count_of_every_draw():
    tasks = [[1, 0, 0, 0.5, 1], [1, 1, 1, 1, 1], [0, 1]]
    assert [(row["k"], row["tasks"]) for row in over_repeats(tasks)] == [(1, 3), (2, 3), (3, 2), (5, 2)]
    for row in over_repeats(tasks):
        draws = [list(combinations([it == 1 for it in task], row["k"])) for task in tasks if len(task) >= row["k"]]
        assert row["pass_at_k"] == pytest.approx(fmean(fmean(map(any, each)) for each in draws))
        assert row["all_of_k"] == pytest.approx(fmean(fmean(map(all, each)) for each in draws))
    assert over_repeats([[1], [0]]) == []


@pytest.mark.parametrize(
    ("both", "worse", "better", "neither"), [(20, 3, 12, 15), (0, 4, 0, 0), (5, 0, 0, 5), (1, 2, 2, 0)]
)
def test_passes_and_failures_get_mcnemars_test(both, worse, better, neither):
    pairs = [(1, 1)] * both + [(1, 0)] * worse + [(0, 1)] * better + [(0, 0)] * neither
    found = paired(*zip(*pairs, strict=True))
    assert found.test == "mcnemar-exact"
    assert found.p_value == pytest.approx(mcnemar([[both, worse], [better, neither]], exact=True).pvalue)
    wins, losses, count = better + 1, worse + 1, len(pairs) + 2
    error = ((wins + losses) / count - ((wins - losses) / count) ** 2) ** 0.5 / count**0.5
    low, high = stats.norm.interval(0.95, (wins - losses) / count, error)
    assert found.difference == pytest.approx(((better - worse) / len(pairs), max(-1, low), high))


@pytest.mark.parametrize("count", [2, 3, 30, 5000])
@pytest.mark.parametrize("gain", [0, 0.005, 0.1])
def test_few_and_many_tasks_and_tiny_chances_match_scipy(count, gain):
    rng = Random(count)
    first = [rng.uniform(0.3, 0.7) for _ in range(count)]
    second = [score + gain + rng.uniform(-0.1, 0.1) for score in first]
    assert paired(first, second).p_value == pytest.approx(stats.ttest_rel(second, first).pvalue, rel=1e-8, abs=0)
    low, high = stats.ttest_1samp(first, 0).confidence_interval()
    assert mean_score([[it] for it in first])[1:] == pytest.approx((max(0, low), min(1, high)), rel=1e-9)
    wins = [int(rng.random() < 0.5 + gain) for _ in range(count)]
    known = stats.binomtest(sum(wins), count).pvalue
    assert paired([1 - it for it in wins], wins).p_value == pytest.approx(known, rel=1e-8, abs=0)


def test_partial_scores_get_the_paired_t_test():
    first, second = [0.2, 0.5, 1, 0, 0.75, 0.4], [0.6, 0.5, 1, 0.5, 0.5, 1]
    found, gains = paired(first, second), DescrStatsW(np.subtract(second, first))
    assert (found.test, found.p_value) == ("paired-t", pytest.approx(stats.ttest_rel(second, first).pvalue))
    assert found.difference == pytest.approx((gains.mean, *gains.tconfint_mean()))
    assert paired([0.5] * 3, [0.75] * 3).p_value == pytest.approx(stats.binomtest(3, 3).pvalue)
