"""Another source's marks as evidence, weighed by how they do on the teacher's own.

    chance of a level  ∝  (the model's chance) ** temper  *  exp(-w * distance from the opinion, as read)

A *state* is a weight w and a reading. The weight is 0 for an opinion that tells nothing, which then changes nothing,
and below 0 for one that misleads. The reading takes the opinion as it stands, or as a language model's chance that is
too sure of itself and too lenient or too harsh. Each question has its own state, most likely near one that they all
share, so marks on one question speak for the others. States are integrated over a grid, so a few lucky marks cannot
make one certain. The teacher's marks enter only given what the model and the opinion said, so they need not be
random: those on which the two disagree are put forward first, and say the most.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit, softmax

_WEIGHTS = np.array([-5.5, -4, -2.7, -1.4, 0, 0.7, 1.4, 2.1, 2.8, 3.5, 4.3, 5.5])
# Each reading's shift and divisor of the opinion's log-odds. None of them moves an opinion of 0 or 1.
_SHIFTS, _DIVISORS = np.array([[0, -6, -3, 0, 3, 6], [1, 2, 2, 2, 2, 2]], float)
WEIGHTS, _READINGS = (one.ravel() for one in np.meshgrid(_WEIGHTS, np.arange(len(_SHIFTS)), indexing="ij"))
IGNORED = WEIGHTS == 0
SLIPS = 0.012  # The share of marks taken to fall anywhere, even where the model and a strong opinion agree.
_WEAK, _STRONG, _PROVEN = 1.4, 2.0, 0.9


def _bell(values: np.ndarray, centre: np.ndarray | float, spread: np.ndarray | float) -> np.ndarray:
    return softmax(-(((values - centre) / spread) ** 2) / 2, axis=-1)


def _priors() -> tuple[np.ndarray, np.ndarray]:
    """Of the shared state, and of a question's given that: (shared, a question's)."""
    useless, shared = (_WEIGHTS == 0) * 1.0, _WEIGHTS[:, None]
    weight = 0.35 * useless + 0.58 * _bell(_WEIGHTS, 2.8, 1.4) + 0.07 * _bell(_WEIGHTS, -3, 1.3)
    near = _bell(_WEIGHTS, shared, 0.1 + 0.16 * np.abs(shared))
    # Now and then a source knows nothing of one question, or is sure and wrong throughout it.
    opposite = _bell(_WEIGHTS, -shared, 0.1 + 0.16 * np.abs(shared))
    around = 0.91 * near + 0.05 * useless + 0.03 * opposite + 0.01 * weight
    reading = np.array([0.4, 0.08, 0.12, 0.2, 0.12, 0.08])
    alike = 0.9 * _bell(_SHIFTS, _SHIFTS[:, None], 2.5) * (_DIVISORS[:, None] == _DIVISORS) + 0.02 * reading
    return np.kron(weight, reading), np.kron(around, alike / alike.sum(1, keepdims=True))


_SHARED, _AROUND = _priors()


def by_state(chances: np.ndarray, levels: np.ndarray, opinions: np.ndarray) -> np.ndarray:
    """(answer, state, level). `opinions` are shares, and NaN where there is none."""
    read = expit((logit(opinions)[:, None] - _SHIFTS) / _DIVISORS)[:, _READINGS]
    distance = np.nan_to_num(np.minimum(2 * np.abs(levels - read[..., None]), 1))
    # The model and the opinion tend to err on the same answers, so together they say less than their product. Where
    # the opinion says little, the policy's own allowance covers that, and doubting it twice would cost marks.
    strength = np.maximum(np.abs(WEIGHTS) * np.ptp(distance, axis=2) - _WEAK, 0)[..., None]
    scores = np.log(chances + 1e-9)[:, None] / (1 + 0.1 * strength) - WEIGHTS[:, None] * distance
    slips = SLIPS * np.minimum(strength / _WEAK, 1)
    weighed = (1 - slips) * softmax(scores, axis=2) + slips / len(levels)
    return np.where(np.isnan(opinions)[:, None, None], chances[:, None], weighed)


def likelihoods(weighed: np.ndarray, levels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(answer, state): the log of the chance of each of the teacher's marks, from `by_state`."""
    given = np.abs(shares[:, None] - levels).argmin(1)
    return np.log(weighed[np.arange(len(given)), :, given] + 1e-12)


def fit_weights(evidence: Mapping[str, np.ndarray]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The log posterior of each question's state from its summed `likelihoods`, and that of any other question."""
    messages = {name: np.log(_AROUND @ softmax(summed) + 1e-300) for name, summed in evidence.items()}
    shared = np.log(_SHARED) + sum(messages.values())

    def around(log_shared: np.ndarray) -> np.ndarray:
        return np.log(softmax(log_shared) @ _AROUND + 1e-300)

    return {name: around(shared - messages[name]) + evidence[name] for name in evidence}, around(shared)


def is_proven(log_posterior: np.ndarray, chance: float = _PROVEN) -> bool:
    """Whether the teacher's marks have shown that the opinion is strong."""
    return bool(softmax(log_posterior)[WEIGHTS >= _STRONG].sum() >= chance)
