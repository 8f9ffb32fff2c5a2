"""A grader that is ready to mark, and the stages that it takes a table through.

    each shard: learn -> all: fit the models -> each shard: mark -> all: priority and summary

A class in memory, a platform's file on disk and a cluster all take this path. They differ only in the `Executor`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from markbook.grading.acceptance.policy import AcceptancePolicy
from markbook.grading.adaptation.calibration import Calibration, QuestionModel, fit_models
from markbook.grading.adaptation.training_set import TrainingSet, learn, match_earlier
from markbook.grading.guards.checks import References
from markbook.grading.marking import mark
from markbook.grading.outcome import GradingOutcome
from markbook.grading.question import name_of
from markbook.grading.scorer import Scorer
from markbook.grading.shards import Executor, LocalExecutor, Shard, shards_of
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.text.memos import memoising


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
        return GradingOutcome(marked, models, policy)

    def mark_again(
        self, shard: Shard, model: QuestionModel, calibration: Calibration, seed: int, others: tuple[str, ...]
    ) -> tuple[QuestionModel, pl.DataFrame]:
        """A shard of one question, whose marks have changed since `model` was fitted: its new model and columns."""
        [training_sets, *_] = self._learn(list(shard.questions.values()), [shard], LocalExecutor(self.scorer))
        [(name, training_set)] = training_sets.items()
        model = model.refitted(training_set, calibration)
        return model, mark(self.scorer, shard, {name: model}, seed, others).columns

    def fitted(
        self, responses: Responses, sampled: pl.Series | None = None, apart: pl.Series | None = None
    ) -> Self:
        """With the training sets of this table's marks, in place of its own."""
        with memoising():
            shards = GradingPipeline(self.scorer)._learn(
                responses.questions, shards_of(responses, sampled, apart), LocalExecutor(self.scorer)
            )
        training_sets = {name: found for shard in shards for name, found in shard.items() if found.labels}
        return replace(self, training_sets=training_sets)

    def _learn(
        self, questions: Sequence[Question], shards: Sequence[Shard], executor: Executor
    ) -> Sequence[dict[str, TrainingSet]]:
        """Each shard's training sets. Saved ones on other questions still show leniency, as one more shard."""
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
