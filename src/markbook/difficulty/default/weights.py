"""How much each expert counts, from its opinions on labels that it had not seen."""

import numpy as np
from scipy.optimize import nnls

from markbook.difficulty.bank import centred
from markbook.difficulty.default.recipe import EXPERTS, SHARED

# How far evidence may move a weight from its usual one, in the order of EXPERTS.
_LEEWAY = np.array([*[0.25] * SHARED, 0.4, 0.25])
# Courses differ, so a thousand questions of one course say little more about a new course than this many do.
_LABELS_A_CELL = 200


def across_courses(
    opinions: np.ndarray, labels: np.ndarray, cells: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """Weights for a course without labels, from left-out courses. The own experts keep their usual ones."""
    counts = np.minimum(1, _LABELS_A_CELL / np.bincount(cells)[cells]) if len(cells) else np.ones(0)
    shared = _leaning(opinions[:, :SHARED], labels, cells, usual[:SHARED], counts)
    return np.concatenate([shared, usual[SHARED:]])


def within_course(
    opinions: np.ndarray, labels: np.ndarray, cells: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """Weights for one course, from its left-out questions: near `across` until it has many."""
    return _leaning(opinions, labels, cells, across, np.ones(len(labels)))


def _leaning(
    opinions: np.ndarray, labels: np.ndarray, cells: np.ndarray, usual: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Least squares within cells, never negative, with a normal prior round `usual`."""
    if not len(labels):
        return usual
    root = np.sqrt(counts)
    inputs = root[:, None] * np.column_stack([centred(column, cells) for column in opinions.T])
    outputs = root * centred(labels, cells)
    weights, noise = usual, 1.0
    for _ in range(2):  # The second pass knows how noisy the labels are.
        prior = np.diag(noise / _LEEWAY[: len(usual)])
        weights = nnls(np.vstack([inputs, prior]), np.concatenate([outputs, prior @ usual]))[0]
        noise = np.sqrt(
            (np.sum((inputs @ weights - outputs) ** 2) + len(EXPERTS)) / (counts.sum() + len(EXPERTS))
        )
    return weights
