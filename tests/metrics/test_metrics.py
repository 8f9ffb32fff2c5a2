import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from markbook.metrics import bias, bootstrap, exact_agreement, mae, pearson, qwk, rmse, spearman

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(0, 6, 200)
MARKS = np.clip(TRUTH + RANDOM.integers(-1, 3, 200), 0, 5)


def test_half_marks_are_not_rounded_away():
    assert exact_agreement([1.5, 2.5], [2, 2]) == 0
    assert qwk([1.5, 2.5], [2, 2]) == 0


def test_errors_worked_by_hand():
    assert (rmse([0, 0], [3, -4]), mae([0, 0], [3, -4]), bias([0, 0], [3, -4])) == (12.5**0.5, 3.5, -0.5)


def test_against_other_libraries():
    assert qwk(TRUTH, MARKS) == pytest.approx(cohen_kappa_score(TRUTH, MARKS, weights="quadratic"))
    assert pearson(TRUTH, MARKS) == pytest.approx(stats.pearsonr(TRUTH, MARKS)[0])
    assert spearman(TRUTH, MARKS) == pytest.approx(stats.spearmanr(TRUTH, MARKS)[0])


def test_undefined_figures_are_nan():
    assert all(map(math.isnan, [pearson([1, 1], [1, 2]), qwk([2, 2], [2, 2]), rmse([], [])]))


def test_the_interval_of_a_mean_is_near_the_textbook_one_and_wider_by_groups():
    interval = bootstrap(bias, TRUTH, MARKS)
    assert interval.high - interval.low == pytest.approx(2 * 1.96 * stats.sem(MARKS - TRUTH), rel=0.15)
    grouped = bootstrap(bias, TRUTH, MARKS, MARKS - TRUTH)
    assert grouped.high - grouped.low > 3 * (interval.high - interval.low)
