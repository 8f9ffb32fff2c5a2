"""Adapting to a teacher: a Gaussian process on what the prior got wrong in her marks.

    share = prior + (linear in features, common to all her questions) + (a function for this question) + noise

The covariance is a block a question plus a low-rank part, so by Woodbury's identity the cost is linear in the
number of questions, and each mark's leave-one-out prediction comes in closed form. What is common to the questions
is a sum over them, so they need not be in memory together.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from markbook.grading import kernels
from markbook.grading.views import Views

# Marks scatter differently when all or nothing, with partial credit, and with no reference to go by.
KINDS = ("whole", "partial", "bare")
_ROUNDS = 6
_TRUST = 8.0
_STEADIEST = 0.05
MOST_TO_TUNE_ON = 150  # marks a question


@dataclass(frozen=True)
class Variances:
    teacher: np.ndarray  # an entry for each of kernels.TEACHER
    question: np.ndarray  # (kind, an entry for each of kernels.QUESTION)


@dataclass(frozen=True)
class Block:
    """Answers to one question, and the teacher's shares if she has marked them."""

    kind: str
    views: Views
    shares: np.ndarray | None = None

    @property
    def prior(self) -> np.ndarray:
        return self.views.shares[:, int(self.kind != "whole")].astype(float)


@dataclass(frozen=True)
class Belief:
    """Mean and variance of the share that she would give."""

    mean: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class Solved:
    """One question's marks, with all that depends only on them and the variances worked out."""

    shares: np.ndarray
    prior: np.ndarray
    features: np.ndarray
    part: np.ndarray  # Each feature's place in kernels.TEACHER.
    inverse: np.ndarray
    whitened: np.ndarray

    @property
    def residuals(self) -> np.ndarray:
        return self.shares - self.prior


@dataclass(frozen=True)
class Related:
    """One question's marks, and the ways in which they may go together."""

    kind: int
    shares: np.ndarray
    prior: np.ndarray
    features: np.ndarray
    part: np.ndarray
    kernels: np.ndarray

    @classmethod
    def of(cls, block: Block, most: int | None = None) -> Self:
        assert block.shares is not None
        views, prior = block.views[:most], block.prior[:most]
        stack = np.concatenate(
            [kernels.question_kernels(views, prior, views, prior), np.eye(len(views))[None]]
        )
        features, part = kernels.teacher_features(views, prior)
        return cls(KINDS.index(block.kind), block.shares[:most], prior, features, part, stack)

    def solved(self, variances: Variances) -> Solved:
        stack = self.kernels.reshape(len(self.kernels), -1)
        inverse = np.linalg.inv((variances.question[self.kind] @ stack).reshape(self.kernels.shape[1:]))
        return Solved(self.shares, self.prior, self.features, self.part, inverse, inverse @ self.features)


@dataclass(frozen=True)
class Process:
    """The posterior of the part that is common to her questions. Without marks there are only the variances."""

    variances: Variances
    covariance: np.ndarray | None = None
    weights: np.ndarray | None = None

    @classmethod
    def of(cls, questions: Iterable[Solved], variances: Variances) -> Self:
        precision, pull, part = 0.0, 0.0, None
        for question in questions:
            precision = precision + question.features.T @ question.whitened
            pull, part = pull + question.whitened.T @ question.residuals, question.part
        if part is None:
            return cls(variances)
        covariance = np.linalg.inv(np.diag(1 / variances.teacher[part]) + precision)
        return cls(variances, covariance, covariance @ np.asarray(pull))

    def left_out(self, question: Solved) -> Belief:
        """For each mark on this question, the belief that all her other marks give."""
        duals, inverse = self._duals(question)
        return Belief(question.shares - duals / np.diag(inverse), 1 / np.diag(inverse))

    def question_left_out(self, question: Solved) -> Belief:
        """For each mark on this question, the belief that her other questions give."""
        duals, inverse = self._duals(question)
        covariance = np.linalg.inv(inverse)
        return Belief(question.shares - covariance @ duals, np.diag(covariance).copy())

    def predict(self, block: Block, marked: tuple[Views, Solved] | None = None) -> Belief:
        """`marked` is the answers to the same question that she has marked."""
        weights = self.variances.question[KINDS.index(block.kind)]
        features, part = kernels.teacher_features(block.views, block.prior)
        mean = block.prior
        variance = weights[:-1] @ kernels.own_kernels(block.views, mean) + weights[-1]
        if self.covariance is None or self.weights is None:
            return Belief(mean, variance + features**2 @ self.variances.teacher[part])
        if marked:
            views, question = marked
            between = kernels.question_kernels(block.views, mean, views, question.prior)
            between = np.tensordot(weights[:-1], between, 1)
            mean = mean + between @ (question.inverse @ question.residuals)
            variance = variance - ((between @ question.inverse) * between).sum(1)
            features = features - between @ question.whitened
        variance = variance + ((features @ self.covariance) * features).sum(1)
        return Belief(mean + features @ self.weights, np.maximum(variance, 1e-6))

    def evidence(self, questions: Iterable[Related]) -> tuple[Variances, Variances]:
        """For each variance v with kernel C: v·r'K⁻¹CK⁻¹r and v·tr(K⁻¹C). They are equal at its likeliest value."""
        assert self.covariance is not None and self.weights is not None
        seen, expected = (np.zeros_like(self.variances.question) for _ in range(2))
        for question in questions:
            duals, inverse = self._duals(question.solved(self.variances))
            stack, part = question.kernels.reshape(len(kernels.QUESTION), -1), question.part
            seen[question.kind] += stack @ np.outer(duals, duals).ravel()
            expected[question.kind] += stack @ inverse.ravel()
        teacher, count = self.variances.teacher, len(kernels.TEACHER)
        return (
            Variances(np.bincount(part, self.weights**2, count) / teacher, seen * self.variances.question),
            Variances(
                np.bincount(part, 1 - np.diag(self.covariance) / teacher[part], count),
                expected * self.variances.question,
            ),
        )

    def _duals(self, question: Solved) -> tuple[np.ndarray, np.ndarray]:
        """The question's rows of K⁻¹ r, and its block of K⁻¹."""
        assert self.covariance is not None and self.weights is not None
        duals = question.inverse @ question.residuals - question.whitened @ self.weights
        return duals, question.inverse - question.whitened @ self.covariance @ question.whitened.T


def tune(questions: Callable[[], Iterable[Related]], usual: Variances) -> Variances:
    """The variances, moved from the usual ones as far as her marks warrant. Each round goes through them twice."""
    now = usual
    for _ in range(_ROUNDS):
        process = Process.of((question.solved(now) for question in questions()), now)
        if process.weights is None:
            break
        seen, expected = process.evidence(questions())
        # A steady marker is steadier in every way, so the usual variances are first scaled as a whole.
        scale = (now.question / usual.question * seen.question).sum(1) + _TRUST
        scale = scale / (expected.question.sum(1) + _TRUST)
        scaled = usual.question * np.maximum(scale, _STEADIEST)[:, None]
        now = Variances(
            _step(now.teacher, usual.teacher, seen.teacher, expected.teacher),
            _step(now.question, scaled, seen.question, expected.question),
        )
    return now


def _step(now: np.ndarray, usual: np.ndarray, seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """MacKay's fixed-point update, with a prior worth `_TRUST` observations of the usual value."""
    return (now * seen + _TRUST * usual) / (expected + _TRUST)
