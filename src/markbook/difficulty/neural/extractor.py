"""STAN's question representation: a shared BiLSTM, the stimulus module and the task module (eq. 1-10)."""

import numpy as np
import torch
from torch import Tensor, nn

from markbook.difficulty.neural.batch import Batch, WordExtractor
from markbook.difficulty.settings import Settings
from markbook.encoders.bilstm import BiLSTM, mask_of, masked_mean
from markbook.text.readability import FEATURES

CONCATENATED = 3  # The distractors of eq. 10.


class Stimulus(nn.Module):
    """Eq. 4-6. A stem vector (B, size) and readability (B, features) -> (B, size).

    I = W * outer(readability, stem), and the result is softmax(I stem / sqrt(size)) I.
    """

    def __init__(self, features: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.kaiming_uniform_(torch.empty(features, size)))

    def forward(self, stem: Tensor, readability: Tensor) -> Tensor:
        interaction = self.weight * readability[:, :, None] * stem[:, None, :]
        attention = (interaction @ stem[:, :, None] / stem.shape[1] ** 0.5).softmax(dim=1)
        return (attention * interaction).sum(dim=1)


class Task(nn.Module):
    """Eq. 7-9. States of answer statements and of their rivals, each (pairs, time, size) -> (pairs, size).

    A = softmax(answer rival' / sqrt(size)) rival.
    The result is the mean of ReLU(W [answer - A; answer * A] + b).
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.compare = nn.Linear(2 * size, size)

    def forward(self, answer: Tensor, answer_lengths: Tensor, rival: Tensor, rival_lengths: Tensor) -> Tensor:
        scores = answer @ rival.transpose(1, 2) / answer.shape[2] ** 0.5
        padding = ~mask_of(rival_lengths, rival.shape[1])[:, None, :]
        matched = scores.masked_fill(padding, -torch.inf).softmax(dim=2) @ rival
        misleading = self.compare(torch.cat([answer - matched, answer * matched], dim=2)).relu()
        return masked_mean(misleading, answer_lengths)


class StanExtractor(WordExtractor):
    """f_q: the stem vector, the stimulus representation, raw readability, and the task representation."""

    def __init__(self, vectors: np.ndarray, settings: Settings) -> None:
        super().__init__(vectors)
        width = settings.width
        self.encoder = BiLSTM(vectors.shape[1], width // 2, layers=2, dropout=settings.dropout)
        self.reads_stem, self.concatenate = settings.stimulus, settings.concatenate
        self.stimulus = Stimulus(len(FEATURES), width) if settings.stimulus and settings.readability else None
        self.task = Task(width) if settings.task else None
        self.size = width * settings.stimulus + (width + len(FEATURES)) * (self.stimulus is not None)
        self.size += width * (CONCATENATED if self.concatenate else 2) * settings.task

    def extract(self, batch: Batch, words: Tensor) -> Tensor:
        count = len(batch)
        needed = count if self.task is None else len(words)
        states = self.encoder(words[:needed], batch.lengths[:needed])
        parts = []
        if self.reads_stem:
            stem = masked_mean(states[:count], batch.lengths[:count])
            parts.append(stem)
            if self.stimulus is not None:
                parts += [self.stimulus(stem, batch.readability), batch.readability]
        if self.task is not None:
            answers, rivals = count + batch.owners, batch.rivals
            misleading = self.task(
                states.index_select(0, answers),
                batch.lengths[answers],
                states.index_select(0, rivals),
                batch.lengths[rivals],
            )
            parts += self._gather(misleading, batch)
        return torch.cat(parts, dim=1)

    def _gather(self, misleading: Tensor, batch: Batch) -> list[Tensor]:
        """Eq. 10, or the mean and maximum, which suit any number of distractors in any order."""
        if not self.concatenate:
            return [batch.pool(misleading, "mean"), batch.pool(misleading, "amax")]
        firsts = torch.searchsorted(batch.owners, batch.owners)
        places = torch.arange(len(firsts), device=firsts.device) - firsts
        kept = places < CONCATENATED
        slots = misleading.new_zeros(len(batch), CONCATENATED, misleading.shape[1])
        return [slots.index_put((batch.owners[kept], places[kept]), misleading[kept]).flatten(1)]
