"""From a Gaussian posterior to the chance of each mark that the teacher could give.

Real marks are not Gaussian: they pile up at nothing and at full marks, and now and then land far away. So the
chance of a level is a softmax of a few terms, whose weights are fitted on the teacher's left-out marks.
"""

from collections.abc import Sequence

import numpy as np

from markbook.grading.adaptation.gaussian_process import Posterior
from markbook.grading.prior.weights import TERMS

# Posteriors for some marks of one question, its levels, and the teacher's shares.
Case = tuple[Posterior, np.ndarray, np.ndarray]


def level_chances(posterior: Posterior, levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(answer, level)."""
    return _softmax(_terms(posterior, levels, len(weights)) @ weights)


def fit_weights(cases: Sequence[Case], usual: np.ndarray, trust: float = 4.0) -> np.ndarray:
    """Maximum likelihood, held near the usual weights by a Gaussian prior of precision `trust`."""
    by_scale: dict[bytes, list[Case]] = {}
    for case in cases:
        by_scale.setdefault(case[1].tobytes(), []).append(case)
    groups = []
    for alike in by_scale.values():
        levels, shares = alike[0][1], np.concatenate([case[2] for case in alike])
        terms = np.concatenate([_terms(case[0], levels, len(usual)) for case in alike])
        groups.append(
            (terms, terms[np.arange(len(terms)), np.abs(shares[:, None] - levels).argmin(1)].sum(0))
        )
    # A negative weight on a distance or on the prior would make far marks likelier, so it is held at 0.
    free = np.ones(len(usual), bool)
    while True:
        weights = _newton(groups, usual, trust, free)
        negative = (weights < 0) & [term.endswith(("distance", "odds")) for term in TERMS[: len(usual)]]
        if not negative.any():
            return weights
        free &= ~negative


def _newton(
    groups: list[tuple[np.ndarray, np.ndarray]], usual: np.ndarray, trust: float, free: np.ndarray
) -> np.ndarray:
    """`groups` holds, for each scale, every level's terms and the sum of those of the levels that were given."""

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


def _terms(posterior: Posterior, levels: np.ndarray, count: int) -> np.ndarray:
    gap = levels - posterior.mean[:, None]
    distance = gap / np.sqrt(posterior.variance)[:, None]
    fixed = [levels, (2 * levels - 1) ** 2, levels == 0, levels == 1]
    terms = [
        -(distance**2) / 2,
        -np.sqrt(1 + distance**2),
        *(np.broadcast_to(term, gap.shape) for term in fixed),
    ]
    odds = np.log((posterior.prior + 0.005) / (1.005 - posterior.prior))[:, None]
    return np.stack([*terms, -4 * gap**2, odds * (levels - 0.5)][:count], axis=2)


def _softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(1, keepdims=True))
    return raised / raised.sum(1, keepdims=True)
