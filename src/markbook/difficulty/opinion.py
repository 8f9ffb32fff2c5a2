"""Another source's guess at difficulty, weighed by how it does on the labels. It never becomes a label.

Within a course and type, and in standard deviations of the labels,

    label - prediction = slope x opinion + discount x prediction

is a Bayesian regression under three accounts of the opinion: useless, useful, or running the other way.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from markbook.difficulty.bank import QuestionBank, centred
from markbook.difficulty.levels import BETWEEN_COURSES
from markbook.difficulty.model import DifficultyModel, Forecast
from markbook.difficulty.validation import rank_within
from markbook.notices import Phrase, Plural

# Each account's chance before any label, and its slope's mean and standard deviation.
_ACCOUNTS = ((0.25, 0.0, 1e-3), (0.7, 0.5, 0.3), (0.05, -0.5, 0.3))
# A useful opinion repeats some of what the text says.
_DISCOUNT, _DISCOUNT_SD = -0.2, 0.4
# The standard deviation of opinions from 0 to 1, until a few show otherwise.
_USUAL_SD = 0.15
_FURTHEST = 4.0  # Standard deviations: one mistyped opinion must not undo the rest.
# A course with fewer labels is predicted as a new course, where the text alone does less well.
_OWN_LABELS = 8
MIN_TESTED = 10


@dataclass(frozen=True)
class DifficultyOpinions:
    """`values` has an entry a question, NaN where there is none. `judge` is the judge's summary, if one was asked."""

    source: str
    values: np.ndarray
    judge: dict[str, Any] | None = None


@dataclass(frozen=True)
class OpinionWeight:
    """`explained` is the variance of the labels that the opinion accounts for, and the text does not."""

    slope: float
    discount: float
    explained: float

    @classmethod
    def fit(
        cls, bank: QuestionBank, predicted: np.ndarray, opinion: np.ndarray, spread: float
    ) -> "OpinionWeight":
        """`predicted` must not have learnt from its row's label. `opinion` is standardised, or NaN."""
        rows = bank.labelled[~np.isnan(opinion[bank.labelled])]
        weights, cells = bank.weights[rows], bank.cells[rows]
        errors, *columns = (
            np.sqrt(weights) * centred(values[rows], cells, weights)
            for values in ((bank.labels - predicted) / spread, opinion, predicted / spread)
        )
        inputs, freedom = np.column_stack(columns), len(rows) - len(np.unique(cells))
        best, left = np.zeros(2), errors @ errors
        for _ in range(2):  # The second pass knows how noisy the labels are.
            noise = (left + 5) / (freedom + 5)
            evidence, means = [], []
            for chance, slope, slope_sd in _ACCOUNTS:
                start, precision = np.array([slope, _DISCOUNT]), np.diag([slope_sd**-2, _DISCOUNT_SD**-2])
                gaps, after = errors - inputs @ start, precision + inputs.T @ inputs / noise
                pull = inputs.T @ gaps / noise
                step = np.linalg.solve(after, pull)
                fit = (
                    gaps @ gaps / noise
                    - pull @ step
                    + np.log(np.linalg.det(after) / np.linalg.det(precision))
                )
                evidence.append(np.log(chance) - fit / 2)
                means.append((start + step) * bool(slope))
            best = softmax(evidence) @ np.array(means)
            left = np.sum((errors - inputs @ best) ** 2)
        explained = max(errors @ errors - left - 2 * noise, 0) / (weights.sum() + MIN_TESTED)
        return cls(float(best[0]), float(max(best[1], -1)), explained * spread**2)


