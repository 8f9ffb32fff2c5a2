"""Fitting the default predictor: the experts are weighed by how they do on left-out courses and questions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import nnls

from markbook.difficulty.bank import QuestionBank, centred, rows_by
from markbook.difficulty.default.blend import Blend
from markbook.difficulty.default.experts import (
    EXPERTS,
    LIKE_QUESTIONS,
    SHARED,
    BlendConfig,
    CourseSimilarity,
    Experts,
)
from markbook.difficulty.default.features import Centres, DesignMatrix, FeatureExtractor
from markbook.difficulty.levels import Levels
from markbook.difficulty.model import FittedScorer
from markbook.difficulty.validation import LeftOut, OutOfFold, course_folds, question_folds
from markbook.notices import Phrase
from markbook.progress import progress

COURSE_FOLDS, QUESTION_FOLDS = 8, 4


@dataclass(frozen=True)
class _ExpertOutputs:
    """What the experts said of each labelled row while its fold was hidden. `folds` is -1 elsewhere."""

    bank: QuestionBank
    values: np.ndarray
    folds: np.ndarray

    def evidence(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Outputs, labels, the groups within which they can be compared, and the labels' weights."""
        rows = rows[self.folds[rows] >= 0]
        groups = self.bank.cells[rows] * (self.folds.max() + 1) + self.folds[rows]
        return self.values[rows], self.bank.labels[rows] / self.bank.spread, groups, self.bank.weights[rows]


def fit(
    reader: FeatureExtractor,
    design: DesignMatrix,
    bank: QuestionBank,
    similarity: np.ndarray,
    seed: int,
    config: BlendConfig,
) -> FittedScorer:
    by_course = course_folds(bank, COURSE_FOLDS, remaining=20)
    by_question = question_folds(bank, QUESTION_FOLDS, seed)
    by_question = by_question if len(by_question) > 1 else []
    fits = len(by_course) + len(by_question) + 1
    with progress(Phrase("Fitting"), fits if len(bank) > 1000 else 0) as advance:
        similar = CourseSimilarity.fit(design, bank, similarity, config)
        learn = partial(Experts.fit, design, similar=similar, config=config, spread=bank.spread, seed=seed)
        new_courses = _expert_outputs(design, bank, by_course, partial(learn, own=False), advance)
        new_questions = _expert_outputs(design, bank, by_question, partial(learn, own=True), advance)
        experts = learn(bank, own=True)
        advance(1)

    def by_courses(rows: np.ndarray) -> np.ndarray:
        """Weights for each course, and a last row for a course without labels."""
        across = across_courses(*new_courses.evidence(rows), np.array(config.usual))
        weights = np.tile(across, (len(bank.course_names) + 1, 1))
        for course, places in rows_by(bank.courses[rows]):
            weights[course] = within_course(*new_questions.evidence(rows[places]), across)
        return weights

    weights = by_courses(bank.labelled)
    known = list(similar.lines)
    chosen = np.array([*weights[known], _for_unseen_course(new_courses, config)]) * bank.spread
    linear = [row[1:] @ experts.linear(course) for row, course in zip(chosen, [*known, None], strict=True)]
    blend = Blend(
        reader,
        experts.trees,
        [bank.course_names[course] for course in known],
        np.array(linear, dtype=np.float32),
        chosen[:, 0],
    ).centred_on(design, bank)
    level = partial(Levels.fit, similarity=similarity, spread=bank.spread, similar_share=config.similar_share)
    levels = level(bank, blend.score_design(design, bank.items).values)
    schemes: list[tuple[LeftOut, _ExpertOutputs]] = [("courses", new_courses), ("questions", new_questions)]
    validations = [
        _out_of_fold(name, seen, by_courses, level) for name, seen in schemes if seen.folds.max() >= 0
    ]
    held_out = {one.left_out: (one.rows, one.scores) for one in validations if one.scores is not None}
    training = {"weights": dict(zip(EXPERTS[:SHARED], weights[-1].tolist(), strict=False))}
    return FittedScorer(
        blend,
        levels,
        validations,
        training=training | {"encoded_parts": reader.encoded_parts},
        held_out=held_out,
    )


