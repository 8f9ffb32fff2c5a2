"""Marking automatically on the strength of a trained model's validation, where the teacher has given too few marks.

The validation answers were another class's, so the error that they give is an estimate and no bound.
"""

import numpy as np
from scipy.special import bdtrc

from markbook.grading import steps
from markbook.grading.confidence import is_wrong
from markbook.grading.marker import Marker
from markbook.grading.policy import RISK, choose_policy
from markbook.grading.scorer import Record, Validation

_GRID = np.linspace(0, 1, 201)


class Track:
    """How often the model was right at each predicted share, on one scale of marks."""

    def __init__(self, validation: Validation, maximum: float, step: float | None, max_error: float) -> None:
        marks = steps.on_step(validation.predicted * maximum, maximum, step) / maximum
        wrong = is_wrong(marks, validation.truth)
        # Smoothed over ranks, so that each value rests on many answers wherever the predictions crowd.
        self._ordered = np.sort(validation.predicted)
        width = max(0.05, 15 / len(wrong))
        nearness = np.exp(-0.5 * ((_GRID[:, None] - self._rank(validation.predicted)) / width) ** 2)
        self._right = (nearness @ ~wrong + 0.5) / (nearness.sum(1) + 1)
        self.policy = choose_policy(self.confidence(validation.predicted), wrong, max_error)

    def confidence(self, shares: np.ndarray) -> np.ndarray:
        return np.round(np.interp(self._rank(shares), _GRID, self._right), 6)

    def is_sure(self, shares: np.ndarray) -> np.ndarray:
        threshold = self.policy.threshold
        return self.confidence(shares) >= (np.inf if threshold is None else threshold)

    def _rank(self, shares: np.ndarray) -> np.ndarray:
        sides = np.searchsorted(self._ordered, shares, "left") + np.searchsorted(
            self._ordered, shares, "right"
        )
        return sides / (2 * len(self._ordered))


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
