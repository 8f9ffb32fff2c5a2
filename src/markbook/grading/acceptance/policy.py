"""What decides between automatic and review, and the errors of the marks that no model gave."""

from dataclasses import dataclass
from numbers import Real
from typing import Protocol

import numpy as np
from scipy.special import betaincinv

from markbook.errors import InputError
from markbook.grading.acceptance.selection import LeastSureFirst, SelectionStrategy
from markbook.notices import Notice

RISK = 0.1  # An upper limit holds at 90% confidence.

Tests = tuple[
    np.ndarray, np.ndarray
]  # The model's confidence in marks that test it, and whether it was wrong.


@dataclass(frozen=True)
class Errors:
    """How many of some automatic marks are wrong."""

    rows: float = 0
    expected: float = 0.0
    margin: float = 0.0  # From there to the upper limit.

    @staticmethod
    def at_rate(rows: float, rate: float, limit: float) -> "Errors":
        return Errors(rows, rows * rate, rows * max(0.0, limit - rate))

    def __add__(self, other: "Errors") -> "Errors":
        """The two are measured on different marks, so their margins add as independent errors do."""
        margin = float(np.hypot(self.margin, other.margin))
        return Errors(self.rows + other.rows, self.expected + other.expected, margin)

    @property
    def rate(self) -> float | None:
        return self.expected / self.rows if self.rows else None

    @property
    def limit(self) -> float | None:
        return min(1.0, (self.expected + self.margin) / self.rows) if self.rows else None


@dataclass(frozen=True)
class Disagreement:
    """A Beta distribution of the share of some kind of settled mark that the teacher would not give."""

    wrong: float
    right: float

    def after(self, tested: float, wrong: float) -> "Disagreement":
        return Disagreement(self.wrong + wrong, self.right + tested - wrong)

    @property
    def rate(self) -> float:
        return self.wrong / (self.wrong + self.right)

    def quantile(self, chance: float) -> float:
        return float(betaincinv(self.wrong, self.right, chance))

    def among(self, rows: int) -> Errors:
        return Errors.at_rate(rows, self.rate, self.quantile(1 - RISK))


# Before this teacher's own marks are seen. docs/measurements/marking.md has the rates in the training splits.
COPIES = Disagreement(0.5, 9.5)  # The same answer gets another mark the second time.
RULES = Disagreement(0.25, 49.75)  # The teacher overrules the key.
# The picture does not earn the credit that its text does. Not measured: it asks for 15 clean marks at 5% allowed.
SCANS = Disagreement(1, 4)


@dataclass(frozen=True)
class Acceptance:
    threshold: float | None  # The least confidence of an automatic mark; None if no mark can be automatic.
    checked: int  # The teacher's marks that the model was checked on.
    passed: int = 0  # Those at or above the threshold.
    wrong: int = 0  # Those of `passed` that the model got wrong.
    more_marks: int = 0  # A guess at how many more would give a threshold.
    bound: float | None = None  # An upper limit on the share of the model's marks above it that are wrong.
    fewest_marks: int = 0  # On a question, before the teacher's other questions are taken to speak for it.
    fewest_with_scheme: int = 0  # The same on a question that has a mark scheme.

    def marks_needed(self, has_scheme: bool) -> int:
        return max(self.fewest_marks, self.fewest_with_scheme * has_scheme)


class AcceptancePolicy(Protocol):
    """Decides between automatic and review: first from the teacher's marks, then with every answer in view."""

    @property
    def trust(self) -> str:
        """Its name, as `--trust` gives it."""
        ...

    @property
    def max_error(self) -> float: ...

    def fit(self, confidence: np.ndarray, wrong: np.ndarray) -> Acceptance:
        """The most that could be accepted, from the `Tests`."""
        ...

    def settle(self, tests: Tests, accepted: np.ndarray, others: Errors) -> tuple[Acceptance, Errors]:
        """What is accepted in the end, and its errors.

        `accepted` has the standings of the model's marks that `fit` let through. `others` are the errors of all
        the other automatic marks, for which the model's may have to make room.
        """
        ...

    def strategy(self, acceptance: Acceptance) -> SelectionStrategy:
        """The order of marking that serves this policy."""
        ...


class CheckEverything:
    """The teacher sees every answer that is not blank, or equal to one that has a mark."""

    trust, max_error = "none", 0.0

    def fit(self, confidence: np.ndarray, wrong: np.ndarray) -> Acceptance:
        return Acceptance(None, len(wrong))

    def settle(self, tests: Tests, accepted: np.ndarray, others: Errors) -> tuple[Acceptance, Errors]:
        return self.fit(*tests), Errors()

    def strategy(self, acceptance: Acceptance) -> SelectionStrategy:
        return LeastSureFirst()


def error_curve(
    confidence: np.ndarray, wrong: np.ndarray, sizes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct confidence, highest first, with how many marks reach it and how many of those are wrong."""
    negated, place = np.unique(-confidence, return_inverse=True)
    sizes = np.ones(len(confidence)) if sizes is None else sizes
    counts, errors = (
        np.bincount(place, weights, len(negated)).cumsum() for weights in (sizes, sizes * wrong)
    )
    return -negated, counts.astype(int), errors


def check_max_error(max_error: object) -> None:
    if not isinstance(max_error, Real) or not 0 <= float(max_error) <= 1:
        template = "The maximum error is a share from 0 to 1, such as 0.05, not {given!r}."
        raise InputError(Notice("bad_max_error", template, given=max_error))
