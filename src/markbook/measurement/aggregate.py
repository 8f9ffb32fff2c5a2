"""From a log of any size to sums for each question, in two passes: split it by student, then add up each part."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markbook.errors import InputError
from markbook.measurement.attempts import Attempt, CountedMarks, CountingRules, count_marks
from markbook.measurement.distractors import OptionSums
from markbook.measurement.histogram import Histogram
from markbook.measurement.log import IN_REVIEW, TEACHER, ResponseLog
from markbook.notices import Notice, Phrase, Remedy
from markbook.progress import progress
from markbook.tables.buckets import RowBuckets

# Students are put in this many bands of `rest` for the observed item curves.
BANDS = 20

MOST_BYTES_HELD = 1_300_000_000
# This many rows stay in the processor's cache.
ROWS_A_BUCKET = 200_000
_USUAL_MOST_BUCKETS = 256
_MOST_ROWS_A_BUCKET = 1_500_000
# IRT and the comparison of groups hold their marks in memory.
MOST_IRT_MARKS = 30_000_000
_MOST_THREADS = 4


class SufficientStatistics:
    """`sums[name]` has an entry a question; x is the share earned, r the rest, s the score, t the total.

    Sums named `paired_` cover students with a mark on another question, and `complete_` those with all marks.
    """

    def __init__(self, questions: int) -> None:
        self.questions = questions
        self.sums: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(questions))
        self.counts: Counter[str] = Counter()
        self._students: list[NDArray[np.uint64]] = []
        self.earned = self.on_offer = 0.0  # In points, over all questions.
        self.shares, self.rests = Histogram(questions), Histogram(questions)
        # Students in the real part and shares earned in the imaginary: one pass over memory, not two.
        self.bands = np.zeros((questions, BANDS), complex)

    def add(self, counted: CountedMarks) -> None:
        self.counts.update(counted.counts)
        marks = counted.marks
        if "student" in marks.columns:
            self._students.append(marks["student"].unique().to_numpy())
        self.earned += float(marks["share"].dot(marks["max_score"]) or 0)
        self.on_offer += float(marks["max_score"].sum())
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

    @property
    def students(self) -> int:
        """One who sat several assessments counts once."""
        return len(np.unique(np.concatenate(self._students))) if self._students else self.counts["sittings"]

    def overall(self, name: str) -> NDArray[np.float64]:
        """The sum `n`, `x` or `xx` over all marks that count."""
        return self.sums[f"paired_{name}"] + self.sums[f"alone_{name}"]

    def _sum(self, question: NDArray[np.intp], /, **terms: NDArray[Any] | None) -> None:
        for name, values in terms.items():
            self.sums[name] += np.bincount(question, values, self.questions)


def _arrays(marks: pl.DataFrame, *names: str) -> list[NDArray[Any]]:
    return [marks["question"].to_numpy().astype(np.intp), *(marks[name].to_numpy() for name in names)]


class SittingBuckets(RowBuckets):
    """Parts that each fit in memory, on disk if the whole does not. A sitting's rows stay together, in order."""

    def __init__(self, expected_rows: int) -> None:
        usual = min(expected_rows // ROWS_A_BUCKET, _USUAL_MOST_BUCKETS)
        super().__init__(max(1, usual, expected_rows // _MOST_ROWS_A_BUCKET), MOST_BYTES_HELD)

    def add(self, marks: pl.DataFrame) -> None:
        # The low bits choose the bucket, as the high ones must tell apart the students within it.
        self.put(marks, (marks["sitting"].to_numpy() & 0xFFFFFF) * self.count >> 24)


@dataclass(frozen=True)
class Aggregates:
    """The marks that count, one by one, are in `marks` if the log named students, and `grouped` if it named groups."""

    questions: pl.DataFrame
    stats: SufficientStatistics
    options: OptionSums
    marks: pl.DataFrame | None
    grouped: pl.DataFrame | None


def aggregate(log: ResponseLog, attempt: Attempt, include_review: bool) -> Aggregates:
    with SittingBuckets(log.expected_rows) as buckets:
        marked = _split(log, buckets, include_review)
        questions = log.questions()
        has_marks = pl.int_range(pl.len()).is_in(marked.implode())
        lengths = questions.with_columns(length=has_marks).select(pl.col("length").sum().over("assessment"))
        rules = CountingRules(attempt, include_review, questions["max_score"], lengths.to_series(), log.error)
        stats, options, kept = SufficientStatistics(questions.height), OptionSums(questions.height), []
        grouped = []
        for number, counted in enumerate(_count_each(buckets, rules)):
            stats.add(counted)
            options.add(counted.marks)
            if "student_id" in counted.marks.columns:
                kept.append(counted.marks.select(pl.col("^(row|question|share|student_id|round)$")))
            if "group" in counted.marks.columns:
                sitting = (
                    pl.col("sitting").cast(pl.Int64) * buckets.count + number
                )  # Each bucket counts from 0.
                grouped.append(
                    counted.marks.select("row", sitting, "question", "score", "max_score", "share", "group")
                )
    marks = pl.concat(kept, how="diagonal") if kept else None
    if marks is not None and "round" in marks.columns:
        marks = marks.with_columns(pl.col("round").fill_null(0) + 1)
    return Aggregates(questions, stats, options, marks, pl.concat(grouped) if grouped else None)


def _split(log: ResponseLog, buckets: SittingBuckets, include_review: bool) -> pl.Series:
    """Fill the buckets; return the codes of the questions that have any mark."""
    marked, rows = np.zeros(0, bool), 0
    adding: Future[None] | None = None
    with (
        ThreadPoolExecutor(1) as pool,
        progress(Phrase("Reading rows"), log.expected_rows if buckets.count > 8 else 0) as advance,
    ):
        for marks in log.batches():
            rows += marks.height
            if {"student_id", "group"} & set(marks.columns) and rows > MOST_IRT_MARKS:
                template = "IRT and the comparison of groups take at most {most:,} rows."
                remedy = Remedy("Use a sample of the students, or leave out --irt and --by.")
                raise InputError(Notice("too_many_for_irt", template, remedy, most=MOST_IRT_MARKS))
            if adding is not None:
                adding.result()
            adding = pool.submit(buckets.add, marks)  # while the next batch is checked
            counts = pl.col("score").is_not_null()
            if "marker" in marks.columns and not include_review:
                counts &= pl.col("marker") != IN_REVIEW
            codes = marks.select(pl.col("question").filter(counts)).to_series().to_numpy()
            found = np.bincount(codes, minlength=len(marked)) > 0
            found[: len(marked)] |= marked
            marked = found
            advance(marks.height)
        if adding is not None:
            adding.result()
    return pl.Series(np.flatnonzero(marked))


def _count_each(buckets: SittingBuckets, rules: CountingRules) -> Iterator[CountedMarks]:
    """Buckets in order, a few prepared ahead on other threads."""

    def count(bucket: int) -> CountedMarks | None:
        marks = buckets.take(bucket)
        return None if marks is None else count_marks(marks, rules)

    threads = min(pl.thread_pool_size(), _MOST_THREADS)
    ahead: deque[Future[CountedMarks | None]] = deque()
    with (
        ThreadPoolExecutor(threads) as pool,
        progress(Phrase("Summing up parts"), buckets.count if buckets.count > 8 else 0) as advance,
    ):
        for bucket in range(buckets.count + threads):
            if bucket < buckets.count:
                ahead.append(pool.submit(count, bucket))
            if bucket >= threads:
                if (counted := ahead.popleft().result()) is not None:
                    yield counted
                advance(1)
