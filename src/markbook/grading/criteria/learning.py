"""Learning each criterion from the teacher's marks: a small Gaussian process a criterion, on the passage behind it.

Ticked criteria are its labels. A plain total labels each criterion with its chance given that total, so full marks
and nothing teach as much as ticks do. What is learnt moves the prior share. A marked answer's own share is moved by
the other marks only, so that it stays a fair test of the model.

`Features.criteria` is (answer, criterion, channel), and holds all that this needs.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from markbook.grading.scorer import Features
from markbook.schemes.chances import given_marks
from markbook.schemes.rubric import Rubric

# The channels, a stored format: the chance before any mark; what meeting it adds to the share; how far the criteria
# alone decide the answer; the label, and its noise; and from there on the passage's embedding.
_CHANCE, _LEVERAGE, _SAY, _LABEL, _NOISE, _PASSAGE = range(6)

_SHARPNESS = 1.2  # Two passages with a cosine of 0.7 share half of their error.
_STRICTNESS = 0.3  # The variance of what is common to all doubtful answers: how strict the teacher is.
_SLIPS = 0.1  # The noise in a tick.
_MOST_MARKS = 300  # a question; the cost grows with their cube


def criteria_features(
    chances: np.ndarray, leverage: np.ndarray, say: np.ndarray, passages: np.ndarray
) -> np.ndarray:
    channels = np.stack(np.broadcast_arrays(chances, leverage, say[:, None], chances, 1.0), axis=2)
    return np.concatenate([channels, passages], axis=2).astype(np.float32)


def say_of(features: Features) -> np.ndarray:
    return features.criteria[:, 0, _SAY].astype(float)


def labelled(
    rubric: Rubric, features: Features, shares: np.ndarray, ticked: Sequence[Sequence[int] | None]
) -> Features:
    """The features of marked answers, with what the marks say of each criterion."""
    criteria = features.criteria.copy()
    chances = criteria[:, :, _CHANCE].astype(float).clip(0.01, 0.99)
    labels = given_marks(rubric, chances, shares.clip(0, 1) * rubric.maximum)
    noise = _SLIPS + 4 * labels * (1 - labels)
    for row, numbers in enumerate(ticked):
        if numbers is not None:
            # Once two of "any two" are ticked, the rest may be met or not.
            known = np.isin(rubric.numbers, [*numbers, *rubric.missed(numbers)])
            labels[row] = np.where(known, np.isin(rubric.numbers, numbers), chances[row])
            noise[row] = np.where(known, _SLIPS, 10.0)
    criteria[:, :, _LABEL], criteria[:, :, _NOISE] = labels, noise
    return replace(features, criteria=criteria)


def chances_of(features: Features, marked: Features | None) -> np.ndarray:
    """(answer, criterion), after learning from the `marked` answers."""
    chances = features.criteria[:, :, _CHANCE].astype(float)
    if marked is None or marked.criteria.shape[1:] != features.criteria.shape[1:]:
        return chances
    known = marked.criteria[:_MOST_MARKS]
    duals = np.einsum("cij,cj->ci", *_solved(known))
    return (chances + np.einsum("cij,cj->ic", _kernel(features.criteria, known), duals)).clip(0.002, 0.998)


def taught(features: Features, marked: Features | None) -> Features:
    """With the prior shares moved by what the `marked` answers teach of the criteria."""
    return _moved(features, chances_of(features, marked)) if features.criteria.size and marked else features


def left_out(marked: Features) -> Features:
    """Likewise for the marked answers themselves, each without its own mark."""
    if not marked.criteria.size:
        return marked
    known, chances = marked.criteria[:_MOST_MARKS], chances_of(marked, marked)
    inverse, residuals = _solved(known)
    duals = np.einsum("cij,cj->ci", inverse, residuals)
    chances[:_MOST_MARKS] = (known[:, :, _LABEL] - (duals / np.einsum("cii->ci", inverse)).T).clip(
        0.002, 0.998
    )
    return _moved(marked, chances)


def _moved(features: Features, chances: np.ndarray) -> Features:
    criteria = features.criteria.astype(float)
    change = ((chances - criteria[:, :, _CHANCE]) * criteria[:, :, _LEVERAGE]).sum(1, keepdims=True)
    return replace(features, shares=(features.shares + change).clip(0.002, 0.998).round(4).astype(np.float32))


def _solved(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each criterion, the inverse of the marked answers' covariance, and their residuals."""
    noise = known[:, :, _NOISE].T[:, :, None] * np.eye(len(known))
    return np.linalg.inv(_kernel(known, known) + noise), (
        known[:, :, _LABEL] - known[:, :, _CHANCE]
    ).T.astype(float)


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(criterion, answer of `first`, answer of `second`). Like passages with unlike chances differ where it counts."""
    left, right = (side.astype(float).transpose(1, 0, 2) for side in (first, second))
    ours, theirs = left[:, :, _CHANCE, None], right[:, None, :, _CHANCE]
    ahead, behind = left[:, :, _PASSAGE:], right[:, :, _PASSAGE:].transpose(0, 2, 1)
    distances = (ahead**2).sum(2)[:, :, None] + (behind**2).sum(1)[:, None] - 2 * ahead @ behind
    doubt = 16 * ours * (1 - ours) * theirs * (1 - theirs)
    return np.exp(-_SHARPNESS * distances - 2 * (ours - theirs) ** 2) + _STRICTNESS * doubt
