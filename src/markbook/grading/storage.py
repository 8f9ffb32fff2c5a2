"""A grader's model folder: its scorer and, if that needs no training, the teacher's marks under hashed keys."""

import os
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from markbook.errors import InputError
from markbook.grading.acceptance.bound import BoundPolicy
from markbook.grading.adaptation.calibration import fit_models
from markbook.grading.adaptation.training_set import Label, TrainingSet
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.scorer import Features
from markbook.grading.scorers import methods, module_of, needs_training
from markbook.grading.shards import LocalExecutor
from markbook.grading.summary import left_out_agreement
from markbook.notices import Notice, Phrase
from markbook.training import folder as model_folder
from markbook.training.extra import MissingExtraError
from markbook.training.folder import SavedModel

# Model folder 1: each stored name, and the attribute that holds it. A stored name never changes.
_FEATURE_ARRAYS = {
    "shares": "shares",
    "features": "evidence",
    "meaning": "meaning",
    "spelling": "spelling",
    "words": "words",
    "coverage": "coverage",
    "judgement": "judgement",
}


def save(pipeline: GradingPipeline, folder: str | os.PathLike[str]) -> None:
    saved = pipeline.scorer.stored()
    if not needs_training(saved.method):
        _add_training_sets(saved, pipeline.training_sets)
        saved.validation = _left_out_figures(pipeline)
        saved.card = _card(saved, len(pipeline.training_sets))
    model_folder.save(Path(folder), saved)


def load(folder: str | os.PathLike[str]) -> GradingPipeline:
    folder = Path(folder)
    saved = model_folder.load(folder, "grader")
    if saved.method not in methods():
        template = 'This Markbook has no trained method "{method}". A newer one may read the model.'
        raise InputError(Notice("unknown_saved_method", template, method=saved.method), file=folder)
    module = module_of(saved.method)
    try:
        return GradingPipeline(
            module.restore(saved), {} if needs_training(saved.method) else _training_sets(saved)
        )
    except (MemoryError, MissingExtraError):
        raise
    except Exception as error:  # torch, transformers and tokenizers each raise their own kinds.
        raise model_folder.damaged(folder, Phrase("its manifest does not describe its weights")) from error


def _add_training_sets(saved: SavedModel, training_sets: Mapping[str, TrainingSet]) -> None:
    saved.config["questions"], saved.format_version = [], 2
    for at, (name, training_set) in enumerate(training_sets.items()):
        labels = training_set.labels.values()
        saved.config["questions"].append(
            {
                "name": name,
                "content": training_set.content,
                "maximum": training_set.maximum,
                "has_reference": training_set.has_reference,
                "step": training_set.step,
                "equality": 1 if any(label.is_coarse for label in labels) else 2,
            }
        )
        if tests := {str(row): label.tests for row, label in enumerate(labels) if label.tests}:
            saved.config["questions"][-1]["tests"] = tests
        if scanned := [row for row, label in enumerate(labels) if label.is_scanned]:
            saved.config["questions"][-1]["scanned"] = scanned
        marks = [[label.share, label.agree, label.is_fair_test] for label in labels]
        arrays = {
            "points": np.array(training_set.points, dtype=float),
            "answers": np.array(list(training_set.labels), dtype=np.int64),
            "marks": np.array(marks, dtype=float).reshape(-1, 3),
            "learnt": np.array(training_set.learnt, dtype=np.int64),
            "outlines": np.array([code for label in labels for code in label.outline], dtype=np.int16),
            "outline_lengths": np.array([len(label.outline) for label in labels], dtype=np.int16),
        }
        if features := training_set.features:
            arrays |= {stored: getattr(features, field) for stored, field in _FEATURE_ARRAYS.items()}
            arrays |= {"criteria": features.criteria} if features.criteria.size else {}
        saved.arrays |= {f"{at}.{stored}": array for stored, array in arrays.items()}


def _training_sets(saved: SavedModel) -> dict[str, TrainingSet]:
    arrays, training_sets = saved.arrays, {}
    for at, entry in enumerate(saved.config["questions"]):
        learnt, features = tuple(arrays[f"{at}.learnt"].tolist()), None
        if learnt:
            features = Features(
                **{field: arrays[f"{at}.{stored}"] for stored, field in _FEATURE_ARRAYS.items()},
                criteria=arrays.get(f"{at}.criteria", np.zeros((len(learnt), 0, 0), np.float32)),
            )
        training_sets[entry["name"]] = TrainingSet(
            str(entry["content"]),
            float(entry["maximum"]),
            bool(entry["has_reference"]),
            tuple(arrays[f"{at}.points"].tolist()),
            _labels(arrays, at, entry),
            learnt,
            features,
            entry["step"] and float(entry["step"]),
        )
    return training_sets


def _labels(arrays: Mapping[str, np.ndarray], at: int, entry: Mapping[str, Any]) -> dict[int, Label]:
    """Model folder 1 has neither `equality` nor outlines."""
    tests, scanned = entry.get("tests", {}), set(entry.get("scanned", ()))
    answers, marks = arrays[f"{at}.answers"].tolist(), arrays[f"{at}.marks"].tolist()
    lengths = arrays.get(f"{at}.outline_lengths", np.zeros(len(answers), int)).tolist()
    codes = iter(arrays.get(f"{at}.outlines", np.zeros(0, int)).tolist())
    return {
        answer: Label(
            share,
            bool(agree),
            bool(is_fair),
            tuple((str(text), bool(agrees)) for text, agrees in tests.get(str(row), ())),
            is_coarse=entry.get("equality", 1) == 1,
            is_scanned=row in scanned,
            outline=tuple(islice(codes, length)),
        )
        for row, (answer, (share, agree, is_fair), length) in enumerate(
            zip(answers, marks, lengths, strict=True)
        )
    }


def _left_out_figures(pipeline: GradingPipeline) -> dict[str, Any]:
    models = fit_models([dict(pipeline.training_sets)], LocalExecutor(pipeline.scorer), BoundPolicy(0.05))
    measured = left_out_agreement(models.checks) or {}
    measured.pop("pairs", None)
    return {
        name: {key: value if value == value else None for key, value in part.items()} if name != "n" else part
        for name, part in measured.items()
    }


def _card(saved: SavedModel, questions: int) -> str:
    accuracy = "It has too few marks to measure its accuracy."
    if figures := saved.validation:
        accuracy = (
            f"On {figures['n']} marks, each left out in turn, its RMSE is {figures['model']['rmse']:.3f} of the "
            f"maximum. Giving each answer its question's mean has {figures['question_mean']['rmse']:.3f}."
        )
    return (
        f"# Markbook {saved.method} grader\n\n"
        f"It holds one teacher's marks on {questions:,} question{'s' * (questions != 1)}. {accuracy}\n\n"
        "Use it with `markbook grade FILE --model THIS_FOLDER`. It holds no student's text, but it does hold "
        f"embeddings and hashes of the marked answers, from which their gist could be guessed.\n\n{saved.card}"
    )
