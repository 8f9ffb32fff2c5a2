"""Classical test theory: each question's facility and discrimination, and each assessment's reliability.

Intervals are 95%. Definitions are Moodle's. Difficulty is 1 - R of STAN's eq. 21, with partial credit.
"""

import math
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markbook.measurement.aggregate import SufficientStatistics
from markbook.measurement.histogram import sorted_covariance
from markbook.notices import Phrase, on_command

Floats = NDArray[np.float64]

Z = 1.959963984540054
# A variance of shares below this is rounding noise.
CONSTANT = 1e-12

# Fewer complete students than this do not speak for a class in which most are incomplete.
_ENOUGH_COMPLETE = 10
_FIGURES = (
    *("mean_total", "sd_total", "machine_share"),
    *(name + end for name in ("alpha", "standard_error") for end in ("", "_low", "_high")),
)


@np.errstate(invalid="ignore", divide="ignore")
def classical_statistics(stats: SufficientStatistics) -> pl.DataFrame:
    """A row a question; what is undefined is null."""
    sums, n = stats.sums, stats.overall("n")
    facility = stats.overall("x") / n
    variance = np.maximum(stats.overall("xx") / n - facility**2, 0)
    low, high = _facility_interval(facility, variance, n)

    pairs = sums["paired_n"]
    mean_x, mean_r = sums["paired_x"] / pairs, sums["paired_r"] / pairs
    var_x, var_r = sums["paired_xx"] / pairs - mean_x**2, sums["paired_rr"] / pairs - mean_r**2
    spread = np.where((var_x > CONSTANT) & (var_r > CONSTANT), np.sqrt(var_x * var_r), np.nan)
    correlation = np.clip((sums["paired_xr"] / pairs - mean_x * mean_r) / spread, -1, 1)
    correlation[np.abs(correlation) < 1e-12] = 0  # noise must not raise the flag for a negative value
    ceiling = sorted_covariance(stats.shares, stats.rests, stats.questions) / spread
    r_low, r_high = correlation_interval(correlation, pairs)

    why_not = np.select(
        [n == 0, n == 1, variance <= CONSTANT, pairs < 2, var_x <= CONSTANT, var_r <= CONSTANT], range(6), -1
    )
    reasons = [
        Phrase("Nobody has a mark on this question."),
        Phrase("Only one student has a mark on this question."),
        Phrase("Every student got the same mark on this question."),
        Phrase("Its students have no marks on other questions to compare with."),
        Phrase("Every student with marks on other questions got the same mark on this one."),
        Phrase("Its students all have the same result on the other questions."),
    ]
    return pl.DataFrame(
        {
            "n": n.astype(np.int64),
            "facility": facility,
            "facility_low": low,
            "facility_high": high,
            "difficulty": 1 - facility,
            "sd": np.sqrt(np.where(variance > CONSTANT, variance, 0) * n / np.where(n > 1, n - 1, np.nan)),
            "discrimination": correlation,
            "discrimination_low": r_low,
            "discrimination_high": r_high,
            "efficiency": np.minimum(correlation / ceiling, 1),
            "efficiency_low": r_low / ceiling,
            "efficiency_high": np.minimum(r_high / ceiling, 1),
            "discrimination_reason": pl.Series([*on_command(reasons), None]).gather(why_not),
            "machine_share": sums["machine"] / n,
            "n_review": (sums["review_n"] + sums["review_included"]).astype(np.int64),
        }
    ).fill_nan(None)


def _facility_interval(mean: Floats, variance: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Wilson's interval, on as many right-or-wrong marks as would give the same precision.

    Two imagined right-or-wrong marks join the variance, so that a few equal part marks claim no certainty.
    """
    widest = mean * (1 - mean)
    size = np.where(widest > CONSTANT, n * widest * (n + 2) / (n * variance + 2 * widest), n)
    centre = (mean + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * np.sqrt(widest / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return np.clip(centre - half, 0, mean), np.clip(centre + half, mean, 1)


@np.errstate(invalid="ignore", divide="ignore")
def correlation_interval(correlation: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Fisher's z interval; undefined below four pairs."""
    centre, half = np.arctanh(correlation), Z / np.sqrt(np.where(n > 3, n - 3, np.nan))
    return np.tanh(centre - half), np.tanh(centre + half)


def reliability(stats: SufficientStatistics, assessments: pl.Series) -> list[dict[str, Any]]:
    """Cronbach's alpha and a total's standard error, from students with every mark, so that no gap counts as zero."""
    n = pl.col("n")
    sums = {name: stats.sums[f"complete_{name}"] for name in ("n", "s", "ss", "st", "machine")}
    tests = (
        pl.DataFrame({"assessment": assessments, "marks": stats.overall("n"), **sums})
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
        return {"reason": Phrase("It takes at least two questions.")}
    if n < 2 or n < min(_ENOUGH_COMPLETE, test["most"] / 2):
        return {"reason": Phrase("Too few students have a mark on every question.")}
    mean = test["total"] / n
    variance = (test["total_squared"] - n * mean**2) / (n - 1)
    if variance <= 1e-12 * max(1, mean**2):
        return {"mean_total": mean, "sd_total": 0.0, "reason": Phrase("Every student has the same total.")}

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
