"""Answers and references as sentences of word ids, which is what the attention model reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from markbook.encoders.word_vectors import PADDING, UNKNOWN, WordVectors
from markbook.grading.trained.method import right_answers
from markbook.grading.trained.split import Rows
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.text.sentences import sentences
from markbook.text.tokens import tokens

# Students often write without full stops, so a longer sentence is read in pieces.
SENTENCE_WORDS = 64
MAX_SENTENCES = 200
NONE = -1

Sentence = tuple[int, ...]


@dataclass(frozen=True)
class Batch:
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

    def batch(self, rows: Rows, device: torch.device) -> Batch:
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
        return Batch(
            _padded(list(sentence_rows), PADDING, device),
            torch.tensor([len(sentence) for sentence in sentence_rows], device=device),
            *(_padded(table, NONE, device) for table in (answers, references, choices)),
        )


def _padded(rows: Sequence[Sequence[int]], filler: int, device: torch.device) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), filler, dtype=np.int64)
    for number, row in enumerate(rows):
        table[number, : len(row)] = row
    return torch.from_numpy(table).to(device)
