"""STAN's own parts: the question representation (eq. 1-10), pseudo-labels (eq. 12) and the sampler (eq. 13-14).

The predictor of eq. 11 is in network.py, and the discriminator of eq. 15-17 in alignment.py.
"""

import numpy as np
import torch
from torch import Tensor, nn

from markbook.difficulty.neural.inputs import PaddedQuestions, WordExtractor
from markbook.difficulty.settings import NetworkSettings
from markbook.encoders.bilstm import BiLSTM, mask_of, masked_mean
from markbook.text.readability import FEATURES

CONCATENATED = 3  # The distractors of eq. 10.


class StimulusModule(nn.Module):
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


class TaskModule(nn.Module):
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

    def __init__(self, vectors: np.ndarray, settings: NetworkSettings) -> None:
        super().__init__(vectors)
        width = settings.width
        self.encoder = BiLSTM(vectors.shape[1], width // 2, layers=2, dropout=settings.dropout)
        self.reads_stem, self.concatenate = settings.stimulus, settings.concatenate
        self.stimulus = (
            StimulusModule(len(FEATURES), width) if settings.stimulus and settings.readability else None
        )
        self.task = TaskModule(width) if settings.task else None
        self.size = width * settings.stimulus + (width + len(FEATURES)) * (self.stimulus is not None)
        self.size += width * (CONCATENATED if self.concatenate else 2) * settings.task

    def extract(self, batch: PaddedQuestions, words: Tensor) -> Tensor:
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

    def _gather(self, misleading: Tensor, batch: PaddedQuestions) -> list[Tensor]:
        """Eq. 10, or the mean and maximum, which suit any number of distractors in any order."""
        if not self.concatenate:
            return [batch.pool(misleading, "mean"), batch.pool(misleading, "amax")]
        firsts = torch.searchsorted(batch.owners, batch.owners)
        places = torch.arange(len(firsts), device=firsts.device) - firsts
        kept = places < CONCATENATED
        slots = misleading.new_zeros(len(batch), CONCATENATED, misleading.shape[1])
        return [slots.index_put((batch.owners[kept], places[kept]), misleading[kept]).flatten(1)]


_PENALTY = 30.0


def readability_predictions(features: np.ndarray, source: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """y_r for every row of `features`: a ridge regression fitted on the `source` rows, and then frozen."""
    known = features[source].astype(float)
    mean = known.mean(axis=0)
    gram = (known - mean).T @ (known - mean) + _PENALTY * np.eye(len(mean))
    return labels.mean() + (features - mean) @ np.linalg.solve(gram, (known - mean).T @ labels)


def alpha(step: int, half_life: float) -> float:
    """The share of the readability predictor in a pseudo-label: 1 at first, and halving smoothly."""
    return 0.5 ** (step / half_life)


def enhanced(from_readability: np.ndarray, from_network: np.ndarray, share: float) -> np.ndarray:
    return share * from_readability + (1 - share) * from_network


def density(labels: np.ndarray, points: np.ndarray, bandwidth: float) -> np.ndarray:
    """Eq. 13, with the Epanechnikov kernel in full: 3 / (4 h N) times the sum of max(0, 1 - u^2)."""
    distances = (points[:, None] - labels) / bandwidth
    return 0.75 * np.maximum(0, 1 - distances**2).mean(axis=1) / bandwidth


def draw_near(
    labels: np.ndarray, points: np.ndarray, bandwidth: float, window: float, random: np.random.Generator
) -> np.ndarray:
    """For each point, a random position within window / density of it (eq. 14), or else the nearest."""
    heights = density(labels, points, bandwidth)
    # Where no label is near, eq. 14 would open the window to the whole scale.
    radii = np.divide(window, heights, out=np.zeros_like(heights), where=heights > 0)
    distances = np.abs(points[:, None] - labels)
    inside = (
        distances <= np.maximum(np.minimum(radii, max(bandwidth, window)), distances.min(axis=1))[:, None]
    )
    chosen = random.integers(inside.sum(axis=1))
    return np.argmax(inside.cumsum(axis=1) > chosen[:, None], axis=1)


def aligned_batch(
    source: np.ndarray,
    target: np.ndarray,
    size: int,
    bandwidth: float,
    window: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray] | None:
    """Positions in the source's labels and the target's pseudo-labels; None if the ranges do not meet."""
    low, high = max(source.min(), target.min()), min(source.max(), target.max())
    if low > high:
        return None
    points = random.uniform(low, high, size)
    return draw_near(source, points, bandwidth, window, random), draw_near(
        target, points, bandwidth, window, random
    )
