"""Sums over the marks that count, a question at a time: all that the statistics need of a log."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markbook.measurement.histogram import Histogram
from markbook.measurement.marks import IN_REVIEW, TEACHER
from markbook.measurement.sittings import Counted

# Students are put in this many bands of `rest` for the observed item curves.
BANDS = 20


class Tally:
    """`sums[name]` has an entry a question; x is the share earned, r the rest, s the score, t the total.

    Sums named `paired_` cover students with a mark on another question, and `complete_` those with all marks.
    """

    def __init__(self, questions: int) -> None:
        self.questions = questions
        self.sums: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(questions))
        self.counts: Counter[str] = Counter()
        self.shares, self.rests = Histogram(questions), Histogram(questions)
        # Students in the real part and shares earned in the imaginary: one pass over memory, not two.
        self.bands = np.zeros((questions, BANDS), complex)

    def add(self, counted: Counted) -> None:
        self.counts.update(counted.counts)
        marks = counted.marks
        question, x, r = _arrays(marks, "share", "rest")
        paired = np.isfinite(r)
        if not paired.all():
            alone = x[~paired]
            self._sum(question[~paired], alone_n=None, alone_x=alone, alone_xx=alone**2)
            question, x, r = question[paired], x[paired], r[paired]
        self._sum(
            question, paired_n=None, paired_x=x, paired_xx=x * x, paired_r=r, paired_rr=r * r, paired_xr=x * r
        )
        self.shares.add(question, x)
        self.rests.add(question, r)
        band = question * BANDS + np.clip(r * BANDS + 1e-9, 0, BANDS - 1).astype(np.intp)
        np.add.at(self.bands.reshape(-1), band, 1 + 1j * x)

        if marks["complete"].any():
            question, s, t = _arrays(marks.filter("complete"), "score", "total")
            self._sum(question, complete_n=None, complete_s=s, complete_ss=s * s, complete_st=s * t)
        if "marker" in marks.columns:
            question, marker = _arrays(marks.filter(pl.col("marker") != TEACHER), "marker")
            self._sum(question, machine=None, review_included=marker == IN_REVIEW)
            self._sum(*_arrays(marks.filter(pl.col("marker") != TEACHER, "complete")), complete_machine=None)
        if counted.in_review is not None:
            question, x = _arrays(counted.in_review, "share")
            self._sum(question, review_n=None, review_x=x)

    def overall(self, name: str) -> NDArray[np.float64]:
        """The sum `n`, `x` or `xx` over all marks that count."""
        return self.sums[f"paired_{name}"] + self.sums[f"alone_{name}"]

    def _sum(self, question: NDArray[np.intp], /, **terms: NDArray[Any] | None) -> None:
        for name, values in terms.items():
            self.sums[name] += np.bincount(question, values, self.questions)


def _arrays(marks: pl.DataFrame, *names: str) -> list[NDArray[Any]]:
    return [marks["question"].to_numpy().astype(np.intp), *(marks[name].to_numpy() for name in names)]
