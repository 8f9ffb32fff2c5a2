"""One estimate for every question: the prediction is a beta prior, and the question's responses update it.

    prior      Beta(k m, k (1 - m))              m is the prediction; k = m (1 - m) / variance - 1
    posterior  Beta(k m + n y, k (1 - m) + n (1 - y))    y is the share of the marks lost in n responses

So k is the number of responses that the prediction is worth.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from markbook.difficulty.bank import USUAL_BINOMIAL
from markbook.difficulty.model import Forecast
from markbook.difficulty.validation import COVERAGE

# Gains are stated for this many more responses.
MORE_RESPONSES = 10
_MOST_WORTH, _LEAST_WORTH = 100, 2


@dataclass(frozen=True)
class Observations:
    """What is known of each question apart from its text. `difficulty` is NaN where nothing is.

    `responses` is the number of right-or-wrong responses that would say as much; it is infinite for an exact
    difficulty. `shared_variance` is the error that questions share because the same few students sat them.
    """

    difficulty: np.ndarray
    responses: np.ndarray
    shared_variance: np.ndarray

    @property
    def sampled(self) -> np.ndarray:
        """Whether each question has a difficulty that rests on a known number of responses."""
        return ~np.isnan(self.difficulty) & np.isfinite(self.responses)


@dataclass(frozen=True)
class DifficultyEstimates:
    """`worth` is how many responses the prediction counts for, and `responses` how many were added to it."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    worth: np.ndarray
    responses: np.ndarray

    def gains(self) -> np.ndarray:
        """How much of each estimate's variance MORE_RESPONSES are expected to remove."""
        rows = np.isfinite(self.responses)
        total, mean = (self.worth + self.responses)[rows], self.estimate[rows]
        gains = np.zeros(len(rows))
        gains[rows] = mean * (1 - mean) / (total + 1) * MORE_RESPONSES / (total + MORE_RESPONSES)
        return gains

    def outlook(self, row: int) -> dict[str, Any]:
        """The width of one question's interval now, and about what it would be after MORE_RESPONSES."""
        total, width = self.worth[row] + self.responses[row], self.high[row] - self.low[row]
        return {"width": width, "width_after": width * np.sqrt((total + 1) / (total + 1 + MORE_RESPONSES))}


def estimate(forecast: Forecast, seen: Observations) -> DifficultyEstimates:
    """Without responses the estimate is the prediction, and an exact difficulty is its own estimate."""
    known, rows = ~np.isnan(seen.difficulty), seen.sampled
    middle, low, high = (
        np.where(known, seen.difficulty, part) for part in (forecast.predicted, forecast.low, forecast.high)
    )
    prior = np.clip(forecast.predicted, 0.02, 0.98)
    worth = worth_of(prior, np.nan_to_num(forecast.sd))
    total = worth[rows] + seen.responses[rows]
    middle[rows] = mean = (worth[rows] * prior[rows] + seen.responses[rows] * seen.difficulty[rows]) / total
    # More responses from the same students would not remove the shared error, so it only widens the interval.
    size = np.maximum(
        1 / (1 / (total + 1) + seen.shared_variance[rows] / (mean * (1 - mean))) - 1, worth[rows]
    )
    tail = (1 - COVERAGE) / 2
    low[rows] = np.minimum(betaincinv(size * mean, size * (1 - mean), tail), mean)
    high[rows] = np.maximum(betaincinv(size * mean, size * (1 - mean), 1 - tail), mean)
    return DifficultyEstimates(middle, low, high, worth, np.where(known, seen.responses, 0))


def worth_of(mean: np.ndarray, sd: np.ndarray | float) -> np.ndarray:
    """The number of responses that a prior with this mean and standard deviation is worth."""
    return np.clip(mean * (1 - mean) / np.maximum(sd, 1e-6) ** 2 - 1, _LEAST_WORTH, _MOST_WORTH)


def dispersion(n: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The variance of a question's marks, as a share of a right-or-wrong question's with the same mean.

    Partial credit makes it less than 1, so each response says more. `variance` is the marks' mean squared
    deviation. With few responses a question leans on the others.
    """
    seen, binomial, leaning = n * variance, n * mean * (1 - mean), 3 * USUAL_BINOMIAL
    pooled = (seen.sum() + leaning) / (binomial.sum() + leaning)
    ratio = np.clip((seen + leaning * pooled) / (binomial + leaning), 0.05, 1)
    return ratio * n / (n - 1 + ratio)  # Both variances were taken round the sample's own mean.
