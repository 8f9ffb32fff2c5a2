"""How the totals of a test that has not been sat are likely to spread.

    variance = (1 - r) sum(s^2) + r sum(s)^2

where s is each question's standard deviation in marks, and r the usual correlation between two questions, from the
alphas of earlier tests by Spearman and Brown. The doubt about the mean is added, and a beta distribution takes it all.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc, betaincinv

from markbook.measurement.irt.likelihood import Floats
from markbook.measurement.item_pool import Z_80, ItemPool

_USUAL_CORRELATION, _USUAL_STUDENTS = 0.25, 20  # Before any test says otherwise, and what that is worth.
BANDS = 10


@dataclass(frozen=True)
class ExpectedTotals:
    """In marks. The mean has an 80% interval, and four students in five should lie between `low` and `high`."""

    marks: float
    mean: float
    mean_low: float
    mean_high: float
    low: float
    high: float
    bands: list[float]  # The share of the students in each tenth of the marks.


def expected_totals(test: ItemPool, sd: Floats, earlier: Sequence[Mapping[str, Any]]) -> ExpectedTotals:
    """`sd` is of each question's share, NaN where unknown. `earlier` is an analysis's `assessments`."""
    marks, (mean, low, high) = float(test.marks.sum()), test.expected_score()
    low, high = (mean if end is None else end for end in (low, high))
    widest, known = np.sqrt(test.difficulty * (1 - test.difficulty)), ~np.isnan(sd)
    # Part marks vary less than right or wrong. A new question is taken to be marked like the others.
    narrowing = min(1, (sd[known].sum() + 0.4) / (widest[known].sum() + 0.5))
    spreads, r = test.marks * np.where(known, sd, narrowing * widest), _correlation(earlier)
    variance = (1 - r) * spreads @ spreads + r * spreads.sum() ** 2 + ((high - low) / (2 * Z_80)) ** 2
    share = np.clip(mean / marks, 0.01, 0.99)
    size = np.clip(share * (1 - share) * marks**2 / max(variance, 1e-9) - 1, 0.5, 1000)
    shape = size * share, size * (1 - share)
    ends, bands = (
        marks * betaincinv(*shape, [0.1, 0.9]),
        np.diff(betainc(*shape, np.linspace(0, 1, BANDS + 1))),
    )
    return ExpectedTotals(marks, mean, low, high, ends[0], ends[1], bands.tolist())


def _correlation(tests: Sequence[Mapping[str, Any]]) -> float:
    found = [(_USUAL_CORRELATION, _USUAL_STUDENTS)] + [
        (alpha / (test["questions"] - (test["questions"] - 1) * alpha), test["complete_students"])
        for test in tests
        if (alpha := test["alpha"]) is not None
    ]
    values, weights = zip(*found, strict=True)
    return float(np.clip(np.average(values, weights=weights), 0, 1))
