"""What the trained methods share: the job that each is given, its texts, and the scorer that it returns."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from markbook.encoders import word_vectors
from markbook.encoders.word_vectors import WordVectors
from markbook.grading.scorer import HeldOut, Prediction, Scorer, Validation, Work
from markbook.grading.scorers.trained.card import card, losses_to_default
from markbook.grading.scorers.trained.examples import Examples, NetworkOutput, Split
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.notices import Notice
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.text.tokens import tokens
from markbook.training.folder import SavedModel

if TYPE_CHECKING:
    from markbook.training.checkpoint import History


# A model is first trained without the held-out answers and measured on them, then learns from them too.
STAGES = ("measured", "final")

WORD_DIMENSIONS = 300


class TrainedScorer(Scorer):
    """A subclass gives `score` and `weights`. Training, or `restored`, sets the rest."""

    figures: dict[str, Any]  # The measured accuracy.
    notes: Sequence[str] = ()  # These and the warnings are about training, and are not saved.
    warnings: Sequence[str] = ()

    @abstractmethod
    def score(self, questions: Sequence[Question], answers: Sequence[str]) -> NetworkOutput:
        """Read `answers[i]` as an answer to `questions[i]`, whatever else is in the batch."""

    @abstractmethod
    def weights(self) -> SavedModel:
        """The model itself, without its validation."""

    def predict(self, work: Work) -> list[Prediction]:
        output = self.score(
            [question for question, answers in work for _ in answers],
            [answer for _, answers in work for answer in answers],
        )
        predictions, start = [], 0
        for question, answers in work:
            rows = slice(start, start + len(answers))
            verdicts, start = output.labels[rows] if output.labels else None, rows.stop
            predictions.append(
                Prediction.from_shares(question, answers, output.shares[rows], output.vectors[rows], verdicts)
            )
        return predictions

    def cautions(self) -> list[str]:
        return [*losses_to_default(self.figures)]

    def stored(self) -> SavedModel:
        saved, validation = self.weights(), self.validation
        saved.validation = self.figures
        saved.card = card(self.name, self.figures, saved.encoder)
        saved.config["question_keys"] = sorted(validation.question_keys)
        saved.arrays["answer_keys"] = np.array(sorted(validation.answer_keys), dtype=np.int64)
        for name, held_out in (("seen", validation.seen), ("unseen", validation.unseen)):
            if held_out is not None:
                saved.arrays[f"validation.{name}"] = np.stack([held_out.predicted, held_out.truth])
        return saved

    def restored(self, saved: SavedModel) -> Self:
        """With the name and the validation that its folder holds."""
        seen, unseen = (
            HeldOut(*saved.arrays[name]) if name in saved.arrays else None
            for name in ("validation.seen", "validation.unseen")
        )
        keys = frozenset(saved.config["question_keys"]), frozenset(saved.arrays["answer_keys"].tolist())
        self.name, self.figures, self.validation = (
            saved.method,
            saved.validation,
            Validation(seen, unseen, *keys),
        )
        return self


@dataclass(frozen=True)
class TrainingJob:
    method: str
    examples: Examples
    split: Split
    options: TrainingOptions
    checkpoint: Path | None = None

    def checkpoint_of(self, stage: str) -> Path | None:
        return self.checkpoint and self.checkpoint / f"{stage}.safetensors"


@dataclass(frozen=True)
class Fitted:
    """What a method's `fit(job)` returns."""

    scorer: TrainedScorer
    held_out: NetworkOutput  # For `split.held_out`, from before the model learnt those answers.
    notes: list[str] = field(default_factory=list)


def right_answers(question: Question) -> list[str]:
    """The texts of which an answer should match one. Without a reference the question stands in."""
    references = [text for text in map(clean, question.references) if text]
    if question.match == "all" and references:
        return ["\n".join(references)]
    return references or [clean(question.text) or question.id]


def resumed(*stages: "History") -> list[str]:
    """A note for the user if training picked up from a checkpoint."""
    steps = sum(stage.resumed_from for stage in stages)
    return (
        [Notice("training_resumed", "Resumed an interrupted run after {steps} steps.", steps=steps)]
        if steps
        else []
    )


def corpus(examples: Examples) -> list[list[str]]:
    """The words of each answer, question and reference."""
    texts = [clean(answer) for answer in examples.answers]
    for question in dict.fromkeys(examples.questions):
        texts += dict.fromkeys([clean(question.text), *right_answers(question)])
    return [tokens(text) for text in texts]


def starting_vectors(examples: Examples, options: TrainingOptions) -> tuple[WordVectors, list[str]]:
    """The word vectors that the attention model and the word-cosine baseline start from, and notes for the user."""
    texts, notes = corpus(examples), list[str]()
    if options.word_vectors is not None:
        found = word_vectors.from_file(options.word_vectors, texts)
        ids = np.array([row for text in texts for row in found.ids(text)])
        known = np.mean(ids != word_vectors.UNKNOWN) if len(ids) else 0.0
        template = "The word vectors cover {share:.0%} of the words in the training text."
        notes.append(Notice("word_vectors_cover", template, share=known))
    else:
        found = word_vectors.skip_gram(texts, WORD_DIMENSIONS, seed=options.seed)
    # Vectors from different sources differ in offset and length; the network should meet one scale.
    words = found.matrix[2:]
    words -= words.mean(0)
    words *= np.sqrt(found.size) / np.linalg.norm(words, axis=1, keepdims=True).clip(min=1e-9) / 2
    return found, notes
