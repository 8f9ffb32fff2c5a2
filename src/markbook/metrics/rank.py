"""Correlations. Each is NaN where either side is constant."""

import numpy as np
from numpy.typing import ArrayLike


def pearson(truth: ArrayLike, predicted: ArrayLike) -> float:
    x, y = np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float)
    if x.size < 2 or np.ptp(x) < 1e-12 or np.ptp(y) < 1e-12:
        return float("nan")
    return float(np.corrcoef(x, y)[0, 1])


def spearman(truth: ArrayLike, predicted: ArrayLike) -> float:
    return pearson(_ranks(truth), _ranks(predicted))


def _ranks(values: ArrayLike) -> np.ndarray:
    """Ranks, with ties sharing their mean rank."""
    _, position, counts = np.unique(np.asarray(values, dtype=float), return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[position]
