"""How well a model did on labels that it had not seen, as figures and as a plain sentence."""

from typing import Any

import numpy as np

from markbook.difficulty.bank import Bank, rows_by
from markbook.difficulty.scorer import Trial
from markbook.metrics import rmse, spearman
from markbook.tables.wording import count

# Past this many questions, a course counts no more than another.
_FULL_GROUP = 100
# A lower rank correlation puts barely 53% of pairs in the right order, however surely it is above 0.
_USEFUL_RANK = 0.1


def comparable(bank: Bank, rows: np.ndarray, folds: np.ndarray) -> np.ndarray:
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


def measure(bank: Bank, trial: Trial) -> dict[str, Any]:
    truth, groups = bank.labels[trial.rows], comparable(bank, trial.rows, trial.folds)
    rank, error = rank_within(truth, trial.predicted, groups)
    # Among left-out questions, the constant to beat knows each course's own mean.
    constant = trial.constant if trial.left_out == "courses" else _course_means(bank, trial)
    figures = {
        "left_out": trial.left_out,
        "questions": len(truth),
        "courses": len(np.unique(bank.courses[trial.rows])),
        "rmse": rmse(truth, trial.predicted),
        "constant_rmse": rmse(truth, constant),
        "spearman": rank,
        "spearman_low": np.clip(rank - 1.96 * error, -1, 1),
        "spearman_high": np.clip(rank + 1.96 * error, -1, 1),
    }
    plain: dict[str, Any] = {
        name: (None if np.isnan(value) else float(value)) if isinstance(value, float) else value
        for name, value in figures.items()
    }
    return plain | {
        "has_skill": bool(rank - 1.96 * error > 0 and rank >= _USEFUL_RANK),
        "verdict": _verdict(plain),
    }


def _course_means(bank: Bank, trial: Trial) -> np.ndarray:
    means = trial.constant.copy()
    for _, places in rows_by(trial.folds):
        known = np.setdiff1d(bank.labelled, trial.rows[places])
        size, courses = len(bank.course_names), bank.courses[trial.rows[places]]
        counts = np.bincount(bank.courses[known], minlength=size)[courses]
        totals = np.bincount(bank.courses[known], bank.labels[known], minlength=size)[courses]
        means[places] = np.where(counts > 0, totals / np.maximum(counts, 1), means[places])
    return means


def _verdict(figures: dict[str, Any]) -> str:
    tried = count(figures["questions"], "question")
    if figures["left_out"] == "courses":
        where = f"On {count(figures['courses'], 'left-out course')} ({tried})"
    else:
        where = f"On {tried} left out of the labelled courses"
    error = f"RMSE {figures['rmse']:.3g} against the constant's {figures['constant_rmse']:.3g}"
    if figures["spearman"] is None:
        return f"{where}: {error}. There are too few to show any skill at ranking."
    rank = "rank correlation {spearman:.2f} ({spearman_low:.2f} to {spearman_high:.2f})".format(**figures)
    if figures["spearman_low"] <= 0:
        meaning = "It shows no skill there: its order cannot be told from a guess."
    elif figures["spearman"] < _USEFUL_RANK:
        meaning = "It shows no skill of any use there: its order is hardly better than a guess."
    else:
        strength = (
            "weak" if figures["spearman"] < 0.3 else "moderate" if figures["spearman"] < 0.6 else "strong"
        )
        meaning = f"Its skill at ranking is {strength}."
        if figures["rmse"] >= figures["constant_rmse"]:
            meaning += " Its values are no closer than the constant."
    return f"{where}: {rank}, {error}. {meaning}"
