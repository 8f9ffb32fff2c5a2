"""Reading the `sampled` column: whether each of the teacher's marks is on an answer drawn at random."""

import numpy as np
import polars as pl

from markbook.tables.responses import Responses
from markbook.tables.table import Table


def last_turn(table: Table, scores: pl.Series) -> pl.DataFrame:
    """For each row: what an earlier run, if any, made of it, and whether the teacher has marked it."""
    sampled, is_open, priority = pl.lit(None, pl.Boolean), pl.lit(False), pl.lit(np.inf)
    if "sampled" in table.earlier:
        sampled = pl.lit(table.text("sampled") == "true")
    if {"sampled", "status", "priority"} <= table.earlier:
        is_open = pl.lit(table.text("status").is_in(["auto", "review"]).fill_null(False))
        priority = pl.lit(table.text("priority").str.replace(",", ".").cast(float, strict=False))
    turn = scores.is_not_null().to_frame("is_marked")
    return turn.with_columns(sampled=sampled, is_open=is_open, priority=priority.fill_null(np.inf))


def sampled_flags(turn: pl.DataFrame) -> pl.Series:
    """The `sampled` column as an earlier run left it. Null stands for a mark of the teacher's choosing."""
    unsampled = (pl.col("is_open") & ~pl.col("sampled")).fill_null(False)
    rows = turn.filter(unsampled)
    if not was_own_choice(rows["priority"].to_numpy(), rows["is_marked"].to_numpy()):
        return turn["sampled"]
    return turn.select(pl.when(~(unsampled & pl.col("is_marked"))).then("sampled")).to_series()


def sampled_in(responses: Responses) -> pl.Series:
    return sampled_flags(last_turn(responses.table, responses.rows["score"]))


def was_own_choice(priorities: np.ndarray, newly_marked: np.ndarray) -> bool:
    """Whether the teacher ignored the order put forward, judging by where the new marks stood in it.

    `priorities` are those of the unsampled rows that were unmarked last time, infinite where there was none.
    """
    if not newly_marked.any() or np.isinf(priorities).all():
        return False
    ordered = np.sort(priorities)
    places = np.searchsorted(ordered, priorities, "left") + np.searchsorted(ordered, priorities, "right")
    # Marks chosen without regard to the order stand halfway down it on average; the top ones stand at half their share.
    seen, if_following = places[newly_marked].mean() / (2 * len(ordered)), newly_marked.mean() / 2
    spread = (12 * newly_marked.sum()) ** -0.5
    return bool(seen >= max(0.5 - 2 * spread, (0.5 + if_following) / 2))
