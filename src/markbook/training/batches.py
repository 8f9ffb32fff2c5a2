"""Batches that depend on the step alone, so that a resumed run sees what it would have seen."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

# Rows are sorted by length within pools of this many batches: a larger pool pads less, but
# makes the batches of one epoch more like those of the next.
POOL = 16


class Batches:
    """Shuffled batches of nearly equal size that cover every row once an epoch.

    With `lengths`, a batch holds rows of similar length, which spares most of the padding.
    """

    def __init__(self, rows: int, size: int, *, seed: int = 0, lengths: Sequence[int] | None = None) -> None:
        self.per_epoch = max(1, -(-rows // size))
        self._rows, self._seed = rows, seed
        self._lengths = None if lengths is None else np.asarray(lengths)
        self._epoch = -1
        self._batches: list[Rows] = []

    def at(self, step: int) -> Rows:
        """The row numbers of the batch for `step`, counted from 0."""
        epoch, position = divmod(step, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._deal(epoch)
        return self._batches[position]

    def _deal(self, epoch: int) -> list[Rows]:
        random = np.random.default_rng([self._seed, epoch])
        # Equal sizes: a last batch of one row would break batch normalisation.
        batches = np.array_split(random.permutation(self._rows), self.per_epoch)
        if self._lengths is None:
            return batches
        for start in range(0, len(batches), POOL):
            pool = batches[start : start + POOL]
            rows = np.concatenate(pool)
            rows = rows[np.argsort(self._lengths[rows], kind="stable")]
            batches[start : start + POOL] = np.array_split(rows, len(pool))
        return [batches[i] for i in random.permutation(len(batches))]


def by_length(lengths: Sequence[int], tokens: int) -> Iterator[Rows]:
    """Row numbers for prediction, shortest first, in batches of at most `tokens` once padded."""
    order = np.argsort(np.asarray(lengths), kind="stable")
    start = 0
    for end, row in enumerate(order):
        if end > start and (end - start + 1) * lengths[row] > tokens:
            yield order[start:end]
            start = end
    if len(order):
        yield order[start:]
