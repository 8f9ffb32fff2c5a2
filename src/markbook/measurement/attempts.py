"""Which marks count: absences, the choice among a student's attempts, and marks still in review.

A sitting is one student at one assessment. Each mark that counts is set beside the rest of its sitting.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markbook.errors import InputError
from markbook.measurement.log import IN_REVIEW
from markbook.notices import Notice, Phrase, Remedy

Attempt = Literal["first", "last", "best", "all"]
_PAIR = pl.col("pair")
_OPENS = (_PAIR.shift(1) != _PAIR).fill_null(True)
_CLOSES = (_PAIR.shift(-1) != _PAIR).fill_null(True)
Positions = NDArray[np.int64]


@dataclass(frozen=True)
class CountingRules:
    """What counts. The two series have an entry a question."""

    attempt: Attempt
    include_review: bool
    max_scores: pl.Series
    test_lengths: pl.Series  # how many questions of its assessment have any mark
    error: Callable[[str, int], InputError]


@dataclass(frozen=True)
class CountedMarks:
    """`marks` gains `share`, `rest` (NaN if there is no other mark), `total` and `complete`."""

    marks: pl.DataFrame
    in_review: pl.DataFrame | None  # `question` and `share` of the suggestions that were left out
    counts: Counter[str]


def count_marks(marks: pl.DataFrame, rules: CountingRules) -> CountedMarks:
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
    return CountedMarks(marks.with_columns(rest=rest, total=total, complete=complete), in_review, counts)


def _settle_blanks(marks: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """A blank earns 0, but a student with nothing but blanks, none scored by the teacher, was absent."""
    blank = pl.col("blank").fill_null(False)
    # One blank alone proves no absence if the platform or `grade` has already called it a zero.
    absent = blank.all().over("sitting") & ((pl.len().over("sitting") > 1) | pl.col("score").is_null())
    present = marks.filter(~absent).with_columns(pl.col("score").fill_null(pl.when(blank).then(0.0)))
    return present, marks.height - present.height


def choose_attempts(
    marks: pl.DataFrame, attempt: Attempt, error: Callable[[str, int], InputError]
) -> tuple[pl.DataFrame, int]:
    """The rows that count, and for how many of them the file's order had to break a tie.

    `sitting` must be numbered from 0. An unmarked first attempt stays unmarked: a later one never stands in.
    With "all", each round of attempts becomes a sitting of its own, and `round` tells them apart.
    """
    question = marks["question"].to_numpy()
    pair = marks["sitting"].to_numpy() * (int(question.max(initial=0)) + 1) + question
    repeated = repeated_rows(pair)
    if not len(repeated):
        return marks, 0
    clocks: list[str] = [name for name in ("attempt", "time") if name in marks.columns]
    if attempt == "all":
        return _as_rounds(marks.with_columns(pair=pair), clocks), 0

    needed = marks.select("row", "score", "max_score", *clocks)
    repeats = needed[repeated].with_columns(pair=pair[repeated], position=repeated)
    if attempt == "best":
        share = pl.col("score") / pl.col("max_score")
        chosen, ties = repeats.sort(_PAIR, -share, "row", nulls_last=True).filter(_OPENS), 0
    else:
        repeats = _in_order(repeats, clocks, error)
        edge, inward = (_OPENS, -1) if attempt == "first" else (_CLOSES, 1)
        same_moment = [pl.col(name).eq_missing(pl.col(name).shift(inward)) for name in ("pair", *clocks)]
        other_mark = pl.col("score").ne_missing(pl.col("score").shift(inward))
        ties = repeats.select(pl.all_horizontal(edge, other_mark, *same_moment).sum()).item()
        chosen = repeats.filter(edge)
    counts = np.ones(marks.height, bool)
    counts[repeated] = False
    counts[chosen["position"].to_numpy()] = True
    return marks.drop(clocks).filter(counts), ties


def _in_order(
    repeats: pl.DataFrame, clocks: list[str], error: Callable[[str, int], InputError]
) -> pl.DataFrame:
    if not clocks or any(repeats[name].has_nulls() for name in clocks):
        # A column orders a student's attempts only if all of them have it.
        repeats = repeats.with_columns(
            pl.when(pl.col(name).is_not_null().all().over("pair")).then(pl.col(name)) for name in clocks
        )
        lost = repeats.filter(pl.all_horizontal(pl.lit(True), *(pl.col(name).is_null() for name in clocks)))
        if lost.height:
            template = "this student has several attempts at this question, and nothing to order them by."
            remedy = Remedy(
                "Give each a number, or a time such as 2025-03-31 14:05, in which day and month are certain;"
                " {otherwise}"
                if clocks
                else 'Add an "attempt" or "time" column, or name yours with --column; {otherwise}'
            )
            otherwise = Phrase(
                "or use --attempt best or --attempt all, which need no order. If these are different tests, "
                'add an "assessment" column.'
            )
            row = lost.filter(pl.col("row") > pl.col("row").min().over("pair"))["row"].sort()[0]
            raise error(Notice("attempts_unordered", template, remedy, otherwise=otherwise), row)
    return repeats.sort("pair", *clocks, "row")


def _as_rounds(marks: pl.DataFrame, clocks: list[str]) -> pl.DataFrame:
    """A student's second tries are compared with each other, not with the first tries."""
    marks = marks.sort("pair", *clocks, "row")
    position = pl.int_range(pl.len())
    rounds = position - pl.when(_OPENS).then(position).forward_fill()
    if "attempt" in clocks:
        # The platform's own numbers are right where attempts draw different questions.
        told_apart = (_OPENS | (pl.col("attempt").diff() > 0)) & pl.col("attempt").is_not_null()
        own_numbers = pl.col("attempt").rank("dense").over("sitting").cast(pl.Int64) - 1
        rounds = pl.when(told_apart.all().over("sitting")).then(own_numbers).otherwise(rounds)
    marks = marks.with_columns(round=rounds)
    sitting = (pl.col("sitting").cast(pl.Int64) * (1 << 32) + pl.col("round")).rank("dense") - 1
    return marks.with_columns(sitting=sitting).drop("pair")


def number_hashes(hashes: NDArray[np.uint64]) -> Positions:
    """A number from 0 for each distinct hash.

    On a large log this and `repeated_rows` are most of the work. Sorting plain integers is several times quicker
    than an argsort or a hash table, so each row's position is packed into the low bits of its key.
    """
    low = np.uint64((1 << len(hashes).bit_length()) - 1)
    packed = hashes & ~low | np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    order = (packed & low).view(np.int64)
    in_order = hashes[order]
    if (in_order[1:] < in_order[:-1]).any():  # two hashes differ only in the bits that were overwritten
        return np.unique(hashes, return_inverse=True)[1]
    numbers = np.zeros(len(hashes), np.int64)
    numbers[order[1:]] = np.cumsum(in_order[1:] != in_order[:-1])
    return numbers


def repeated_rows(keys: Positions) -> Positions:
    """The positions of the keys that occur more than once, by key and then position. No key is negative."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits < 64:
        packed = keys << bits | np.arange(len(keys))
        packed.sort()
        order, in_order = packed & ((1 << bits) - 1), packed >> bits
    else:
        order = np.argsort(keys, kind="stable")
        in_order = keys[order]
    repeated = np.zeros(len(keys), bool)
    repeated[1:] = in_order[1:] == in_order[:-1]
    repeated[:-1] |= repeated[1:]
    return order[repeated]
