"""Cross-validation: which labels to hide, the skill shown on them, and 80% intervals from their errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import ndtri

from markbook.difficulty.bank import Item, QuestionBank, centred, rows_by, true_variance
from markbook.metrics import rmse, spearman
from markbook.notices import Phrase, Plural, sentences
from markbook.text.cleaning import fold

LeftOut = Literal["courses", "questions"]
# A course with fewer labels says too little about how a model does there.
MIN_COURSE_LABELS = 10


@dataclass(frozen=True)
class OutOfFold:
    """Predictions for `rows`, each made without its own label or any other of its fold."""

    left_out: LeftOut
    rows: np.ndarray
    folds: np.ndarray
    predicted: np.ndarray
    constant: np.ndarray  # The mean of the labels that were not hidden.
    level_sd: np.ndarray
    scores: np.ndarray | None = None  # The predictions less their levels.


def course_folds(bank: QuestionBank, most: int, *, remaining: int = MIN_COURSE_LABELS) -> list[np.ndarray]:
    """Labelled rows, by course; courses share a fold if there are more than `most`.

    A fold is kept only if it leaves `remaining` labels to learn from.
    """
    courses = [bank.labelled[rows] for _, rows in rows_by(bank.courses[bank.labelled])]
    courses = sorted((rows for rows in courses if len(rows) >= MIN_COURSE_LABELS), key=len, reverse=True)
    folds = [np.sort(np.concatenate(courses[start::most])) for start in range(min(most, len(courses)))]
    return [rows for rows in folds if len(bank.labelled) - len(rows) >= remaining]


def question_folds(
    bank: QuestionBank, count: int, seed: int, rows: np.ndarray | None = None
) -> list[np.ndarray]:
    """The labelled rows (or `rows`) dealt into at most `count` folds, each course spread evenly."""
    rows = bank.labelled if rows is None else rows
    groups = stem_groups(bank, rows)
    firsts = np.unique(groups, return_index=True)[1]
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    fold_of = np.empty(len(firsts), dtype=np.intp)
    fold_of[np.lexsort((shuffled, bank.cells[rows[firsts]]))] = np.arange(len(firsts)) % count
    return [rows[positions] for _, positions in rows_by(fold_of[groups])]


def stem_groups(bank: QuestionBank, rows: np.ndarray) -> np.ndarray:
    """A number for each row, shared by rows that ask the same thing."""
    stems = [fold(bank.items[row].stem) for row in rows]
    if 2 * len(set(stems)) < len(stems):  # Mostly "Which is true?": there the options are the question.
        stems = [f"{stem}\n{fold(bank.items[row].key)}" for stem, row in zip(stems, rows, strict=True)]
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(stem, len(numbers)) for stem in stems], dtype=np.intp)


# Past this many questions, a course counts no more than another.
_FULL_GROUP = 100
# A lower rank correlation puts barely 53% of pairs in the right order, however surely it is above 0.
_USEFUL_RANK = 0.1


def comparable(bank: QuestionBank, rows: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """A number for each of `rows`, shared by the rows of one course, type and fold.

    Ranking across these groups would credit a model for telling courses apart, or blame it for folds.
    """
    return np.unique(bank.cells[rows] * (folds.max() + 1) + folds, return_inverse=True)[1]


def rank_within(truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The mean Spearman correlation within groups, and its standard error. Giving no order scores 0."""
    found = [
        (np.nan_to_num(spearman(truth[rows], predicted[rows])), len(rows) - 1)
        for _, rows in rows_by(groups)
        if np.ptp(truth[rows]) > 0
    ]
    if not found:
        return np.nan, np.nan
    values, freedom = np.array(found).T
    weights = np.minimum(freedom, _FULL_GROUP) / np.minimum(freedom, _FULL_GROUP).sum()
    mean = weights @ values
    by_chance, between_groups = weights**2 @ ((1 - mean**2) / freedom), weights**2 @ (values - mean) ** 2
    return float(mean), float(np.sqrt(max(by_chance, between_groups)))


def measure(bank: QuestionBank, out_of_fold: OutOfFold) -> dict[str, Any]:
    truth, groups = bank.labels[out_of_fold.rows], comparable(bank, out_of_fold.rows, out_of_fold.folds)
    rank, error = rank_within(truth, out_of_fold.predicted, groups)
    # Among left-out questions, the constant to beat knows each course's own mean.
    constant = out_of_fold.constant if out_of_fold.left_out == "courses" else _course_means(bank, out_of_fold)
    figures = {
        "left_out": out_of_fold.left_out,
        "questions": len(truth),
        "courses": len(np.unique(bank.courses[out_of_fold.rows])),
        "rmse": rmse(truth, out_of_fold.predicted),
        "constant_rmse": rmse(truth, constant),
        "spearman": rank,
        "spearman_low": np.clip(rank - 1.96 * error, -1, 1),
        "spearman_high": np.clip(rank + 1.96 * error, -1, 1),
    }
    plain: dict[str, Any] = {
        name: (None if np.isnan(value) else float(value)) if isinstance(value, float) else value
        for name, value in figures.items()
    }
    return plain | {"has_skill": bool(rank - 1.96 * error > 0 and rank >= _USEFUL_RANK)}


def _course_means(bank: QuestionBank, out_of_fold: OutOfFold) -> np.ndarray:
    means = out_of_fold.constant.copy()
    for _, places in rows_by(out_of_fold.folds):
        known = np.setdiff1d(bank.labelled, out_of_fold.rows[places])
        size, courses = len(bank.course_names), bank.courses[out_of_fold.rows[places]]
        counts = np.bincount(bank.courses[known], minlength=size)[courses]
        totals = np.bincount(bank.courses[known], bank.labels[known], minlength=size)[courses]
        means[places] = np.where(counts > 0, totals / np.maximum(counts, 1), means[places])
    return means


