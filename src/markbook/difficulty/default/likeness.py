"""What the text alone says of a course: which courses are like it, and which of its questions are alike."""

from dataclasses import dataclass

import numpy as np

from markbook.difficulty.bank import Bank, centred, rows_by
from markbook.difficulty.default.features import Design
from markbook.difficulty.default.recipe import Recipe
from markbook.difficulty.default.ridge import ridge

# A smaller course has no coefficients of its own, and with fewer labels a course teaches none.
MIN_QUESTIONS = 8
# What a course borrows is shrunk as if this many more courses, of middling likeness, had taught nothing.
_SILENT_COURSES = 1.0


@dataclass(frozen=True)
class Likeness:
    """`lines` holds, for each course, coefficients that give the usual length of questions like a given one.

    A topic whose questions run long tends to be hard, even where one of them is short. That needs no label,
    so it tells a new course's topics apart. `values` is that usual length for each row of the bank.
    """

    closeness: np.ndarray
    lines: dict[int, np.ndarray]
    values: np.ndarray

    @classmethod
    def fit(cls, design: Design, bank: Bank, similarity: np.ndarray, recipe: Recipe) -> "Likeness":
        lines, values = {}, np.zeros(len(bank))
        for course, rows in rows_by(bank.courses):
            if len(rows) < MIN_QUESTIONS:
                continue
            part, cells = design.take(rows), bank.cells[rows]
            lines[course] = np.zeros(sum(design.widths), dtype=np.float32)
            if (penalty := recipe.like_questions_penalty) is not None:
                lines[course] += ridge(
                    part, part.feature(recipe.line), cells, penalty=penalty, emphasis=(0, 1, 1)
                )
            values[rows] = part.times(lines[course])
        return cls(np.exp(recipe.sharpness * (similarity - 1)), lines, centred(values, bank.cells))

    def shares(self, course: int | None, teachers: np.ndarray, trust: np.ndarray) -> np.ndarray:
        """How much `course` borrows from each of `teachers`. It borrows nothing from itself."""
        closeness = np.ones(len(teachers))
        if course is not None:
            closeness = np.where(teachers == course, 0, self.closeness[course, teachers])
        if not closeness.any():
            return np.zeros(len(teachers), dtype=np.float32)
        votes = trust * closeness / closeness[closeness > 0].mean()
        return (votes / (votes.sum() + _SILENT_COURSES * trust.mean())).astype(np.float32)
