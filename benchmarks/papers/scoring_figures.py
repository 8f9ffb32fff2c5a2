"""The scoring paper's figures, with their intervals, from the kept estimates."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from markbook.metrics import mae, mse, qwk
from papers.resampling import Figure, Sample
from papers.scoring_runs import Run, result, split_of
from papers.splits import QUESTION_FOLDS, UNSEEN_ANSWERS, UNSEEN_QUESTIONS

METRICS = {"MSE": mse, "MAE": mae, "QWK": qwk}
PARTS = (UNSEEN_ANSWERS, UNSEEN_QUESTIONS)


@dataclass(frozen=True)
class Figures:
    """Figures on the rows of the first `folds` folds together: their tests, or else their validation rows."""

    full: bool
    folds: int = QUESTION_FOLDS
    validation: bool = False

    def of(self, data: str, part: str, grader: str, metric: str) -> Figure:
        return _figure(self, data, part, grader, metric)

    def gain(self, data: str, part: str, grader: str, other: str, metric: str = "MAE") -> Figure:
        """By how many percent the error of `grader` is below that of `other`."""
        return self.of(data, part, grader, metric).percent_below(self.of(data, part, other, metric))

    def rows(self, data: str, part: str, grader: str) -> pl.DataFrame:
        """The rows of `part`, in one order for all graders, with their `share` and the grader's `estimate`."""
        folds = []
        for number in range(self.folds):
            found, prefix = result(Run(data, grader, number, self.full)), "validation_" * self.validation
            rows = split_of(data, number)[found[f"{prefix}rows"]]
            if self.validation:
                seen = np.arange(rows.height) < found["validation_seen"]
                rows = rows.with_columns(part=pl.Series(np.where(seen, *PARTS)))
            folds.append(rows.with_columns(estimate=pl.Series(found[f"{prefix}shares"])).filter(part=part))
        return pl.concat(folds).with_columns(share=pl.col("score") / pl.col("max_score"))


@cache
def _figure(figures: Figures, data: str, part: str, grader: str, metric: str) -> Figure:
    rows = figures.rows(data, part, grader)
    estimates = rows["estimate"].to_numpy()
    if metric == "QWK":  # Agreement is between marks, so an estimate goes to the nearest that was ever given.
        everything = split_of(data, 0)
        marks = np.unique(everything["score"] / everything["max_score"])
        estimates = marks[np.searchsorted((marks[1:] + marks[:-1]) / 2, estimates)]
    return Sample(f"{data} {part}", rows["share"], rows["question_id"]).figure(METRICS[metric], [estimates])
