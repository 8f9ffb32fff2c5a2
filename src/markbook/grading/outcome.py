"""The marked parts put together: one order of priority for all their answers, and one summary."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from markbook.grading.marking import Marked
from markbook.grading.pooling import Pooled
from markbook.grading.priority import put_forward
from markbook.grading.summary import summarise
from markbook.grading.tally import Tally


class Outcome:
    def __init__(self, parts: Sequence[Marked], pooled: Pooled, max_error: float) -> None:
        self._parts, self.pooled = parts, pooled
        tally, standings, attachments = Tally(), [], []
        for part in parts:
            tally.add(part.tally)
            standings.append(part.standings)
            attachments.append(part.columns.filter(pl.col("basis") == "attachment")["row"].to_numpy())
        self.figures: dict[str, Any] = summarise(tally, pooled, max_error)
        self._unused = [] if tally.verdicts else ["verdict"]
        self._starts = np.cumsum([0, *map(len, standings)])
        self._attachments = np.sort(np.concatenate(attachments))
        candidates = np.concatenate(standings)
        del standings
        order, sample = put_forward(candidates, pooled.standard.policy)
        # One mark settles its equals, so those come last, after the attachments.
        equals = (candidates["size"][order].astype(np.int64) - 1) * candidates["in_review"][order]
        before = len(order) + len(self._attachments) + np.cumsum(equals) - equals
        # For each candidate: its first row's priority, and that before its equals'; 0 for none. The entry past
        # the end is for rows that are no candidate's.
        self._first, self._before = np.zeros((2, len(candidates) + 1), np.uint32)
        self._first[order], self._before[order] = np.arange(1, len(order) + 1), before * (equals > 0)
        self._is_sampled = np.zeros(len(candidates) + 1, bool)
        self._is_sampled[sample] = True
        self._put_forward = len(order)

    def __len__(self) -> int:
        return len(self._parts)

    def columns(self, part: int) -> pl.DataFrame:
        """`grade`'s columns for a part's rows, with `row` and `basis`, and `verdict` if the model gives one."""
        marked = self._parts[part]
        at = np.where(marked.candidate < 0, -1, marked.candidate + self._starts[part])
        before, columns = self._before[at].astype(np.int64), marked.columns
        priority = np.where(marked.nth == 0, self._first[at], (before + marked.nth) * (before > 0))
        attached = columns["basis"].eq_missing("attachment").to_numpy()
        places = np.searchsorted(self._attachments, columns["row"].to_numpy()[attached])
        priority[attached] = self._put_forward + 1 + places
        return columns.drop(self._unused).with_columns(
            priority=pl.Series(priority, dtype=pl.Int64).replace(0, None),
            sampled=pl.col("sampled") | pl.Series(self._is_sampled[at]),
        )

    def all_columns(self) -> pl.DataFrame:
        """A row for each input row, in order."""
        return pl.concat(self.columns(part) for part in range(len(self))).sort("row").drop("row")
