"""The marked shards put together: which marks are automatic, one order for the rest, and one summary."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from markbook.grading.acceptance.policy import AcceptancePolicy
from markbook.grading.adaptation.calibration import QuestionModels
from markbook.grading.marking import MarkedShard
from markbook.grading.reasons import NOT_SURE, in_language, opening
from markbook.grading.summary import RowCounts, summarise
from markbook.grading.trust import decide_trust
from markbook.grading.trust_statement import trust_figures

INNER_COLUMNS = ("basis", "criteria_words", "notices")  # For the summary and the app. No output has them.
_ALONE = ["attachment", "scan_doubt", "scan_unread"]  # Such a row is no candidate: it has no equals.


class GradingOutcome:
    """`figures` is the summary. `advice` is what to do next with a file, which the app says in its own way."""

    def __init__(
        self, shards: Sequence[MarkedShard], models: QuestionModels, policy: AcceptancePolicy
    ) -> None:
        self._shards, self.models = shards, models
        counts, standings, attachments, groups = RowCounts(), [], [], [0]
        has_criteria = False
        for shard in shards:
            has_criteria |= bool(shard.columns["criteria_words"].count())
            counts.add(shard.counts)
            standings.append(shard.standings)
            groups.append(shard.groups)
            attachments.append(shard.columns.filter(pl.col("basis").is_in(_ALONE))["row"].to_numpy())
        self._starts, self._groups_before = np.cumsum([0, *map(len, standings)]), np.cumsum(groups)
        self._attachments = np.sort(np.concatenate(attachments))
        candidates = np.concatenate(standings)
        del standings
        self.trust = decide_trust(
            candidates, counts.bases["blank"] + counts.bases["no_marks"], models, policy
        )
        counts.send_to_review(candidates[self.trust.withheld])
        candidates["in_review"] |= self.trust.withheld
        trust, self.advice = trust_figures(self.trust, counts, models, policy)
        self.figures: dict[str, Any] = summarise(counts, models, trust)
        self._unused = [] if counts.verdicts else ["verdict"]
        self._unused += [] if has_criteria else ["criteria_met", "criteria_words"]
        selection = policy.strategy(self.trust.acceptance).select(candidates)
        order = selection.order
        # One mark settles its equals, so those come last, after the attachments.
        equals = (candidates["size"][order].astype(np.int64) - 1) * candidates["in_review"][order]
        before = len(order) + len(self._attachments) + np.cumsum(equals) - equals
        # For each candidate: its first row's priority, and that before its equals'; 0 for none. The entry past
        # the end is for rows that are no candidate's.
        self._first, self._before = np.zeros((2, len(candidates) + 1), np.uint32)
        self._first[order], self._before[order] = np.arange(1, len(order) + 1), before * (equals > 0)
        self._is_sampled = np.append(selection.is_sampled, False)
        self._is_withheld = np.append(self.trust.withheld, False)
        self._put_forward = len(order)

    def __len__(self) -> int:
        return len(self._shards)

    def columns(self, shard: int) -> pl.DataFrame:
        """`grade`'s columns for a shard's rows, with `row` and `basis`, and `verdict` if the model gives one."""
        marked = self._shards[shard]
        at = np.where(marked.candidate < 0, -1, marked.candidate + self._starts[shard])
        before, columns = self._before[at].astype(np.int64), marked.columns
        priority = np.where(marked.nth == 0, self._first[at], (before + marked.nth) * (before > 0))
        attached = columns["basis"].is_in(_ALONE).fill_null(False).to_numpy()
        places = np.searchsorted(self._attachments, columns["row"].to_numpy()[attached])
        priority[attached] = self._put_forward + 1 + places
        return in_language(withhold(columns.drop(self._unused), self._is_withheld[at])).with_columns(
            priority=pl.Series(priority, dtype=pl.Int64).replace(0, None),
            sampled=pl.col("sampled") | pl.Series(self._is_sampled[at]),
            answer_group=pl.col("answer_group") + int(self._groups_before[shard]),
        )

    def all_columns(self) -> pl.DataFrame:
        """A row for each input row, in order."""
        return pl.concat(self.columns(shard) for shard in range(len(self))).sort("row").drop("row")


def withhold(columns: pl.DataFrame, rows: np.ndarray) -> pl.DataFrame:
    """Send these rows, whose marks were provisionally automatic, to review."""
    chosen = pl.lit(pl.Series(rows))
    is_doubtful = chosen & pl.col("basis").is_in(["model", "validation"])
    return columns.with_columns(
        *opening(is_doubtful, NOT_SURE),
        status=pl.when(chosen).then(pl.lit("review")).otherwise("status"),
        student_feedback=pl.when(~chosen).then("student_feedback"),
        basis=pl.when(is_doubtful).then(pl.lit("doubtful")).otherwise("basis"),
    )
