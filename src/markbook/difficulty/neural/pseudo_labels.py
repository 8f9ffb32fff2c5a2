"""Readability-enhanced pseudo-labels (eq. 12)."""

import numpy as np

_PENALTY = 30.0


def readability_predictions(features: np.ndarray, source: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """y_r for every row of `features`: a ridge regression fitted on the `source` rows, and then frozen."""
    known = features[source].astype(float)
    mean = known.mean(axis=0)
    gram = (known - mean).T @ (known - mean) + _PENALTY * np.eye(len(mean))
    return labels.mean() + (features - mean) @ np.linalg.solve(gram, (known - mean).T @ labels)


def alpha(step: int, half_life: float) -> float:
    """The share of the readability predictor in a pseudo-label: 1 at first, and halving smoothly."""
    return 0.5 ** (step / half_life)


def enhanced(from_readability: np.ndarray, from_network: np.ndarray, share: float) -> np.ndarray:
    return share * from_readability + (1 - share) * from_network
