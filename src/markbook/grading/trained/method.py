"""What each training method provides. Its module has `fit(job) -> Fitted` and `restore(saved) -> Model`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

from markbook.grading.scorer import Examples, Scores
from markbook.grading.trained.options import Options
from markbook.grading.trained.split import Split
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.training.folder import SavedModel

if TYPE_CHECKING:
    from markbook.training.checkpoint import History

_MODULES = {
    "attention": "attention",
    "transformer": "transformer",
    "no-attention": "attention",
    "lsa": "baselines",
    "word-cosine": "baselines",
}
METHODS = tuple(_MODULES)

# A model is first trained without the held-out answers and measured on them, then learns from them too.
STAGES = ("measured", "final")


class Model(Protocol):
    def score(self, questions: Sequence[Question], answers: Sequence[str]) -> Scores: ...

    def stored(self, method: str) -> SavedModel: ...


@dataclass(frozen=True)
class Job:
    method: str
    examples: Examples
    split: Split
    options: Options
    checkpoint: Path | None = None

    def checkpoint_of(self, stage: str) -> Path | None:
        return self.checkpoint and self.checkpoint / f"{stage}.safetensors"


@dataclass(frozen=True)
class Fitted:
    model: Model
    held_out: Scores  # For `split.held_out`, from before the model learnt those answers.
    notes: list[str] = field(default_factory=list)


def module_of(method: str) -> ModuleType:
    """Imported on demand, because most methods need torch."""
    return import_module(f"markbook.grading.trained.{_MODULES[method]}")


def right_answers(question: Question) -> list[str]:
    """The texts of which an answer should match one. Without a reference the question stands in."""
    references = [text for text in map(clean, question.references) if text]
    if question.match == "all" and references:
        return ["\n".join(references)]
    return references or [clean(question.text) or question.id]


def resumed(*stages: "History") -> list[str]:
    """A note for the user if training picked up from a checkpoint."""
    steps = sum(stage.resumed_from for stage in stages)
    return [f"Resumed an interrupted run after {steps} steps."] if steps else []
