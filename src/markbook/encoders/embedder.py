"""Sentence embeddings from a frozen pretrained encoder."""

import os
from collections.abc import Iterator, Sequence

import numpy as np

from markbook.encoders import backend
from markbook.encoders.cache import cached
from markbook.encoders.pretrained import locate

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Embedder:
    """Loads the network only when a text is not in the cache."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self.checkpoint = locate(name)

    def embed(self, texts: Sequence[str], label: str = "Reading texts") -> np.ndarray:
        """A unit vector a text. A text longer than the encoder's window is the mean of its windows."""
        return cached(
            f"embed {self.checkpoint.fingerprint}", texts, lambda todo: self._encode(texts, todo, label)
        )

    def _encode(
        self, texts: Sequence[str], todo: list[int], label: str
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        tokenizer = backend.tokenizer(self.checkpoint)
        trained_on = self.checkpoint.settings("sentence_bert_config.json").get("max_seq_length") or 256
        longest = min(trained_on, self.checkpoint.settings().get("max_position_embeddings", 512) - 2) - 2
        pieces = []
        for index in todo:
            whole = [
                tokenizer.post_process(part) for part in backend.windows(texts[index], tokenizer, longest)
            ]
            pieces.append([(part.ids, part.type_ids) for part in whole])
        for batch in backend.run_in_batches(backend.sentence_encoder(self.checkpoint), pieces, label):
            yield [todo[index] for index, _ in batch], unit(np.stack([rows.mean(0) for _, rows in batch]))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
