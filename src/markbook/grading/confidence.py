"""From a Gaussian belief to the chance of each mark that the teacher could give.

Real marks are not Gaussian: they pile up at nothing and at full marks, and now and then land far away. So the
chance of a level is a softmax of a few terms, whose weights are fitted on her left-out marks.
"""

from collections.abc import Sequence

import numpy as np

from markbook.grading.adaptation import Belief

TOLERANCE = 0.2  # A mark is wrong when it is off by more than this share of the maximum.
TERMS = ("squared_distance", "distance", "level", "squared_level", "nothing", "full", "raw_distance")

# Beliefs about some marks of one question, its levels, and her shares.
Case = tuple[Belief, np.ndarray, np.ndarray]


def is_wrong(shares: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.abs(shares - truth) > TOLERANCE + 1e-9


def chances(belief: Belief, levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(answer, level)."""
    return _softmax(_terms(belief, levels) @ weights)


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


def _terms(belief: Belief, levels: np.ndarray) -> np.ndarray:
    gap = levels - belief.mean[:, None]
    distance = gap / np.sqrt(belief.variance)[:, None]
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