def with_opinion(
    model: DifficultyModel,
    bank: QuestionBank,
    forecast: Forecast,
    as_new_course: np.ndarray,
    opinion: np.ndarray,
) -> tuple[Forecast, float]:
    """The forecast of every row of the bank, moved by the opinions, and their mean weight.

    `as_new_course` has predictions for the labelled rows that were made without their courses' labels.
    """
    given = ~np.isnan(opinion)
    if not given.any():
        return forecast, 0.0
    standard = _standardised(model, bank, forecast.predicted, opinion)
    known, new = (
        OpinionWeight.fit(bank, predicted, standard, model.spread)
        for predicted in (forecast.predicted, as_new_course)
    )
    is_new = bank.label_counts[bank.courses] < _OWN_LABELS
    slope, discount, explained = (
        given * np.where(is_new, getattr(new, name), getattr(known, name))
        for name in ("slope", "discount", "explained")
    )
    shift = slope * model.spread * np.nan_to_num(standard)
    moved = forecast.predicted + shift + discount * centred(forecast.predicted, bank.cells)
    predicted = np.clip(moved, *model.scale)
    narrower = np.sqrt(np.maximum(1 - explained / np.maximum(forecast.sd, 1e-12) ** 2, 0.25))
    # An end that the scale had cut short is found again from the standard deviation.
    low, high = (
        np.clip(
            predicted
            + narrower * np.where(end == edge, side * 1.2816 * forecast.sd, end - forecast.predicted),
            *model.scale,
        )
        for end, edge, side in zip((forecast.low, forecast.high), model.scale, (-1, 1), strict=True)
    )
    low, high = np.where(given, low, forecast.low), np.where(given, high, forecast.high)
    drivers = {name: (1 + discount) * values for name, values in forecast.drivers.items()} | {
        "opinion": shift
    }
    return Forecast(predicted, low, high, drivers, narrower * forecast.sd), float(slope[given].mean())


def are_shares(opinion: np.ndarray, scale: tuple[float, float]) -> bool:
    """Whether the opinions seem to be on the labels' own scale, from 0 to 1."""
    return scale == (0, 1) and bool(np.nanmin(opinion) >= 0 and np.nanmax(opinion) <= 1)


def _standardised(
    model: DifficultyModel, bank: QuestionBank, predicted: np.ndarray, opinion: np.ndarray
) -> np.ndarray:
    """Each opinion's distance from the one that goes with its course's level."""
    given = ~np.isnan(opinion)
    shares = are_shares(opinion, model.scale)
    low, middle, high = np.quantile(opinion[given], [0.05, 0.5, 0.95], method="nearest")
    if high > low:
        opinion = np.clip(opinion, middle - 2 * (high - low), middle + 2 * (high - low))
    values, cells = opinion[given], bank.cells[given]
    usual = _USUAL_SD**2 if shares else values.var()
    sd = np.sqrt(
        (np.sum(centred(values, cells) ** 2) + 2 * usual) / (len(values) - len(np.unique(cells)) + 2)
    )
    weights = np.where(given & ~np.isnan(bank.labels), bank.weights, 0)
    totals = weights * np.nan_to_num(opinion)
    if weights.any():
        centre = totals.sum() / weights.sum()
    elif shares and model.is_prior and not len(bank.labelled):
        centre = predicted.mean()  # Nothing else speaks of the level, so the opinion may.
    else:
        centre = values.mean()
    leaning = BETWEEN_COURSES**-2
    centres = (np.bincount(bank.cells, totals) + leaning * centre) / (
        np.bincount(bank.cells, weights) + leaning
    )
    return np.clip((opinion - centres[bank.cells]) / (sd or 1), -_FURTHEST, _FURTHEST)


def describe_opinion(bank: QuestionBank, opinion: np.ndarray, weight: float) -> dict[str, Any]:
    """Its agreement with the labels. `weight` is the slope: 0 is ignored, and 1 is taken as the truth."""
    rows = bank.labelled[~np.isnan(opinion[bank.labelled])]
    rank, error = np.nan, np.nan
    if len(rows) >= MIN_TESTED:
        rank, error = rank_within(bank.labels[rows], opinion[rows], bank.cells[rows])
    low, high = np.clip([rank - 1.96 * error, rank + 1.96 * error], -1, 1)
    if not len(rows):
        verdict = Phrase("The opinion rests on no labels: no question has both an opinion and a difficulty.")
    elif np.isnan(rank):
        template = Plural(
            "The opinion rests on too few labels to test it ({number:,} question with both).",
            "The opinion rests on too few labels to test it ({number:,} questions with both).",
        )
        verdict = Phrase(template, number=len(rows))
    else:
        meaning = Phrase(
            "It counts as evidence."
            if low > 0
            else "It runs the other way, and is read so."
            if high < 0
            else "That cannot be told from a guess."
        )
        verdict = Phrase(
            "On {tested:,} labelled questions, the opinion's rank correlation with the labels is "
            "{rank:.2f} ({low:.2f} to {high:.2f}). {meaning}",
            tested=len(rows),
            rank=rank,
            low=low,
            high=high,
            meaning=meaning,
        )
    return {
        "questions": int(np.sum(~np.isnan(opinion))),
        "tested": len(rows),
        "spearman": rank,
        "spearman_low": low,
        "spearman_high": high,
        "weight": weight,
        "has_skill": bool(low > 0 or high < 0),
        "verdict": verdict,
    }
