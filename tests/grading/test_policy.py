import numpy as np
import pytest
from scipy import stats

from markbook.grading.acceptance.bound import BoundPolicy, upper_limit
from markbook.grading.acceptance.selection import Candidate, SampleAndDoubtful, standings
from markbook.grading.adaptation.validation import ValidationCalibrator
from markbook.grading.scorer import HeldOut
from markbook.tables.sampling import was_own_choice


def test_five_percent_takes_forty_five_marks_without_an_error():
    too_few, enough = (BoundPolicy(0.05).fit(np.linspace(0.9, 1, n), np.zeros(n, bool)) for n in (44, 45))
    assert too_few.threshold is None and too_few.more_marks > 0
    assert enough.threshold == 0.9 and enough.bound == pytest.approx(1 - 0.1 ** (1 / 45))


def test_the_bound_is_clopper_and_pearsons():
    assert upper_limit(200, 5) == pytest.approx(stats.beta.ppf(0.93, 6, 195))


@pytest.mark.parametrize("marks", [100, 400, 2000])
def test_the_promise_is_kept_nine_times_in_ten(marks):
    """The chance of an error falls evenly from 30% to 0 as confidence rises, so the true share wrong is known."""
    random, broken, used = np.random.default_rng(marks), 0, 0
    for _ in range(400):
        confidence = random.uniform(0.7, 1, marks)
        threshold = BoundPolicy(0.1).fit(confidence, random.random(marks) > confidence).threshold
        used += threshold is not None
        broken += threshold is not None and (1 - threshold) / 2 > 0.1
    assert used > 150 and broken <= 0.1 * 400


def test_a_bound_that_is_retested_after_every_mark_still_fails_under_one_time_in_ten():
    """The model is wrong just too often, so any bound at any moment is a failure."""
    errors, counts = (np.random.default_rng(0).random((400, 600)) < 0.052).cumsum(1), np.arange(1, 601)
    ever = {
        is_retested: np.mean(
            [BoundPolicy(0.05, is_retested)._passes(run, counts, 0.05).any() for run in errors]
        )
        for is_retested in (False, True)
    }
    assert ever[True] <= 0.1 < 0.15 < ever[False]
    acceptance = BoundPolicy(0.05, True).fit(np.linspace(0.9, 1, 200), np.arange(200) == 7)
    assert upper_limit(200, 1) < acceptance.bound < 0.05


def test_no_error_allowed_means_no_automatic_marks():
    assert BoundPolicy(0).fit(np.ones(500), np.zeros(500, bool)).threshold is None


def order_and_sample(seed):
    """Two questions, with the even and the odd of a hundred answers. Those under 60 are in review."""
    numbers = np.arange(100).reshape(50, 2).T
    questions = [[Candidate(str(at), 1, at / 100, at < 60, True, False) for at in own] for own in numbers]
    found = SampleAndDoubtful(0.2, True).select(
        np.concatenate([standings(own, at, 10, seed) for at, own in enumerate(questions)])
    )
    return numbers.ravel()[found.order].tolist(), set(numbers.ravel()[found.is_sampled].tolist())


def test_the_doubtful_come_first_with_a_seeded_sample_mixed_in():
    order, sample = order_and_sample(0)
    assert set(order) == set(range(60)) | sample and len(order) == len(set(order))
    assert sample & set(order[:3]) and set(order[:2]) == {0, 1} - sample
    assert sample == order_and_sample(0)[1] != order_and_sample(1)[1]


def test_marks_that_follow_the_order_are_told_from_her_own_choice():
    priorities = np.arange(1.0, 201)
    assert not was_own_choice(priorities, priorities <= 30)
    assert not was_own_choice(priorities, priorities <= 1)
    assert was_own_choice(priorities, priorities % 7 == 0)


def test_a_trained_models_record_trusts_only_the_ends_and_holds_on_new_answers():
    random, errors = np.random.default_rng(0), []
    for _ in range(50):
        predicted = random.beta(0.3, 0.3, 1000)
        truth = (random.random(1000) < predicted).astype(float)
        calibrator = ValidationCalibrator(HeldOut(predicted, truth), 1, 1, 0.05)
        new = random.beta(0.3, 0.3, 5000)
        errors.append(np.minimum(new, 1 - new)[calibrator.is_sure(new)].mean())
    assert 0.03 < np.mean(errors) < 0.045 and np.quantile(errors, 0.8) < 0.05
    assert (np.diff(calibrator.confidence(np.linspace(0.5, 1, 50))) >= 0).all()
    assert not ValidationCalibrator(HeldOut(predicted, truth[::-1]), 1, 1, 0.05).is_sure(predicted).any()
