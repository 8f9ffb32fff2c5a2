"""The two baselines that any method must beat: the mean label, and a line on the length of the question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markbook.difficulty.bank import Item, QuestionBank, centred
from markbook.difficulty.levels import BETWEEN_COURSES, Levels
from markbook.difficulty.model import FittedScorer, ItemScores, ScorerState
from markbook.difficulty.validation import LeftOut, OutOfFold, course_folds, question_folds


@dataclass(frozen=True)
class LengthScorer:
    slope: float
    mean_length: float

    def score(self, items: Sequence[Item]) -> ItemScores:
        values = self.slope * (_lengths(items) - self.mean_length)
        return ItemScores(values, {"amount to read": values})

    def state(self) -> ScorerState:
        return ScorerState({"slope": self.slope, "mean_length": self.mean_length}, {})


def restore(state: ScorerState) -> LengthScorer:
    return LengthScorer(float(state.config["slope"]), float(state.config["mean_length"]))


def fit(bank: QuestionBank, method: str, seed: int) -> FittedScorer:
    schemes: dict[LeftOut, list[np.ndarray]] = {
        "courses": course_folds(bank, 8),
        "questions": question_folds(bank, 4, seed),
    }
    validations = [
        _out_of_fold(bank, method, name, folds) for name, folds in schemes.items() if len(folds) > 1
    ]
    return FittedScorer(*_line(bank, method, bank.spread), validations)


def _line(bank: QuestionBank, method: str, spread: float) -> tuple[LengthScorer, Levels]:
    known = bank.take(bank.labelled)
    lengths = _lengths(known.items)
    longer, weights = centred(lengths, known.cells, known.weights), known.weights
    slope = (
        weights * longer @ known.labels / (weights * longer @ longer + 1e-9) if method == "length" else 0.0
    )
    line = LengthScorer(float(slope), float(lengths.mean()))
    levels = Levels.flat([], np.average(known.labels, weights=weights), BETWEEN_COURSES * spread)
    return line, levels.updated(known, line.score(known.items).values, spread)


def _out_of_fold(bank: QuestionBank, method: str, left_out: LeftOut, folds: list[np.ndarray]) -> OutOfFold:
    parts = []
    for number, hidden in enumerate(folds):
        rest, items = bank.hiding(hidden), bank.take(hidden).items
        line, levels = _line(rest, method, bank.spread)
        level, level_sd = levels.of(items)
        constant = np.full(len(hidden), np.nanmean(rest.labels))
        parts.append(
            (hidden, np.full(len(hidden), number), level + line.score(items).values, constant, level_sd)
        )
    return OutOfFold(left_out, *map(np.concatenate, zip(*parts, strict=True)))


def _lengths(items: Sequence[Item]) -> np.ndarray:
    return np.log1p([len(item.stem) for item in items])
