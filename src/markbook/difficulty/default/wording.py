"""The pieces of words in a question, hashed, so that a saved model holds none of its text."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from markbook.difficulty.bank import Item

STEM_COLUMNS, KEY_COLUMNS = 2**16, 2**14
_KEY_WEIGHT = 0.7
_RUN = re.compile(r"([\u3040-\u9fff]+)|([^\W\d_\u3040-\u9fff]+)|\d+|\S")


def count_pieces(items: Sequence[Item]) -> sparse.csr_array:
    """Counts for what is read (stem and distractors), then for the key."""
    read = ["\n".join([item.stem, *item.distractors]) for item in items]
    blocks = [
        HashingVectorizer(
            analyzer=_pieces, n_features=columns, alternate_sign=False, norm=None, dtype=np.float32
        ).transform(texts)
        for texts, columns in ((read, STEM_COLUMNS), ([item.key for item in items], KEY_COLUMNS))
    ]
    return sparse.csr_array(sparse.hstack(blocks, format="csr"))


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    questions = np.bincount(counts.indices, minlength=counts.shape[1])
    return (1 + np.log((1 + counts.shape[0]) / (1 + questions))).astype(np.float32)


def weigh(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """TF-IDF with sublinear counts, each of the two parts scaled to a fixed length."""
    weighted = counts.copy()
    weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
    parts = [normalize(weighted[:, :STEM_COLUMNS]), _KEY_WEIGHT * normalize(weighted[:, STEM_COLUMNS:])]
    return sparse.csr_array(sparse.hstack(parts, format="csr"))


def _pieces(text: str) -> Iterator[str]:
    """Chinese characters and their pairs; other words with their runs of three letters; numbers; symbols."""
    for match in _RUN.finditer(text.lower()):
        run = match[0]
        if match[1]:
            yield from run
            yield from map(str.__add__, run, run[1:])
        elif match[2]:
            marked = f"<{run}>"
            yield marked
            yield from (marked[start : start + 3] for start in range(len(run)))
        else:
            yield run
