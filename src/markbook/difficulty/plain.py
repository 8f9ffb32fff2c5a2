"""The two baselines that any method must beat: the mean label, and a line on the length of the question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markbook.difficulty.bank import Bank, Item, centred
from markbook.difficulty.folds import course_folds, question_folds
from markbook.difficulty.levels import BETWEEN_COURSES, Levels
from markbook.difficulty.scorer import Fit, LeftOut, Scores, State, Trial


@dataclass(frozen=True)
class Line:
    slope: float
    mean_length: float

    def score(self, items: Sequence[Item]) -> Scores:
        values = self.slope * (_lengths(items) - self.mean_length)
        return Scores(values, {"amount to read": values})

    def state(self) -> State:
        return State({"slope": self.slope, "mean_length": self.mean_length}, {})


def restore(state: State) -> Line:
    return Line(float(state.config["slope"]), float(state.config["mean_length"]))


def fit(bank: Bank, method: str, seed: int) -> Fit:
    schemes: dict[LeftOut, list[np.ndarray]] = {
        "courses": course_folds(bank, 8),
        "questions": question_folds(bank, 4, seed),
    }
    trials = [_trial(bank, method, name, folds) for name, folds in schemes.items() if len(folds) > 1]
    return Fit(*_line(bank, method, bank.spread), trials)


def _line(bank: Bank, method: str, spread: float) -> tuple[Line, Levels]:
    known = bank.take(bank.labelled)
    lengths = _lengths(known.items)
    longer = centred(lengths, known.cells)
    slope = longer @ known.labels / (longer @ longer + 1e-9) if method == "length" else 0.0
    line = Line(float(slope), float(lengths.mean()))
    levels = Levels.flat([], known.labels.mean(), BETWEEN_COURSES * spread)
    return line, levels.taught(known, line.score(known.items).values, spread)


def _trial(bank: Bank, method: str, left_out: LeftOut, folds: list[np.ndarray]) -> Trial:
    parts = []
    for number, hidden in enumerate(folds):
        rest, items = bank.hiding(hidden), bank.take(hidden).items
        line, levels = _line(rest, method, bank.spread)
        level, doubt = levels.of(items)
        constant = np.full(len(hidden), np.nanmean(rest.labels))
        parts.append(
            (hidden, np.full(len(hidden), number), level + line.score(items).values, constant, doubt)
        )
    return Trial(left_out, *map(np.concatenate, zip(*parts, strict=True)))


def _lengths(items: Sequence[Item]) -> np.ndarray:
    return np.log1p([len(item.stem) for item in items])
