"""Which of a student's attempts at a question counts."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import polars as pl

from markbook.errors import InputError
from markbook.measurement.grouping import repeated_rows

Attempt = Literal["first", "last", "best", "all"]

_PAIR = pl.col("pair")
_OPENS = (_PAIR.shift(1) != _PAIR).fill_null(True)
_CLOSES = (_PAIR.shift(-1) != _PAIR).fill_null(True)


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
            cause = (
                "Give each a number, or a time such as 2025-03-31 14:05, in which day and month are certain"
                if clocks
                else 'Add an "attempt" or "time" column, or name yours with --column'
            )
            raise error(
                "this student has several attempts at this question, and nothing to order them by. "
                f"{cause}; or use --attempt best or --attempt all, which need no order. "
                'If these are different tests, add an "assessment" column.',
                lost.filter(pl.col("row") > pl.col("row").min().over("pair"))["row"].sort()[0],
            )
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
