import numpy as np
import pytest
from scipy.stats import spearmanr

from markbook.difficulty.validation import OutOfFold, measure, rank_within, verdict_on


def test_telling_courses_apart_earns_no_rank_correlation():
    truth, groups = np.array([1, 2, 3, 11, 12, 13.0]), np.array([0, 0, 0, 1, 1, 1])
    assert rank_within(truth, 10.0 * groups, groups)[0] == 0
    assert rank_within(truth, np.array([3, 2, 1, 13, 12, 11.0]), groups)[0] == pytest.approx(-1)


def test_it_is_the_mean_of_scipys_spearman():
    random = np.random.default_rng(0)
    truth, groups = random.integers(5, size=400).astype(float), np.repeat([0, 1], [150, 250])
    predicted = truth + 3 * random.normal(size=400)
    expected = np.mean([spearmanr(truth[groups == g], predicted[groups == g])[0] for g in (0, 1)])
    assert rank_within(truth, predicted, groups)[0] == pytest.approx(expected)


@pytest.mark.parametrize(("signal", "words"), [(0, "no skill"), (1, "strong")])
def test_the_verdict_is_plain(make_bank, signal, words):
    bank = make_bank({"law": 0.5, "botany": 0.5})
    predicted = signal * bank.labels + np.random.default_rng(1).normal(0, 0.01, 120)
    out_of_fold = OutOfFold(
        "courses", np.arange(120), bank.courses, predicted, np.full(120, 0.5), np.zeros(120)
    )
    figures = measure(bank, out_of_fold)
    assert words in verdict_on(figures) and "constant" in verdict_on(figures)
    assert figures["has_skill"] is bool(signal)
    assert figures["constant_rmse"] == pytest.approx(np.sqrt(np.mean((bank.labels - 0.5) ** 2)))


def test_a_sure_but_tiny_correlation_is_not_called_skill(make_bank):
    bank = make_bank({"law": 0.5, "botany": 0.5}, size=3000)
    predicted = bank.labels + np.random.default_rng(0).normal(0, 14 * bank.labels.std(), 6000)
    figures = measure(
        bank, OutOfFold("courses", np.arange(6000), bank.courses, predicted, predicted, predicted)
    )
    assert figures["spearman_low"] > 0 and not figures["has_skill"]
    assert "no skill of any use" in verdict_on(figures)
