"""The policy that bounds the share of wrong automatic marks, at 90% confidence, from a random sample.

Marks that come all at once take an exact binomial test. Marks that are retested as they come in would pass that by
luck sooner or later, so they take a test that holds at every moment together: a mixture of likelihood ratios, which
by Ville's inequality ever reaches 1 / r with a chance of at most r.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtri, logsumexp, xlog1py, xlogy

from markbook.grading.acceptance.policy import RISK, Acceptance, Errors, Tests, error_curve
from markbook.grading.acceptance.selection import SampleAndDoubtful, SelectionStrategy

FEWEST_MARKS = 3  # on a question, before the errors on the other questions are taken to speak for it
# Many thresholds are tried, and one may pass by luck, so each is tested more strictly. In simulations this keeps
# the risk of the whole search under RISK. A run with no error at all is a single test, and needs no allowance.
_RISK_OF_EACH = 0.07
# The error rates that the mixture bets on, as shares of the rate that it tests, and its stake on each.
_RIVALS, _STAKES = np.array([[0.0, 0.2, 0.4, 0.6], [0.25, 0.3, 0.3, 0.15]])
# It allows for the many thresholds too, and for the luck of the marks that are left. benchmarks/stopping.py checks it.
_RISK_OF_EACH_RETESTED = 0.03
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
        more = self._more_marks(*error_curve(confidence, wrong)[1:])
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
        passes = self._passes(errors, counts, self.max_error)
        thresholds, counts, errors = (row[passes][::-1] for row in (thresholds, counts, errors.astype(int)))
        rows = (row.tolist() for row in (thresholds, counts, errors, self._limits(errors, counts)))
        return [
            Acceptance(threshold, len(wrong), passed, missed, 0, limit, FEWEST_MARKS, FEWEST_MARKS + 1)
            for threshold, passed, missed, limit in zip(*rows, strict=True)
        ]

    def _passes(self, errors: np.ndarray, counts: np.ndarray, rate: np.ndarray | float) -> np.ndarray:
        """Whether so few errors rule out this rate of them."""
        if not self.is_retested or self.max_error <= 0:
            return bdtr(errors, counts, rate) <= _risk(errors)
        rate, rivals = np.asarray(rate), _RIVALS[:, None]
        right = counts - errors
        ratios = xlogy(errors, rivals) + xlog1py(right, -rivals * rate) - xlog1py(right, -rate)
        return logsumexp(ratios, axis=0, b=_STAKES[:, None]) >= -np.log(_RISK_OF_EACH_RETESTED)

    def _limits(self, errors: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The lowest rate that is ruled out, for marks that rule out `max_error`."""
        if not self.is_retested:
            return bdtri(errors, counts, _risk(errors))
        low, high = np.zeros(len(counts)), np.full(len(counts), self.max_error)
        for _ in range(16 if len(counts) else 0):
            passes = self._passes(errors, counts, middle := (low + high) / 2)
            low, high = np.where(passes, low, middle), np.where(passes, middle, high)
        return high

    def _more_marks(self, counts: np.ndarray, errors: np.ndarray) -> int:
        """How many more marks would pass the test, if the surest marks keep the error rate seen so far."""
        if (max_error := self.max_error) <= 0:
            return 0
        checked = int(counts[-1]) if len(counts) else 0
        # With little to go by: the surer half, wrong at a quarter of the rate allowed.
        plans = [(0.5, max_error / 4)] if checked * max_error < 3 else []
        for share in (0.2, 0.35, 0.5, 0.7, 1.0) if checked else ():
            at = np.searchsorted(counts, share * checked)
            plans.append((counts[at] / checked, (errors[at] + 0.25) / (counts[at] + 1)))
        sizes = np.unique(np.geomspace(1, _MOST_TO_ASK_FOR, 600).round().astype(int))
        needs = []
        for share, rate in plans:
            enough = np.flatnonzero(self._passes(np.round(rate * sizes), sizes, max_error))
            if rate < 0.8 * max_error and enough.size:
                needs.append(int(np.ceil(sizes[enough[0]] / share)) - checked)
        # Where no rate seen so far would pass, the model needs to learn more, and twice the marks is the next try.
        fallback = max(checked, 45)
        return max(10, min(needs)) if needs and (not checked or min(needs) < 4 * fallback) else fallback


def upper_limit(passed: int, wrong: int) -> float | None:
    """Clopper and Pearson's upper limit on the share wrong."""
    if not passed:
        return None
    return 1.0 if wrong == passed else float(bdtri(wrong, passed, _risk(wrong)))


def _risk(errors: np.ndarray | int) -> np.ndarray:
    return np.where(errors, _RISK_OF_EACH, RISK)
