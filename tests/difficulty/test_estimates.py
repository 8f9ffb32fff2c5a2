import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from markbook.difficulty.bank import true_variance
from markbook.difficulty.estimates import Observations, dispersion, estimate
from markbook.difficulty.model import Forecast
from markbook.measurement.irt.pilot import adjust_for_ability

SHARES = st.floats(0, 1)


def updated(predicted, sd, lost, n, shared=0.0):
    predicted, sd, lost, n, shared = np.array([[predicted, sd, lost, n, shared]], dtype=float).T
    found = estimate(Forecast(predicted, predicted, predicted, {}, sd), Observations(lost, n, shared))
    return found.low[0], found.estimate[0], found.high[0]


def test_the_update_is_the_beta_binomial_posterior():
    posterior = stats.beta(4 + 7, 6 + 0)
    expected = posterior.ppf(0.1), posterior.mean(), posterior.ppf(0.9)
    assert updated(0.4, stats.beta(4, 6).std(), 1, 7) == pytest.approx(expected)


@given(SHARES, SHARES, SHARES, st.floats(1, 1e12), st.floats(0, 0.1))
def test_an_estimate_lies_in_its_interval_between_the_prediction_and_the_responses(
    predicted, sd, lost, n, shared
):
    low, middle, high = updated(predicted, sd, lost, n, shared)
    assert 0 <= low <= middle <= high <= 1
    assert min(predicted, lost) - 0.021 <= middle <= max(predicted, lost) + 0.021


def test_the_true_variance_is_found_under_noise():
    random, groups = np.random.default_rng(0), np.arange(4000) % 3
    noise = random.choice([0, 0.02, 0.08], 4000)
    values = groups + random.normal(size=4000) * np.sqrt(0.01 + noise)
    assert true_variance(values, groups, noise, usual=0.03) == pytest.approx(0.01, rel=0.1)


def test_dispersion_is_one_for_right_or_wrong_and_a_quarter_for_four_such_parts():
    random, n = np.random.default_rng(0), np.full(500, 5)
    for parts in (1, 4):
        marks = random.binomial(parts, 0.4, (500, 5)) / parts
        assert dispersion(n, marks.mean(axis=1), marks.var(axis=1)).mean() == pytest.approx(
            1 / parts, rel=0.07
        )


def test_students_with_one_response_each_need_no_adjustment():
    marks = pl.DataFrame(
        {"question": [0, 0, 1, 1], "share": [1.0, 1, 0, 0.5], "student_id": ["a", "b", "c", None]}
    )
    assert not adjust_for_ability(marks, 3).shift.any()
