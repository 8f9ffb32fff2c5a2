"""Marking automatically on the strength of a trained model's validation, where the teacher has given too few marks.

The validation answers were another class's, so the error that they give is an estimate and no bound.
"""

import numpy as np
from scipy.special import bdtrc

from markbook.grading import steps
from markbook.grading.adaptation import Belief
from markbook.grading.confidence import chances, fit_weights, is_wrong
from markbook.grading.marker import Estimates, Marker
from markbook.grading.policy import RISK, choose_policy
from markbook.grading.prior import shipped_prior
from markbook.grading.scorer import Record, Validation
from markbook.metrics.error import mse


class Track:
    """How far a predicted share can be trusted, on one scale of marks.

    The curve has only a few weights. A freer one would find lucky stretches in the answers that then test it.
    """

    def __init__(self, validation: Validation, maximum: float, step: float | None, max_error: float) -> None:
        self._maximum, self._step, self._levels = maximum, step, steps.levels(maximum, step)
        self._variance = max(mse(validation.truth, validation.predicted), 1e-3)
        usual = shipped_prior().level_weights[int(len(self._levels) > 2)]
        self._weights = fit_weights(
            [(self._belief(validation.predicted), self._levels, validation.truth)], usual
        )
        wrong = is_wrong(self._marks(validation.predicted), validation.truth)
        self.policy = choose_policy(self.confidence(validation.predicted), wrong, max_error)

    def confidence(self, shares: np.ndarray) -> np.ndarray:
        marks = self._marks(shares)
        likely = chances(self._belief(shares), self._levels, self._weights)
        return Estimates(shares, marks, likely, self._levels).confidence_in(marks)

    def is_sure(self, shares: np.ndarray) -> np.ndarray:
        threshold = self.policy.threshold
        return self.confidence(shares) >= (np.inf if threshold is None else threshold)

    def _marks(self, shares: np.ndarray) -> np.ndarray:
        return steps.on_step(shares * self._maximum, self._maximum, self._step) / self._maximum

    def _belief(self, shares: np.ndarray) -> Belief:
        return Belief(shares.astype(float), np.full(len(shares), self._variance))


def tracks_for(record: Record, marker: Marker, max_error: float) -> tuple[dict[str, Track], bool]:
    """A track for each question that the record speaks for, and whether her own marks contradict the record."""
    made: dict[tuple[bool, float, float | None], Track] = {}
    tracks = {}
    for name, lesson in marker.lessons.items():
        is_seen = lesson.content in record.question_keys and record.seen is not None
        validation = record.seen if is_seen else record.unseen
        if validation is not None and len(validation.truth) and (is_seen or lesson.has_reference):
            scale = (is_seen, lesson.maximum, marker.steps[name])
            if scale not in made:
                made[scale] = Track(validation, *scale[1:], max_error)
            tracks[name] = made[scale]
    tested = wrong = 0
    for name, check in marker.checks.items():
        if name in tracks:
            sure = tracks[name].is_sure(check.prior)
            tested += int(sure.sum())
            wrong += int(is_wrong(marker.on_step(name, check.prior), check.truth)[sure].sum())
    return tracks, bool(wrong and bdtrc(wrong - 1, tested, min(max_error, 1.0)) < RISK)
