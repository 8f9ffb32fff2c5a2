"""How well marks agree with the teacher's, as the summary and `evaluate grader` report it."""

from collections.abc import Callable

import numpy as np

from markbook.metrics.agreement import exact_agreement, qwk
from markbook.metrics.error import bias, mae, rmse
from markbook.metrics.intervals import bootstrap
from markbook.metrics.rank import pearson

# Each with whether it is taken of the marks on the step, or else of the continuous estimates.
MEASURES: dict[str, tuple[Callable[[np.ndarray, np.ndarray], float], bool]] = {
    "rmse": (rmse, False),
    "mae": (mae, False),
    "pearson": (pearson, False),
    "qwk": (qwk, True),
    "exact": (exact_agreement, True),
    "bias": (bias, False),
}


def agreement(truth: np.ndarray, estimates: np.ndarray, marks: np.ndarray) -> dict[str, float]:
    return {
        name: measure(truth, marks if on_step else estimates) for name, (measure, on_step) in MEASURES.items()
    }


def agreement_intervals(
    truth: np.ndarray, estimates: np.ndarray, marks: np.ndarray, seed: int
) -> dict[str, float]:
    """`agreement`, with `<name>_low` and `<name>_high`: the 95% interval from resampling answers."""
    figures: dict[str, float] = {}
    for name, (measure, on_step) in MEASURES.items():
        interval = bootstrap(measure, truth, marks if on_step else estimates, seed=seed)
        figures |= {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}
    return figures
