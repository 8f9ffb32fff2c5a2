"""Questions as padded tensors, in groups of similar length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from markbook.difficulty.neural.inputs import Encoded

# One more group costs about as much as this many padded tokens.
_TOKENS_A_GROUP = 1500


@dataclass(frozen=True)
class Batch:
    """`ids` is (texts, time): every question's stem, then every answer statement, then the distractors'.

    `rivals` names the texts that answer statements are compared with, and `owners` the question of each.
    """

    ids: Tensor
    lengths: Tensor
    rivals: Tensor
    owners: Tensor
    readability: Tensor

    @classmethod
    def of(cls, questions: Sequence[Encoded], device: torch.device) -> "Batch":
        texts = [question.texts[part] for part in (0, 1) for question in questions]
        rivals, owners = [], []
        for number, question in enumerate(questions):
            distractors = question.texts[2:]
            # For a blank, the stem stands in for the distractor.
            rivals += list(range(len(texts), len(texts) + len(distractors))) or [number]
            owners += [number] * max(len(distractors), 1)
            texts += distractors
        lengths = np.array([len(text) for text in texts])
        ids = np.zeros((len(texts), lengths.max()), dtype=np.int64)
        ids[np.arange(ids.shape[1]) < lengths[:, None]] = np.concatenate(texts)
        readability = np.stack([question.readability for question in questions])
        return cls(
            *(torch.as_tensor(part, device=device) for part in (ids, lengths, rivals, owners, readability))
        )

    def __len__(self) -> int:
        return len(self.readability)

    def pool(self, values: Tensor, how: str) -> Tensor:
        """A row a rival -> a row a question, by "mean" or "amax"."""
        index = self.owners[:, None].expand_as(values)
        return values.new_zeros(len(self), values.shape[1]).scatter_reduce(
            0, index, values, how, include_self=False
        )


class WordExtractor(nn.Module):
    """Questions -> (questions, size). Subclasses define `extract`, and see only one group at a time."""

    size: int
    vectors: Tensor

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        # Frozen, as in the authors' code: training them would move the source's words and not the target's.
        self.register_buffer("vectors", torch.from_numpy(vectors), persistent=False)

    def forward(self, questions: Sequence[Encoded]) -> Tensor:
        device = self.vectors.device
        groups = length_groups(questions) if device.type == "cpu" else [np.arange(len(questions))]
        batches = [Batch.of([questions[row] for row in rows.tolist()], device) for rows in groups]
        features = torch.cat([self.extract(batch, self.vectors[batch.ids]) for batch in batches])
        return features[torch.as_tensor(np.argsort(np.concatenate(groups)), device=device)]

    def extract(self, batch: Batch, words: Tensor) -> Tensor:
        raise NotImplementedError


def length_groups(questions: Sequence[Encoded]) -> list[np.ndarray]:
    """Positions, cut where that saves the most padding, for as long as a cut pays."""
    lengths = np.array([question.length for question in questions])
    texts = np.array([len(question.texts) for question in questions])

    def cut(rows: np.ndarray) -> list[np.ndarray]:
        savings = (lengths[rows[0]] - lengths[rows]) * np.cumsum(texts[rows][::-1])[::-1]
        at = int(savings.argmax())
        return [rows] if savings[at] <= _TOKENS_A_GROUP else cut(rows[:at]) + cut(rows[at:])

    return cut(np.argsort(-lengths, kind="stable"))
