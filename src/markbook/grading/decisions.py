"""The mark, status and reason of each distinct answer to one question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markbook.grading import reasons
from markbook.grading.calibration import QuestionModel
from markbook.grading.features import Features
from markbook.grading.guards import Suspicion, is_negated, missing_part, suspect
from markbook.grading.policy import FEWEST_MARKS
from markbook.grading.probabilities import is_wrong
from markbook.grading.question import PreparedQuestion, prepare
from markbook.grading.rules import rule_on
from markbook.grading.scorer import LONGEST_ANSWER, MOST_SYMBOLS, Prediction, is_too_long
from markbook.grading.training_set import Label, TrainingSet, digest
from markbook.tables.questions import Question
from markbook.text.cleaning import fold

# With these bases the model alone decided, so that a teacher's mark there would test it.
CAN_CHECK = ("model", "validation", "doubtful", "too_few_marks")


@dataclass(frozen=True)
class Decision:
    """Shares are of the maximum. `basis` is a stable code for what decided the status."""

    mark: float
    estimate: float
    confidence: float
    is_automatic: bool
    basis: str
    reason: str
    verdict: str | None = None

    @property
    def can_check(self) -> bool:
        return self.basis in CAN_CHECK


def without_model(question: Question, training_set: TrainingSet, answer: str) -> Decision | None:
    """The decision on an answer that her marks or the key settle, or that no model should read."""
    if label := training_set.labels.get(digest(answer)):
        if label.agree:
            return Decision(label.share, label.share, 1.0, True, "same_answer", "You marked the same answer.")
        reason = "You gave this same answer different marks."
        return Decision(label.share, label.share, 0.5, False, "marks_differ", reason)
    if question.type == "other":
        return Decision(0.0, 0.0, 0.0, False, "question_type", "Markbook cannot mark this type of question.")
    if ruling := rule_on(question, prepare(question), answer):
        sureness = 1.0 if ruling.is_sure else 0.5
        return Decision(ruling.share, ruling.share, sureness, ruling.is_sure, ruling.code, ruling.sentence)
    if is_too_long(answer):
        reason = f"It is too long to read: over {LONGEST_ANSWER:,} characters, or {MOST_SYMBOLS:,} symbols."
        return Decision(0.0, 0.0, 0.0, False, "too_long", reason)
    return None


def with_model(
    model: QuestionModel, question: Question, answers: Sequence[str], prediction: Prediction
) -> list[Decision]:
    prepared, training_set, scale, calibrator = (
        prepare(question),
        model.training_set,
        model.scale,
        model.calibrator,
    )
    estimates = model.estimate(prediction.features)
    nearest = _nearest(training_set, prediction.features)
    suspicions = [
        suspect(prepared, reference, fold(answer))
        or _negates_her_mark(prepared, label, fold(answer))
        or missing_part(question, prepared, met)
        for reference, met, label, answer in zip(
            prediction.references, prediction.met, nearest, answers, strict=True
        )
    ]
    prior = prediction.features.shares[:, 0].astype(float)
    is_model_alone = calibrator is not None and not model.calibration.has_marks
    unguarded = prior if is_model_alone else estimates.expected
    expected = np.minimum(unguarded, [suspicion.at_most if suspicion else 1.0 for suspicion in suspicions])
    marks = scale.on_step(expected)
    confidence = (
        calibrator.confidence(prior) if calibrator and is_model_alone else estimates.confidence_in(marks)
    )
    # Where a guard overrules the model, the model's opinion of that mark is no guide.
    confidence = np.where(expected < unguarded, np.maximum(confidence, 0.5), confidence)
    threshold = model.calibration.acceptance.threshold
    is_bounded = threshold is not None and (len(training_set.learnt) >= FEWEST_MARKS or threshold == 0)
    if is_bounded:
        is_sure, basis = confidence >= threshold, "model"
    elif calibrator is not None:
        is_sure, basis = calibrator.is_sure(prior) & ~is_wrong(marks, scale.on_step(prior)), "validation"
    else:
        is_sure, basis = np.zeros(len(answers), bool), "too_few_marks"
    decisions = []
    for row, suspicion in enumerate(suspicions):
        if suspicion:
            code, opening = suspicion.code, suspicion.sentence
        elif not prepared.references and not training_set.learnt and calibrator is None:
            code, opening = "too_few_marks", "There is neither a reference nor a mark of yours to go by."
        elif is_sure[row]:
            code, opening = basis, ""
        elif basis == "too_few_marks":
            code, opening = basis, "Your marks do not yet show how far to trust this."
        else:
            code, opening = "doubtful", "Not sure enough."
        terms = reasons.terms_sentence(prepared, prediction.references[row], prediction.met[row])
        clash = "It may contradict the reference." if prediction.contradicts[row] and marks[row] < 0.8 else ""
        label = nearest[row]
        example = reasons.nearest_sentence(label.text, label.share * training_set.maximum) if label else ""
        reason = " ".join(filter(None, [opening, clash, terms, example])) or "Marked by the model."
        verdict = prediction.verdicts[row] if prediction.verdicts else None
        figures = float(marks[row]), float(expected[row]), float(confidence[row])
        decisions.append(Decision(*figures, code in ("model", "validation"), code, reason, verdict))
    return decisions


def _negates_her_mark(prepared: PreparedQuestion, label: Label | None, answer: str) -> Suspicion | None:
    """With no reference, an answer that she rewarded stands in for one."""
    if (
        not prepared.references
        and label
        and label.text
        and label.share > 0.5
        and is_negated(prepared, fold(label.text), answer)
    ):
        return Suspicion("negation", "It is close to an answer that you rewarded, but a negation differs.")
    return None


def _nearest(training_set: TrainingSet, features: Features) -> list[Label | None]:
    if training_set.features is None:
        return [None] * len(features)
    likeness = sum(
        vars(features)[part].astype(float) @ vars(training_set.features)[part].astype(float).T
        for part in ("meaning", "spelling")
    )
    return [training_set.labels[training_set.learnt[row]] for row in np.round(likeness, 6).argmax(1)]
