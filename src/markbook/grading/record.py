"""Marking automatically on the strength of a trained model's validation, where the teacher has given too few marks.

The validation answers were another class's, so the error that they give is an estimate and no bound.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import bdtrc

from markbook.grading.adaptation import Belief
from markbook.grading.confidence import chances, fit_weights, is_wrong
from markbook.grading.estimates import Check, Estimates
from markbook.grading.lessons import Outline
from markbook.grading.policy import RISK, choose_policy
from markbook.grading.prior import shipped_prior
from markbook.grading.scales import Scale
from markbook.grading.scorer import Record, Validation
from markbook.metrics.error import mse


class Track:
    """How far a predicted share can be trusted, on one scale of marks.

    The curve has only a few weights. A freer one would find lucky stretches in the answers that then test it.
    """

    def __init__(self, validation: Validation, maximum: float, step: float | None, max_error: float) -> None:
        self._scale = Scale(maximum, step)
        self._levels = self._scale.levels
        self._variance = max(mse(validation.truth, validation.predicted), 1e-3)
        usual = shipped_prior().level_weights[int(self._scale.is_partial)]
        self._weights = fit_weights(
            [(self._belief(validation.predicted), self._levels, validation.truth)], usual
        )
        wrong = is_wrong(self._scale.on_step(validation.predicted), validation.truth)
        self.policy = choose_policy(self.confidence(validation.predicted), wrong, max_error)

    def confidence(self, shares: np.ndarray) -> np.ndarray:
        marks = self._scale.on_step(shares)
        likely = chances(self._belief(shares), self._levels, self._weights)
        return Estimates(shares, marks, likely, self._levels).confidence_in(marks)

    def is_sure(self, shares: np.ndarray) -> np.ndarray:
        threshold = self.policy.threshold
        return self.confidence(shares) >= (np.inf if threshold is None else threshold)

    def _belief(self, shares: np.ndarray) -> Belief:
        return Belief(shares.astype(float), np.full(len(shares), self._variance))


def tracks_for(
    record: Record, outlines: Mapping[str, Outline], scales: Mapping[str, Scale], max_error: float
) -> dict[str, Track]:
    """A track for each question that the record speaks for."""
    made: dict[tuple[bool, float, float | None], Track] = {}
    tracks = {}
    for name, outline in outlines.items():
        is_seen = outline.content in record.question_keys and record.seen is not None
        validation = record.seen if is_seen else record.unseen
        if validation is not None and len(validation.truth) and (is_seen or outline.has_reference):
            key = (is_seen, outline.maximum, scales[name].step)
            if key not in made:
                made[key] = Track(validation, *key[1:], max_error)
            tracks[name] = made[key]
    return tracks


def is_contradicted(tracks: Mapping[str, Track], checks: Mapping[str, Check], max_error: float) -> bool:
    """Whether her own marks show more errors than the record allows for."""
    tested = wrong = 0
    for name, check in checks.items():
        if name in tracks:
            sure = tracks[name].is_sure(check.prior)
            tested += int(sure.sum())
            wrong += int(is_wrong(check.scale.on_step(check.prior), check.truth)[sure].sum())
    return bool(wrong and bdtrc(wrong - 1, tested, min(max_error, 1.0)) < RISK)
