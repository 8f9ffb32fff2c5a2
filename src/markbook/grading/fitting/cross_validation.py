"""Grading each fold with its marks hidden, and measuring the result beside an opinion alone."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from markbook.grading.acceptance.policy import AcceptancePolicy
from markbook.grading.fitting.config import GraderConfig
from markbook.grading.question import prepare
from markbook.grading.rules.settling import rule_on
from markbook.metrics import agreement_intervals, is_wrong
from markbook.notices import Notice, Phrase, Plural
from markbook.progress import progress
from markbook.tables.responses import Responses
from markbook.text.memos import memoising


def cross_validate(
    config: GraderConfig, responses: Responses, fold_of: np.ndarray, policy: AcceptancePolicy
) -> np.ndarray:
    """(row, estimate | mark | whether automatic). Each fold's marks are hidden, and it is graded as usual."""
    predicted = np.zeros((len(fold_of), 3))
    with progress(
        Phrase("Cross-validating the {method} method", method=config.method), fold_of.max() + 1
    ) as advance:
        for fold in range(fold_of.max() + 1):
            hidden = pl.lit(pl.Series(fold_of == fold))
            # Rows that were never marked play no part, and need not be read.
            state = (
                pl.when(hidden)
                .then(pl.lit("awaiting"))
                .when(pl.col("score").is_null())
                .then(pl.lit("not_shown"))
            )
            rows = responses.rows.with_columns(
                score=pl.when(~hidden).then("score"), state=state.otherwise("state")
            )
            masked = replace(responses, rows=rows)
            pipeline = config.unfitted or config.fit(masked)
            table = pipeline.mark(masked, policy, config.seed).all_columns()
            found = table.select("estimate", "mark", (pl.col("status") == "auto").cast(float)).to_numpy()
            predicted[fold_of == fold] = found[fold_of == fold]
            advance(1)
    return predicted


def opinion_alone(responses: Responses, is_written: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The opinion taken as the mark. Where it has none, a rule gives the mark, or else the question's mean does."""
    rows, predicted = responses.rows, means.copy()
    shares, missing = rows["opinion"].to_numpy().copy(), 0
    with memoising():
        for row in np.flatnonzero(is_written & np.isnan(shares)).tolist():
            question = responses.questions[rows["question"][row]]
            ruling = rule_on(question, prepare(question), prepare(question).key(rows["answer"][row]))
            shares[row], missing = ruling.share if ruling else np.nan, missing + (not ruling)
    if missing:
        template = Plural(
            "For the opinion alone, the question's mean stands in on {number:,} answer without one.",
            "For the opinion alone, the question's mean stands in on {number:,} answers without one.",
        )
        responses.table.notes.append(Notice("mean_for_opinion", template, number=missing))
    known = ~np.isnan(shares)
    predicted[known, :2] = (shares * rows["max_score"].to_numpy())[known, None]
    return predicted


def measure_marks(
    truth: np.ndarray, predicted: np.ndarray, maxima: np.ndarray, is_points: bool, seed: int
) -> dict[str, Any]:
    estimates, marks, automatic = predicted.T
    wrong, unit = is_wrong(marks / maxima, truth / maxima), 1.0 if is_points else maxima
    return {
        "n": len(truth),
        **agreement_intervals(truth / unit, estimates / unit, marks / unit, seed),
        "wrong": wrong.mean(),
        "automatic": automatic.mean(),
        "wrong_of_automatic": wrong[automatic > 0].mean() if automatic.any() else None,
    }
