"""Answers as numbers: all that adapting to a teacher needs, and no text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Features:
    """Each array has a row an answer."""

    shares: np.ndarray  # (n, 2) the expected share of the marks: all or nothing, and with partial credit.
    evidence: np.ndarray  # (n, f) standardised overlap, similarity, entailment.
    meaning: np.ndarray  # (n, d) unit embedding of the answer.
    spelling: np.ndarray  # (n, s) unit vector of its runs of characters.
    words: np.ndarray  # (n, w) unit mean of its words' embeddings, which ignores their order.
    coverage: np.ndarray  # (n, c) which of the reference's words it meets.
    judgement: np.ndarray  # (n, j) unit summary of the cross-encoder's states; zero where it was not used.
    criteria: np.ndarray  # (n, k, c) for each criterion of a mark scheme, what `schemes.learning` describes.

    @staticmethod
    def of(**arrays: np.ndarray) -> "Features":
        arrays.setdefault("criteria", np.zeros((len(arrays["shares"]), 0, 0)))
        return Features(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def __len__(self) -> int:
        return len(self.shares)

    def __getitem__(self, rows: slice | Sequence[int] | np.ndarray) -> "Features":
        return Features(**{name: array[rows] for name, array in vars(self).items()})

    @staticmethod
    def join(parts: Sequence["Features"]) -> "Features":
        return Features(
            **{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])}
        )
