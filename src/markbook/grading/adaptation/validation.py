"""Marking automatically on the strength of a trained model's validation, where the teacher has given too few marks.

The validation answers were another class's, so the error that they give is an estimate and no bound.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import bdtrc

from markbook.grading.acceptance.bound import BoundPolicy
from markbook.grading.acceptance.policy import RISK
from markbook.grading.adaptation.confidence import MOST_SURE, LeftOut
from markbook.grading.adaptation.gaussian_process import Posterior
from markbook.grading.adaptation.probabilities import fit_weights, level_chances
from markbook.grading.adaptation.scale import Scale
from markbook.grading.adaptation.training_set import TrainingSummary
from markbook.grading.prior.weights import general_hyperparameters
from markbook.grading.scorer import PLACES, HeldOut, Validation
from markbook.metrics import is_wrong, mse


class ValidationCalibrator:
    """How far a predicted share can be trusted, on one scale of marks.

    The curve has only a few weights. A freer one would find lucky stretches in the answers that then test it.
    """

    def __init__(self, held_out: HeldOut, maximum: float, step: float | None, max_error: float) -> None:
        self._scale = Scale(maximum, step)
        self._levels = self._scale.levels
        self._variance = max(mse(held_out.truth, held_out.predicted), 1e-3)
        usual = general_hyperparameters().level_weights[int(self._scale.is_partial)]
        self._weights = fit_weights(
            [(self._posterior(held_out.predicted), self._levels, held_out.truth)], usual
        )
        wrong = is_wrong(self._scale.on_step(held_out.predicted), held_out.truth)
        self.acceptance = BoundPolicy(max_error).fit(self.confidence(held_out.predicted), wrong)

    def confidence(self, shares: np.ndarray) -> np.ndarray:
        marks = self._scale.on_step(shares)
        likely = level_chances(self._posterior(shares), self._levels, self._weights)
        near = ~is_wrong(marks[:, None], self._levels)
        return np.round(np.minimum((likely * near).sum(1), MOST_SURE), PLACES)

    def is_sure(self, shares: np.ndarray) -> np.ndarray:
        threshold = self.acceptance.threshold
        return self.confidence(shares) >= (np.inf if threshold is None else threshold)

    def _posterior(self, shares: np.ndarray) -> Posterior:
        return Posterior(shares.astype(float), np.full(len(shares), self._variance), shares)


def calibrators_for(
    validation: Validation,
    summaries: Mapping[str, TrainingSummary],
    scales: Mapping[str, Scale],
    max_error: float,
) -> dict[str, ValidationCalibrator]:
    """A calibrator for each question that the validation speaks for."""
    made: dict[tuple[bool, float, float | None], ValidationCalibrator] = {}
    calibrators = {}
    for name, summary in summaries.items():
        is_seen = summary.content in validation.question_keys and validation.seen is not None
        held_out = validation.seen if is_seen else validation.unseen
        if held_out is not None and len(held_out.truth) and (is_seen or summary.has_reference):
            key = (is_seen, summary.maximum, scales[name].step)
            if key not in made:
                made[key] = ValidationCalibrator(held_out, *key[1:], max_error)
            calibrators[name] = made[key]
    return calibrators


def is_contradicted(
    calibrators: Mapping[str, ValidationCalibrator], checks: Mapping[str, LeftOut], max_error: float
) -> bool:
    """Whether the teacher's own marks show more errors than the validation allows for."""
    tested = wrong = 0
    for name, check in checks.items():
        if name in calibrators:
            sure = calibrators[name].is_sure(check.prior)
            tested += int(sure.sum())
            wrong += int(is_wrong(check.scale.on_step(check.prior), check.truth)[sure].sum())
    return bool(wrong and bdtrc(wrong - 1, tested, min(max_error, 1.0)) < RISK)
