"""The attention paper's two baselines: the cosine of answer and reference, by LSA or by mean word vector.

Both add up a vector a word, and differ in where the vectors come from.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from markbook.encoders.embedder import unit
from markbook.encoders.word_vectors import WordVectors
from markbook.grading.scorers.trained.base import Fitted, TrainedScorer, TrainingJob, right_answers
from markbook.grading.scorers.trained.examples import NetworkOutput
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.text.tokens import tokens
from markbook.training.folder import SavedModel


class CosineScorer(TrainedScorer):
    """The paper takes the cosine as the score. It can be negative, so a line fitted to the marks maps it."""

    def __init__(self, vectors: WordVectors, slope: float = 1.0, intercept: float = 0.0) -> None:
        self.vectors, self.slope, self.intercept = vectors, float(slope), float(intercept)

    def cosines(self, questions: Sequence[Question], answers: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each answer's cosine with its nearest reference (eq. 8), and its unit vector."""
        vectors = self._embed([clean(answer) for answer in answers])
        references = {question: self._embed(right_answers(question)) for question in set(questions)}
        nearest = [(references[q] @ vector).max() for q, vector in zip(questions, vectors, strict=True)]
        return np.array(nearest, dtype=float), vectors

    def score(self, questions: Sequence[Question], answers: Sequence[str]) -> NetworkOutput:
        cosines, vectors = self.cosines(questions, answers)
        return NetworkOutput(self.shares(cosines), vectors)

    def shares(self, cosines: np.ndarray) -> np.ndarray:
        return np.clip(self.slope * cosines + self.intercept, 0, 1)

    def weights(self) -> SavedModel:
        line = {"slope": self.slope, "intercept": self.intercept}
        return SavedModel("grader", self.name, self.vectors.to_arrays(), {"line": line})

    def _embed(self, texts: list[str]) -> np.ndarray:
        ids = [self.vectors.ids(tokens(text)) for text in texts]
        return unit(word_counts(ids, len(self.vectors.matrix)) @ self.vectors.matrix)


def restore(saved: SavedModel) -> CosineScorer:
    return CosineScorer(WordVectors.from_arrays(saved.arrays), **saved.config["line"]).restored(saved)


def fit_line(job: TrainingJob, vectors: WordVectors, notes: list[str]) -> Fitted:
    examples, split = job.examples, job.split
    cosines, embedded = CosineScorer(vectors).cosines(examples.questions, examples.answers)
    measured = CosineScorer(vectors, *_line(cosines[split.train], examples.shares[split.train]))
    held_out = NetworkOutput(measured.shares(cosines[split.held_out]), embedded[split.held_out])
    return Fitted(CosineScorer(vectors, *_line(cosines, examples.shares)), held_out, notes)


def word_counts(texts: list[list[int]], words: int) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    columns = np.array([word for text in texts for word in text], dtype=np.intp)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(len(texts), words))


def _line(cosines: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
    """Least squares, but never falling: being nearer the reference must not cost marks."""
    spread = cosines.var()
    slope = max(0.0, np.cov(cosines, shares, bias=True)[0, 1] / spread) if spread > 1e-12 else 0.0
    return slope, shares.mean() - slope * cosines.mean()
