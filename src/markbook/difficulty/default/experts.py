"""The small models that are blended. All predict within a course, in standard deviations of the labels."""

from dataclasses import dataclass

import numpy as np

from markbook.difficulty.bank import Bank, rows_by
from markbook.difficulty.default.features import CLOSENESS, LOAD, Design
from markbook.difficulty.default.ridge import ridge
from markbook.difficulty.default.trees import Trees

# The first five learn from every course. The last two learn from one course alone, and serve only there.
NAMES = ("trees", "load", "closeness", "wording", "topic", "own, cautious", "own, keen")
SHARED = 5
MIN_OWN_LABELS = 8
# More to read, and distractors closer to the key, are presumed a little harder until labels say otherwise.
_USUAL_SLOPES, _USUAL_LABELS = {LOAD: 0.15, CLOSENESS: 0.08}, 30
_OWN_EMPHASIS, _OWN_PENALTIES = (0.2, 1.0, 1.0), (14.0, 2.5)


@dataclass(frozen=True)
class Experts:
    """`shared` has a row of coefficients for each linear expert, and so has each course's entry of `own`."""

    trees: Trees
    shared: np.ndarray
    own: dict[int, np.ndarray]

    @classmethod
    def fit(cls, design: Design, bank: Bank, spread: float, seed: int, *, own: bool = True) -> "Experts":
        rows = bank.labelled
        design, cells, labels = design.take(rows), bank.cells[rows], bank.deviations[rows] / spread
        sizes = np.bincount(cells)
        # What one large course has in common with no other must not drown the rest.
        weights = np.minimum(1, max(300, np.median(sizes[sizes > 0])) / sizes[cells])
        shared = np.zeros((SHARED - 1, sum(design.widths)), dtype=np.float32)
        rest = labels
        for expert, (column, usual) in enumerate(_USUAL_SLOPES.items()):
            values = design.counted[:, column]
            slope = (weights @ (values * rest) + _USUAL_LABELS * usual) / (
                weights @ values**2 + _USUAL_LABELS
            )
            shared[expert, column], rest = slope, rest - slope * values
        shared[2] = ridge(design, labels, cells, penalty=10, emphasis=(0, 0, 1), weights=weights)
        shared[3] = ridge(design, labels, cells, penalty=10, emphasis=(0, 1, 0), weights=weights)
        by_course = {
            course: _own(design.take(places), rest[places], cells[places])
            for course, places in rows_by(bank.courses[rows])
            if own and len(places) >= MIN_OWN_LABELS
        }
        return cls(Trees.fit(design.counted, labels, weights, seed), shared, by_course)

    def opinions(self, design: Design, courses: np.ndarray) -> np.ndarray:
        """A column for each of NAMES."""
        opinions = np.zeros((len(courses), len(NAMES)))
        opinions[:, 0] = self.trees.contributions(design.counted).sum(axis=1)
        opinions[:, 1:SHARED] = np.column_stack([design.times(expert) for expert in self.shared])
        for course, rows in rows_by(courses):
            if course in self.own:
                part = design.take(rows)
                opinions[rows, SHARED:] = np.column_stack([part.times(expert) for expert in self.own[course]])
        return opinions

    def coefficients(self, weights: np.ndarray, course: int | None) -> np.ndarray:
        """The linear experts, blended into one."""
        blended = weights[1:SHARED] @ self.shared
        if course is not None and course in self.own:
            blended = blended + weights[SHARED:] @ self.own[course]
        return blended.astype(np.float32)


def _own(design: Design, labels: np.ndarray, cells: np.ndarray) -> np.ndarray:
    fits = [
        ridge(design, labels, cells, penalty=penalty, emphasis=_OWN_EMPHASIS) for penalty in _OWN_PENALTIES
    ]
    return np.array(fits, dtype=np.float32)
