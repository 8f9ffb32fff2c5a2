"""The network of Gong and Yao, "An Attention-based Deep Model for Automatic Short Answer Score"."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, embedding

from markbook.encoders.bilstm import BiLSTM, masked_mean
from markbook.grading.trained.sentence_table import NONE, Batch

HIDDEN = 50


class Reading(NamedTuple):
    shares: Tensor  # (answers,)
    vectors: Tensor  # (answers, 2 x HIDDEN): c
    weights: Tensor  # (answers, sentences): alpha


class AttentionNetwork(nn.Module):
    def __init__(
        self, word_vectors: Tensor, *, cell: str, head: str, attend: bool, dropout: float = 0.0
    ) -> None:
        super().__init__()
        # A plain attribute: the vectors are looked up, never trained, and are stored with their vocabulary.
        self.word_vectors = word_vectors
        self.encoder = BiLSTM(word_vectors.shape[1], HIDDEN, cell=cell)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(self.encoder.size if head == "paper" else 3 * self.encoder.size + 1, 1)
        self.paper_head, self.attend = head == "paper", attend

    def forward(self, batch: Batch) -> Reading:
        sentences = self.sentence_vectors(batch)
        answers, real = sentences[batch.answers], batch.answers != NONE
        references = uniform_mean(sentences[batch.references], batch.references != NONE)
        u = best_reference(uniform_mean(answers, real), references[batch.choices], batch.choices != NONE)
        weights = attention_weights(u, answers, real) if self.attend else real / real.sum(1, keepdim=True)
        c = (weights[..., None] * answers).sum(1)
        return Reading(self.head(self.compare(c, u)).squeeze(1).sigmoid(), c, weights)

    def sentence_vectors(self, batch: Batch) -> Tensor:
        """Eq. 2, then the mean of each sentence's states. Answers and references share the encoder."""
        words = embedding(batch.words, self.word_vectors)
        if self.training:
            # One mask a sentence, not a word: as good a regulariser for an RNN, and far fewer draws.
            words = words * self.dropout(words.new_ones(len(words), 1, words.shape[2]))
        return masked_mean(self.encoder(words, batch.lengths), batch.lengths)

    def compare(self, c: Tensor, u: Tensor) -> Tensor:
        """Eq. 7 has c - u alone, and no linear function of that can say how far c is from u."""
        if self.paper_head:
            return self.dropout(c - u)
        parts = self.dropout(torch.cat([c - u, (c - u).abs(), c * u], dim=1))
        return torch.cat([parts, cosine_similarity(c, u)[:, None]], dim=1)


def uniform_mean(sentences: Tensor, real: Tensor) -> Tensor:
    """Eq. 3 with equal weights: (texts, sentences, size) -> (texts, size)."""
    return (sentences * real[..., None]).sum(1) / real.sum(1, keepdim=True)


def best_reference(answers: Tensor, references: Tensor, real: Tensor) -> Tensor:
    """Eq. 4: of (answers, references, size), the one with the highest cosine to each answer's plain mean."""
    cosines = cosine_similarity(answers[:, None], references, dim=2).masked_fill(~real, -torch.inf)
    return references[torch.arange(len(references), device=references.device), cosines.argmax(1)]


def attention_weights(u: Tensor, sentences: Tensor, real: Tensor) -> Tensor:
    """Eq. 5, as a softmax of u . v: the printed ratio of raw dot products can be negative or infinite."""
    return (sentences @ u[..., None]).squeeze(2).masked_fill(~real, -torch.inf).softmax(1)
