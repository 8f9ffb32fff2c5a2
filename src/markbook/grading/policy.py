"""The review policy: how sure a mark must be to stand without the teacher."""

from dataclasses import dataclass
from numbers import Real
from typing import Protocol

import numpy as np

from markbook.errors import InputError

FEWEST_MARKS = 3  # on a question, before the errors on her other questions are taken to speak for it


@dataclass(frozen=True)
class Acceptance:
    threshold: float | None  # The least confidence of an automatic mark; None if no mark can be automatic.
    checked: int  # Her marks that the model was checked on.
    passed: int = 0  # Those at or above the threshold.
    wrong: int = 0  # Those of `passed` that the model got wrong.
    more_marks: int = 0  # A guess at how many more would give a threshold.
    bound: float | None = None  # An upper limit on the share wrong above the threshold.


class AcceptancePolicy(Protocol):
    """Decides between automatic and review."""

    @property
    def max_error(self) -> float: ...

    def fit(self, confidence: np.ndarray, wrong: np.ndarray) -> Acceptance:
        """From the model's confidence in marks that test it, and whether it was wrong on each."""
        ...


def error_curve(confidence: np.ndarray, wrong: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct confidence, highest first, with how many marks reach it and how many of those are wrong."""
    negated, place, counts = np.unique(-confidence, return_inverse=True, return_counts=True)
    errors = np.bincount(place, wrong, len(negated)).astype(int)
    return -negated, np.cumsum(counts), np.cumsum(errors)


def check_max_error(max_error: object) -> None:
    if not isinstance(max_error, Real) or not 0 <= float(max_error) <= 1:
        raise InputError(f"The maximum error is a share from 0 to 1, such as 0.05, not {max_error!r}.")
