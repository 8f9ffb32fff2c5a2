"""Sentence embeddings from a frozen pretrained encoder."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from markbook.encoders import backend
from markbook.encoders.cache import cached
from markbook.encoders.pretrained import PretrainedModel, locate
from markbook.notices import Phrase

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


_READING = Phrase("Reading texts")


class Embedder:
    """Loads the network only when a text is not in the cache."""

    def __init__(self, name: str | os.PathLike[str], commit: str | None = None) -> None:
        self.checkpoint = locate(name, commit)

    def embed(self, texts: Sequence[str], label: str = _READING) -> np.ndarray:
        """A unit vector a text. A text longer than the encoder's window is the mean of its windows."""

        def encode(todo: list[int]) -> Iterator[tuple[list[int], np.ndarray]]:
            cut, network = _reader(self.checkpoint)
            pieces = [cut(texts[index]) for index in todo]
            for batch in backend.run_in_batches(self.checkpoint, network, pieces, label):
                yield [todo[at] for at, _ in batch], unit(np.stack([rows.mean(0) for _, rows in batch]))

        return cached(backend.cache_name("embed", self.checkpoint), texts, encode)


@backend.once
def _reader(checkpoint: PretrainedModel) -> tuple[Callable[[str], list], Callable[[list[Any]], np.ndarray]]:
    """What cuts a text into windows, and what gives a vector for each of some windows."""
    tokenizer = backend.tokenizer(checkpoint)
    if backend.has_graph(checkpoint):
        graph = backend.graph(checkpoint)
        window = checkpoint.settings("sentence_bert_config.json")["max_seq_length"] - 2

        def tokens(text: str) -> list[list[int]]:
            parts = backend.windows(text, tokenizer, window)
            return [tokenizer.post_process(part).ids for part in parts]

        return tokens, lambda ids: graph(np.array(ids))[0]

    from markbook.encoders.library import SentenceModel

    model = SentenceModel(checkpoint)

    def passages(text: str) -> list[str]:
        parts = backend.windows(text, tokenizer, model.window)
        return [text[part.offsets[0][0] : part.offsets[-1][1]] for part in parts] if parts[1:] else [text]

    return passages, model
