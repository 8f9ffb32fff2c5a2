"""Fitting a model for each question from the marks on all of them, with one shard in memory at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy.special import expit

from markbook.grading.acceptance.bound import FEWEST_MARKS
from markbook.grading.acceptance.policy import RISK, SCANS, Acceptance, AcceptancePolicy, Disagreement
from markbook.grading.adaptation import opinion
from markbook.grading.adaptation.confidence import Estimates, LeftOut, estimates_from, risk_terms, tested
from markbook.grading.adaptation.gaussian_process import (
    MOST_TO_TUNE_ON,
    GaussianProcess,
    Posterior,
    QuestionBlock,
    QuestionKernels,
    SolvedQuestion,
    tune,
)
from markbook.grading.adaptation.probabilities import Case, fit_weights, level_chances
from markbook.grading.adaptation.scale import Scale, scales_of
from markbook.grading.adaptation.training_set import TrainingSet, TrainingSummary
from markbook.grading.adaptation.validation import ValidationCalibrator, calibrators_for, is_contradicted
from markbook.grading.criteria import learning
from markbook.grading.prior.weights import Hyperparameters
from markbook.grading.scorer import Features
from markbook.grading.shards import Executor
from markbook.metrics import is_wrong

_Item = TypeVar("_Item")
_PROVEN_ELSEWHERE = 0.7  # The chance that an opinion is strong on a question that has no marks yet.
_FAIRLY_SURE = 0.8


@dataclass(frozen=True)
class Calibration:
    """What is common to the teacher's questions. Its size does not depend on how many there are."""

    process: GaussianProcess
    weights: list[np.ndarray]  # Of the levels' terms: for all-or-nothing questions, and for partial credit.
    weights_if_unmarked: list[np.ndarray]  # For a question that has no marks.
    risk_weights: np.ndarray
    acceptance: Acceptance
    misreadings: Disagreement  # Of credit that rests on text read from handwriting.
    trusts_scans: bool

    @property
    def has_marks(self) -> bool:
        return self.process.weights is not None


@dataclass(frozen=True)
class QuestionModel:
    """All that marking one question needs."""

    calibration: Calibration
    training_set: TrainingSet
    scale: Scale
    solved: SolvedQuestion | None  # None, like `check`, if there was no mark to learn from.
    check: LeftOut | None
    calibrator: ValidationCalibrator | None
    opinion_weight: np.ndarray  # Its log posterior, as `opinion.fit_weights` gives it.

    @property
    def opinion_is_proven(self) -> bool:
        """On this question, by marks of its own and by the others'."""
        return self.check is not None and opinion.is_proven(self.opinion_weight)

    def estimate(self, features: Features) -> Estimates:
        chances, terms = self.chances(features)
        return estimates_from(chances, expit(terms @ self.calibration.risk_weights), self.scale)

    def with_opinions(self, estimates: Estimates, opinions: np.ndarray | None) -> Estimates:
        """`opinions` are another source's shares for the same answers, and NaN where it has none."""
        if opinions is None or np.isnan(opinions).all():
            return estimates
        return estimates.with_opinions(opinions, self.opinion_weight)

    def chances(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """The chances of the levels, and the terms from which each level's risk is found."""
        calibration, scale = self.calibration, self.scale
        features = learning.taught(features, self.training_set.features)
        block = QuestionBlock(scale.kind(self.training_set.has_reference), features)
        if self.training_set.features is None or self.solved is None:
            posterior, weights = calibration.process.predict(block), calibration.weights_if_unmarked
        else:
            posterior = calibration.process.predict(block, (self.training_set.features, self.solved))
            weights = calibration.weights
        chances = level_chances(posterior, scale.levels, weights[scale.is_partial])
        given = self.solved.shares if self.solved else np.empty(0)
        return chances, risk_terms(chances, scale.levels, posterior.prior, given)

    def refitted(self, training_set: TrainingSet, calibration: Calibration) -> "QuestionModel":
        """After this question's marks changed, at a cost that does not grow with the other questions.

        `calibration` is the latest. What was tuned on all the marks together stays as it is.
        """
        process, solved, check = calibration.process, None, None
        if training_set.features is not None:
            solved = QuestionKernels.of(_block(training_set, self.scale)).solved(process.variances)
        calibration = replace(calibration, process=process.replacing(self.solved, solved))
        if solved is not None:
            posterior = calibration.process.left_out(solved)
            found = _left_out(
                posterior, solved.shares, self.scale, calibration.weights, calibration.risk_weights
            )
            check = _check(found, solved.shares, solved.prior, training_set.summary())
        return replace(self, calibration=calibration, training_set=training_set, solved=solved, check=check)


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
    opinion_weights: dict[str, np.ndarray]  # Under "" is that of a question whose marks have no opinion.
    repeats: tuple[float, float]  # Marks that test the copying of marks, and how many go against it.
    rulings: tuple[float, float]  # The same for the rules.

    @property
    def opinion_is_proven(self) -> bool:
        return _is_proven(self.opinion_weights)

    def for_shard(self, shard: int) -> dict[str, QuestionModel]:
        solved = self.solved[shard]
        return {
            name: QuestionModel(
                self.calibration,
                training_set,
                self.scales[name],
                solved.get(name),
                self.checks.get(name),
                self.calibrators.get(name),
                self.opinion_weights.get(name, self.opinion_weights[""]),
            )
            for name, training_set in self.training_sets[shard].items()
        }


def fit_models(
    training_sets: Sequence[dict[str, TrainingSet]], executor: Executor, policy: AcceptancePolicy
) -> QuestionModels:
    """`training_sets` has an entry for every question to be marked, with or without marks."""
    summaries = {name: training_set.summary() for name, training_set in _by_name(training_sets)}
    scales, usual = scales_of(summaries), executor.scorer.hyperparameters
    solved, process = _adapt(training_sets, summaries, scales, executor)
    weights, weights_if_unmarked, opinion_weights, checks = _calibrate(
        solved, process, summaries, scales, usual
    )
    acceptance = policy.fit(*tested(checks.values()))
    if _is_proven(opinion_weights):  # It tests a scheme as random marks would.
        acceptance = replace(acceptance, fewest_with_scheme=0)
    calibrators = calibrators_for(executor.scorer.validation, summaries, scales, policy.max_error)
    contradicts = is_contradicted(calibrators, checks, policy.max_error)
    repeats, rulings = (
        (sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs))
        for pairs in (
            [one.repeats for one in summaries.values()],
            [one.rulings for one in summaries.values()],
        )
    )
    misreadings = _misreadings(summaries, checks)
    misread = misreadings.quantile(1 - RISK) if policy.trust == "bound" else misreadings.rate
    trusts_scans = misread <= policy.max_error + 1e-9
    return QuestionModels(
        Calibration(
            process, weights, weights_if_unmarked, usual.risk_weights, acceptance, misreadings, trusts_scans
        ),
        training_sets,
        solved,
        scales,
        checks,
        {} if contradicts else calibrators,
        contradicts,
        opinion_weights,
        repeats,
        rulings,
    )


