"""What the grader asks of a model: the shipped prior, or a trained model in its place."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Protocol

import numpy as np

from markbook.tables.questions import Question
from markbook.text.cleaning import fold


@dataclass(frozen=True)
class Examples:
    """Marked answers to train on. The lists run in step, an entry an answer."""

    questions: list[Question]
    answers: list[str]
    shares: np.ndarray  # The teacher's mark over the maximum.
    labels: list[str] | None = None  # Verdicts, such as "contradictory".


@dataclass(frozen=True)
class Scores:
    """A model's reading of some answers, before it knows anything of this teacher."""

    shares: np.ndarray  # (n,) expected share of the maximum, 0 to 1.
    vectors: np.ndarray  # (n, d) unit vectors; near each other where answers to one question are alike.
    labels: list[str] | None = None


@dataclass(frozen=True)
class Validation:
    """Predicted and true shares of answers held out of training. No text: it is saved with the model."""

    predicted: np.ndarray
    truth: np.ndarray


@dataclass(frozen=True)
class Record:
    """How a trained model did on held-out answers, to questions that it had and had not trained on."""

    seen: Validation | None = None
    unseen: Validation | None = None
    question_keys: frozenset[str] = field(default_factory=frozenset)  # `question_key` of those trained on.
    answer_keys: frozenset[int] = field(default_factory=frozenset)  # `answer_key` of those trained on.


class Scorer(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def record(self) -> Record: ...

    def score(self, questions: Sequence[Question], answers: Sequence[str]) -> Scores:
        """Read `answers[i]` as an answer to `questions[i]`, whatever else is in the batch."""
        ...


def question_key(question: Question) -> str:
    """Names a question by its content, since "Q1" of two files is seldom one question."""
    content = [question.text, *sorted(question.references)]
    if not any(content):
        content = [question.assessment, question.id]
    return sha256("\x1f".join(content).encode()).hexdigest()[:16]


def answer_key(question: Question, answer: str) -> int:
    """A signed 64-bit hash. A mark that the model trained on cannot test it, so the grader must know them again."""
    content = f"{question_key(question)}\x1f{fold(fold(answer))}"
    return int.from_bytes(sha256(content.encode(errors="replace")).digest()[:8], signed=True)
