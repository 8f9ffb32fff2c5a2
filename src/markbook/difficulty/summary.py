"""What a teacher is told about a model and its predictions."""

from typing import Any

import numpy as np

from markbook.difficulty.bank import QuestionBank, rows_by
from markbook.difficulty.estimates import MORE_RESPONSES, DifficultyEstimates, worth_of
from markbook.difficulty.levels import course_vectors, similarities
from markbook.difficulty.model import DifficultyModel, Forecast, find_encoder
from markbook.difficulty.validation import MIN_OWN_ERRORS
from markbook.notices import Notice, Phrase, Remedy
from markbook.tables.cells import shorten
from markbook.tables.questions import Question
from markbook.tables.wording import listing

_SIMILAR_SHOWN, _DRIVERS_SHOWN, _GAINS_SHOWN = 8, 3, 10


def describe_model(model: DifficultyModel) -> dict[str, Any]:
    return {
        "method": model.method,
        "prior": model.is_prior,
        "scale": model.scale,
        "validation": model.validation,
        "training": model.training,
    }


def describe_courses(
    model: DifficultyModel, bank: QuestionBank, rows: np.ndarray, predicted: np.ndarray
) -> list[dict[str, Any]]:
    """Each course of the bank, with the labelled courses of the model that are most like it."""
    known, similar = model.courses, _similarity(model, bank)
    sources = np.flatnonzero(known.label_counts) if similar.size else np.zeros(0, dtype=int)
    means = {course: (len(at), predicted[at].mean()) for course, at in rows_by(bank.courses[rows])}
    described = []
    for course, questions in rows_by(bank.courses):
        name = bank.course_names[course]
        others = [source for source in sources if known.names[source] != name]
        nearest = sorted(others, key=lambda source: -similar[course, source])[:_SIMILAR_SHOWN]
        described.append(
            {
                "course": name,
                "questions": len(questions),
                "labelled": bank.label_counts[course],
                "predicted": means.get(course, (0, None))[0],
                "mean_predicted": means.get(course, (0, None))[1],
                "similarity": {known.names[source]: similar[course, source] for source in nearest},
            }
        )
    return described


def describe_estimates(
    model: DifficultyModel,
    bank: QuestionBank,
    questions: list[Question],
    n: np.ndarray,
    estimates: DifficultyEstimates,
) -> dict[str, Any] | None:
    """What a prediction is worth in responses, and where more would help most. None unless the scale is 0 to 1."""
    rows = np.flatnonzero(np.isfinite(estimates.responses))
    if model.scale != (0, 1) or not len(rows):
        return None
    level, level_sd = model.levels.of(bank.take(rows).items)
    gains = estimates.gains()
    return {
        "with_responses": np.count_nonzero(n),
        "responses": int(n.sum()),
        "text_worth": np.median(estimates.worth[rows]),
        "level_worth": np.median(worth_of(level.clip(0.02, 0.98), np.hypot(model.spread, level_sd))),
        "more_responses": MORE_RESPONSES,
        "most_to_gain": [
            {
                "question_id": questions[row].id,
                "assessment": questions[row].assessment or None,
                "question": shorten(" ".join(bank.items[row].stem.split()), 200),
                "n": int(n[row]),
                "estimate": estimates.estimate[row],
                **estimates.outlook(row),
            }
            for row in rows[np.argsort(-gains[rows], kind="stable")[:_GAINS_SHOWN]]
        ],
    }


def _similarity(model: DifficultyModel, bank: QuestionBank) -> np.ndarray:
    known = model.courses
    if not known.vectors.size:
        return np.zeros((0, 0))
    if set(bank.course_names) <= set(known.names):
        vectors = known.vectors[[known.names.index(name) for name in bank.course_names]]
    else:
        vectors = course_vectors(bank, find_encoder(known.encoder))
    return similarities(vectors, known.vectors)


def cautions(model: DifficultyModel, bank: QuestionBank, rows: np.ndarray) -> list[str]:
    """Warnings for the courses of `rows` in which the model has shown no skill, or has not been tried."""
    if model.method == "constant" or model.is_prior or not len(rows):
        return []
    if not model.skill:
        template = "No labelled question could be left out to try the model, so its skill is unknown."
        return [Notice("skill_unknown", template)]
    names = [bank.course_names[course] for course in np.unique(bank.courses[rows])]
    skill = {figures["left_out"]: figures for figures in model.skill}
    new = [name for name in names if model.courses.labels_of(name) < MIN_OWN_ERRORS]
    sources = [
        name for name, labels in zip(model.courses.names, model.courses.label_counts, strict=True) if labels
    ]
    warnings: list[str] = []
    if "courses" not in skill:  # Without another course to learn from, its own labels are the guide.
        new = [name for name in new if name not in sources]
        if new:
            template = (
                "The model has not been tried on a left-out course, so its skill in {names} is unknown and "
                "may be none."
            )
            remedy = Remedy("With two labelled courses, `evaluate predictor` measures it.")
            warnings.append(Notice("skill_unknown_in_course", template, remedy, names=_named(new)))
    for left_out, courses in (("courses", new), ("questions", [name for name in names if name not in new])):
        figures = skill.get(left_out) or skill.get("courses")
        if courses and figures and not figures["has_skill"]:
            template = (
                "The model showed no skill on left-out courses. Do not rely on its order in {names}: use "
                "the intervals, or label more questions."
                if figures["left_out"] == "courses"
                else "The model showed no skill on left-out questions. Do not rely on its order in {names}: use "
                "the intervals, or label more questions."
            )
            warnings.append(Notice("no_skill", template, names=_named(courses)))
    return warnings


def _named(courses: list[str]) -> str:
    return (
        Phrase("these questions")
        if courses == [""]
        else listing(f"'{name}'" if name else Phrase("those without a course") for name in courses)
    )


def explain(forecast: Forecast, spread: float) -> list[str | None]:
    """What most moves each question from its course's level, as "word rarity +0.031; topic -0.012"."""
    if not forecast.drivers:
        return [None] * len(forecast.predicted)
    names, values = list(forecast.drivers), np.column_stack(list(forecast.drivers.values()))
    digits = max(0, 2 - int(np.floor(np.log10(spread))))
    strongest = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :_DRIVERS_SHOWN]
    return [
        "; ".join(f"{names[at]} {row[at]:+.{digits}f}" for at in order if abs(row[at]) >= spread / 100)
        or None
        for row, order in zip(values.tolist(), strongest.tolist(), strict=True)
    ]
