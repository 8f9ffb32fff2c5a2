"""The small models that are blended. All predict within a course, in standard deviations of the labels."""

from dataclasses import dataclass

import numpy as np

from markbook.difficulty.bank import Bank, rows_by
from markbook.difficulty.default.features import CLOSENESS, Design
from markbook.difficulty.default.likeness import MIN_QUESTIONS, Likeness
from markbook.difficulty.default.recipe import EXPERTS, LIKE_COURSES, LIKE_QUESTIONS, SHARED, Recipe
from markbook.difficulty.default.ridge import ridge
from markbook.difficulty.default.trees import Trees

# More to read, and distractors closer to the key, are presumed a little harder until labels say otherwise.
_LOAD_SLOPE, _CLOSENESS_SLOPE, _USUAL_LABELS = 0.15, 0.08, 30
_COURSE_EMPHASIS, _KEENER = (0.2, 1.0, 1.0), 6
# What one large course has in common with no other must not drown the rest.
_ENOUGH_LABELS = 300


@dataclass(frozen=True)
class Experts:
    """Each linear expert is a row of coefficients: `pooled` serve every course, and the rest differ by it.

    `lessons` has a row for each of `teachers`, the courses with labels, and `trust` says how full each is.
    """

    trees: Trees
    pooled: np.ndarray
    likeness: Likeness
    teachers: np.ndarray
    lessons: np.ndarray
    trust: np.ndarray
    like_slope: float
    own: dict[int, np.ndarray]

    @classmethod
    def fit(
        cls,
        design: Design,
        bank: Bank,
        likeness: Likeness,
        recipe: Recipe,
        spread: float,
        seed: int,
        *,
        own: bool,
    ) -> "Experts":
        rows = bank.labelled
        design, cells, labels = design.take(rows), bank.cells[rows], bank.deviations[rows] / spread
        sizes = np.bincount(cells)
        weights = np.minimum(1, max(_ENOUGH_LABELS, np.median(sizes[sizes > 0])) / sizes[cells])
        pooled, rest = [], labels
        for feature, usual in ((recipe.line, _LOAD_SLOPE), (CLOSENESS, _CLOSENESS_SLOPE)):
            slope = _slope(design.feature(feature), rest, weights, usual)
            pooled.append(slope * design.picking(feature))
            rest = rest - slope * design.feature(feature)
        for penalty, emphasis in ((recipe.wording_penalty, (0, 0, 1)), (recipe.topic_penalty, (0, 1, 0))):
            pooled.append(ridge(design, labels, cells, penalty=penalty, emphasis=emphasis, weights=weights))

        def within(places: np.ndarray, values: np.ndarray, penalty: float) -> np.ndarray:
            part = design.take(places)
            return ridge(part, values[places], cells[places], penalty=penalty, emphasis=_COURSE_EMPHASIS)

        taught = {course: at for course, at in rows_by(bank.courses[rows]) if len(at) >= MIN_QUESTIONS}
        lessons = [within(at, labels, recipe.own_penalty) for at in taught.values()]
        penalties = recipe.own_penalty, recipe.own_penalty / _KEENER
        return cls(
            Trees.fit(design.counted, labels, weights, seed, recipe.tree_depth),
            np.array(pooled, dtype=np.float32),
            likeness,
            np.array(list(taught), dtype=np.intp),
            np.array(lessons, dtype=np.float32).reshape(-1, sum(design.widths)),
            np.minimum(1, np.array([len(at) for at in taught.values()]) / _ENOUGH_LABELS),
            _slope(likeness.values[rows], labels, weights, _LOAD_SLOPE),
            {
                course: np.array([within(at, rest, penalty) for penalty in penalties], dtype=np.float32)
                for course, at in taught.items()
                if own
            },
        )

    def linear(self, course: int | None) -> np.ndarray:
        """A row of coefficients for each of EXPERTS but the trees. None is a course that was not there."""
        rows = np.zeros((len(EXPERTS), self.pooled.shape[1]), dtype=np.float32)
        rows[1 : len(self.pooled) + 1] = self.pooled
        course = course if course in self.likeness.lines else None
        rows[LIKE_COURSES] = self.likeness.shares(course, self.teachers, self.trust) @ self.lessons
        if course is not None:
            rows[LIKE_QUESTIONS] = self.like_slope * self.likeness.lines[course]
            rows[SHARED:] = self.own.get(course, 0)
        return rows[1:]

    def opinions(self, design: Design, courses: np.ndarray) -> np.ndarray:
        """A column for each of EXPERTS."""
        opinions = np.zeros((len(courses), len(EXPERTS)))
        opinions[:, 0] = self.trees.contributions(design.counted).sum(axis=1)
        for course, rows in rows_by(courses):
            part = design.take(rows)
            opinions[rows, 1:] = np.column_stack([part.times(expert) for expert in self.linear(course)])
        return opinions


def _slope(values: np.ndarray, labels: np.ndarray, weights: np.ndarray, usual: float) -> float:
    return float(
        (weights @ (values * labels) + _USUAL_LABELS * usual) / (weights @ values**2 + _USUAL_LABELS)
    )
