"""A trained model with its record, as the grader uses it and as a folder stores it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from markbook.errors import InputError
from markbook.grading.scorer import Record, Scores, Validation
from markbook.grading.trained.card import card
from markbook.grading.trained.method import METHODS, Model, module_of
from markbook.tables.questions import Question
from markbook.training import folder as model_folder


@dataclass(frozen=True)
class TrainedScorer:
    """`figures` is the measured accuracy. `notes` and `warnings` are about training, and are not saved."""

    method: str
    model: Model
    record: Record
    figures: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.method

    def score(self, questions: Sequence[Question], answers: Sequence[str]) -> Scores:
        return self.model.score(questions, answers)

    def attention(
        self, questions: Sequence[Question], answers: Sequence[str]
    ) -> list[list[tuple[str, float]]]:
        """Each answer's sentences, with the weights that the model gave them."""
        if self.method != "attention":
            raise InputError(f"Only the attention method weighs sentences; this model's is {self.method}.")
        return self.model.attention(questions, answers)  # type: ignore[attr-defined]

    def save(self, folder: str | Path) -> None:
        saved = self.model.stored(self.method)
        saved.validation = self.figures
        saved.card = card(self.method, self.figures, saved.encoder)
        saved.config["question_keys"] = sorted(self.record.question_keys)
        saved.arrays["answer_keys"] = np.array(sorted(self.record.answer_keys), dtype=np.int64)
        for name, held_out in (("seen", self.record.seen), ("unseen", self.record.unseen)):
            if held_out is not None:
                saved.arrays[f"validation.{name}"] = np.stack([held_out.predicted, held_out.truth])
        model_folder.save(folder, saved)


def load(folder: str | Path) -> TrainedScorer:
    return restore(model_folder.load(folder, "grader"), folder)


def restore(saved: model_folder.SavedModel, folder: str | Path) -> TrainedScorer:
    """The scorer in a folder that has already been read. `folder` names it in errors."""
    if saved.method not in METHODS:
        raise InputError(
            f'This Markbook has no trained method "{saved.method}". A newer one may read the model.',
            file=folder,
        )
    module = module_of(saved.method)
    try:
        held_out = {
            name: Validation(*saved.arrays[f"validation.{name}"])
            for name in ("seen", "unseen")
            if f"validation.{name}" in saved.arrays
        }
        record = Record(
            **held_out,
            question_keys=frozenset(saved.config["question_keys"]),
            answer_keys=frozenset(saved.arrays["answer_keys"].tolist()),
        )
        model = module.restore(saved)
    except MemoryError:
        raise
    except Exception as error:  # torch, transformers and tokenizers each raise their own kinds.
        raise model_folder.damaged(folder, "its manifest does not describe its weights") from error
    return TrainedScorer(saved.method, model, record, saved.validation)
