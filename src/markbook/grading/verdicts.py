"""The mark, status and reason of each distinct answer to one question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markbook.grading import reasons
from markbook.grading.confidence import is_wrong
from markbook.grading.guards import Suspicion, is_negated, missing_part, suspect
from markbook.grading.keys import rule_on
from markbook.grading.lessons import Given, Lesson, digest
from markbook.grading.marker import Marker
from markbook.grading.policy import FEWEST_MARKS
from markbook.grading.reader import LONGEST_ANSWER, MOST_SYMBOLS, Readings, is_too_long
from markbook.grading.rubric import Rubric, rubric_of
from markbook.grading.views import Views
from markbook.tables.questions import Question
from markbook.text.cleaning import fold

# With these bases the model alone decided, so that a teacher's mark there would test it.
CAN_CHECK = ("model", "validation", "doubtful", "too_few_marks")


@dataclass(frozen=True)
class Verdict:
    """Shares are of the maximum. `basis` is a stable code for what decided the status."""

    mark: float
    estimate: float
    confidence: float
    is_automatic: bool
    basis: str
    reason: str
    label: str | None = None

    @property
    def can_check(self) -> bool:
        return self.basis in CAN_CHECK


def without_model(question: Question, lesson: Lesson, answer: str) -> Verdict | None:
    """The verdict on an answer that her marks or the key settle, or that no model should read."""
    if given := lesson.given.get(digest(answer)):
        if given.agree:
            return Verdict(given.share, given.share, 1.0, True, "same_answer", "You marked the same answer.")
        reason = "You gave this same answer different marks."
        return Verdict(given.share, given.share, 0.5, False, "marks_differ", reason)
    if question.type == "other":
        return Verdict(0.0, 0.0, 0.0, False, "question_type", "Markbook cannot mark this type of question.")
    if ruling := rule_on(question, rubric_of(question), answer):
        sureness = 1.0 if ruling.is_sure else 0.5
        return Verdict(ruling.share, ruling.share, sureness, ruling.is_sure, ruling.code, ruling.sentence)
    if is_too_long(answer):
        reason = f"It is too long to read: over {LONGEST_ANSWER:,} characters, or {MOST_SYMBOLS:,} symbols."
        return Verdict(0.0, 0.0, 0.0, False, "too_long", reason)
    return None


def with_model(
    marker: Marker, question: Question, answers: Sequence[str], readings: Readings
) -> list[Verdict]:
    rubric, lesson, scale, track = rubric_of(question), marker.lesson, marker.scale, marker.track
    estimates = marker.estimate(readings.views)
    nearest = _nearest(lesson, readings.views)
    suspicions = [
        suspect(rubric, reference, fold(answer))
        or _negates_her_mark(rubric, given, fold(answer))
        or missing_part(question, rubric, met)
        for reference, met, given, answer in zip(
            readings.references, readings.met, nearest, answers, strict=True
        )
    ]
    prior = readings.views.shares[:, 0].astype(float)
    is_model_alone = track is not None and not marker.standard.has_marks
    unguarded = prior if is_model_alone else estimates.expected
    expected = np.minimum(unguarded, [suspicion.at_most if suspicion else 1.0 for suspicion in suspicions])
    marks = scale.on_step(expected)
    confidence = track.confidence(prior) if track and is_model_alone else estimates.confidence_in(marks)
    # Where a guard overrules the model, the model's opinion of that mark is no guide.
    confidence = np.where(expected < unguarded, np.maximum(confidence, 0.5), confidence)
    threshold = marker.standard.policy.threshold
    is_bounded = threshold is not None and (len(lesson.learnt) >= FEWEST_MARKS or threshold == 0)
    if is_bounded:
        is_sure, basis = confidence >= threshold, "model"
    elif track is not None:
        is_sure, basis = track.is_sure(prior) & ~is_wrong(marks, scale.on_step(prior)), "validation"
    else:
        is_sure, basis = np.zeros(len(answers), bool), "too_few_marks"
    verdicts = []
    for row, suspicion in enumerate(suspicions):
        if suspicion:
            code, opening = suspicion.code, suspicion.sentence
        elif not rubric.references and not lesson.learnt and track is None:
            code, opening = "too_few_marks", "There is neither a reference nor a mark of yours to go by."
        elif is_sure[row]:
            code, opening = basis, ""
        elif basis == "too_few_marks":
            code, opening = basis, "Your marks do not yet show how far to trust this."
        else:
            code, opening = "doubtful", "Not sure enough."
        terms = reasons.terms_sentence(rubric, readings.references[row], readings.met[row])
        clash = "It may contradict the reference." if readings.contradicts[row] and marks[row] < 0.8 else ""
        given = nearest[row]
        example = reasons.nearest_sentence(given.text, given.share * lesson.maximum) if given else ""
        reason = " ".join(filter(None, [opening, clash, terms, example])) or "Marked by the model."
        label = readings.labels[row] if readings.labels else None
        figures = float(marks[row]), float(expected[row]), float(confidence[row])
        verdicts.append(Verdict(*figures, code in ("model", "validation"), code, reason, label))
    return verdicts


def _negates_her_mark(rubric: Rubric, given: Given | None, answer: str) -> Suspicion | None:
    """With no reference, an answer that she rewarded stands in for one."""
    if (
        not rubric.references
        and given
        and given.text
        and given.share > 0.5
        and is_negated(rubric, fold(given.text), answer)
    ):
        return Suspicion("negation", "It is close to an answer that you rewarded, but a negation differs.")
    return None


def _nearest(lesson: Lesson, views: Views) -> list[Given | None]:
    if lesson.views is None:
        return [None] * len(views)
    likeness = sum(
        vars(views)[part].astype(float) @ vars(lesson.views)[part].astype(float).T
        for part in ("meaning", "spelling")
    )
    return [lesson.given[lesson.learnt[row]] for row in np.round(likeness, 6).argmax(1)]
