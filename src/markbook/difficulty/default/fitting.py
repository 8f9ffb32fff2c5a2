"""Fitting the default predictor, and trying it on left-out courses and left-out questions on the way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from markbook.difficulty.bank import Bank, rows_by
from markbook.difficulty.default import weights as weighing
from markbook.difficulty.default.blend import Blend
from markbook.difficulty.default.centres import Centres
from markbook.difficulty.default.experts import Experts
from markbook.difficulty.default.features import Design, Reader
from markbook.difficulty.default.likeness import Likeness
from markbook.difficulty.default.recipe import EXPERTS, LIKE_QUESTIONS, SHARED, Recipe
from markbook.difficulty.folds import course_folds, question_folds
from markbook.difficulty.levels import Levels
from markbook.difficulty.scorer import Fit, LeftOut, Trial
from markbook.progress import progress

COURSE_FOLDS, QUESTION_FOLDS = 8, 4


@dataclass(frozen=True)
class _Opinions:
    """What the experts said of each labelled row while its fold was hidden. `folds` is -1 elsewhere."""

    bank: Bank
    values: np.ndarray
    folds: np.ndarray

    def evidence(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Opinions, labels, and the groups within which they can be compared."""
        rows = rows[self.folds[rows] >= 0]
        groups = self.bank.cells[rows] * (self.folds.max() + 1) + self.folds[rows]
        return self.values[rows], self.bank.labels[rows] / self.bank.spread, groups


def fit(reader: Reader, design: Design, bank: Bank, similarity: np.ndarray, seed: int, recipe: Recipe) -> Fit:
    by_course = course_folds(bank, COURSE_FOLDS, remaining=20)
    by_question = question_folds(bank, QUESTION_FOLDS, seed)
    by_question = by_question if len(by_question) > 1 else []
    fits = len(by_course) + len(by_question) + 1
    with progress("Fitting", fits if len(bank) > 1000 else 0) as advance:
        likeness = Likeness.fit(design, bank, similarity, recipe)
        learn = partial(Experts.fit, design, likeness=likeness, recipe=recipe, spread=bank.spread, seed=seed)
        new_courses = _opinions(design, bank, by_course, partial(learn, own=False), advance)
        new_questions = _opinions(design, bank, by_question, partial(learn, own=True), advance)
        experts = learn(bank, own=True)
        advance(1)

    def by_courses(rows: np.ndarray) -> np.ndarray:
        """Weights for each course, and a last row for a course without labels."""
        across = weighing.across_courses(*new_courses.evidence(rows), np.array(recipe.usual))
        weights = np.tile(across, (len(bank.course_names) + 1, 1))
        for course, places in rows_by(bank.courses[rows]):
            weights[course] = weighing.within_course(*new_questions.evidence(rows[places]), across)
        return weights

    weights = by_courses(bank.labelled)
    known = list(likeness.lines)
    chosen = np.array([*weights[known], _for_unseen_course(new_courses, recipe)]) * bank.spread
    linear = [row[1:] @ experts.linear(course) for row, course in zip(chosen, [*known, None], strict=True)]
    blend = Blend(
        reader,
        experts.trees,
        [bank.course_names[course] for course in known],
        np.array(linear, dtype=np.float32),
        chosen[:, 0],
    ).centred_on(design, bank)
    level = partial(Levels.fit, similarity=similarity, spread=bank.spread, similar_share=recipe.similar_share)
    levels = level(bank, blend.score_design(design, bank.items).values)
    schemes: list[tuple[LeftOut, _Opinions]] = [("courses", new_courses), ("questions", new_questions)]
    trials = [_trial(name, seen, by_courses, level) for name, seen in schemes if seen.folds.max() >= 0]
    training = {"weights": dict(zip(EXPERTS[:SHARED], weights[-1].tolist(), strict=False))}
    return Fit(blend, levels, trials, training=training | {"encoded_parts": reader.encoded_parts})


def _for_unseen_course(new_courses: _Opinions, recipe: Recipe) -> np.ndarray:
    """Weights for a course that was not there at fitting, and so has no like questions."""
    opinions, labels, groups = new_courses.evidence(new_courses.bank.labelled)
    present = np.arange(len(EXPERTS)) != LIKE_QUESTIONS
    return weighing.across_courses(
        opinions * present, labels, groups, np.array(recipe.for_any_course().usual)
    )


def _opinions(
    design: Design,
    bank: Bank,
    folds: list[np.ndarray],
    learn: Callable[[Bank], Experts],
    advance: Callable[[int], None],
) -> _Opinions:
    values, numbers = np.zeros((len(bank), len(EXPERTS))), np.full(len(bank), -1)
    for number, hidden in enumerate(folds):
        experts = learn(bank.hiding(hidden))
        # Centred over all the questions of their courses, as the final model's scores are.
        rows = np.flatnonzero(np.isin(bank.courses, bank.courses[hidden]))
        part, opinions = bank.take(rows), experts.opinions(design.take(rows), bank.courses[rows])
        opinions -= Centres.fit(part, opinions).of(part.items)
        values[hidden], numbers[hidden] = opinions[np.searchsorted(rows, hidden)], number
        advance(1)
    return _Opinions(bank, values, numbers)


def _trial(
    left_out: LeftOut,
    seen: _Opinions,
    weigh: Callable[[np.ndarray], np.ndarray],
    level: Callable[[Bank, np.ndarray], Levels],
) -> Trial:
    """Each fold's predictions, with weights and levels that were found without its labels as well."""
    bank = seen.bank
    predicted, constant, doubt = np.zeros((3, len(bank)))
    for number in range(seen.folds.max() + 1):
        hidden = np.flatnonzero(seen.folds == number)
        rest = bank.hiding(hidden)
        levels, doubt[hidden] = level(rest, np.zeros(len(bank))).of([bank.items[row] for row in hidden])
        weights = weigh(rest.labelled)[bank.courses[hidden]]
        predicted[hidden] = levels + bank.spread * np.sum(seen.values[hidden] * weights, axis=1)
        constant[hidden] = np.nanmean(rest.labels)
    rows = np.flatnonzero(seen.folds >= 0)
    return Trial(left_out, rows, seen.folds[rows], predicted[rows], constant[rows], doubt[rows])
