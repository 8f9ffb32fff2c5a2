"""80% intervals: the errors seen on left-out labels, widened by the doubt about a course's level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from markbook.difficulty.bank import Bank, Item, centred, rows_by
from markbook.difficulty.scorer import Trial

COVERAGE = 0.8
# With this many left-out questions, a course's own errors are a better guide than those of other courses.
MIN_OWN_ERRORS = 40
_POINTS = (np.arange(50) + 0.5) / 50


@dataclass(frozen=True)
class Ranges:
    """`errors` holds quantiles of the error within a course: a row for each of `courses`, then one more.

    `stretch` is how much further off the levels of left-out courses were than their doubt had allowed.
    """

    courses: list[str]
    errors: np.ndarray
    stretch: float

    @classmethod
    def fit(cls, bank: Bank, trials: Sequence[Trial]) -> "Ranges":
        by_name = {trial.left_out: trial for trial in trials}
        own = {}
        if trial := by_name.get("questions"):
            errors = bank.labels[trial.rows] - trial.predicted
            for course, places in rows_by(bank.courses[trial.rows]):
                if len(places) >= MIN_OWN_ERRORS:
                    own[bank.course_names[course]] = _quantiles(errors[places], np.zeros(len(places), int))
        if trial := by_name.get("courses"):
            errors = bank.labels[trial.rows] - trial.predicted
            others, stretch = _quantiles(errors, bank.cells[trial.rows]), _stretch(bank, trial, errors)
        else:  # Nothing shows that the model carries over to another course, so no skill is assumed there.
            others, stretch = _quantiles(bank.labels[bank.labelled], bank.cells[bank.labelled]), 1.0
            if len(bank.labelled) < MIN_OWN_ERRORS or not others.any():
                others = bank.spread * ndtri(_POINTS) * (1 + 2 / len(bank.labelled))
        return cls(list(own), np.array([*own.values(), others]), stretch)

    def around(self, items: Sequence[Item], doubt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far below (negative) and above its prediction each item's interval ends."""
        places = {name: place for place, name in enumerate(self.courses)}
        courses = [places.get(item.course, -1) for item in items]
        kinds, kind_of = np.unique(np.column_stack([courses, doubt]), axis=0, return_inverse=True)
        tail = (1 - COVERAGE) / 2
        ends = np.zeros((len(kinds), 2))
        for number, (course, unsure) in enumerate(kinds):
            errors = np.add.outer(self.errors[int(course)], self.stretch * unsure * ndtri(_POINTS))
            ends[number] = np.quantile(errors, [tail, 1 - tail])
        return np.minimum(ends[kind_of, 0], 0), np.maximum(ends[kind_of, 1], 0)


def _quantiles(errors: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Of the errors round their cell's mean, widened for the means used up and for a small sample."""
    freedom = max(len(errors) - len(np.unique(cells)), 1)
    return np.quantile(centred(errors, cells), _POINTS) * np.sqrt((len(errors) + 2) / freedom)


def _stretch(bank: Bank, trial: Trial, errors: np.ndarray) -> float:
    misses = [
        errors[places].mean() ** 2 / (trial.doubt[places].mean() ** 2 + bank.spread**2 / len(places))
        for _, places in rows_by(bank.cells[trial.rows])
    ]
    return float(np.sqrt((sum(misses) + 3) / (len(misses) + 3)))
