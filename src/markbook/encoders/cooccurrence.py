"""Word vectors without gensim, from the matrix that skip-gram implicitly factorises."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from markbook.encoders.word_vectors import WINDOW, Texts, WordVectors, vocabulary


def factorised(texts: Texts, size: int, *, seed: int = 0, min_count: int = 2) -> WordVectors:
    """The truncated SVD of positive pointwise mutual information between neighbouring words."""
    words = list(vocabulary(texts, min_count))
    rows = {word: row for row, word in enumerate(words)}
    # A gap as wide as the window keeps one text's words from neighbouring the next one's.
    gap = [-1] * WINDOW
    stream = np.concatenate([[rows.get(token, -1) for token in text] + gap for text in texts])
    counts = sparse.csr_array((len(words), len(words)), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        left, right = stream[:-distance], stream[distance:]
        both = (left >= 0) & (right >= 0)
        weights = np.full(both.sum(), 1 - (distance - 1) / WINDOW, dtype=np.float32)
        counts += sparse.csr_array((weights, (left[both], right[both])), shape=counts.shape)
    pairs = (counts + counts.T).tocoo()
    totals = pairs.sum(axis=1)
    # Skip-gram draws its negative samples by frequency to the power 0.75.
    contexts = totals**0.75
    ratio = pairs.data * contexts.sum() / (totals[pairs.row] * contexts[pairs.col])
    pairs.data = np.log(ratio).clip(min=0)
    rank = min(size, len(words))
    directions, strengths, _ = randomized_svd(pairs.tocsr(), rank, n_iter=3, random_state=seed)
    vectors = np.zeros((len(words), size), dtype=np.float32)
    vectors[:, :rank] = directions * np.sqrt(strengths)
    return WordVectors.of(words, vectors)
