"""Word vectors: skip-gram trained on the user's own text, or read from a word2vec file."""

import gzip
import hashlib
import shutil
import zlib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markbook.errors import InputError
from markbook.notices import Notice, Phrase
from markbook.progress import progress
from markbook.training.extra import train_extra

PADDING, UNKNOWN = 0, 1
MAX_WORDS_IN_FILE, MAX_DIMENSIONS = 20_000_000, 4096
MAX_WORDS = 100_000
WINDOW, NEGATIVES = 5, 5
_MAX_REMEMBERED = 500_000

Texts = Sequence[Sequence[str]]


class WordVectors:
    """A vocabulary and its `matrix`, whose rows PADDING and UNKNOWN are zero.

    Words are known only by a hash, so a vocabulary learnt from students' answers can be saved
    without saving what they wrote.
    """

    def __init__(self, hashes: NDArray[np.int64], matrix: NDArray[np.float32]) -> None:
        if matrix.ndim != 2 or len(matrix) != len(hashes) + 2:
            raise ValueError("the word vectors do not match their vocabulary")
        self.hashes, self.matrix = hashes, matrix
        self._rows = {key: row for row, key in enumerate(hashes.tolist(), start=2)}
        self._remembered: dict[str, int] = {}

    @classmethod
    def of(cls, words: Sequence[str], vectors: NDArray[Any]) -> "WordVectors":
        hashes = np.array([_hash(word) for word in words], dtype=np.int64)
        order = np.argsort(hashes)
        matrix = np.zeros((len(words) + 2, vectors.shape[1]), dtype=np.float32)
        matrix[2:] = vectors[order]
        return cls(hashes[order], matrix)

    @property
    def size(self) -> int:
        return int(self.matrix.shape[1])

    def ids(self, tokens: Iterable[str]) -> list[int]:
        """Each token's row of `matrix`."""
        known = self._remembered
        return [known.get(token) or self._look_up(token) for token in tokens]

    def _look_up(self, token: str) -> int:
        row = self._rows.get(_hash(token), UNKNOWN)
        if len(self._remembered) < _MAX_REMEMBERED:
            self._remembered[token] = row
        return row

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"words.hashes": self.hashes, "words.vectors": self.matrix}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "WordVectors":
        return cls(arrays["words.hashes"], arrays["words.vectors"])


def skip_gram(texts: Texts, size: int, *, seed: int = 0) -> WordVectors:
    """Skip-gram with negative sampling (Mikolov et al. 2013), on tokenised texts."""
    with train_extra():
        from gensim.models import Word2Vec
        from gensim.models.callbacks import CallbackAny2Vec

    counts = vocabulary(texts, min_count=2)
    # The usual five passes leave the vectors of a small corpus nearly parallel.
    epochs = int(np.clip(2_000_000 // counts.total(), 5, 30))
    # One worker: with more, the result depends on the timing of threads.
    model = Word2Vec(
        vector_size=size, sg=1, window=WINDOW, negative=NEGATIVES, min_count=1, workers=1, seed=seed
    )
    model.build_vocab_from_freq(counts)
    with progress(Phrase("Learning word vectors"), epochs) as advance:
        report = CallbackAny2Vec()
        report.on_epoch_end = lambda _: advance(1)
        model.train(texts, total_examples=len(texts), epochs=epochs, callbacks=[report])
    return WordVectors.of(model.wv.index_to_key, model.wv.vectors)


def from_file(path: str | Path, texts: Texts = ()) -> WordVectors:
    """A word2vec file's first MAX_WORDS words, and any later ones that occur in `texts`.

    Words are case-folded, and the commoner spelling wins.
    """
    path, wanted = Path(path), {token.casefold() for text in texts for token in text}
    try:
        read = _read_word2vec(path)
    except InputError:
        raise
    except OSError as error:
        template = "The word vectors cannot be read: {cause}."
        raise InputError(
            Notice("word_vectors_unreadable", template, cause=error.strerror or error), file=path
        ) from error
    except (ValueError, EOFError, MemoryError, zlib.error) as error:
        template = "This is not a whole word2vec file: {cause}."
        raise InputError(Notice("word_vectors_damaged", template, cause=str(error)), file=path) from error
    rows: dict[str, int] = {}
    for spelling, row in read.key_to_index.items():
        if row < MAX_WORDS or spelling.casefold() in wanted:
            rows.setdefault(spelling.casefold(), row)
    vectors = read.vectors[list(rows.values())]
    if not vectors.size or not np.isfinite(vectors).all():
        template = "This word2vec file holds no words, or a word without its numbers."
        raise InputError(Notice("word_vectors_empty", template), file=path)
    return WordVectors.of(list(rows), vectors)


def _read_word2vec(path: Path) -> Any:
    """gensim must be told whether the file is binary, and whether it has a header, which GloVe's lack."""
    with train_extra():
        from gensim.models import KeyedVectors

    with path.open("rb") as raw:
        is_zipped = raw.peek(2).startswith(b"\x1f\x8b")
        file: Any = gzip.GzipFile(fileobj=raw) if is_zipped else raw
        first, second = (file.readline(40 * MAX_DIMENSIONS) for _ in range(2))
    fields, numbers = first.removeprefix(BOM_UTF8).split(), second.partition(b" ")[2]
    has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
    words, size = map(int, fields) if has_header else (0, len(fields) - 1)
    if words > MAX_WORDS_IN_FILE or not 1 <= size <= MAX_DIMENSIONS:
        raise ValueError(f"it should have up to {MAX_WORDS_IN_FILE:,} words of 1 to {MAX_DIMENSIONS} numbers")
    is_text = len(numbers) > size and not numbers.translate(None, b"0123456789+-.eEnaif \r\n")
    with TemporaryDirectory() as folder:
        if is_zipped != (path.suffix == ".gz"):  # gensim goes by the name
            path = shutil.copyfile(path, Path(folder, "vectors.gz" if is_zipped else "vectors"))
        return KeyedVectors.load_word2vec_format(
            path.resolve(),
            binary=has_header and not is_text,
            no_header=not has_header,
            encoding="utf-8-sig",
            unicode_errors="replace",
        )


def vocabulary(texts: Texts, min_count: int) -> Counter[str]:
    """The words worth a vector, with their counts."""
    counts = Counter(token for text in texts for token in text).most_common(MAX_WORDS)
    kept = Counter({word: count for word, count in counts if count >= min_count})
    if len(kept) < 2:
        raise InputError(Notice("too_little_text", "There is too little text to learn word vectors from."))
    return kept


def _hash(word: str) -> int:
    digest = hashlib.blake2b(word.casefold().encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)
