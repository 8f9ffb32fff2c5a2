"""The overall level of each course and type, which no model of single questions can recover.

Levels are a Gaussian process over (course, type). A course without labels borrows from labelled courses with
a similar vocabulary (STAN, eq. 22 and 23); its own labels take over as they come.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from markbook.difficulty.bank import Item, QuestionBank, rows_by, type_numbers
from markbook.encoders.embedder import unit
from markbook.encoders.pretrained import PretrainedModel
from markbook.encoders.token_vectors import token_vectors
from markbook.tables.columns import TYPES
from markbook.text.rarity import STOP_WORD, everyday_words, language_of, zipf
from markbook.text.tokens import tokens

# Until several courses say otherwise, courses are taken to differ by this many within-course deviations.
BETWEEN_COURSES = 0.45
# The shares of that variance that similar courses, one type, and one type in one course have in common.
# The rest belongs to one course.
SIMILAR_SHARE, _TYPE, _CELL = 0.7, 0.05, 0.15


@dataclass(frozen=True)
class Levels:
    """`mean` and its standard deviation `sd` have a column a type, and a row a course.

    One more row, the last, stands for any course that was not there at fitting.
    """

    courses: list[str]
    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def flat(cls, courses: list[str], mean: float, sd: float) -> "Levels":
        shape = (len(courses) + 1, len(TYPES))
        return cls(courses, np.full(shape, mean), np.full(shape, sd))

    @classmethod
    def fit(
        cls,
        bank: QuestionBank,
        scores: np.ndarray,
        similarity: np.ndarray,
        spread: float,
        similar_share: float = SIMILAR_SHARE,
    ) -> "Levels":
        """Levels of what `scores` leave unexplained in the bank's labels."""
        cells, means, noise = _observed(bank, bank.cells, scores, spread)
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
        mean, sd = _posterior(*prior, between * (shares + 20), cells, means, noise, usual=between)
        return cls(bank.course_names, mean.reshape(courses, -1), sd.reshape(courses, -1))

    def of(self, items: Sequence[Item]) -> tuple[np.ndarray, np.ndarray]:
        """Each item's level, and that level's standard deviation."""
        cells = self._cells(items)
        return self.mean.ravel()[cells], self.sd.ravel()[cells]

    def updated(self, bank: QuestionBank, scores: np.ndarray, spread: float) -> "Levels":
        """These levels, moved by the bank's labels in their own courses only."""
        if not len(bank.labelled):
            return self
        new = [name for name in bank.course_names if name not in self.courses]
        order = [*range(len(self.courses)), *[-1] * (len(new) + 1)]
        wider = Levels(self.courses + new, self.mean[order], self.sd[order])
        cells, means, noise = _observed(bank, wider._cells(bank.items), scores, spread)
        every, sd = np.arange(wider.mean.size), wider.sd.ravel()
        same_course = (every // len(TYPES))[:, None] == cells // len(TYPES)
        shares = (1 - _CELL) * same_course + _CELL * (every[:, None] == cells)
        covariance = shares * np.outer(sd, sd[cells])
        usual = (BETWEEN_COURSES * spread) ** 2
        mean, sd = _posterior(wider.mean.ravel(), sd**2, covariance, cells, means, noise, usual=usual)
        return Levels(wider.courses, mean.reshape(wider.mean.shape), sd.reshape(wider.mean.shape))

    def _cells(self, items: Sequence[Item]) -> np.ndarray:
        places = {name: place for place, name in enumerate(self.courses)}
        courses = np.array([places.get(item.course, len(places)) for item in items], dtype=np.intp)
        return courses * len(TYPES) + type_numbers(items)


def _observed(
    bank: QuestionBank, cells: np.ndarray, scores: np.ndarray, spread: float
) -> tuple[np.ndarray, ...]:
    """The cells that have labels, the means of what the scores leave there, and the variance of those means."""
    rows = bank.labelled
    names, positions = np.unique(cells[rows], return_inverse=True)
    weights = spread**2 / (spread**2 + bank.sampling_variance[rows])
    counts = np.bincount(positions, weights)
    return names, np.bincount(positions, weights * (bank.labels - scores)[rows]) / counts, spread**2 / counts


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


QUESTIONS_A_COURSE = 10_000  # The paper's sample.


def course_vectors(bank: QuestionBank, encoder: PretrainedModel) -> np.ndarray:
    """Eq. 22: for each course, the mean pretrained vector of the words of its stems and keys."""
    numbers: dict[tuple[str, str], int] = {}
    courses, columns = [], []
    for course, rows in rows_by(bank.courses):
        for row in rows[:: -(-len(rows) // QUESTIONS_A_COURSE)]:
            for word in subject_words(f"{bank.items[row].stem}\n{bank.items[row].key}"):
                courses.append(course)
                columns.append(numbers.setdefault(word, len(numbers)))
    vectors = token_vectors(encoder, [word for word, _ in numbers])
    # All words of a language lean one way. Left in, that puts any two courses above 0.97.
    for row, (_, language) in enumerate(numbers):
        vectors[row] -= everyday_vector(encoder, language)
    shape = (len(bank.course_names), len(numbers))
    counts = sparse.csr_array((np.ones(len(columns)), (courses, columns)), shape)
    return counts @ vectors / np.maximum(counts.sum(axis=1), 1)[:, None]


def subject_words(text: str) -> list[tuple[str, str]]:
    """The words of `text` with their language, but not stop words: the commonest words of that language."""
    words = tokens(text)
    language = language_of(text, words)
    return [(word, language) for word in words if word.strip("_") and zipf(word, language) < STOP_WORD]


def similarities(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Eq. 23: the cosine of each of the `first` courses with each of the `second`."""
    return np.clip(unit(first) @ unit(second).T, -1, 1)


@cache
def everyday_vector(encoder: PretrainedModel, language: str) -> np.ndarray:
    return token_vectors(encoder, everyday_words(language, 1000)).mean(axis=0)
