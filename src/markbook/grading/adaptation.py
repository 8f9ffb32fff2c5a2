"""Adapting to a teacher: a Gaussian process on what the prior got wrong in her marks.

    share = prior + (linear in features, common to all her questions) + (a function for this question) + noise

The covariance is a block a question plus a low-rank part, so by Woodbury's identity the cost is linear in the
number of questions, and each mark's leave-one-out prediction comes in closed form.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from markbook.grading import kernels
from markbook.grading.views import Views

# Marks scatter differently when all or nothing, with partial credit, and with no reference to go by.
KINDS = ("whole", "partial", "bare")
_ROUNDS = 6
_TRUST = 8.0
_STEADIEST = 0.05
_MOST_TO_TUNE_ON = 150  # marks a question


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


class _Solved:
    """One question's marks, with what depends only on them worked out."""

    def __init__(self, block: Block) -> None:
        assert block.shares is not None
        self.block, self.shares, self.kind = block, block.shares, KINDS.index(block.kind)
        self.residuals = block.shares - block.prior
        self.features, self.part = kernels.teacher_features(block.views, block.prior)
        self._kept: np.ndarray | None = None

    def kernels(self) -> np.ndarray:
        if self._kept is not None:
            return self._kept
        views, prior = self.block.views, self.block.prior
        stack = np.concatenate(
            [kernels.question_kernels(views, prior, views, prior), np.eye(len(views))[None]]
        )
        if len(views) <= _MOST_TO_TUNE_ON:
            self._kept = stack
        return stack

    def invert(self, variances: Variances) -> None:
        self.inverse = np.linalg.inv(np.tensordot(variances.question[self.kind], self.kernels(), 1))
        self.whitened = self.inverse @ self.features


class Process:
    """The posterior, given her marks and the variances."""

    def __init__(self, blocks: Mapping[Any, Block], variances: Variances) -> None:
        self._questions = {key: _Solved(block) for key, block in blocks.items()}
        self.solve(variances)

    def solve(self, variances: Variances) -> None:
        self.variances = variances
        solved = list(self._questions.values())
        for question in solved:
            question.invert(variances)
        if solved:
            precision = np.diag(1 / variances.teacher[solved[0].part])
            self._covariance = np.linalg.inv(precision + sum(q.features.T @ q.whitened for q in solved))
            self._weights = self._covariance @ sum(q.whitened.T @ q.residuals for q in solved)

    def _duals(self, question: _Solved) -> tuple[np.ndarray, np.ndarray]:
        """The question's rows of K⁻¹ r, and its block of K⁻¹."""
        duals = question.inverse @ question.residuals - question.whitened @ self._weights
        return duals, question.inverse - question.whitened @ self._covariance @ question.whitened.T

    def left_out(self, key: Hashable) -> Belief:
        """For each mark on this question, the belief that all her other marks give."""
        question = self._questions[key]
        duals, inverse = self._duals(question)
        return Belief(question.shares - duals / np.diag(inverse), 1 / np.diag(inverse))

    def question_left_out(self, key: Hashable) -> Belief:
        """For each mark on this question, the belief that her other questions give."""
        question = self._questions[key]
        duals, inverse = self._duals(question)
        covariance = np.linalg.inv(inverse)
        return Belief(question.shares - covariance @ duals, np.diag(covariance))

    def predict(self, key: Hashable, block: Block) -> Belief:
        weights = self.variances.question[KINDS.index(block.kind)]
        features, part = kernels.teacher_features(block.views, block.prior)
        mean = block.prior
        variance = weights[:-1] @ kernels.own_kernels(block.views, mean) + weights[-1]
        if not self._questions:
            return Belief(mean, variance + features**2 @ self.variances.teacher[part])
        if question := self._questions.get(key):
            marked = question.block
            between = kernels.question_kernels(block.views, mean, marked.views, marked.prior)
            between = np.tensordot(weights[:-1], between, 1)
            mean = mean + between @ (question.inverse @ question.residuals)
            variance = variance - ((between @ question.inverse) * between).sum(1)
            features = features - between @ question.whitened
        variance = variance + ((features @ self._covariance) * features).sum(1)
        return Belief(mean + features @ self._weights, np.maximum(variance, 1e-6))

    def evidence(self) -> tuple[Variances, Variances]:
        """For each variance v with kernel C: v·r'K⁻¹CK⁻¹r and v·tr(K⁻¹C). They are equal at its likeliest value."""
        seen, expected = (np.zeros_like(self.variances.question) for _ in range(2))
        for question in self._questions.values():
            duals, inverse = self._duals(question)
            stack = question.kernels().reshape(len(kernels.QUESTION), -1)
            seen[question.kind] += stack @ np.outer(duals, duals).ravel()
            expected[question.kind] += stack @ inverse.ravel()
        part = next(iter(self._questions.values())).part
        teacher, count = self.variances.teacher, len(kernels.TEACHER)
        return (
            Variances(np.bincount(part, self._weights**2, count) / teacher, seen * self.variances.question),
            Variances(
                np.bincount(part, 1 - np.diag(self._covariance) / teacher[part], count),
                expected * self.variances.question,
            ),
        )


def adapt(blocks: Mapping[Any, Block], usual: Variances) -> Process:
    """The process for these marks, with the variances moved from the usual ones as far as her marks warrant."""
    few = {key: _first(block, _MOST_TO_TUNE_ON) for key, block in blocks.items()}
    process = Process(few, usual)
    for _ in range(_ROUNDS if blocks else 0):
        seen, expected = process.evidence()
        now = process.variances
        # A steady marker is steadier in every way, so the usual variances are first scaled as a whole.
        scale = (now.question / usual.question * seen.question).sum(1) + _TRUST
        scale = scale / (expected.question.sum(1) + _TRUST)
        scaled = usual.question * np.maximum(scale, _STEADIEST)[:, None]
        process.solve(
            Variances(
                _step(now.teacher, usual.teacher, seen.teacher, expected.teacher),
                _step(now.question, scaled, seen.question, expected.question),
            )
        )
    is_whole = all(len(block.views) <= _MOST_TO_TUNE_ON for block in blocks.values())
    return process if is_whole else Process(blocks, process.variances)


def _step(now: np.ndarray, usual: np.ndarray, seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """MacKay's fixed-point update, with a prior worth `_TRUST` observations of the usual value."""
    return (now * seen + _TRUST * usual) / (expected + _TRUST)


def _first(block: Block, count: int) -> Block:
    assert block.shares is not None
    return Block(block.kind, block.views[:count], block.shares[:count])
