"""Adapting to a teacher: a Gaussian process on what the prior got wrong in the teacher's marks.

    share = prior + (linear in features, common to all the questions) + (a function for this question) + noise

The covariance is a block a question plus a low-rank part, so by Woodbury's identity the cost is linear in the
number of questions, and each mark's leave-one-out prediction comes in closed form. What is common to the questions
is a sum over them, so they need not be in memory together.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from markbook.grading.prior.weights import Variances
from markbook.grading.scorer import Features

# Across all the questions: the teacher's leniency, how far the marks follow the prior, and which evidence counts.
TEACHER_KERNELS = ("leniency", "slope", "curve", "evidence", "judgement")

# Within one question, each view gives a linear kernel and a local one, exp(-sharpness * squared distance).
_SHARPNESS = {
    "evidence": 1.0,
    "meaning": 3.0,
    "spelling": 1.0,
    "words": 1.5,
    "coverage": 3.0,
    "judgement": 1.0,
}
QUESTION_KERNELS = (
    "offset",
    "slope",
    *(f"{kind} {view}" for view in _SHARPNESS for kind in ("linear", "local")),
    "noise",
)

# Marks scatter differently when all or nothing, with partial credit, and with no reference to go by.
KINDS = ("whole", "partial", "bare")
_ROUNDS = 6
_TRUST = 8.0
_STEADIEST = 0.05
MOST_TO_TUNE_ON = 150  # marks a question


def linear_terms(features: Features, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row of linear features an answer, and for each column its place in `TEACHER_KERNELS`."""
    curve = np.stack([np.log(prior + 0.02), (2 * prior - 1) ** 2, np.log(1.02 - prior)], axis=1) / 2
    parts = [
        np.ones((len(features), 1)),
        2 * prior[:, None] - 1,
        curve,
        _array(features, "evidence"),
        features.judgement,
    ]
    return np.hstack(parts), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])


def question_kernels(
    first: Features, first_prior: np.ndarray, second: Features, second_prior: np.ndarray
) -> np.ndarray:
    """(kernel, answer of `first`, answer of `second`) for each of `QUESTION_KERNELS` but the noise."""
    slope = np.outer(2 * first_prior - 1, 2 * second_prior - 1)
    kernels = [np.ones_like(slope), slope]
    for name, sharpness in _SHARPNESS.items():
        left, right = _array(first, name), _array(second, name)
        products = left @ right.T
        distances = (left**2).sum(1)[:, None] + (right**2).sum(1) - 2 * products
        kernels += [products, np.exp(-sharpness * distances)]
    return np.stack(kernels)


def own_kernels(features: Features, prior: np.ndarray) -> np.ndarray:
    """(kernel, answer): the diagonal of `question_kernels`."""
    ones = np.ones(len(features))
    kernels = [ones, (2 * prior - 1) ** 2]
    for name in _SHARPNESS:
        kernels += [(_array(features, name) ** 2).sum(1), ones]
    return np.stack(kernels)


def _array(features: Features, name: str) -> np.ndarray:
    # In float64, so that the order of summing, which depends on the number of rows, cannot show in a mark.
    array = vars(features)[name].astype(float)
    return array / np.sqrt(array.shape[1]) if name == "evidence" else array


@dataclass(frozen=True)
class QuestionBlock:
    """Answers to one question, and the teacher's shares if they are marked."""

    kind: str
    features: Features
    shares: np.ndarray | None = None

    @property
    def prior(self) -> np.ndarray:
        return self.features.shares[:, int(self.kind != "whole")].astype(float)


@dataclass(frozen=True)
class Posterior:
    """Mean and variance of the share that the teacher would give, and the scorer's share before any mark."""

    mean: np.ndarray
    variance: np.ndarray
    prior: np.ndarray


@dataclass(frozen=True)
class SolvedQuestion:
    """One question's marks, with all that depends only on them and the variances worked out."""

    shares: np.ndarray
    prior: np.ndarray
    linear: np.ndarray
    part: np.ndarray  # Each feature's place in TEACHER_KERNELS.
    inverse: np.ndarray
    whitened: np.ndarray

    @property
    def residuals(self) -> np.ndarray:
        return self.shares - self.prior


@dataclass(frozen=True)
class QuestionKernels:
    """One question's marks, and the ways in which they may go together."""

    kind: int
    shares: np.ndarray
    prior: np.ndarray
    linear: np.ndarray
    part: np.ndarray
    kernels: np.ndarray

    @classmethod
    def of(cls, block: QuestionBlock, most: int | None = None) -> Self:
        assert block.shares is not None
        features, prior = block.features[:most], block.prior[:most]
        stack = np.concatenate(
            [question_kernels(features, prior, features, prior), np.eye(len(features))[None]]
        )
        linear, part = linear_terms(features, prior)
        return cls(KINDS.index(block.kind), block.shares[:most], prior, linear, part, stack)

    def solved(self, variances: Variances) -> SolvedQuestion:
        stack = self.kernels.reshape(len(self.kernels), -1)
        inverse = np.linalg.inv((variances.question[self.kind] @ stack).reshape(self.kernels.shape[1:]))
        return SolvedQuestion(self.shares, self.prior, self.linear, self.part, inverse, inverse @ self.linear)