def _for_unseen_course(new_courses: _ExpertOutputs, config: BlendConfig) -> np.ndarray:
    """Weights for a course that was not there at fitting, and so has no like questions."""
    outputs, labels, groups, weights = new_courses.evidence(new_courses.bank.labelled)
    present = np.arange(len(EXPERTS)) != LIKE_QUESTIONS
    return across_courses(outputs * present, labels, groups, weights, np.array(config.for_any_course().usual))


def _expert_outputs(
    design: DesignMatrix,
    bank: QuestionBank,
    folds: list[np.ndarray],
    learn: Callable[[QuestionBank], Experts],
    advance: Callable[[int], None],
) -> _ExpertOutputs:
    values, numbers = np.zeros((len(bank), len(EXPERTS))), np.full(len(bank), -1)
    for number, hidden in enumerate(folds):
        experts = learn(bank.hiding(hidden))
        # Centred over all the questions of their courses, as the final model's scores are.
        rows = np.flatnonzero(np.isin(bank.courses, bank.courses[hidden]))
        part, outputs = bank.take(rows), experts.outputs(design.take(rows), bank.courses[rows])
        outputs -= Centres.fit(part, outputs).of(part.items)
        values[hidden], numbers[hidden] = outputs[np.searchsorted(rows, hidden)], number
        advance(1)
    return _ExpertOutputs(bank, values, numbers)


def _out_of_fold(
    left_out: LeftOut,
    seen: _ExpertOutputs,
    weigh: Callable[[np.ndarray], np.ndarray],
    level: Callable[[QuestionBank, np.ndarray], Levels],
) -> OutOfFold:
    """Each fold's predictions, with weights and levels that were found without its labels as well."""
    bank = seen.bank
    predicted, scores, constant, level_sd = np.zeros((4, len(bank)))
    for number in range(seen.folds.max() + 1):
        hidden = np.flatnonzero(seen.folds == number)
        rest = bank.hiding(hidden)
        levels, level_sd[hidden] = level(rest, np.zeros(len(bank))).of([bank.items[row] for row in hidden])
        weights = weigh(rest.labelled)[bank.courses[hidden]]
        scores[hidden] = bank.spread * np.sum(seen.values[hidden] * weights, axis=1)
        predicted[hidden] = levels + scores[hidden]
        constant[hidden] = np.nanmean(rest.labels)
    rows = np.flatnonzero(seen.folds >= 0)
    return OutOfFold(
        left_out, rows, seen.folds[rows], predicted[rows], constant[rows], level_sd[rows], scores[rows]
    )


# How far evidence may move a weight from its usual one, in the order of EXPERTS.
_WEIGHT_SD = np.array([*[0.25] * SHARED, 0.4, 0.25])
# Courses differ, so a thousand questions of one course say little more about a new course than this many do.
_LABELS_A_CELL = 200


def across_courses(
    outputs: np.ndarray, labels: np.ndarray, cells: np.ndarray, weights: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """Weights for a course without labels, from left-out courses. The own experts keep their usual ones."""
    counts = (
        weights * np.minimum(1, _LABELS_A_CELL / np.bincount(cells, weights)[cells])
        if len(cells)
        else np.ones(0)
    )
    shared = _shrunk(outputs[:, :SHARED], labels, cells, usual[:SHARED], counts)
    return np.concatenate([shared, usual[SHARED:]])


def within_course(
    outputs: np.ndarray, labels: np.ndarray, cells: np.ndarray, weights: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """Weights for one course, from its left-out questions: near `across` until it has many."""
    return _shrunk(outputs, labels, cells, across, weights)


def _shrunk(
    outputs: np.ndarray, labels: np.ndarray, cells: np.ndarray, usual: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Least squares within cells, never negative, with a normal prior round `usual`."""
    if not len(labels):
        return usual
    root = np.sqrt(counts)
    inputs = root[:, None] * np.column_stack([centred(column, cells, counts) for column in outputs.T])
    targets = root * centred(labels, cells, counts)
    weights, noise = usual, 1.0
    for _ in range(2):  # The second pass knows how noisy the labels are.
        prior = np.diag(noise / _WEIGHT_SD[: len(usual)])
        weights = nnls(np.vstack([inputs, prior]), np.concatenate([targets, prior @ usual]))[0]
        noise = np.sqrt(
            (np.sum((inputs @ weights - targets) ** 2) + len(EXPERTS)) / (counts.sum() + len(EXPERTS))
        )
    return weights
