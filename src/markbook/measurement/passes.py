"""The two passes over a log: split it by student, then sum up each part."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from markbook.errors import InputError
from markbook.measurement.attempts import Attempt
from markbook.measurement.buckets import Buckets
from markbook.measurement.marks import IN_REVIEW, Log
from markbook.measurement.options import OptionTally
from markbook.measurement.sittings import Counted, Rules, count_marks
from markbook.measurement.tally import Tally
from markbook.progress import progress

# IRT holds its marks in memory.
MOST_IRT_MARKS = 30_000_000
_MOST_THREADS = 4


@dataclass(frozen=True)
class Totals:
    """`marks` has the marks that count, one by one, if the log carried `student_id` for IRT."""

    questions: pl.DataFrame
    tally: Tally
    options: OptionTally
    marks: pl.DataFrame | None


def sum_up(log: Log, attempt: Attempt, include_review: bool) -> Totals:
    with Buckets(log.expected_rows) as buckets:
        marked = _split(log, buckets, include_review)
        questions = log.questions()
        has_marks = pl.int_range(pl.len()).is_in(marked.implode())
        lengths = questions.with_columns(length=has_marks).select(pl.col("length").sum().over("assessment"))
        rules = Rules(attempt, include_review, questions["max_score"], lengths.to_series(), log.error)
        tally, options, kept = Tally(questions.height), OptionTally(questions.height), []
        for counted in _count_each(buckets, rules):
            tally.add(counted)
            options.add(counted.marks)
            if "student_id" in counted.marks.columns:
                kept.append(counted.marks.select(pl.col("^(row|question|share|student_id|round)$")))
    marks = pl.concat(kept, how="diagonal") if kept else None
    if marks is not None and "round" in marks.columns:
        marks = marks.with_columns(pl.col("round").fill_null(0) + 1)
    return Totals(questions, tally, options, marks)


def _split(log: Log, buckets: Buckets, include_review: bool) -> pl.Series:
    """Fill the buckets; return the codes of the questions that have any mark."""
    marked, rows = np.zeros(0, bool), 0
    adding: Future[None] | None = None
    with (
        ThreadPoolExecutor(1) as pool,
        progress("Reading rows", log.expected_rows if buckets.count > 8 else 0) as advance,
    ):
        for marks in log.batches():
            rows += marks.height
            if "student_id" in marks.columns and rows > MOST_IRT_MARKS:
                raise InputError(
                    f"IRT takes at most {MOST_IRT_MARKS:,} rows."
                    " Fit it on a sample of the students, or leave out --irt."
                )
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


def _count_each(buckets: Buckets, rules: Rules) -> Iterator[Counted]:
    """Buckets in order, a few prepared ahead on other threads."""

    def count(bucket: int) -> Counted | None:
        marks = buckets.take(bucket)
        return None if marks is None else count_marks(marks, rules)

    threads = min(pl.thread_pool_size(), _MOST_THREADS)
    ahead: deque[Future[Counted | None]] = deque()
    with (
        ThreadPoolExecutor(threads) as pool,
        progress("Summing up parts", buckets.count if buckets.count > 8 else 0) as advance,
    ):
        for bucket in range(buckets.count + threads):
            if bucket < buckets.count:
                ahead.append(pool.submit(count, bucket))
            if bucket >= threads:
                if (counted := ahead.popleft().result()) is not None:
                    yield counted
                advance(1)