@dataclass(frozen=True)
class GaussianProcess:
    """The posterior of the part that is common to the questions. Without marks there are only the variances."""

    variances: Variances
    covariance: np.ndarray | None = None
    weights: np.ndarray | None = None
    precision: np.ndarray | None = None  # The inverse of the covariance.

    @classmethod
    def of(cls, questions: Iterable[SolvedQuestion], variances: Variances) -> Self:
        precision, pull, part = 0.0, 0.0, None
        for question in questions:
            precision = precision + question.linear.T @ question.whitened
            pull, part = pull + question.whitened.T @ question.residuals, question.part
        if part is None:
            return cls(variances)
        whole = np.diag(1 / variances.teacher[part]) + precision
        covariance = np.linalg.inv(whole)
        return cls(variances, covariance, covariance @ np.asarray(pull), whole)

    def replacing(self, old: SolvedQuestion | None, new: SolvedQuestion | None) -> Self:
        """With one question's marks changed. What is common is a sum, so the other questions are not needed."""
        if self.precision is None:
            return self.of([new] if new else [], self.variances)
        precision, pull = self.precision, self.precision @ self.weights
        for sign, question in ((-1, old), (1, new)):
            if question is not None:
                precision = precision + sign * question.linear.T @ question.whitened
                pull = pull + sign * question.whitened.T @ question.residuals
        covariance = np.linalg.inv(precision)
        return type(self)(self.variances, covariance, covariance @ pull, precision)

    def left_out(self, question: SolvedQuestion) -> Posterior:
        """For each mark on this question, the posterior that all the other marks give."""
        duals, inverse = self._duals(question)
        return Posterior(question.shares - duals / np.diag(inverse), 1 / np.diag(inverse), question.prior)

    def question_left_out(self, question: SolvedQuestion) -> Posterior:
        """For each mark on this question, the posterior that the other questions give."""
        duals, inverse = self._duals(question)
        covariance = np.linalg.inv(inverse)
        return Posterior(question.shares - covariance @ duals, np.diag(covariance).copy(), question.prior)

    def predict(
        self, block: QuestionBlock, marked: tuple[Features, SolvedQuestion] | None = None
    ) -> Posterior:
        """`marked` is the answers to the same question that the teacher has marked."""
        weights = self.variances.question[KINDS.index(block.kind)]
        linear, part = linear_terms(block.features, block.prior)
        mean = block.prior
        variance = weights[:-1] @ own_kernels(block.features, mean) + weights[-1]
        if self.covariance is None or self.weights is None:
            return Posterior(mean, variance + linear**2 @ self.variances.teacher[part], block.prior)
        if marked:
            features, question = marked
            between = question_kernels(block.features, mean, features, question.prior)
            between = np.tensordot(weights[:-1], between, 1)
            mean = mean + between @ (question.inverse @ question.residuals)
            variance = variance - ((between @ question.inverse) * between).sum(1)
            linear = linear - between @ question.whitened
        variance = variance + ((linear @ self.covariance) * linear).sum(1)
        return Posterior(mean + linear @ self.weights, np.maximum(variance, 1e-6), block.prior)

    def evidence(self, questions: Iterable[QuestionKernels]) -> tuple[Variances, Variances]:
        """For each variance v with kernel C: v·r'K⁻¹CK⁻¹r and v·tr(K⁻¹C). They are equal at its likeliest value."""
        assert self.covariance is not None and self.weights is not None
        seen, expected = (np.zeros_like(self.variances.question) for _ in range(2))
        for question in questions:
            duals, inverse = self._duals(question.solved(self.variances))
            stack, part = question.kernels.reshape(len(QUESTION_KERNELS), -1), question.part
            seen[question.kind] += stack @ np.outer(duals, duals).ravel()
            expected[question.kind] += stack @ inverse.ravel()
        teacher, count = self.variances.teacher, len(TEACHER_KERNELS)
        return (
            Variances(np.bincount(part, self.weights**2, count) / teacher, seen * self.variances.question),
            Variances(
                np.bincount(part, 1 - np.diag(self.covariance) / teacher[part], count),
                expected * self.variances.question,
            ),
        )

    def _duals(self, question: SolvedQuestion) -> tuple[np.ndarray, np.ndarray]:
        """The question's rows of K⁻¹ r, and its block of K⁻¹."""
        assert self.covariance is not None and self.weights is not None
        duals = question.inverse @ question.residuals - question.whitened @ self.weights
        return duals, question.inverse - question.whitened @ self.covariance @ question.whitened.T


def tune(questions: Callable[[], Iterable[QuestionKernels]], usual: Variances) -> Variances:
    """The variances, moved from the usual ones as far as the marks warrant. Each round goes through them twice."""
    now = usual
    for _ in range(_ROUNDS):
        process = GaussianProcess.of((question.solved(now) for question in questions()), now)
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
