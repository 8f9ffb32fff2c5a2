"""Measuring a grader on the teacher's marks: folds, the baseline, and groups by length."""

import numpy as np

from markbook.grading.adaptation.scale import infer_step, on_step
from markbook.grading.adaptation.training_set import digest
from markbook.grading.question import prepare
from markbook.notices import Notice, Phrase
from markbook.tables.responses import Responses


def assign_folds(
    responses: Responses, chosen: np.ndarray, folds: int, hold_out: str, seed: int
) -> np.ndarray:
    """Each chosen row's fold, and -1 for the others. Equal answers share a fold, or they would mark each other."""
    units: dict[int, tuple[str, int]] = {}
    for row, (at, answer) in enumerate(responses.rows.select("question", "answer").iter_rows()):
        if chosen[row]:
            question = responses.questions[at]
            if hold_out == "questions":
                units[row] = ("", digest(f"{seed} {question.label}"))
            else:
                units[row] = (question.label, digest(f"{seed} {prepare(question).key(answer)}"))
    ordered = sorted(set(units.values()))
    if len(ordered) < 2:
        template = (
            "At least two different questions must have marks, to hold one out."
            if hold_out == "questions"
            else "At least two different answers must have marks, to hold one out."
        )
        raise responses.table.error(Notice("too_few_to_hold_out", template, hold_out=hold_out))
    fold_of = {unit: place % folds for place, unit in enumerate(ordered)}
    return np.array([fold_of[units[row]] if row in units else -1 for row in range(len(chosen))])


def question_means(responses: Responses, fold_of: np.ndarray) -> np.ndarray:
    """(row, estimate | mark | 0): the mean of the question's marks in other folds, or else of all questions'."""
    question, maxima = responses.rows["question"].to_numpy(), responses.rows["max_score"].to_numpy()
    scores = responses.rows["score"].to_numpy()
    shares, predicted = scores / maxima, np.zeros((len(fold_of), 3))
    for fold in range(fold_of.max() + 1):
        known = (fold_of >= 0) & (fold_of != fold)
        for at in np.unique(question[fold_of == fold]):
            own, rows = known & (question == at), (fold_of == fold) & (question == at)
            maximum = responses.questions[at].max_score or 1.0
            alike = scores[known & (maxima == maximum)]
            step = responses.questions[at].step or infer_step(maximum, scores[own], alike)
            predicted[rows, 0] = shares[own if own.any() else known].mean() * maxima[rows]
            predicted[rows, 1] = on_step(predicted[rows, 0], maxima[rows], step)
    return predicted


def length_groups(lengths: np.ndarray) -> np.ndarray:
    """The shortest, middle and longest thirds, named so that they sort in that order."""
    short, long = np.quantile(lengths, [1 / 3, 2 / 3], method="lower")
    names = [
        Phrase("1st third (to {length} characters)", length=int(short)),
        Phrase("2nd third (to {length})", length=int(long)),
        Phrase("3rd third (over {length})", length=int(long)),
    ]
    return np.array(names, dtype=object)[(lengths > short).astype(int) + (lengths > long)]
