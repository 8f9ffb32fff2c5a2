"""Measures of error, correlation and agreement, and their intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

TOLERANCE = 0.2  # A mark is wrong when it is off by more than this share of the maximum.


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


def exact_agreement(truth: ArrayLike, predicted: ArrayLike) -> float:
    same = np.isclose(np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float), rtol=0, atol=1e-6)
    return float(same.mean()) if same.size else float("nan")


def qwk(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Quadratic weighted kappa: 1 - E(x - y)² / (var x + var y + (mean x - mean y)²).

    This equals Cohen's kappa with quadratic weights on evenly spaced marks, and needs no list of them.
    """
    x, y = np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float)
    by_chance = x.var() + y.var() + (x.mean() - y.mean()) ** 2 if x.size else 0.0
    return float(1 - np.mean((x - y) ** 2) / by_chance) if by_chance > 1e-12 else float("nan")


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
    rounds: int = 500,
    seed: int = 0,
) -> Interval:
    """A metric with its 95% percentile interval. With `groups`, whole groups are resampled instead of rows."""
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
    low, high = np.quantile(values, [0.025, 0.975])
    return Interval(value, float(low), float(high))


def is_wrong(shares: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Whether each mark is off by more than `TOLERANCE`. Both are shares of the maximum."""
    return np.abs(shares - truth) > TOLERANCE + 1e-9


# Each with whether it is taken of the marks on the step, or else of the continuous estimates.
MEASURES: dict[str, tuple[Callable[[np.ndarray, np.ndarray], float], bool]] = {
    "rmse": (rmse, False),
    "mae": (mae, False),
    "pearson": (pearson, False),
    "qwk": (qwk, True),
    "exact": (exact_agreement, True),
    "bias": (bias, False),
}


def agreement(truth: np.ndarray, estimates: np.ndarray, marks: np.ndarray) -> dict[str, float]:
    return {
        name: measure(truth, marks if is_on_step else estimates)
        for name, (measure, is_on_step) in MEASURES.items()
    }


def agreement_intervals(
    truth: np.ndarray, estimates: np.ndarray, marks: np.ndarray, seed: int
) -> dict[str, float]:
    """`agreement`, with `<name>_low` and `<name>_high`: the 95% interval from resampling answers."""
    figures: dict[str, float] = {}
    for name, (measure, is_on_step) in MEASURES.items():
        interval = bootstrap(measure, truth, marks if is_on_step else estimates, seed=seed)
        figures |= {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}
    return figures
