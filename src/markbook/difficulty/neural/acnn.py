"""The ACNN baseline: a convolutional text encoder with attention."""

import numpy as np
import torch
from torch import Tensor, nn

from markbook.difficulty.neural.batch import Batch, WordExtractor
from markbook.difficulty.settings import Settings
from markbook.encoders.bilstm import mask_of, masked_mean


class AcnnExtractor(WordExtractor):
    """Two convolutions over each text. The stem's vector then attends to the words of each statement."""

    def __init__(self, vectors: np.ndarray, settings: Settings) -> None:
        super().__init__(vectors)
        width = settings.width
        self.convolutions = nn.ModuleList(
            nn.Conv1d(size, width, 3, padding=1) for size in (vectors.shape[1], width)
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.size = 3 * width

    def extract(self, batch: Batch, words: Tensor) -> Tensor:
        real, count = mask_of(batch.lengths, words.shape[1]), len(batch)
        first, second = self.convolutions
        # Padding is zeroed between the layers, or the second would read what the first made of it.
        states = self.dropout(first(words.transpose(1, 2)).relu() * real[:, None])
        states = second(states).relu().transpose(1, 2)
        stems = masked_mean(states[:count], batch.lengths[:count])

        def attend(texts: Tensor, queries: Tensor) -> Tensor:
            scores = (states[texts] @ queries[:, :, None]) / queries.shape[1] ** 0.5
            return (scores.masked_fill(~real[texts, :, None], -torch.inf).softmax(dim=1) * states[texts]).sum(
                dim=1
            )

        answers = attend(torch.arange(count, 2 * count, device=words.device), stems)
        return torch.cat(
            [stems, answers, batch.pool(attend(batch.rivals, stems[batch.owners]), "mean")], dim=1
        )
