"""The policy that bounds the share of wrong automatic marks, at 90% confidence, from a random sample."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtri

from markbook.grading.acceptance.policy import RISK, Acceptance, Errors, Tests, error_curve
from markbook.grading.acceptance.selection import SampleAndDoubtful, SelectionStrategy

FEWEST_MARKS = 3  # on a question, before the errors on the other questions are taken to speak for it
# Many thresholds are tried, and one may pass by luck, so each is tested more strictly. In simulations this keeps
# the risk of the whole search under RISK. A run with no error at all is a single test, and needs no allowance.
_RISK_OF_EACH = 0.07
_MOST_TO_ASK_FOR = 20_000


@dataclass(frozen=True)
class BoundPolicy:
    max_error: float
    is_retested: bool = False
    trust = "bound"

    def fit(self, confidence: np.ndarray, wrong: np.ndarray) -> Acceptance:
        """The lowest threshold at which the left-out marks bound the share wrong by `max_error`."""
        if passing := self._passing(confidence, wrong):
            return passing[0]
        more = _more_marks(*error_curve(confidence, wrong)[1:], self.max_error)
        return Acceptance(None, len(wrong), more_marks=more, fewest_marks=FEWEST_MARKS)

    def settle(self, tests: Tests, accepted: np.ndarray, others: Errors) -> tuple[Acceptance, Errors]:
        """The lowest of those thresholds at which the bound holds over all the automatic marks too, if any does."""
        order = np.argsort(accepted["confidence"])
        confidence, sizes = accepted["confidence"][order], accepted["size"][order].astype(np.int64)
        at_least = np.append(np.cumsum(sizes[::-1])[::-1], 0)
        choices = []
        for acceptance in self._passing(*tests):
            rows = int(at_least[np.searchsorted(confidence, acceptance.threshold or 0.0)])
            # Half an error is added: none seen is not none.
            rate = (acceptance.wrong + 0.5) / (acceptance.passed + 1)
            choices.append((acceptance, Errors.at_rate(rows, rate, acceptance.bound or 1.0)))
            if rows and ((choices[-1][1] + others).limit or 0.0) <= self.max_error:
                return choices[-1]
        return choices[0] if choices else (self.fit(*tests), Errors())

    def strategy(self, acceptance: Acceptance) -> SelectionStrategy:
        return SampleAndDoubtful(self.max_error, acceptance.threshold is not None, acceptance.more_marks)

    def _passing(self, confidence: np.ndarray, wrong: np.ndarray) -> list[Acceptance]:
        """The lowest threshold first."""
        if self.max_error >= 1:
            missed = int(wrong.sum())
            return [Acceptance(0.0, len(wrong), len(wrong), missed, bound=upper_limit(len(wrong), missed))]
        thresholds, counts, errors = error_curve(confidence, wrong)
        passes = _passes(errors, counts, self.max_error)
        return [
            Acceptance(
                threshold,
                len(wrong),
                passed,
                int(missed),
                0,
                upper_limit(passed, int(missed)),
                FEWEST_MARKS,
                FEWEST_MARKS + 1,
            )
            for threshold, passed, missed in zip(
                *(row[passes][::-1].tolist() for row in (thresholds, counts, errors)), strict=True
            )
        ]


def upper_limit(passed: int, wrong: int) -> float | None:
    """Clopper and Pearson's upper limit on the share wrong."""
    if not passed:
        return None
    return 1.0 if wrong == passed else float(bdtri(wrong, passed, _risk(wrong)))


def _risk(errors: np.ndarray | int) -> np.ndarray:
    return np.where(errors, _RISK_OF_EACH, RISK)


def _passes(errors: np.ndarray, counts: np.ndarray, max_error: float) -> np.ndarray:
    return bdtr(errors, counts, max_error) <= _risk(errors)


def _more_marks(counts: np.ndarray, errors: np.ndarray, max_error: float) -> int:
    """How many more marks would pass the test, if the surest marks keep the error rate seen so far."""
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
