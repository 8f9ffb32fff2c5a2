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
    """`labels` is NaN where the difficulty is unknown."""

    items: list[Item]
    labels: np.ndarray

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
        deviations[self.labelled] = centred(self.labels[self.labelled], self.cells[self.labelled])
        return deviations

    @cached_property
    def spread(self) -> float:
        """The labels' standard deviation within a course and type, helped by the overall one where few."""
        rows = self.labelled
        freedom = len(rows) - len(np.unique(self.cells[rows]))
        return float(np.sqrt((np.sum(self.deviations[rows] ** 2) + self.labels[rows].var()) / (freedom + 1)))

    def hiding(self, rows: np.ndarray) -> "QuestionBank":
        labels = self.labels.copy()
        labels[rows] = np.nan
        return replace(self, labels=labels)

    def take(self, rows: np.ndarray) -> "QuestionBank":
        return QuestionBank([self.items[row] for row in rows], self.labels[rows])


def type_numbers(items: Sequence[Item]) -> np.ndarray:
    return np.array([TYPES.index(item.type) for item in items], dtype=np.intp)


def centred(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each value minus the mean of its group."""
    return values - (np.bincount(groups, values) / np.maximum(np.bincount(groups), 1))[groups]


def rows_by(groups: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each group's number, with the positions that hold it."""
    order = np.argsort(groups, kind="stable")
    names, starts = np.unique(groups[order], return_index=True)
    return zip(names.tolist(), np.split(order, starts[1:]), strict=False)
