"""Intervals round measured figures."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def bootstrap(
    metric: Callable[[np.ndarray, np.ndarray], float],
    truth: ArrayLike,
    predicted: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    level: float = 0.95,
    rounds: int = 500,
    seed: int = 0,
) -> Interval:
    """A metric with its percentile interval. With `groups`, whole groups are resampled instead of rows."""
    x, y = np.asarray(truth), np.asarray(predicted)
    value = metric(x, y)
    if len(x) < 2:
        return Interval(value, np.nan, np.nan)
    rows = np.arange(len(x))
    group = rows if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    count = int(group.max()) + 1
    random = np.random.default_rng(seed)
    values = np.empty(rounds)
    for index in range(rounds):
        drawn = np.repeat(rows, np.bincount(random.integers(count, size=count), minlength=count)[group])
        values[index] = metric(x[drawn], y[drawn])
    values = values[np.isfinite(values)]
    if not values.size:
        return Interval(value, np.nan, np.nan)
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
    return Interval(value, float(low), float(high))
