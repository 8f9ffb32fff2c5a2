"""Facility, difficulty, discrimination and discriminative efficiency, with 95% intervals.

Definitions are Moodle's. Difficulty is 1 - R of STAN's eq. 21, with partial credit.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markbook.measurement.histogram import sorted_covariance
from markbook.measurement.tally import Tally

Floats = NDArray[np.float64]

Z = 1.959963984540054
# A variance of shares below this is rounding noise.
CONSTANT = 1e-12


@np.errstate(invalid="ignore", divide="ignore")
def classical_statistics(tally: Tally) -> pl.DataFrame:
    """A row a question; what is undefined is null."""
    sums, n = tally.sums, tally.overall("n")
    facility = tally.overall("x") / n
    variance = np.maximum(tally.overall("xx") / n - facility**2, 0)
    low, high = _facility_interval(facility, variance, n)

    pairs = sums["paired_n"]
    mean_x, mean_r = sums["paired_x"] / pairs, sums["paired_r"] / pairs
    var_x, var_r = sums["paired_xx"] / pairs - mean_x**2, sums["paired_rr"] / pairs - mean_r**2
    spread = np.where((var_x > CONSTANT) & (var_r > CONSTANT), np.sqrt(var_x * var_r), np.nan)
    correlation = np.clip((sums["paired_xr"] / pairs - mean_x * mean_r) / spread, -1, 1)
    correlation[np.abs(correlation) < 1e-12] = 0  # noise must not raise the flag for a negative value
    ceiling = sorted_covariance(tally.shares, tally.rests, tally.questions) / spread
    r_low, r_high = correlation_interval(correlation, pairs)

    why_not = np.select(
        [n == 0, n == 1, variance <= CONSTANT, pairs < 2, var_x <= CONSTANT, var_r <= CONSTANT], range(6), -1
    )
    reasons = [
        "Nobody has a mark on this question.",
        "Only one student has a mark on this question.",
        "Every student got the same mark on this question.",
        "Its students have no marks on other questions to compare with.",
        "Every student with marks on other questions got the same mark on this one.",
        "Its students all have the same result on the other questions.",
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
            "discrimination_reason": pl.Series([*reasons, None]).gather(why_not),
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
