"""The policy that bounds the share of wrong automatic marks, at 90% confidence, from a random sample."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtri

from markbook.grading.policy import Acceptance, error_curve

RISK = 0.1  # The bound holds at 90% confidence.
# Many thresholds are tried, and one may pass by luck, so each is tested more strictly. In simulations this keeps
# the risk of the whole search under RISK. A run with no error at all is a single test, and needs no allowance.
_RISK_OF_EACH = 0.07
_MOST_TO_ASK_FOR = 20_000


@dataclass(frozen=True)
class BoundPolicy:
    max_error: float

    def fit(self, confidence: np.ndarray, wrong: np.ndarray) -> Acceptance:
        """The lowest threshold at which the left-out marks bound the share wrong by `max_error`."""
        if self.max_error >= 1:
            return _accepted(0.0, len(wrong), len(wrong), int(wrong.sum()))
        thresholds, counts, errors = error_curve(confidence, wrong)
        passes = _passes(errors, counts, self.max_error)
        if not passes.any():
            return Acceptance(None, len(wrong), more_marks=_more_marks(counts, errors, self.max_error))
        last = np.flatnonzero(passes)[-1]
        return _accepted(float(thresholds[last]), len(wrong), int(counts[last]), int(errors[last]))


def upper_limit(passed: int, wrong: int) -> float | None:
    """Clopper and Pearson's upper limit on the share wrong."""
    if not passed:
        return None
    return 1.0 if wrong == passed else float(bdtri(wrong, passed, _risk(wrong)))


def _accepted(threshold: float, checked: int, passed: int, wrong: int) -> Acceptance:
    return Acceptance(threshold, checked, passed, wrong, bound=upper_limit(passed, wrong))


def _risk(errors: np.ndarray | int) -> np.ndarray:
    return np.where(errors, _RISK_OF_EACH, RISK)


def _passes(errors: np.ndarray, counts: np.ndarray, max_error: float) -> np.ndarray:
    return bdtr(errors, counts, max_error) <= _risk(errors)


def _more_marks(counts: np.ndarray, errors: np.ndarray, max_error: float) -> int:
    """How many more marks would pass the test, if her surest marks keep the error rate seen so far."""
    if max_error <= 0:
        return 0
    checked = int(counts[-1]) if len(counts) else 0
    # With little to go by: the surer half, wrong at a quarter of the rate allowed.
    plans = [(0.5, max_error / 4)] if checked * max_error < 3 else []
    for share in (0.2, 0.35, 0.5, 0.7, 1.0) if checked else ():
        at = np.searchsorted(counts, share * checked)
        plans.append((counts[at] / checked, (errors[at] + 0.25) / (counts[at] + 1)))
    sizes = np.arange(1, _MOST_TO_ASK_FOR)
    needs = []
    for share, rate in plans:
        enough = np.flatnonzero(_passes(np.round(rate * sizes), sizes, max_error))
        if rate < 0.8 * max_error and enough.size:
            needs.append(int(np.ceil(sizes[enough[0]] / share)) - checked)
    # Where no rate seen so far would pass, the model needs to learn more, and twice the marks is the next try.
    fallback = max(checked, 45)
    return max(10, min(needs)) if needs and (not checked or min(needs) < 4 * fallback) else fallback
