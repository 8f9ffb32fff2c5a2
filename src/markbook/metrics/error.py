"""How far predictions are from the truth."""

import numpy as np
from numpy.typing import ArrayLike


def _differences(truth: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    differences = np.asarray(predicted, dtype=float) - np.asarray(truth, dtype=float)
    return differences if differences.size else np.array([np.nan])


def mse(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.mean(_differences(truth, predicted) ** 2))


def rmse(truth: ArrayLike, predicted: ArrayLike) -> float:
    return mse(truth, predicted) ** 0.5


def mae(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.mean(np.abs(_differences(truth, predicted))))


def bias(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Mean of predicted minus truth: positive when the predictions are too high."""
    return float(np.mean(_differences(truth, predicted)))
