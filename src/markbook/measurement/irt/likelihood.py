"""The marginal likelihood of the generalised partial credit model (Muraki 1992).

    P(level k of question j | ability t)  is proportional to  exp(k a_j t + d_jk),   d_j0 = 0

with t standard normal. The 2PL is the case of two levels, and the Rasch model the 2PL with one
slope for all. Parameters travel as one array with a row a question: a_j, d_j1, d_j2...

A student's answers enter the posterior only through sum_j k a_j and through which questions were
seen, so each pass over the data is two matrix products, dense or sparse.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]

# Small enough for a block's posterior to stay in the processor's cache.
_STUDENTS_A_BLOCK = 512
_DENSE_ABOVE = 1 / 3


@dataclass(frozen=True)
class ResponseBlock:
    """Some students' responses, a row a student and a column a question, dense or sparse."""

    seen: Any
    levels: Any


class Likelihood:
    """Responses, given as parallel arrays of codes from 0, ready to be scored many times."""

    def __init__(self, student: Integers, question: Integers, level: Integers) -> None:
        self.students, self.questions = int(student.max()) + 1, int(question.max()) + 1
        width = int(level.max()) + 1
        cells = np.bincount(question.astype(np.int64) * width + level, minlength=self.questions * width)
        self.counts = cells.reshape(self.questions, width).astype(np.float64)
        self.free = self.counts > 0  # which parameters exist: questions differ in their levels
        self.steps = np.arange(width, dtype=np.float64)

        # One is added so that a level of 0 is still stored as seen.
        shape = (self.students, self.questions)
        stored = sparse.csr_array((level.astype(np.int8) + 1, (student, question)), shape=shape)
        dense = stored.nnz > _DENSE_ABOVE * self.students * self.questions
        size = _STUDENTS_A_BLOCK if dense else max(4 * _STUDENTS_A_BLOCK, 2 * self.questions)
        self.blocks = [_block(stored[at : at + size], dense) for at in range(0, shape[0], size)]

        # Long tests give narrow posteriors, which a coarse grid would step over.
        longest = float(((stored > 0) @ (self.free.sum(axis=1) - 1.0) ** 2).max())
        self.nodes = np.linspace(-6, 6, int(np.clip(7 * np.sqrt(longest), 49, 161)))
        self.log_weights = -(self.nodes**2) / 2 - np.log(np.exp(-(self.nodes**2) / 2).sum())

    def curves(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Each level's chance (question, node, level), and the log of its normaliser."""
        intercepts = np.where(self.free, parameters, -np.inf)
        intercepts[:, 0] = 0
        logits = np.multiply.outer(np.outer(parameters[:, 0], self.nodes), self.steps)
        logits += intercepts[:, None, :]
        top = logits.max(axis=2, keepdims=True)
        chances = np.exp(logits - top)
        total = chances.sum(axis=2, keepdims=True)
        return chances / total, (np.log(total) + top)[:, :, 0]

    def posteriors(
        self, parameters: Floats, normalisers: Floats
    ) -> Iterator[tuple[ResponseBlock, Floats, float]]:
        """Each block, its students' posteriors over the nodes, and its part of the likelihood."""
        for block in self.blocks:
            posterior = np.outer(block.levels @ parameters[:, 0], self.nodes)
            posterior -= block.seen @ normalisers
            posterior += self.log_weights
            top = posterior.max(axis=1, keepdims=True)
            posterior -= top
            # Subnormal numbers are slow to compute with and change nothing.
            np.exp(np.maximum(posterior, -60, out=posterior), out=posterior)
            total = posterior.sum(axis=1, keepdims=True)
            posterior /= total
            yield block, posterior, float((np.log(total) + top).sum())

    def evaluate(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, its gradient, and the expected students at each (question, node)."""
        chances, normalisers = self.curves(parameters)
        value = float((self.counts * parameters)[:, 1:].sum())
        expected = np.zeros_like(normalisers)
        earned = np.zeros(self.questions)
        for block, posterior, part in self.posteriors(parameters, normalisers):
            value += part
            expected += block.seen.T @ posterior
            earned += block.levels.T @ (posterior @ self.nodes)
        gradient = self.counts - np.einsum("jq,jqk->jk", expected, chances)
        gradient[:, 0] = earned - (expected * (chances @ self.steps)) @ self.nodes
        return value, gradient, expected

    def expectations(self, chances: Floats) -> Floats:
        """The mean of each parameter's sufficient statistic (question, node, parameter)."""
        means = chances.copy()
        means[:, :, 0] = (chances @ self.steps) * self.nodes
        return means

    def complete_information(self, parameters: Floats, expected: Floats) -> Floats:
        """Each question's information matrix, were the abilities known."""
        chances, _ = self.curves(parameters)
        statistics = np.tile(np.eye(len(self.steps)), (len(self.nodes), 1, 1))
        statistics[:, :, 0] = np.outer(self.nodes, self.steps)
        products = np.einsum("qka,qkb->qkab", statistics, statistics)
        information = np.tensordot(chances * expected[:, :, None], products, axes=2)
        means = self.expectations(chances)
        information -= (means * expected[:, :, None]).transpose(0, 2, 1) @ means
        # A unit diagonal for the levels that a question lacks keeps its matrix invertible.
        return information + np.eye(len(self.steps)) * np.where(self.free, 1e-9, 1.0)[:, None, :]


def _block(stored: Any, dense: bool) -> ResponseBlock:
    if dense:
        cells = stored.toarray().astype(np.float64)
        return ResponseBlock(np.minimum(cells, 1), np.maximum(cells - 1, 0))
    layout = (stored.indices, stored.indptr)
    return ResponseBlock(
        sparse.csr_array((np.ones(stored.nnz), *layout), shape=stored.shape),
        sparse.csr_array((stored.data - 1.0, *layout), shape=stored.shape),
    )
