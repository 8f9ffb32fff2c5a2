"""Means by course and type, stored at fitting so that a prediction never depends on its batch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from markbook.difficulty.bank import Bank, Item, rows_by, type_numbers
from markbook.tables.columns import TYPES

# A mean leans on the pooled one as if that were this many questions, so a course of one still stands out.
_POOLED_QUESTIONS = 5


@dataclass(frozen=True)
class Centres:
    """`means` is (courses + 1, types, columns). Its last row is pooled, and serves for any other course."""

    courses: list[str]
    means: np.ndarray

    @classmethod
    def fit(
        cls, bank: Bank, values: np.ndarray, pooled: np.ndarray | None = None, apart: Collection[str] = ()
    ) -> "Centres":
        """`pooled`, a row a type, is found from the bank unless it is given.

        The values of the courses `apart` have origins of their own, so each leans on its own overall mean.
        """
        if pooled is None:
            pooled = np.tile(_leaning(values, np.zeros(values.shape[1]), 1e-9), (len(TYPES), 1))
            for kind, rows in rows_by(type_numbers(bank.items)):
                pooled[kind] = _leaning(values[rows], pooled[kind], _POOLED_QUESTIONS)
        means = np.tile(pooled, (len(bank.course_names) + 1, 1, 1))
        for course, rows in rows_by(bank.courses):
            if bank.course_names[course] in apart:
                means[course] = values[rows].mean(axis=0)
        for cell, rows in rows_by(bank.cells):
            place = divmod(cell, len(TYPES))
            means[place] = _leaning(values[rows], means[place], _POOLED_QUESTIONS)
        return cls(bank.course_names, means)

    @property
    def pooled(self) -> np.ndarray:
        return self.means[-1]

    def of(self, items: Sequence[Item]) -> np.ndarray:
        places = {name: place for place, name in enumerate(self.courses)}
        return self.means[[places.get(item.course, -1) for item in items], type_numbers(items)]


def _leaning(values: np.ndarray, pooled: np.ndarray, weight: float) -> np.ndarray:
    return (np.nansum(values, axis=0) + weight * pooled) / (np.sum(~np.isnan(values), axis=0) + weight)
