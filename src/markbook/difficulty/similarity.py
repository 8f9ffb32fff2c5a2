"""How alike two courses are in their vocabulary (STAN, eq. 22 and 23)."""

from functools import cache

import numpy as np
from scipy import sparse

from markbook.difficulty.bank import Bank, rows_by
from markbook.encoders.embedder import unit
from markbook.encoders.pretrained import PretrainedModel
from markbook.encoders.token_vectors import token_vectors
from markbook.text.rarity import STOP_WORD, everyday_words, language_of, zipf
from markbook.text.tokens import tokens

QUESTIONS_A_COURSE = 10_000  # The paper's sample.


def course_vectors(bank: Bank, encoder: PretrainedModel) -> np.ndarray:
    """Eq. 22: for each course, the mean pretrained vector of the words of its stems and keys."""
    numbers: dict[tuple[str, str], int] = {}
    courses, columns = [], []
    for course, rows in rows_by(bank.courses):
        for row in rows[:: -(-len(rows) // QUESTIONS_A_COURSE)]:
            for word in subject_words(f"{bank.items[row].stem}\n{bank.items[row].key}"):
                courses.append(course)
                columns.append(numbers.setdefault(word, len(numbers)))
    vectors = token_vectors(encoder, [word for word, _ in numbers])
    # All words of a language lean one way. Left in, that puts any two courses above 0.97.
    for row, (_, language) in enumerate(numbers):
        vectors[row] -= _everyday(encoder, language)
    shape = (len(bank.course_names), len(numbers))
    counts = sparse.csr_array((np.ones(len(columns)), (courses, columns)), shape)
    return counts @ vectors / np.maximum(counts.sum(axis=1), 1)[:, None]


def subject_words(text: str) -> list[tuple[str, str]]:
    """The words of `text` with their language, but not stop words: the commonest words of that language."""
    words = tokens(text)
    language = language_of(text, words)
    return [(word, language) for word in words if word.strip("_") and zipf(word, language) < STOP_WORD]


def similarities(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Eq. 23: the cosine of each of the `first` courses with each of the `second`."""
    return np.clip(unit(first) @ unit(second).T, -1, 1)


@cache
def _everyday(encoder: PretrainedModel, language: str) -> np.ndarray:
    return token_vectors(encoder, everyday_words(language, 1000)).mean(axis=0)
