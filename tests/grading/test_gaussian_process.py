import numpy as np
import pytest

from markbook.grading.adaptation import gaussian_process as kernels
from markbook.grading.adaptation import probabilities as confidence
from markbook.grading.adaptation.gaussian_process import (
    GaussianProcess,
    Posterior,
    QuestionBlock,
    QuestionKernels,
    tune,
)
from markbook.grading.prior.weights import shipped_prior
from markbook.grading.scorer import Features
from markbook.metrics import is_wrong

USUAL = shipped_prior().hyperparameters


def block(seed, count=8, leniency=0.0):
    random = np.random.default_rng(seed)
    prior = random.uniform(0.1, 0.6, count)
    parts = [random.normal(size=(count, 6)) / 6**0.5 for _ in range(6)]
    return QuestionBlock(
        "partial",
        Features(np.c_[prior, prior], *parts, np.zeros((count, 0))),
        prior + leniency + random.normal(0, 0.03, count),
    )


def solved(block):
    return QuestionKernels.of(block).solved(USUAL.variances)


def process_of(*blocks):
    return GaussianProcess.of(map(solved, blocks), USUAL.variances)


def test_it_equals_a_dense_gaussian_process():
    blocks = {"a": block(0), "b": block(1)}
    asked = block(2)
    features = Features.join([blocks["a"].features, blocks["b"].features, asked.features])
    prior, question = features.shares[:, 1].astype(float), np.repeat(["a", "b", "a"], 8)
    linear, part = kernels.linear_terms(features, prior)
    weights = USUAL.variances.question[1]
    within = np.tensordot(weights[:-1], kernels.question_kernels(features, prior, features, prior), 1)
    full = (linear * USUAL.variances.teacher[part]) @ linear.T
    full += within * (question[:, None] == question) + weights[-1] * np.eye(24)
    gain = np.linalg.solve(full[:16, :16], full[:16, 16:]).T
    residuals = np.r_[blocks["a"].shares, blocks["b"].shares] - prior[:16]

    posterior = process_of(*blocks.values()).predict(asked, (blocks["a"].features, solved(blocks["a"])))
    assert posterior.mean == pytest.approx(prior[16:] + gain @ residuals)
    assert posterior.variance == pytest.approx(np.diag(full[16:, 16:] - gain @ full[:16, 16:]))


def test_leaving_out_in_closed_form_equals_refitting():
    first, second = block(0), block(1)
    whole, rest = process_of(first, second), QuestionBlock("partial", first.features[1:], first.shares[1:])
    refitted = process_of(rest, second).predict(
        QuestionBlock("partial", first.features[:1]), (rest.features, solved(rest))
    )
    assert whole.left_out(solved(first)).mean[0] == pytest.approx(refitted.mean[0])
    assert whole.left_out(solved(first)).variance[0] == pytest.approx(refitted.variance[0])
    assert whole.question_left_out(solved(first)).mean == pytest.approx(
        process_of(second).predict(first).mean
    )


def test_leniency_carries_over_to_a_question_with_no_marks():
    questions = [QuestionKernels.of(block(seed, 10, leniency=0.3)) for seed in range(10)]
    variances = tune(lambda: questions, USUAL.variances)
    process, new = GaussianProcess.of((one.solved(variances) for one in questions), variances), block(99, 30)
    assert (process.predict(new).mean - new.prior).mean() == pytest.approx(0.3, abs=0.06)


def test_a_higher_belief_never_gives_a_lower_estimate_even_after_perverse_marks():
    levels, means = np.linspace(0, 1, 6), np.linspace(0, 1, 200)
    posterior = Posterior(means, np.full(200, 0.004), means)
    weights = confidence.fit_weights([(posterior, levels, 1 - means)], USUAL.level_weights[1])
    assert (np.diff(confidence.level_chances(posterior, levels, weights) @ levels) > -1e-9).all()


def test_a_fifth_off_is_not_wrong():
    assert is_wrong(np.array([4, 3.5]) / 5, np.array([5, 5]) / 5).tolist() == [False, True]


def test_replacing_one_question_s_marks_equals_refitting_them_all():
    kept, old, new = block(0), block(1), block(2, count=5, leniency=0.2)
    replaced = process_of(kept, old).replacing(solved(old), solved(new))
    assert replaced.weights == pytest.approx(process_of(kept, new).weights)
    assert replaced.replacing(solved(new), None).covariance == pytest.approx(process_of(kept).covariance)
