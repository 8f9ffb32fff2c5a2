"""A method of grading with its settings, from which a pipeline is made."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.grading.acceptance.bound import BoundPolicy
from markbook.grading.acceptance.estimate import EstimatePolicy
from markbook.grading.acceptance.policy import AcceptancePolicy, CheckEverything, check_max_error
from markbook.grading.fitting.training import train
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.scorer import DEFAULT_METHOD
from markbook.grading.scorers import module_of, needs_training
from markbook.grading.scorers.default.evidence import ModelName
from markbook.grading.scorers.trained.examples import marked_examples
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.notices import Notice
from markbook.tables.responses import Responses
from markbook.training.settings import check_seed, parse_settings


class GraderConfig:
    """`unfitted` is the pipeline before any `fit`. A method that needs training has none."""

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        encoder: ModelName | None = None,
        nli: ModelName | None = None,
        seed: int = 0,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self.method, self.seed = method, check_seed(seed)
        self.unfitted: GradingPipeline | None = None
        if not needs_training(method):
            if settings:
                template = (
                    "The {method} method has no settings. They are for a trained method, such as attention."
                )
                raise InputError(Notice("grader_has_no_settings", template, method=method))
            self.unfitted = GradingPipeline(module_of(method).create(encoder, nli))
        elif nli is not None:
            raise InputError(Notice("nli_needs_default", "Only the default method uses an NLI model."))
        else:
            chosen = parse_settings(TrainingOptions, settings, apart=("seed", "encoder"))
            self._options = TrainingOptions(
                seed=self.seed, encoder=os.fspath(encoder) if encoder else None, **chosen
            )

    def fit(
        self,
        responses: Responses,
        label: str | None = None,
        checkpoint: Path | None = None,
        *flags: pl.Series,
    ) -> GradingPipeline:
        """With a `checkpoint` folder, interrupted training on the same input picks up again.

        `flags` are a mark book's `sampled` and `apart`.
        """
        if self.unfitted is None:
            examples = marked_examples(responses, label)
            return GradingPipeline(train(examples, self.method, self._options, checkpoint=checkpoint))
        if label is not None:
            template = "Only the transformer method learns verdicts."
            raise InputError(Notice("verdicts_need_transformer", template))
        if not responses.rows["score"].count():
            template = "No row has a score to learn from."
            raise responses.table.error(Notice("no_score_to_learn", template), column="score")
        return self.unfitted.fitted(responses, *flags)


def policy_for(trust: object, max_error: float, *, is_retested: bool = False) -> AcceptancePolicy:
    """The policy that `--trust` names."""
    check_max_error(max_error)
    policies: tuple[AcceptancePolicy, ...] = (
        BoundPolicy(float(max_error), is_retested),
        EstimatePolicy(float(max_error)),
        CheckEverything(),
    )
    for policy in policies:
        if policy.trust == trust:
            return policy
    raise InputError(Notice("bad_trust", "trust is bound, estimate or none, not {trust!r}.", trust=trust))
