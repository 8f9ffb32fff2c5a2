"""Another source's marks as evidence, weighed by how they do on the teacher's own.

    chance of a level  ∝  (the model's chance) ** temper(w)  *  exp(-w * distance from the opinion)

The weight w is 0 for an opinion that tells nothing, and below 0 for one that misleads. Each question has its own,
near one that they all share. Both are integrated over a grid, so a few lucky marks cannot make it certain. The
teacher's marks enter only given what the model and the opinion said, so they may be chosen for being doubtful.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

WEIGHTS = np.linspace(-7, 7, 57)
SLIPS = 0.03  # The share of marks taken to fall anywhere, even where the model and the opinion agree.


def _bell(centre: np.ndarray | float, spread: float) -> np.ndarray:
    return softmax(-(((WEIGHTS - centre) / spread) ** 2) / 2, axis=-1)


_SHARED = 0.3 * _bell(0, 0.3) + 0.6 * _bell(2.2, 1.3) + 0.1 * _bell(-2, 1.3)
# (shared weight, a question's): now and then a source misreads one question altogether.
_AROUND = 0.85 * _bell(WEIGHTS[:, None], 0.6) + 0.15 * _bell(WEIGHTS[:, None] * 0.5, 1.5)
# The model and the opinion tend to err on the same answers, so together they say less than their product.
_TEMPER = 1 / (1 + 0.12 * np.abs(WEIGHTS))


def by_weight(chances: np.ndarray, levels: np.ndarray, opinions: np.ndarray) -> np.ndarray:
    """(answer, weight, level). `opinions` are shares, and NaN where there is none."""
    distance = np.minimum(2 * np.abs(levels - opinions[:, None]), 1)
    scores = _TEMPER[:, None] * np.log(chances + 1e-9)[:, None] - WEIGHTS[:, None] * distance[:, None]
    weighed = (1 - SLIPS) * softmax(np.nan_to_num(scores), axis=2) + SLIPS / len(levels)
    return np.where(np.isnan(opinions)[:, None, None], chances[:, None], weighed)


def likelihoods(weighed: np.ndarray, levels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(answer, weight): the log of the chance of each of the teacher's marks, from `by_weight`."""
    given = np.abs(shares[:, None] - levels).argmin(1)
    return np.log(weighed[np.arange(len(given)), :, given] + 1e-12)


def fit_weights(evidence: Mapping[str, np.ndarray]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The log posterior of each question's weight from its summed `likelihoods`, and that of any other question."""
    messages = {name: np.log(_AROUND @ softmax(summed) + 1e-300) for name, summed in evidence.items()}
    shared = np.log(_SHARED) + sum(messages.values())

    def around(log_shared: np.ndarray) -> np.ndarray:
        return np.log(softmax(log_shared) @ _AROUND + 1e-300)

    return {name: around(shared - messages[name]) + evidence[name] for name in evidence}, around(shared)


def combined(weighed: np.ndarray, log_posterior: np.ndarray) -> np.ndarray:
    """(answer, level), averaged over the weights. The posterior may have a row for each answer."""
    return (softmax(log_posterior, axis=-1)[..., None] * weighed).sum(1)
