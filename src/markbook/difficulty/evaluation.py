"""Cross-validation of whole methods on the user's labels, with intervals round each figure."""

from typing import Any

import numpy as np

from markbook.difficulty.bank import LabelError, QuestionBank, rows_by
from markbook.difficulty.fitting import Fitter
from markbook.difficulty.model import Forecast, scale_of
from markbook.difficulty.opinion import are_shares, with_opinion
from markbook.difficulty.validation import (
    COVERAGE,
    LeftOut,
    comparable,
    course_folds,
    question_folds,
    rank_within,
    stem_groups,
)
from markbook.metrics import bootstrap, mae, rmse
from markbook.notices import Notice

MIN_LABELS = 20
_ROUNDS = 300


def choose_folds(
    bank: QuestionBank, left_out: LeftOut | None, count: int | None, seed: int
) -> tuple[LeftOut, list[np.ndarray]]:
    """Without a choice, whole courses are left out if there are several."""
    labels = bank.labels[bank.labelled]
    if len(labels) < MIN_LABELS:
        template = "Evaluating needs {fewest} questions with a difficulty; there are {found}."
        raise LabelError(Notice("too_few_labels_to_evaluate", template, fewest=MIN_LABELS, found=len(labels)))
    if np.ptp(labels) == 0:
        template = "All {found:,} difficulties are equal, so there is nothing to evaluate."
        raise LabelError(Notice("labels_equal_to_evaluate", template, found=len(labels)))
    courses = course_folds(bank, count or 10)
    if left_out != "questions" and len(courses) > 1:
        return "courses", courses
    if left_out == "courses":
        template = "Leaving out courses needs two courses with at least 10 labelled questions each."
        raise LabelError(Notice("too_few_courses", template))
    questions = question_folds(bank, count or 5, seed)
    if len(questions) < 2:
        template = "The labelled questions are all the same question, so none can be left out."
        raise LabelError(Notice("one_labelled_question", template))
    return "questions", questions


def evaluate(
    fitter: Fitter, folds: list[np.ndarray], opinion: np.ndarray | None = None, name: str = "opinion"
) -> list[dict[str, Any]]:
    """The method's figures, and then its figures with the `opinion`, weighed without the hidden labels."""
    alone, both, every = [], [], np.arange(len(fitter.bank))
    for hidden in folds:
        model = fitter.fit(hidden)
        alone.append(_ends(fitter.forecast(model, hidden)))
        if opinion is not None:
            forecast, as_new = fitter.forecast(model, every), fitter.forecast(model, every, "courses")
            weighed, _ = with_opinion(model, fitter.bank.hiding(hidden), forecast, as_new.predicted, opinion)
            both.append(_ends(weighed)[:, hidden])
    found = _figures(fitter.method, fitter.bank, folds, alone, fitter.seed)
    return found + (
        _figures(f"{fitter.method}+{name}", fitter.bank, folds, both, fitter.seed) if both else []
    )


def evaluate_opinion(
    bank: QuestionBank, folds: list[np.ndarray], opinion: np.ndarray, name: str, seed: int
) -> list[dict[str, Any]]:
    """The opinion as it stands, with the mean label where it is missing.

    One on another scale is first given the mean and spread of the labels that are not hidden.
    """
    parts, tail = [], (1 - COVERAGE) / 2
    for hidden in folds:
        known = bank.hiding(hidden).labelled
        labels, values = bank.labels[known], opinion
        if not are_shares(opinion, scale_of(labels)):
            values = labels.mean() + (opinion - np.nanmean(opinion)) * labels.std() / (
                np.nanstd(opinion) or 1
            )
        values = np.where(np.isnan(values), labels.mean(), values)
        parts.append(
            np.add.outer([0, *np.quantile(labels - values[known], [tail, 1 - tail])], values[hidden])
        )
    return _figures(name, bank, folds, parts, seed)


def _ends(forecast: Forecast) -> np.ndarray:
    return np.array([forecast.predicted, forecast.low, forecast.high])


def _figures(
    method: str, bank: QuestionBank, folds: list[np.ndarray], forecasts: list[np.ndarray], seed: int
) -> list[dict[str, Any]]:
    """Over all courses (where `course` is None), then in each. Each fold has rows of predictions, lows and highs."""
    predicted, low, high = np.hstack(forecasts)
    rows = np.concatenate(folds)
    numbers = np.repeat(np.arange(len(folds)), [len(hidden) for hidden in folds])
    truth, stems = bank.labels[rows], stem_groups(bank, rows)
    groups = comparable(bank, rows, numbers)
    parts: list[tuple[str | None, np.ndarray]] = [(None, np.arange(len(rows)))]
    if len(np.unique(bank.courses[rows])) > 1:
        parts += [(bank.course_names[course], places) for course, places in rows_by(bank.courses[rows])]
    found = []
    for course, at in parts:
        figures: dict[str, Any] = {"method": method, "course": course, "n": len(at)}
        for name, metric in (("rmse", rmse), ("mae", mae)):
            interval = bootstrap(metric, truth[at], predicted[at], stems[at], rounds=_ROUNDS, seed=seed)
            figures |= dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
        rank, error = rank_within(truth[at], predicted[at], groups[at])
        ends = np.clip([rank - 1.96 * error, rank + 1.96 * error], -1, 1).tolist()
        figures |= {"spearman": rank, "spearman_low": ends[0], "spearman_high": ends[1]}
        found.append(figures | {"coverage": float(np.mean((low <= truth)[at] & (truth <= high)[at]))})
    return found
