"""What the adapted model makes of some answers, and of the teacher's own marks when each is left out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from markbook.grading import confidence
from markbook.grading.adaptation import Belief
from markbook.grading.scales import Scale

# Estimates are rounded to this many places, far above the noise of arithmetic and far below any step.
_PLACES = 6


@dataclass(frozen=True)
class Estimates:
    """Shares of the maximum, an entry an answer."""

    expected: np.ndarray
    marks: np.ndarray  # On the step.
    chances: np.ndarray  # (answer, level)
    levels: np.ndarray

    @classmethod
    def of(cls, belief: Belief, scale: Scale, weights: list[np.ndarray]) -> Self:
        """`weights` are those for all-or-nothing questions, and those for partial credit."""
        chances = confidence.chances(belief, scale.levels, weights[scale.is_partial])
        expected = np.round(chances @ scale.levels, _PLACES)
        return cls(expected, scale.on_step(expected), chances, scale.levels)

    def confidence_in(self, marks: np.ndarray) -> np.ndarray:
        """The chance that her mark is within a fifth of the maximum of each of these."""
        near = ~confidence.is_wrong(marks[:, None], self.levels)
        return np.round(np.minimum((self.chances * near).sum(1), 0.9999), _PLACES)


@dataclass(frozen=True)
class Check:
    """Her marks on one question, each beside what the model gives without seeing it."""

    scale: Scale
    truth: np.ndarray
    expected: np.ndarray
    marks: np.ndarray
    confidence: np.ndarray
    prior: np.ndarray
    counts: np.ndarray  # Whether each is a fair test of the model, and so counts towards the bound.

    @property
    def wrong(self) -> np.ndarray:
        return confidence.is_wrong(self.marks, self.truth)


def tested(checks: Iterable[Check]) -> tuple[np.ndarray, np.ndarray]:
    """Confidence, and whether the model was wrong, for her marks that are a fair test of it."""
    checks = list(checks)
    return (
        np.concatenate([np.empty(0), *(check.confidence[check.counts] for check in checks)]),
        np.concatenate([np.empty(0, bool), *(check.wrong[check.counts] for check in checks)]),
    )
