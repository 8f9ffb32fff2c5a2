"""Bootstrap intervals. Methods are measured on the same draws, so their differences are paired."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

ROUNDS = 1000
Metric = Callable[[np.ndarray, np.ndarray], float]


@dataclass(frozen=True)
class Figure:
    """A measured value, and its value in each round of the bootstrap."""

    value: float
    rounds: np.ndarray

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.value - other.value, self.rounds - other.rounds)

    def percent_below(self, other: "Figure") -> "Figure":
        return Figure(100 * (1 - self.value / other.value), 100 * (1 - self.rounds / other.rounds))

    @property
    def interval(self) -> tuple[float, float]:
        """The middle 95% of the rounds."""
        finite = self.rounds[np.isfinite(self.rounds)]
        low, high = np.quantile(finite, [0.025, 0.975]) if len(finite) else (np.nan, np.nan)
        return float(low), float(high)

    def text(self, digits: int = 3) -> str:
        if np.isnan(self.value):
            return "none"
        value, low, high = (f"{number:z.{digits}f}" for number in (self.value, *self.interval))
        return f"{value} ({low}, {high})"


def mean_of(figures: Iterable[Figure]) -> Figure:
    values, rounds = zip(*((figure.value, figure.rounds) for figure in figures), strict=True)
    return Figure(float(np.mean(values)), np.mean(rounds, axis=0))


def verdict(gain: Figure) -> str:
    """For a paired difference in which more is better. It is a tie if its interval holds 0."""
    low, high = gain.interval
    return "better" if low > 0 else "worse" if high < 0 else "tie"


def judged(gain: Figure, digits: int = 3) -> str:
    return "" if np.isnan(gain.value) else f"{gain.text(digits)} {verdict(gain)}"


class Sample:
    """Test rows, drawn again and again by whole groups. Samples with other names are drawn independently."""

    def __init__(self, name: str, truth: ArrayLike, groups: ArrayLike) -> None:
        self.truth = np.asarray(truth)
        names, group = np.unique(np.asarray(groups), return_inverse=True)
        random, rows = np.random.default_rng(zlib.crc32(name.encode())), np.arange(len(group))
        counts = random.multinomial(len(names), np.full(len(names), 1 / len(names)), ROUNDS)
        self._draws = [np.repeat(rows, count[group]) for count in counts]
        self._seed = int(random.integers(2**32))

    def figure(self, metric: Metric, runs: Sequence[ArrayLike]) -> Figure:
        """The metric's mean over runs that differ in their seed. The runs are resampled too."""
        predictions = [np.asarray(run) for run in runs]
        rounds = np.array([[metric(self.truth[at], run[at]) for at in self._draws] for run in predictions])
        drawn = np.random.default_rng(self._seed).integers(len(runs), size=rounds.shape)
        value = np.mean([metric(self.truth, run) for run in predictions])
        return Figure(float(value), np.take_along_axis(rounds, drawn, axis=0).mean(axis=0))
