"""Fitting a model for each question from the marks on all of them, with one shard in memory at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from markbook.grading.features import Features
from markbook.grading.gaussian_process import (
    MOST_TO_TUNE_ON,
    GaussianProcess,
    Hyperparameters,
    Posterior,
    QuestionBlock,
    QuestionKernels,
    SolvedQuestion,
    tune,
)
from markbook.grading.policy import FEWEST_MARKS, Acceptance, AcceptancePolicy
from markbook.grading.probabilities import Case, Estimates, LeftOut, fit_weights, tested
from markbook.grading.scale import Scale, scales_of
from markbook.grading.shards import Executor
from markbook.grading.training_set import TrainingSet, TrainingSummary
from markbook.grading.validation import ValidationCalibrator, calibrators_for, is_contradicted


@dataclass(frozen=True)
class Calibration:
    """What is common to her questions. Its size does not depend on how many there are."""

    process: GaussianProcess
    weights: list[np.ndarray]
    weights_if_unmarked: list[np.ndarray]  # For a question on which she has marked nothing.
    acceptance: Acceptance

    @property
    def has_marks(self) -> bool:
        return self.process.weights is not None


@dataclass(frozen=True)
class QuestionModel:
    calibration: Calibration
    training_set: TrainingSet
    scale: Scale
    solved: SolvedQuestion | None  # None, like `check`, if there was no mark to learn from.
    check: LeftOut | None
    calibrator: ValidationCalibrator | None

    def estimate(self, features: Features) -> Estimates:
        calibration, block = (
            self.calibration,
            QuestionBlock(self.scale.kind(self.training_set.has_reference), features),
        )
        if self.training_set.features is None or self.solved is None:
            return Estimates.of(
                calibration.process.predict(block), self.scale, calibration.weights_if_unmarked
            )
        posterior = calibration.process.predict(block, (self.training_set.features, self.solved))
        return Estimates.of(posterior, self.scale, calibration.weights)


_Item = TypeVar("_Item")


@dataclass(frozen=True)
class QuestionModels:
    """The sequences have an entry for each shard. All the dictionaries go by the questions' names."""

    calibration: Calibration
    training_sets: Sequence[dict[str, TrainingSet]]
    solved: Sequence[dict[str, SolvedQuestion]]
    scales: dict[str, Scale]
    checks: dict[str, LeftOut]
    calibrators: dict[str, ValidationCalibrator]
    contradicts_validation: bool

    def for_shard(self, shard: int) -> dict[str, QuestionModel]:
        solved, checks, calibrators = self.solved[shard], self.checks, self.calibrators
        return {
            name: QuestionModel(
                self.calibration,
                training_set,
                self.scales[name],
                solved.get(name),
                checks.get(name),
                calibrators.get(name),
            )
            for name, training_set in self.training_sets[shard].items()
        }


def fit_models(
    training_sets: Sequence[dict[str, TrainingSet]], executor: Executor, policy: AcceptancePolicy
) -> QuestionModels:
    """`training_sets` has an entry for every question to be marked, with or without marks."""
    summaries = {name: training_set.summary() for name, training_set in _by_name(training_sets)}
    scales = scales_of(summaries)
    solved, process = _adapt(training_sets, summaries, scales, executor)
    weights, weights_if_unmarked, checks = _calibrate(
        solved, process, summaries, scales, executor.scorer.hyperparameters
    )
    calibration = Calibration(process, weights, weights_if_unmarked, policy.fit(*tested(checks.values())))
    calibrators = calibrators_for(executor.scorer.validation, summaries, scales, policy.max_error)
    contradicts = is_contradicted(calibrators, checks, policy.max_error)
    return QuestionModels(
        calibration, training_sets, solved, scales, checks, {} if contradicts else calibrators, contradicts
    )


def _adapt(
    training_sets: Sequence[dict[str, TrainingSet]],
    summaries: Mapping[str, TrainingSummary],
    scales: Mapping[str, Scale],
    executor: Executor,
) -> tuple[Sequence[dict[str, SolvedQuestion]], GaussianProcess]:
    usual = executor.scorer.hyperparameters.variances
    if not any(summary.learnt for summary in summaries.values()):
        return [{}] * len(training_sets), GaussianProcess(usual)

    def blocks(shard: int) -> dict[str, QuestionBlock]:
        return {
            name: QuestionBlock(
                scales[name].kind(training_set.has_reference),
                training_set.features,
                training_set.column("share"),
            )
            for name, training_set in training_sets[shard].items()
            if training_set.features is not None
        }

    def relate(shard: int) -> dict[str, QuestionKernels]:
        return {name: QuestionKernels.of(block, MOST_TO_TUNE_ON) for name, block in blocks(shard).items()}

    def solve(shard: int) -> dict[str, SolvedQuestion]:
        first = related[shard]
        whole = blocks(shard) if any(summaries[name].learnt > MOST_TO_TUNE_ON for name in first) else None
        return {
            name: (QuestionKernels.of(whole[name]) if whole else first[name]).solved(variances)
            for name in first
        }

    related = executor.map("related", len(training_sets), relate)
    [variances] = executor.map(
        "tuned", 1, lambda _: tune(lambda: (one for _, one in _by_name(related)), usual)
    )
    solved = executor.map("solved", len(training_sets), solve)
    return solved, GaussianProcess.of((question for _, question in _by_name(solved)), variances)


def _calibrate(
    solved: Sequence[dict[str, SolvedQuestion]],
    process: GaussianProcess,
    summaries: Mapping[str, TrainingSummary],
    scales: Mapping[str, Scale],
    hyperparameters: Hyperparameters,
) -> tuple[list[np.ndarray], list[np.ndarray], dict[str, LeftOut]]:
    """The weights that turn a posterior into chances, fitted on her left-out marks, and those marks' checks."""
    marks: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    posteriors: dict[str, Posterior] = {}
    unseen: dict[str, Posterior] = {}
    # The model is less right about a question with no marks, and that shows only with one left out whole.
    is_any_unmarked = not all(summary.learnt for summary in summaries.values())
    for name, question in _by_name(solved):
        marks[name], posteriors[name] = (question.shares, question.prior), process.left_out(question)
        if is_any_unmarked:
            unseen[name] = process.question_left_out(question)

    def fit(posteriors: Mapping[str, Posterior]) -> list[np.ndarray]:
        cases: list[list[Case]] = [[], []]
        for name, posterior in posteriors.items():
            cases[scales[name].is_partial].append((posterior, scales[name].levels, marks[name][0]))
        return [fit_weights(*pair) for pair in zip(cases, hyperparameters.level_weights, strict=True)]

    weights, checks = fit(posteriors), {}
    for name, (truth, prior) in marks.items():
        found, summary = Estimates.of(posteriors[name], scales[name], weights), summaries[name]
        counts = summary.is_fair_test & (summary.learnt >= FEWEST_MARKS)
        sureness = found.confidence_in(found.marks)
        checks[name] = LeftOut(scales[name], truth, found.expected, found.marks, sureness, prior, counts)
    return weights, fit(unseen) if is_any_unmarked else weights, checks


def _by_name(shards: Sequence[dict[str, _Item]]) -> Iterator[tuple[str, _Item]]:
    """In an order that owes nothing to that of the rows, so that neither does the rounding of a sum."""
    for shard in shards:
        yield from sorted(shard.items())
