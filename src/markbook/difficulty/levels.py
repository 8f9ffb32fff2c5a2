"""The overall level of each course and type, which no model of single questions can recover.

Levels are a Gaussian process over (course, type). A course without labels borrows from labelled courses with
a similar vocabulary; its own labels take over as they come.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markbook.difficulty.bank import Bank, Item, type_numbers
from markbook.tables.columns import TYPES

# Until several courses say otherwise, courses are taken to differ by this many within-course deviations.
BETWEEN_COURSES = 0.45
# The shares of that variance that similar courses, one type, and one type in one course have in common.
# The rest belongs to one course.
SIMILAR_SHARE, _TYPE, _CELL = 0.7, 0.05, 0.15


@dataclass(frozen=True)
class Levels:
    """`mean` and `doubt` (its standard deviation) have a column a type, and a row a course.

    One more row, the last, stands for any course that was not there at fitting.
    """

    courses: list[str]
    mean: np.ndarray
    doubt: np.ndarray

    @classmethod
    def flat(cls, courses: list[str], mean: float, doubt: float) -> "Levels":
        shape = (len(courses) + 1, len(TYPES))
        return cls(courses, np.full(shape, mean), np.full(shape, doubt))

    @classmethod
    def fit(
        cls,
        bank: Bank,
        scores: np.ndarray,
        similarity: np.ndarray,
        spread: float,
        similar_share: float = SIMILAR_SHARE,
    ) -> "Levels":
        """Levels of what `scores` leave unexplained in the bank's labels."""
        rows = bank.labelled
        cells, means, noise = _observed(bank.cells[rows], (bank.labels - scores)[rows], spread)
        usual = (BETWEEN_COURSES * spread) ** 2
        weights = 1 / (usual + noise)
        centre = np.average(means, weights=weights)
        seen = max(0.0, np.average((means - centre) ** 2 - noise, weights=weights))
        count = usual * weights.sum()  # Levels that are well known count as one each.
        between = (count * seen + 2 * usual) / (max(count - 1, 0) + 2)
        courses = len(bank.course_names) + 1
        course, kind = np.divmod(np.arange(courses * len(TYPES)), len(TYPES))
        same_course, same_type = course[:, None] == course[cells], kind[:, None] == kind[cells]
        shares = similar_share * _closeness(similarity)[np.ix_(course, course[cells])]
        shares += (1 - similar_share - _TYPE - _CELL) * same_course
        shares += _TYPE * same_type + _CELL * (same_course & same_type)
        # The constant term leaves the centre of the scale to the labels.
        prior = np.full(len(course), centre), np.full(len(course), 21 * between)
        mean, doubt = _posterior(*prior, between * (shares + 20), cells, means, noise, usual=between)
        return cls(bank.course_names, mean.reshape(courses, -1), doubt.reshape(courses, -1))

    def of(self, items: Sequence[Item]) -> tuple[np.ndarray, np.ndarray]:
        """Each item's level, and the doubt about it."""
        cells = self._cells(items)
        return self.mean.ravel()[cells], self.doubt.ravel()[cells]

    def taught(self, bank: Bank, scores: np.ndarray, spread: float) -> "Levels":
        """These levels, moved by the bank's labels in their own courses only."""
        if not len(bank.labelled):
            return self
        new = [name for name in bank.course_names if name not in self.courses]
        order = [*range(len(self.courses)), *[-1] * (len(new) + 1)]
        wider = Levels(self.courses + new, self.mean[order], self.doubt[order])
        rows = bank.labelled
        cells, means, noise = _observed(wider._cells(bank.items)[rows], (bank.labels - scores)[rows], spread)
        every, doubt = np.arange(wider.mean.size), wider.doubt.ravel()
        same_course = (every // len(TYPES))[:, None] == cells // len(TYPES)
        shares = (1 - _CELL) * same_course + _CELL * (every[:, None] == cells)
        covariance = shares * np.outer(doubt, doubt[cells])
        usual = (BETWEEN_COURSES * spread) ** 2
        mean, doubt = _posterior(wider.mean.ravel(), doubt**2, covariance, cells, means, noise, usual=usual)
        return Levels(wider.courses, mean.reshape(wider.mean.shape), doubt.reshape(wider.mean.shape))

    def _cells(self, items: Sequence[Item]) -> np.ndarray:
        places = {name: place for place, name in enumerate(self.courses)}
        courses = np.array([places.get(item.course, len(places)) for item in items], dtype=np.intp)
        return courses * len(TYPES) + type_numbers(items)


def _observed(cells: np.ndarray, values: np.ndarray, spread: float) -> tuple[np.ndarray, ...]:
    """The cells that have labels, their means, and the sampling variance of those means."""
    names, positions, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return names, np.bincount(positions, values) / counts, spread**2 / counts


def _closeness(similarity: np.ndarray) -> np.ndarray:
    """A Gaussian kernel on the courses' unit vectors, with a row more for a course like no other."""
    distances = np.maximum(1 - similarity, 0)
    typical = np.median(distances[np.triu_indices(len(distances), 1)]) if len(distances) > 1 else 0
    closeness = np.eye(len(distances) + 1)
    # The floor keeps sections of one subject, which differ only by chance, from seeming far apart.
    closeness[:-1, :-1] = np.exp(-distances / max(typical, 0.2))
    return closeness


def _posterior(
    mean: np.ndarray,
    variance: np.ndarray,
    covariance: np.ndarray,
    cells: np.ndarray,
    observed: np.ndarray,
    noise: np.ndarray,
    *,
    usual: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation of every level. `covariance` has a column for each of `cells`."""
    gaps = observed - mean[cells]
    # A course far from all expectation is believed, not pulled back: its teacher may simply set harder work.
    excess = np.maximum(gaps**2 - 4 * (usual + noise), 0)
    courses = np.arange(len(mean)) // len(TYPES)
    surprise = np.zeros(courses[-1] + 1)
    np.maximum.at(surprise, courses[cells], excess)
    covariance = covariance + surprise[courses][:, None] * (courses[:, None] == courses[cells])
    gain = np.linalg.solve(covariance[cells] + np.diag(noise), covariance.T).T
    remaining = variance + surprise[courses] - np.sum(gain * covariance, axis=1)
    return mean + gain @ gaps, np.sqrt(np.maximum(remaining, 0))
