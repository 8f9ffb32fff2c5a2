"""Cronbach's alpha and the standard error of a total, for each assessment."""

import math
from typing import Any

import polars as pl

from markbook.measurement.tally import Tally

# Fewer complete students than this do not speak for a class in which most are incomplete.
_ENOUGH_COMPLETE = 10
_FIGURES = (
    *("mean_total", "sd_total", "machine_share"),
    *(name + end for name in ("alpha", "standard_error") for end in ("", "_low", "_high")),
)


def reliability(tally: Tally, assessments: pl.Series) -> list[dict[str, Any]]:
    """Figures from the students who have a mark on every question, so that no gap counts as zero."""
    n = pl.col("n")
    sums = {name: tally.sums[f"complete_{name}"] for name in ("n", "s", "ss", "st", "machine")}
    tests = (
        pl.DataFrame({"assessment": assessments, "marks": tally.overall("n"), **sums})
        .filter(pl.col("marks") > 0)
        .group_by("assessment", maintain_order=True)
        .agg(
            questions=pl.len(),
            students=n.min(),
            most=pl.col("marks").max(),
            total=pl.col("s").sum(),
            total_squared=pl.col("st").sum(),
            item_variances=((pl.col("ss") - pl.col("s") ** 2 / n) / (n - 1)).sum(),
            machine_share=pl.col("machine").sum() / n.sum(),
        )
    )
    return [
        {
            "assessment": test["assessment"] or None,
            "questions": test["questions"],
            "complete_students": int(test["students"]),
            **dict.fromkeys(_FIGURES),
            "reason": None,
            **_figures(test),
        }
        for test in tests.iter_rows(named=True)
    ]


def _figures(test: dict[str, Any]) -> dict[str, Any]:
    n, questions = test["students"], test["questions"]
    if questions < 2:
        return {"reason": "It takes at least two questions."}
    if n < 2 or n < min(_ENOUGH_COMPLETE, test["most"] / 2):
        return {"reason": "Too few students have a mark on every question."}
    mean = test["total"] / n
    variance = (test["total_squared"] - n * mean**2) / (n - 1)
    if variance <= 1e-12 * max(1, mean**2):
        return {"mean_total": mean, "sd_total": 0.0, "reason": "Every student has the same total."}

    from scipy.special import chdtri, fdtri  # slow to import, and a sparse log never gets here

    alpha = min(1.0, questions / (questions - 1) * (1 - test["item_variances"] / variance))
    error = math.sqrt(variance * (1 - alpha))
    # Feldt's (1965) interval for alpha. The squared error is a residual mean square, hence chi-square.
    freedom = (n - 1) * (questions - 1)
    return {
        "mean_total": mean,
        "sd_total": math.sqrt(variance),
        "alpha": alpha,
        "alpha_low": 1 - (1 - alpha) * fdtri(n - 1, freedom, 0.975),
        "alpha_high": 1 - (1 - alpha) * fdtri(n - 1, freedom, 0.025),
        "standard_error": error,
        "standard_error_low": error * math.sqrt(freedom / chdtri(freedom, 0.025)),
        "standard_error_high": error * math.sqrt(freedom / chdtri(freedom, 0.975)),
        "machine_share": test["machine_share"],
    }
