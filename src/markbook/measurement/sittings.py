"""From a bucket to the marks that count, each beside the student's result on the other questions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from markbook.errors import InputError
from markbook.measurement.attempts import Attempt, choose_attempts
from markbook.measurement.grouping import number_hashes
from markbook.measurement.marks import IN_REVIEW


@dataclass(frozen=True)
class Rules:
    """What counts. The two series have an entry a question."""

    attempt: Attempt
    include_review: bool
    max_scores: pl.Series
    test_lengths: pl.Series  # how many questions of its assessment have any mark
    error: Callable[[str, int], InputError]


@dataclass(frozen=True)
class Counted:
    """`marks` gains `share`, `rest` (NaN if there is no other mark), `total` and `complete`."""

    marks: pl.DataFrame
    in_review: pl.DataFrame | None  # `question` and `share` of the suggestions that were left out
    counts: Counter[str]


def count_marks(marks: pl.DataFrame, rules: Rules) -> Counted:
    counts: Counter[str] = Counter()
    marks = marks.with_columns(sitting=number_hashes(marks["sitting"].to_numpy()))
    if marks["max_score"].has_nulls():
        marks = marks.with_columns(pl.col("max_score").fill_null(rules.max_scores.gather(marks["question"])))
    if "blank" in marks.columns and marks["blank"].any():
        marks, counts["absent"] = _settle_blanks(marks)

    attempts = marks.height
    marks, counts["ties"] = choose_attempts(marks, rules.attempt, rules.error)
    counts["other_attempts"] = attempts - marks.height

    counts["blanks"] = int(marks["blank"].sum()) if "blank" in marks.columns else 0
    counts["unmarked"] = marks["score"].null_count()
    # A platform's rounding can put a score a hair above its maximum.
    share = (pl.col("score") / pl.col("max_score")).clip(upper_bound=1)
    marks = marks.drop_nulls("score").with_columns(share=share)
    in_review = None
    if "marker" in marks.columns and not rules.include_review:
        waiting = marks["marker"].eq_missing(IN_REVIEW)
        marks, in_review = marks.filter(~waiting), marks.filter(waiting).select("question", "share")
        counts["in_review"] = in_review.height

    sitting, score, maximum = (marks[name].to_numpy() for name in ("sitting", "score", "max_score"))
    sitting = sitting.astype(np.intp, copy=False)
    sizes = np.bincount(sitting)
    counts["sittings"] = int(np.count_nonzero(sizes))
    size, total = sizes[sitting], np.bincount(sitting, score)[sitting]
    # A share of what was on offer, so that a question not met is not a zero. Where all students met
    # the same questions this is Moodle's X = T - x times a constant.
    with np.errstate(invalid="ignore", divide="ignore"):
        rest = (total - score) / (np.bincount(sitting, maximum)[sitting] - maximum)
    complete = size == rules.test_lengths.gather(marks["question"]).to_numpy()
    return Counted(marks.with_columns(rest=rest, total=total, complete=complete), in_review, counts)


def _settle_blanks(marks: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """A blank earns 0, but a student with nothing but blanks, none scored by the teacher, was absent."""
    blank = pl.col("blank").fill_null(False)
    # One blank alone proves no absence if the platform or `grade` has already called it a zero.
    absent = blank.all().over("sitting") & ((pl.len().over("sitting") > 1) | pl.col("score").is_null())
    present = marks.filter(~absent).with_columns(pl.col("score").fill_null(pl.when(blank).then(0.0)))
    return present, marks.height - present.height
