"""The network of Gong and Yao, "An Attention-based Deep Model for Automatic Short Answer Score"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, embedding

from markbook.encoders.bilstm import BiLSTM, masked_mean
from markbook.encoders.word_vectors import PADDING, UNKNOWN, WordVectors
from markbook.grading.scorers.trained.base import right_answers
from markbook.grading.scorers.trained.examples import Rows
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.text.tokens import sentences, tokens

# Students often write without full stops, so a longer sentence is read in pieces.
SENTENCE_WORDS = 64
MAX_SENTENCES = 200
NONE = -1

HIDDEN = 50

Sentence = tuple[int, ...]


@dataclass(frozen=True)
class SentenceBatch:
    """Each distinct sentence and reference appears once; NONE pads the tables that point to them."""

    words: Tensor  # (sentences, words)
    lengths: Tensor  # (sentences,)
    answers: Tensor  # (answers, sentences of an answer) -> rows of `words`
    references: Tensor  # (references, sentences of a reference) -> rows of `words`
    choices: Tensor  # (answers, references of its question) -> rows of `references`


def segmented(text: str) -> list[tuple[str, list[str]]]:
    """Each sentence with its words. A text with no words at all is one sentence of one unknown word."""

    def pieces() -> Iterator[tuple[str, list[str]]]:
        for sentence in sentences(text):
            words = tokens(sentence)
            for start in range(0, len(words), SENTENCE_WORDS):
                piece = words[start : start + SENTENCE_WORDS]
                yield sentence if len(words) <= SENTENCE_WORDS else " ".join(piece), piece

    return list(islice(pieces(), MAX_SENTENCES)) or [(text, [])]


class SentenceTable:
    def __init__(self, vectors: WordVectors, questions: Sequence[Question], answers: Sequence[str]) -> None:
        def read(text: str) -> tuple[Sentence, ...]:
            return tuple(tuple(vectors.ids(words)) or (UNKNOWN,) for _, words in segmented(text))

        references = {
            question: [read(text) for text in right_answers(question)] for question in set(questions)
        }
        distinct = {answer: read(clean(answer)) for answer in set(answers)}
        self.answers = [distinct[answer] for answer in answers]
        self.references = [references[question] for question in questions]

    def sizes(self, rows: Rows) -> list[int]:
        return [sum(map(len, self.answers[row])) for row in rows]

    def batch(self, rows: Rows, device: torch.device) -> SentenceBatch:
        sentence_rows: dict[Sentence, int] = {}
        reference_rows: dict[tuple[Sentence, ...], int] = {}

        def number(text: tuple[Sentence, ...]) -> list[int]:
            return [sentence_rows.setdefault(sentence, len(sentence_rows)) for sentence in text]

        answers = [number(self.answers[row]) for row in rows]
        choices = [
            [reference_rows.setdefault(text, len(reference_rows)) for text in self.references[row]]
            for row in rows
        ]
        references = [number(text) for text in reference_rows]
        return SentenceBatch(
            _padded(list(sentence_rows), PADDING, device),
            torch.tensor([len(sentence) for sentence in sentence_rows], device=device),
            *(_padded(table, NONE, device) for table in (answers, references, choices)),
        )


def _padded(rows: Sequence[Sequence[int]], filler: int, device: torch.device) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), filler, dtype=np.int64)
    for number, row in enumerate(rows):
        table[number, : len(row)] = row
    return torch.from_numpy(table).to(device)


class AttentionOutput(NamedTuple):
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

    def forward(self, batch: SentenceBatch) -> AttentionOutput:
        sentences = self.sentence_vectors(batch)
        answers, real = sentences[batch.answers], batch.answers != NONE
        references = uniform_mean(sentences[batch.references], batch.references != NONE)
        u = best_reference(uniform_mean(answers, real), references[batch.choices], batch.choices != NONE)
        weights = attention_weights(u, answers, real) if self.attend else real / real.sum(1, keepdim=True)
        c = (weights[..., None] * answers).sum(1)
        return AttentionOutput(self.head(self.compare(c, u)).squeeze(1).sigmoid(), c, weights)

    def sentence_vectors(self, batch: SentenceBatch) -> Tensor:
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
