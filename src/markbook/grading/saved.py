"""The default grader's model folder: the prior, and the teacher's marks as vectors under hashed keys."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from markbook.encoders.embedder import ENGLISH, MULTILINGUAL
from markbook.encoders.entailment import NLI
from markbook.grading.evidence import FEATURES, Encoders
from markbook.grading.lessons import Given, Lesson
from markbook.grading.pooling import pool
from markbook.grading.prior import Prior
from markbook.grading.reader import DefaultReader
from markbook.grading.runner import Runner
from markbook.grading.summary import left_out_agreement
from markbook.grading.views import Views
from markbook.tables.wording import count
from markbook.training.folder import SavedModel

METHOD = "default"

# Model folder 1: each stored name, and the attribute that holds it. A stored name never changes.
_FEATURE_ARRAYS = {
    "shares": "shares",
    "features": "features",
    "meaning": "meaning",
    "spelling": "spelling",
    "words": "words",
    "coverage": "coverage",
    "judgement": "judgement",
}


def stored(reader: DefaultReader, lessons: Mapping[str, Lesson]) -> SavedModel:
    """The prior goes in too, so that the stored vectors keep their meaning when a release ships a new one."""
    arrays = {f"prior.{name}": array for name, array in reader.prior.arrays().items()}
    entries = []
    for at, (name, lesson) in enumerate(lessons.items()):
        entries.append(
            {
                "name": name,
                "content": lesson.content,
                "maximum": lesson.maximum,
                "has_reference": lesson.has_reference,
                "step": lesson.step,
            }
        )
        marks = [[given.share, given.agree, given.is_fair_test] for given in lesson.given.values()]
        parts = {
            "points": np.array(lesson.points, dtype=float),
            "answers": np.array(list(lesson.given), dtype=np.int64),
            "marks": np.array(marks, dtype=float).reshape(-1, 3),
            "learnt": np.array(lesson.learnt, dtype=np.int64),
        }
        if lesson.views:
            parts |= {name: getattr(lesson.views, field) for name, field in _FEATURE_ARRAYS.items()}
        arrays |= {f"{at}.{part}": array for part, array in parts.items()}
    encoders = reader.encoders
    used = [embedder.checkpoint for embedder in encoders.embedders.values()]
    used += [encoders.entailment.checkpoint] if "entailment" in vars(encoders) else []
    chosen = {
        name: value and os.fspath(value)
        for name, value in (("encoder", encoders.encoder), ("nli", encoders.nli))
    }
    measured = left_out_agreement(pool([dict(lessons)], Runner(reader), 0.05).checks) or {}
    measured.pop("pairs", None)
    validation = {
        name: {key: value if value == value else None for key, value in part.items()} if name != "n" else part
        for name, part in measured.items()
    }
    return SavedModel(
        "grader",
        METHOD,
        arrays,
        config={**chosen, "questions": entries},
        features=list(FEATURES),
        encoder={"used": [{"name": model.name, "revision": model.revision} for model in used]},
        validation=validation,
        card=_card(len(lessons), validation),
    )


def restored(saved: SavedModel) -> tuple[DefaultReader, dict[str, Lesson]]:
    arrays, lessons = saved.arrays, {}
    prior = Prior.from_arrays(arrays, "prior.")
    for at, entry in enumerate(saved.config["questions"]):
        marks = zip(arrays[f"{at}.answers"].tolist(), arrays[f"{at}.marks"].tolist(), strict=True)
        learnt = tuple(arrays[f"{at}.learnt"].tolist())
        lessons[entry["name"]] = Lesson(
            str(entry["content"]),
            float(entry["maximum"]),
            bool(entry["has_reference"]),
            tuple(arrays[f"{at}.points"].tolist()),
            {answer: Given(share, bool(agree), bool(is_fair)) for answer, (share, agree, is_fair) in marks},
            learnt,
            Views(**{field: arrays[f"{at}.{name}"] for name, field in _FEATURE_ARRAYS.items()})
            if learnt
            else None,
            entry["step"] and float(entry["step"]),
        )
    return DefaultReader(Encoders(saved.config["encoder"], saved.config["nli"]), prior), lessons


def _card(questions: int, validation: dict[str, Any]) -> str:
    accuracy = "It has too few marks to measure its accuracy."
    if validation:
        accuracy = (
            f"On {validation['n']} marks, each left out in turn, its RMSE is {validation['model']['rmse']:.3f} of the "
            f"maximum. Giving each answer its question's mean has {validation['question_mean']['rmse']:.3f}."
        )
    return (
        f"# Markbook default grader\n\nIt holds one teacher's marks on {count(questions, 'question')}. {accuracy}\n\n"
        "Use it with `markbook grade FILE --model THIS_FOLDER`. It holds no student's text, but it does hold "
        "embeddings of the marked answers, from which their gist could be guessed.\n\n"
        f"Unless its manifest names others, it reads answers with {ENGLISH}, {MULTILINGUAL} and {NLI}.\n"
    )
