"""A bank of questions with their labels held apart, so that hiding a label really hides it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from markbook.errors import InputError
from markbook.tables.columns import TYPES
from markbook.tables.questions import Question
from markbook.text.cleaning import clean

# Text beyond this is not read. It is several pages, and keeps a pasted book from stalling a run.
MAX_CHARACTERS = 10_000
MAX_OPTIONS = 50
# Before any label says otherwise: the spread of difficulty within a course, as a share of the marks, and p(1 - p).
USUAL_SPREAD, USUAL_BINOMIAL = 0.17, 0.2


class LabelError(InputError):
    """The labels as a whole cannot be learnt from. The verbs add the file's name."""


@dataclass(frozen=True, eq=False)
class Item:
    """All that a prediction may depend on. Distractors are sorted, so their order never matters."""

    course: str
    type: str
    stem: str
    keys: tuple[str, ...] = ()
    distractors: tuple[str, ...] = ()

    @classmethod
    def of(cls, question: Question) -> "Item":
        def read(text: str) -> str:
            return clean(text[: 10 * MAX_CHARACTERS])[:MAX_CHARACTERS]

        # Other wordings of one right answer add nothing to read or to find.
        needed = question.references if question.match == "all" else question.references[:1]
        keys = [key for reference in needed for key in read(reference).split(" ; ") if key]
        distractors = sorted(filter(None, map(read, question.distractors)))
        kind = question.type if question.type in TYPES else "other"
        return cls(
            question.course,
            kind,
            read(question.text),
            tuple(keys[:MAX_OPTIONS]),
            tuple(distractors[:MAX_OPTIONS]),
        )

    @property
    def key(self) -> str:
        return " ; ".join(self.keys)

    @property
    def cell(self) -> tuple[str, str]:
        """Questions are compared with those of the same course and type."""
        return self.course, self.type


@dataclass(frozen=True, eq=False)
class QuestionBank:
    """`labels` is NaN where the difficulty is unknown.

    `responses` says how many right-or-wrong responses each label is worth. It is infinite for an exact label,
    and None if all are exact.
    """

    items: list[Item]
    labels: np.ndarray
    responses: np.ndarray | None = None

    @classmethod
    def of(cls, questions: Sequence[Question]) -> "QuestionBank":
        labels = np.array([question.difficulty for question in questions], dtype=float)
        return cls([Item.of(question) for question in questions], labels)

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def labelled(self) -> np.ndarray:
        """The numbers of the rows that have a label."""
        return np.flatnonzero(~np.isnan(self.labels))

    @cached_property
    def course_names(self) -> list[str]:
        return list(dict.fromkeys(item.course for item in self.items))

    @cached_property
    def courses(self) -> np.ndarray:
        """Each row's place in `course_names`."""
        places = {name: place for place, name in enumerate(self.course_names)}
        return np.array([places[item.course] for item in self.items], dtype=np.intp)

    @cached_property
    def cells(self) -> np.ndarray:
        """A number for each row's course and type."""
        return self.courses * len(TYPES) + type_numbers(self.items)

    @cached_property
    def label_counts(self) -> np.ndarray:
        """How many labels each course has."""
        return np.bincount(self.courses[self.labelled], minlength=len(self.course_names))

    @cached_property
    def deviations(self) -> np.ndarray:
        """Each label minus the mean of its course and type."""
        deviations = np.full(len(self), np.nan)
        rows = self.labelled
        deviations[rows] = centred(self.labels[rows], self.cells[rows], self.weights[rows])
        return deviations

    @cached_property
    def spread(self) -> float:
        """The standard deviation of true difficulty within a course and type."""
        rows = self.labelled
        labels, cells = self.labels[rows], self.cells[rows]
        if self.sampling_variance.any():
            return true_variance(labels, cells, self.sampling_variance[rows], USUAL_SPREAD**2) ** 0.5
        # The overall variance helps where labels are few.
        freedom = len(rows) - len(np.unique(cells))
        return float(np.sqrt((np.sum(centred(labels, cells) ** 2) + labels.var()) / (freedom + 1)))

    @cached_property
    def sampling_variance(self) -> np.ndarray:
        """Of each label, p(1 - p) / n. The p(1 - p) is pooled, or 0 of 3 would pass for exact."""
        variance = np.zeros(len(self))
        if self.responses is not None:
            rows = self.labelled[np.isfinite(self.responses[self.labelled])]
            n, shares = self.responses[rows], self.labels[rows]
            variance[rows] = (n @ (shares * (1 - shares)) + 5 * USUAL_BINOMIAL) / (np.sum(n - 1) + 5) / n
        return variance

    @cached_property
    def weights(self) -> np.ndarray:
        """Each label's precision as a guide to a question like it, beside an exact label's 1."""
        if not self.sampling_variance.any():
            return np.ones(len(self))
        return self.spread**2 / (self.spread**2 + self.sampling_variance)

    def hiding(self, rows: np.ndarray) -> "QuestionBank":
        labels = self.labels.copy()
        labels[rows] = np.nan
        return replace(self, labels=labels)

    def take(self, rows: np.ndarray) -> "QuestionBank":
        responses = None if self.responses is None else self.responses[rows]
        return QuestionBank([self.items[row] for row in rows], self.labels[rows], responses)


def type_numbers(items: Sequence[Item]) -> np.ndarray:
    return np.array([TYPES.index(item.type) for item in items], dtype=np.intp)


def centred(values: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Each value minus the mean of its group."""
    totals = np.bincount(groups, values if weights is None else weights * values)
    return values - (totals / np.maximum(np.bincount(groups, weights), 1e-12))[groups]


def true_variance(
    values: np.ndarray, groups: np.ndarray, noise: np.ndarray, usual: float, strength: float = 10
) -> float:
    """The variance of `values` within groups, less each one's `noise`.

    As the noise grows it leans on `usual`, by up to the weight of `strength` exact values.
    """
    variance = usual
    for _ in range(20):
        weights = variance / (variance + noise)
        free = 1 - weights / np.bincount(groups, weights)[groups]  # What the group's mean has not used up.
        excess = centred(values, groups, weights) ** 2 - free * noise
        leaning = 1 + strength * np.mean(1 - weights)
        variance = (weights**2 @ excess + leaning * usual) / (weights**2 @ free + leaning)
        variance = max(variance, usual / 25)
    return float(variance)


def rows_by(groups: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each group's number, with the positions that hold it."""
    order = np.argsort(groups, kind="stable")
    names, starts = np.unique(groups[order], return_index=True)
    return zip(names.tolist(), np.split(order, starts[1:]), strict=False)
