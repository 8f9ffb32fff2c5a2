"""A fitted predictor of any method: its scorer, the courses' levels, its intervals and its measured skill."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from markbook.difficulty.bank import Bank, Item
from markbook.difficulty.levels import Levels
from markbook.difficulty.ranges import Ranges
from markbook.difficulty.scorer import Scorer, Scores


@dataclass(frozen=True)
class Forecast:
    predicted: np.ndarray
    low: np.ndarray
    high: np.ndarray
    drivers: dict[str, np.ndarray]


@dataclass(frozen=True)
class Courses:
    """The courses at fitting. `vectors` (eq. 22) has no columns if `encoder` could not be had."""

    names: list[str]
    label_counts: list[int]
    vectors: np.ndarray
    encoder: dict[str, str]

    def labels_of(self, name: str) -> int:
        return self.label_counts[self.names.index(name)] if name in self.names else 0


@dataclass(frozen=True)
class Model:
    method: str
    scorer: Scorer
    levels: Levels
    ranges: Ranges
    courses: Courses
    scale: tuple[float, float]
    spread: float  # Of the labels within a course.
    skill: list[dict[str, Any]]
    is_prior: bool = False  # Whether the order comes from the shipped prior and not from the user's labels.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)

    def forecast(self, items: Sequence[Item]) -> Forecast:
        if not items:
            return Forecast(np.zeros(0), np.zeros(0), np.zeros(0), {})
        return self.forecast_from(self.scorer.score(items), items)

    def forecast_from(self, scores: Scores, items: Sequence[Item]) -> Forecast:
        level, doubt = self.levels.of(items)
        predicted = np.clip(level + scores.values, *self.scale)
        low, high = (np.clip(predicted + end, *self.scale) for end in self.ranges.around(items, doubt))
        return Forecast(predicted, low, high, scores.drivers)

    def taught(self, bank: Bank) -> "Model":
        """This model with the level of each course in which `bank` has more labels than the fitting had."""
        news = bank.label_counts > [self.courses.labels_of(name) for name in bank.course_names]
        known = bank.take(bank.labelled[news[bank.courses[bank.labelled]]])
        if not len(known):
            return self
        levels = self.levels.taught(known, self.scorer.score(known.items).values, self.spread)
        scale = min(self.scale[0], float(known.labels.min())), max(self.scale[1], float(known.labels.max()))
        return replace(self, levels=levels, scale=scale)


def scale_of(labels: np.ndarray) -> tuple[float, float]:
    """The bounds of a prediction: 0 and 1 if the labels look like shares, else the labels' own range."""
    if not len(labels) or (labels.min() >= 0 and labels.max() <= 1):
        return 0.0, 1.0
    return float(labels.min()), float(labels.max())