def verdict_on(figures: dict[str, Any]) -> str:
    """What `measure`'s figures mean."""
    if figures["left_out"] == "courses":
        tried = Phrase(Plural("{number:,} question", "{number:,} questions"), number=figures["questions"])
        template = Plural(
            "On {number:,} left-out course ({questions})", "On {number:,} left-out courses ({questions})"
        )
        where = Phrase(template, number=figures["courses"], questions=tried)
    else:
        template = Plural(
            "On {number:,} question left out of the labelled courses",
            "On {number:,} questions left out of the labelled courses",
        )
        where = Phrase(template, number=figures["questions"])
    if figures["spearman"] is None:
        return Phrase(
            "{where}: RMSE {rmse:.3g} against the constant's {constant_rmse:.3g}. "
            "There are too few to show any skill at ranking.",
            where=where,
            **figures,
        )
    found = Phrase(
        "{where}: rank correlation {spearman:.2f} ({spearman_low:.2f} to {spearman_high:.2f}), "
        "RMSE {rmse:.3g} against the constant's {constant_rmse:.3g}.",
        where=where,
        **figures,
    )
    if figures["spearman_low"] <= 0:
        return sentences([found, Phrase("It shows no skill there: its order cannot be told from a guess.")])
    if figures["spearman"] < _USEFUL_RANK:
        return sentences(
            [found, Phrase("It shows no skill of any use there: its order is hardly better than a guess.")]
        )
    strength = Phrase(
        "Its skill at ranking is weak."
        if figures["spearman"] < 0.3
        else "Its skill at ranking is moderate."
        if figures["spearman"] < 0.6
        else "Its skill at ranking is strong."
    )
    is_closer = figures["rmse"] < figures["constant_rmse"]
    return sentences(
        [found, strength, None if is_closer else Phrase("Its values are no closer than the constant.")]
    )


COVERAGE = 0.8
# With this many left-out questions, a course's own errors are a better guide than those of other courses.
MIN_OWN_ERRORS = 40
_POINTS = (np.arange(50) + 0.5) / 50


@dataclass(frozen=True)
class PredictionIntervals:
    """`errors` holds quantiles of the error within a course: a row for each of `courses`, then one more.

    `stretch` is how much further off the levels of left-out courses were than their standard deviations had allowed.
    """

    courses: list[str]
    errors: np.ndarray
    stretch: float

    @classmethod
    def fit(cls, bank: QuestionBank, validations: Sequence[OutOfFold]) -> "PredictionIntervals":
        by_name = {out_of_fold.left_out: out_of_fold for out_of_fold in validations}
        own = {}
        if out_of_fold := by_name.get("questions"):
            errors = bank.labels[out_of_fold.rows] - out_of_fold.predicted
            for course, places in rows_by(bank.courses[out_of_fold.rows]):
                if len(places) >= MIN_OWN_ERRORS:
                    own[bank.course_names[course]] = _quantiles(
                        bank, out_of_fold.rows[places], errors[places], bank.courses
                    )
        if out_of_fold := by_name.get("courses"):
            errors = bank.labels[out_of_fold.rows] - out_of_fold.predicted
            others, stretch = (
                _quantiles(bank, out_of_fold.rows, errors, bank.cells),
                _stretch(bank, out_of_fold, errors),
            )
        else:  # Nothing shows that the model carries over to another course, so no skill is assumed there.
            others, stretch = _quantiles(bank, bank.labelled, bank.labels[bank.labelled], bank.cells), 1.0
            if len(bank.labelled) < MIN_OWN_ERRORS or not others.any():
                others = bank.spread * ndtri(_POINTS) * (1 + 2 / len(bank.labelled))
        return cls(list(own), np.array([*own.values(), others]), stretch)

    def around(self, items: Sequence[Item], level_sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far below (negative) and above its prediction each item's interval ends."""
        places = {name: place for place, name in enumerate(self.courses)}
        courses = [places.get(item.course, -1) for item in items]
        kinds, kind_of = np.unique(np.column_stack([courses, level_sd]), axis=0, return_inverse=True)
        tail = (1 - COVERAGE) / 2
        ends = np.zeros((len(kinds), 2))
        for number, (course, unsure) in enumerate(kinds):
            errors = np.add.outer(self.errors[int(course)], self.stretch * unsure * ndtri(_POINTS))
            ends[number] = np.quantile(errors, [tail, 1 - tail])
        return np.minimum(ends[kind_of, 0], 0), np.maximum(ends[kind_of, 1], 0)


def _quantiles(bank: QuestionBank, rows: np.ndarray, errors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Of the errors of `rows` round their group's mean, widened for the means used up and for a small sample."""
    cells, noise = groups[rows], bank.sampling_variance[rows]
    if (
        noise.any()
    ):  # The interval is for the true difficulty. Noise hides the errors' shape, but not their size.
        variance = true_variance(errors, cells, noise, bank.spread**2, strength=MIN_OWN_ERRORS)
        return ndtri(_POINTS) * np.sqrt(variance)
    freedom = max(len(errors) - len(np.unique(cells)), 1)
    return np.quantile(centred(errors, cells), _POINTS) * np.sqrt((len(errors) + 2) / freedom)


def _stretch(bank: QuestionBank, out_of_fold: OutOfFold, errors: np.ndarray) -> float:
    misses = [
        errors[places].mean() ** 2
        / (
            out_of_fold.level_sd[places].mean() ** 2
            + bank.spread**2 / bank.weights[out_of_fold.rows[places]].sum()
        )
        for _, places in rows_by(bank.cells[out_of_fold.rows])
    ]
    return float(np.sqrt((sum(misses) + 3) / (len(misses) + 3)))
