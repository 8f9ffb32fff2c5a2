"""Agreement between two markers. Marks are compared as given: half marks are never rounded away."""

import numpy as np
from numpy.typing import ArrayLike


def exact_agreement(truth: ArrayLike, predicted: ArrayLike) -> float:
    same = np.isclose(np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float), rtol=0, atol=1e-6)
    return float(same.mean()) if same.size else float("nan")


def qwk(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Quadratic weighted kappa: 1 - E(x - y)² / (var x + var y + (mean x - mean y)²).

    This equals Cohen's kappa with quadratic weights on evenly spaced marks, and needs no list of them.
    """
    x, y = np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float)
    by_chance = x.var() + y.var() + (x.mean() - y.mean()) ** 2 if x.size else 0.0
    return float(1 - np.mean((x - y) ** 2) / by_chance) if by_chance > 1e-12 else float("nan")
