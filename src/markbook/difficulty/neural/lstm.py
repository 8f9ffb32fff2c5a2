"""The LSTM baseline: STAN's text encoder, without its two modules."""

import numpy as np
import torch
from torch import Tensor

from markbook.difficulty.neural.batch import Batch, WordExtractor
from markbook.difficulty.settings import Settings
from markbook.encoders.bilstm import BiLSTM, masked_mean


class LstmExtractor(WordExtractor):
    """The mean states of the stem, of the answer statement, and of the distractors' statements."""

    def __init__(self, vectors: np.ndarray, settings: Settings) -> None:
        super().__init__(vectors)
        self.encoder = BiLSTM(vectors.shape[1], settings.width // 2, layers=2, dropout=settings.dropout)
        self.size = 3 * settings.width

    def extract(self, batch: Batch, words: Tensor) -> Tensor:
        texts, count = masked_mean(self.encoder(words, batch.lengths), batch.lengths), len(batch)
        return torch.cat(
            [texts[:count], texts[count : 2 * count], batch.pool(texts[batch.rivals], "mean")], dim=1
        )
