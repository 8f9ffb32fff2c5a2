"""A grader that is ready to mark, and the stages that it takes a table through.

    each shard: learn -> all: fit the models -> each shard: mark -> all: priority and summary

A class in memory, a platform's file on disk and a cluster all take this path. They differ only in the `Executor`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from markbook.grading.calibration import QuestionModels, fit_models
from markbook.grading.guards import References
from markbook.grading.marking import MarkedShard, mark
from markbook.grading.policy import AcceptancePolicy
from markbook.grading.question import name_of
from markbook.grading.scorer import Scorer
from markbook.grading.selection import SampleAndDoubtful
from markbook.grading.shards import Executor, LocalExecutor, Shard, shards_of
from markbook.grading.summary import RowCounts, summarise
from markbook.grading.training_set import TrainingSet, learn, match_earlier
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.text.memos import memoising


class GradingOutcome:
    """The marked shards put together: one order of priority for all their answers, and one summary."""

    def __init__(self, shards: Sequence[MarkedShard], models: QuestionModels, max_error: float) -> None:
        self._shards, self.models = shards, models
        counts, standings, attachments = RowCounts(), [], []
        for shard in shards:
            counts.add(shard.counts)
            standings.append(shard.standings)
            attachments.append(shard.columns.filter(pl.col("basis") == "attachment")["row"].to_numpy())
        self.figures: dict[str, Any] = summarise(counts, models, max_error)
        self._unused = [] if counts.verdicts else ["verdict"]
        self._starts = np.cumsum([0, *map(len, standings)])
        self._attachments = np.sort(np.concatenate(attachments))
        candidates = np.concatenate(standings)
        del standings
        acceptance = models.calibration.acceptance
        strategy = SampleAndDoubtful(max_error, acceptance.threshold is not None, acceptance.more_marks)
        selection = strategy.select(candidates)
        order = selection.order
        # One mark settles its equals, so those come last, after the attachments.
        equals = (candidates["size"][order].astype(np.int64) - 1) * candidates["in_review"][order]
        before = len(order) + len(self._attachments) + np.cumsum(equals) - equals
        # For each candidate: its first row's priority, and that before its equals'; 0 for none. The entry past
        # the end is for rows that are no candidate's.
        self._first, self._before = np.zeros((2, len(candidates) + 1), np.uint32)
        self._first[order], self._before[order] = np.arange(1, len(order) + 1), before * (equals > 0)
        self._is_sampled = np.append(selection.is_sampled, False)
        self._put_forward = len(order)

    def __len__(self) -> int:
        return len(self._shards)

    def columns(self, shard: int) -> pl.DataFrame:
        """`grade`'s columns for a shard's rows, with `row` and `basis`, and `verdict` if the model gives one."""
        marked = self._shards[shard]
        at = np.where(marked.candidate < 0, -1, marked.candidate + self._starts[shard])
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
        return pl.concat(self.columns(shard) for shard in range(len(self))).sort("row").drop("row")


@dataclass(frozen=True)
class GradingPipeline:
    """Marking never changes it, so threads may share one. `training_sets` are the marks that it was saved with."""

    scorer: Scorer
    training_sets: Mapping[str, TrainingSet] = field(default_factory=dict)

    def mark(
        self,
        responses: Responses,
        policy: AcceptancePolicy,
        seed: int,
        sampled: pl.Series | None = None,
        apart: pl.Series | None = None,
    ) -> GradingOutcome:
        """Mark a table in memory. `sampled` and `apart`, which `rows_to_mark` explains, come from a mark book."""
        with memoising():
            shards = shards_of(responses, sampled, apart)
            return self.run(responses.questions, shards, LocalExecutor(self.scorer), policy, seed)

    def run(
        self,
        questions: Sequence[Question],
        shards: Sequence[Shard],
        executor: Executor,
        policy: AcceptancePolicy,
        seed: int,
    ) -> GradingOutcome:
        models = fit_models(self._learn(questions, shards, executor), executor, policy)
        references = References(questions)

        def arguments(at: int) -> tuple[Any, ...]:
            shard = shards[at]
            return shard, models.for_shard(at), seed, references.near(shard.questions.values())

        marked = executor.map_with_scorer("marked", len(shards), mark, arguments)
        return GradingOutcome(marked, models, policy.max_error)

    def fitted(self, responses: Responses) -> Self:
        """With the training sets of this table's marks, in place of its own."""
        with memoising():
            shards = GradingPipeline(self.scorer)._learn(
                responses.questions, shards_of(responses), LocalExecutor(self.scorer)
            )
        training_sets = {name: found for shard in shards for name, found in shard.items() if found.labels}
        return replace(self, training_sets=training_sets)

    def _learn(
        self, questions: Sequence[Question], shards: Sequence[Shard], executor: Executor
    ) -> Sequence[dict[str, TrainingSet]]:
        """Each shard's training sets. Saved ones on other questions still show her leniency, as one more shard."""
        matched, others = match_earlier(questions, self.training_sets)

        def arguments(at: int) -> tuple[Any, ...]:
            if at == len(shards):
                return Shard({}, shards[0].rows.clear()), others
            shard = shards[at]
            earlier = {
                name: matched[name] for name in map(name_of, shard.questions.values()) if name in matched
            }
            return Shard(shard.questions, shard.rows.filter(pl.col("score").is_not_null())), earlier

        return executor.map_with_scorer("training", len(shards) + bool(others), learn, arguments)
