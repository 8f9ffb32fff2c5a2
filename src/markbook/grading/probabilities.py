"""From a Gaussian posterior to the chance of each mark that the teacher could give.

Real marks are not Gaussian: they pile up at nothing and at full marks, and now and then land far away. So the
chance of a level is a softmax of a few terms, whose weights are fitted on her left-out marks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from markbook.grading.gaussian_process import Posterior
from markbook.grading.scale import Scale

TOLERANCE = 0.2  # A mark is wrong when it is off by more than this share of the maximum.
TERMS = ("squared_distance", "distance", "level", "squared_level", "nothing", "full", "raw_distance")

# Estimates are rounded to this many places, far above the noise of arithmetic and far below any step.
_PLACES = 6

# Beliefs about some marks of one question, its levels, and her shares.
Case = tuple[Posterior, np.ndarray, np.ndarray]


def is_wrong(shares: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.abs(shares - truth) > TOLERANCE + 1e-9


def level_chances(posterior: Posterior, levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(answer, level)."""
    return _softmax(_terms(posterior, levels) @ weights)


def fit_weights(cases: Sequence[Case], usual: np.ndarray, trust: float = 4.0) -> np.ndarray:
    """Maximum likelihood, held near the usual weights by a Gaussian prior of precision `trust`."""
    by_scale: dict[bytes, list[Case]] = {}
    for case in cases:
        by_scale.setdefault(case[1].tobytes(), []).append(case)
    groups = []
    for alike in by_scale.values():
        levels, shares = alike[0][1], np.concatenate([case[2] for case in alike])
        terms = np.concatenate([_terms(case[0], levels) for case in alike])
        groups.append(
            (terms, terms[np.arange(len(terms)), np.abs(shares[:, None] - levels).argmin(1)].sum(0))
        )
    # A negative weight on a distance would make far marks likelier than near ones, so it is held at 0.
    free = np.ones(len(usual), bool)
    while True:
        weights = _newton(groups, usual, trust, free)
        negative = (weights < 0) & np.char.endswith(TERMS, "distance")
        if not negative.any():
            return weights
        free &= ~negative


def _newton(
    groups: list[tuple[np.ndarray, np.ndarray]], usual: np.ndarray, trust: float, free: np.ndarray
) -> np.ndarray:
    """`groups` holds, for each scale, every level's terms and the sum of those of the levels that she gave."""

    def loss(weights: np.ndarray) -> float:
        fit = sum(
            np.logaddexp.reduce(terms @ weights, axis=1).sum() - given @ weights for terms, given in groups
        )
        return float(fit + trust / 2 * ((weights - usual) ** 2).sum())

    weights = usual * free
    for _ in range(25):
        gradient, curvature = trust * (weights - usual), trust * np.eye(len(usual))
        for terms, given in groups:
            weighted = _softmax(terms @ weights)[:, :, None] * terms
            means = weighted.sum(1)
            gradient = gradient + means.sum(0) - given
            curvature = curvature + np.tensordot(weighted, terms, ([0, 1], [0, 1])) - means.T @ means
        step, before = np.zeros(len(usual)), loss(weights)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        while np.abs(step).max() > 1e-6 and loss(weights - step) > before:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-4:
            break
    return weights


def _terms(posterior: Posterior, levels: np.ndarray) -> np.ndarray:
    gap = levels - posterior.mean[:, None]
    distance = gap / np.sqrt(posterior.variance)[:, None]
    fixed = [levels, (2 * levels - 1) ** 2, levels == 0, levels == 1]
    terms = [
        -(distance**2) / 2,
        -np.sqrt(1 + distance**2),
        *(np.broadcast_to(term, gap.shape) for term in fixed),
    ]
    return np.stack([*terms, -4 * gap**2], axis=2)


def _softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(1, keepdims=True))
    return raised / raised.sum(1, keepdims=True)


@dataclass(frozen=True)
class Estimates:
    """Shares of the maximum, an entry an answer."""

    expected: np.ndarray
    marks: np.ndarray  # On the step.
    chances: np.ndarray  # (answer, level)
    levels: np.ndarray

    @classmethod
    def of(cls, posterior: Posterior, scale: Scale, weights: list[np.ndarray]) -> Self:
        """`weights` are those for all-or-nothing questions, and those for partial credit."""
        chances = level_chances(posterior, scale.levels, weights[scale.is_partial])
        expected = np.round(chances @ scale.levels, _PLACES)
        return cls(expected, scale.on_step(expected), chances, scale.levels)

    def confidence_in(self, marks: np.ndarray) -> np.ndarray:
        """The chance that her mark is within a fifth of the maximum of each of these."""
        near = ~is_wrong(marks[:, None], self.levels)
        return np.round(np.minimum((self.chances * near).sum(1), 0.9999), _PLACES)


@dataclass(frozen=True)
class LeftOut:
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
        return is_wrong(self.marks, self.truth)


def tested(checks: Iterable[LeftOut]) -> tuple[np.ndarray, np.ndarray]:
    """Confidence, and whether the model was wrong, for her marks that are a fair test of it."""
    checks = list(checks)
    return (
        np.concatenate([np.empty(0), *(check.confidence[check.counts] for check in checks)]),
        np.concatenate([np.empty(0, bool), *(check.wrong[check.counts] for check in checks)]),
    )
