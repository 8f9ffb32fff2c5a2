"""Each question's distribution of some share, in bounded memory.

Discriminative efficiency pairs sorted marks with sorted totals, so sums alone cannot give it.
"""

import numpy as np
from numpy.typing import NDArray

# A cell's key is the question, then the value in fixed point, so that one sort of integers orders both.
_VALUE_BITS = 36
_UNIT = 2.0**32
_LOWEST = -8.0  # negative marking
_FEWEST_BITS = 12
MOST_WAITING = 4_000_000
MOST_CELLS = 8_000_000


class Histogram:
    """Exact to 2^-32 up to MOST_CELLS distinct (question, value) pairs; past that, values are rounded."""

    def __init__(self, questions: int) -> None:
        self._extremes = np.zeros(2 * questions, np.int64)
        self._keys = np.empty(0, np.int64)
        self._counts = np.empty(0, np.int64)
        self._waiting: list[NDArray[np.int64]] = []
        self._dropped_bits = 0

    def add(self, question: NDArray[np.intp], value: NDArray[np.float64]) -> None:
        # Where all marks are none or full, counting them is quicker than sorting.
        full = value == 1
        if (full | (value == 0)).all():
            self._extremes += np.bincount(2 * question + full, minlength=len(self._extremes))
            return
        fixed = (np.clip(value, _LOWEST, 1.0) * _UNIT + (0.5 - _LOWEST * _UNIT)).astype(np.int64)
        self._waiting.append(question << _VALUE_BITS | fixed)
        if sum(map(len, self._waiting)) > max(MOST_WAITING, len(self._keys)):
            self._merge()

    def cells(self) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
        """Question, value and count of each cell, in order of question and then value."""
        self._merge()
        if len(cell := np.flatnonzero(self._extremes)):
            keys = (cell >> 1) << _VALUE_BITS | (((cell & 1) - _LOWEST) * _UNIT).astype(np.int64)
            self._absorb(self._rounded(keys), self._extremes[cell])
            self._extremes[:] = 0
        values = (self._keys & ((1 << _VALUE_BITS) - 1)) / _UNIT + _LOWEST
        return self._keys >> _VALUE_BITS, values, self._counts

    def _merge(self) -> None:
        if not sum(map(len, self._waiting)):
            return
        keys = self._rounded(np.concatenate(self._waiting))
        self._waiting = []
        keys.sort()
        starts = _starts(keys)
        self._absorb(keys[starts], np.diff(starts, append=len(keys)))

    def _absorb(self, keys: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        keys, counts = np.concatenate([self._keys, keys]), np.concatenate([self._counts, counts])
        order = np.argsort(keys, kind="stable")  # two sorted runs merge in linear time
        self._keep(keys[order], counts[order])
        while len(self._keys) > MOST_CELLS and _VALUE_BITS - self._dropped_bits > _FEWEST_BITS:
            self._dropped_bits = self._dropped_bits + 1 if self._dropped_bits else 16
            self._keep(self._rounded(self._keys), self._counts)

    def _rounded(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        # Rounding down shifts all values about equally, which a covariance does not notice.
        return keys & -(1 << self._dropped_bits) if self._dropped_bits else keys

    def _keep(self, keys: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        starts = _starts(keys)
        self._keys, self._counts = keys[starts], np.add.reduceat(counts, starts)


def _starts(keys: NDArray[np.int64]) -> NDArray[np.intp]:
    return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))


def sorted_covariance(first: Histogram, second: Histogram, questions: int) -> NDArray[np.float64]:
    """For each question, cov(sorted x, sorted y) over n, for two histograms of the same rows."""
    question, x, x_counts = first.cells()
    _, y, y_counts = second.cells()
    if not len(question):
        return np.full(questions, np.nan)
    # Line up all rows in sorted order; each cell of x then faces one stretch of the running sum of y.
    positions, running = np.append(0, np.cumsum(y_counts)), np.append(0, np.cumsum(y * y_counts))
    facing = np.diff(np.interp(np.cumsum(x_counts), positions, running), prepend=0)
    n, sum_x, sum_y, sum_xy = (
        np.bincount(question, terms, questions) for terms in (x_counts, x * x_counts, facing, x * facing)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(sum_xy / n - sum_x * sum_y / n**2, np.float64)