def _is_proven(opinion_weights: Mapping[str, np.ndarray]) -> bool:
    return opinion.is_proven(opinion_weights[""], _PROVEN_ELSEWHERE)


def _misreadings(summaries: Mapping[str, TrainingSummary], checks: Mapping[str, LeftOut]) -> Disagreement:
    """From the teacher's marks on scanned answers that a rule, a copy or a fairly sure model would have credited."""
    found = SCANS
    for name, summary in summaries.items():
        found = found.after(*summary.scans)
        if check := checks.get(name):
            credited = (
                summary.is_scanned
                & summary.is_fair_test
                & (check.marks > 0)
                & (check.confidence >= _FAIRLY_SURE)
            )
            found = found.after(
                float(credited.sum()), float(is_wrong(check.marks, check.truth)[credited].sum())
            )
    return found


def _block(training_set: TrainingSet, scale: Scale) -> QuestionBlock:
    assert training_set.features is not None
    features = learning.left_out(training_set.features)
    return QuestionBlock(scale.kind(training_set.has_reference), features, training_set.shares())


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
            name: _block(training_set, scales[name])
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
) -> tuple[list[np.ndarray], list[np.ndarray], dict[str, np.ndarray], dict[str, LeftOut]]:
    """From the left-out marks: the weights that turn a posterior into chances, an opinion's weights, and the checks."""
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
        usual = zip(cases, hyperparameters.level_weights, hyperparameters.level_trust, strict=True)
        return [fit_weights(*one) for one in usual]

    weights, estimates, evidence = fit(posteriors), {}, {}
    for name, (truth, _) in marks.items():
        estimates[name] = _left_out(
            posteriors[name], truth, scales[name], weights, hyperparameters.risk_weights
        )
        if not np.isnan(summaries[name].opinions).all():
            evidence[name] = estimates[name].opinion_evidence(summaries[name].opinions, truth)
    opinion_weights, of_others = opinion.fit_weights({name: each.sum(0) for name, each in evidence.items()})
    for name, each in evidence.items():
        estimates[name] = estimates[name].with_opinions(
            summaries[name].opinions, opinion_weights[name] - each
        )
    checks = {name: _check(estimates[name], *marks[name], summaries[name]) for name in marks}
    return weights, fit(unseen) if is_any_unmarked else weights, opinion_weights | {"": of_others}, checks


def _left_out(
    posterior: Posterior, truth: np.ndarray, scale: Scale, weights: list[np.ndarray], risk_weights: np.ndarray
) -> Estimates:
    chances = level_chances(posterior, scale.levels, weights[scale.is_partial])
    terms = risk_terms(chances, scale.levels, posterior.prior, truth, is_left_out=True)
    return estimates_from(chances, expit(terms @ risk_weights), scale)


def _check(found: Estimates, truth: np.ndarray, prior: np.ndarray, summary: TrainingSummary) -> LeftOut:
    counts = summary.is_fair_test & (summary.learnt >= FEWEST_MARKS)
    counts &= ~summary.is_scanned | (
        found.marks > 0
    )  # A 0 on handwriting is never automatic, so tests nothing.
    confidence = found.confidence_in(found.marks)
    return LeftOut(
        found.scale,
        truth,
        found.expected,
        found.marks,
        confidence,
        prior,
        counts,
        summary.opinions,
        summary.is_drawn,
    )


def _by_name(shards: Sequence[dict[str, _Item]]) -> Iterator[tuple[str, _Item]]:
    """In an order that owes nothing to that of the rows, so that neither does the rounding of a sum."""
    for shard in shards:
        yield from sorted(shard.items())
