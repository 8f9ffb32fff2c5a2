"""Sentence embeddings from a frozen pretrained encoder."""

import os
from collections.abc import Iterator, Sequence

import numpy as np

from markbook.encoders import backend
from markbook.encoders.cache import cached
from markbook.encoders.pooling import sentence_settings, unit
from markbook.encoders.pretrained import PretrainedModel, locate

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Embedder:
    """Loads the network only when a text is not in the cache."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self.checkpoint = locate(name)
        self._settings = sentence_settings(self.checkpoint)

    def embed(
        self,
        texts: Sequence[str],
        label: str = "Reading texts",
        *,
        followed_by: Sequence[PretrainedModel] = (),
    ) -> np.ndarray:
        """A unit vector a text. A text longer than the encoder's window is the mean of its windows.

        New texts will be new to the models that are `followed_by` too, so their tokenizers are loaded here, while a
        sidecar is still importing torch.
        """
        name = backend.cache_name("embed", self.checkpoint)
        return cached(name, texts, lambda todo: self._encode(texts, todo, label, followed_by))

    def _encode(
        self, texts: Sequence[str], todo: list[int], label: str, followed_by: Sequence[PretrainedModel]
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        for checkpoint in followed_by:
            backend.tokenizer(checkpoint)
        tokenizer, settings = backend.tokenizer(self.checkpoint), self._settings
        pieces = []
        for index in todo:
            parts = backend.windows(settings.prepare(texts[index]), tokenizer, settings.window - 2)
            # A decoder's tokenizer adds no token to an empty text.
            pieces.append(
                [(part.ids or [0], part.type_ids or [0]) for part in map(tokenizer.post_process, parts)]
            )
        for batch in backend.run_in_batches(backend.sentence_encoder(self.checkpoint), pieces, label):
            yield [todo[index] for index, _ in batch], unit(np.stack([rows.mean(0) for _, rows in batch]))
