"""The mark, status and reason of each distinct answer to one question."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from markbook.grading import reasons
from markbook.grading.acceptance.selection import Source
from markbook.grading.adaptation.calibration import QuestionModel
from markbook.grading.adaptation.confidence import estimates_from, raw_risks
from markbook.grading.adaptation.folder_1 import saved_label
from markbook.grading.adaptation.grouping import like_answers
from markbook.grading.adaptation.training_set import TrainingSet, digest
from markbook.grading.criteria.awarding import is_binding, nearest_attainable, sharpened
from markbook.grading.guards.checks import Guards, is_unrelated
from markbook.grading.question import prepare
from markbook.grading.rules.findings import Suspicion
from markbook.grading.rules.readings import Readings
from markbook.grading.rules.settling import rule_on
from markbook.grading.scorer import LONGEST_ANSWER, MOST_SYMBOLS, Features, Prediction, is_too_long
from markbook.metrics import is_wrong
from markbook.notices import Notice
from markbook.schemes.parser import rubric_of
from markbook.tables.equality import is_lost
from markbook.tables.questions import Question

# With these bases the model alone decided, so that a teacher's mark there would test it.
CAN_CHECK = ("model", "validation", "doubtful", "too_few_marks")

_SOURCES = {"model": Source.MODEL, "validation": Source.VALIDATION, "same_answer": Source.COPY}
_INSTRUCTS = Suspicion("plea", Notice("instructs", "The language model found instructions to itself in it."))
_UNRELATED = Suspicion("unrelated", Notice("unrelated", "It has little in common with the reference."))
_NOTHING_TO_GO_BY = Notice("nothing_to_go_by", "There is neither a reference nor a mark of yours to go by.")
_TOO_FEW_MARKS = Notice("too_few_marks", "Your marks do not yet show how far to trust this.")
_CONTRADICTS = Notice("contradicts", "It may contradict the reference.")

MANY_COPIES = 3
_FIRM = 0.8  # confidence


@dataclass(frozen=True)
class Decision:
    """Shares are of the maximum. `basis` is a stable code for what decided the status."""

    mark: float
    estimate: float
    confidence: float
    is_automatic: bool
    basis: str
    notices: tuple[Notice, ...]
    verdict: str | None = None
    group: str | None = None  # The first of the like answers that it stands with.
    is_scanned: bool = False

    @property
    def reason(self) -> str:
        return " ".join(self.notices)

    @property
    def can_check(self) -> bool:
        return self.basis in CAN_CHECK

    @property
    def source(self) -> Source:
        if not self.is_automatic:
            return Source.NONE
        return (
            Source.SCAN if self.is_scanned and not self.can_check else _SOURCES.get(self.basis, Source.RULE)
        )


def unread(basis: str, notice: Notice) -> Decision:
    """Its mark of 0 is only a placeholder."""
    return Decision(0.0, 0.0, 0.0, False, basis, (notice,))


def readings_in(question: Question, training_set: TrainingSet) -> Readings:
    return Readings(question, ((label.share, label.tests) for label in training_set.labels.values()))


def without_model(
    question: Question, training_set: TrainingSet, answer: str, readings: Readings | None = None
) -> Decision | None:
    """The decision on an answer that the teacher's marks or the key settle, or that no model should read."""
    if is_lost(answer):
        template = (
            "A spreadsheet took the answer for a formula, and left only this error. Look at the original."
        )
        return unread("lost", Notice("lost", template))
    if decision := _from_marks(question, training_set, answer):
        return decision
    if question.type == "other":
        return unread("question_type", Notice("question_type", "Markbook cannot mark this type of question."))
    ruling, doubts = (readings or Readings(question)).rule_on(answer)
    if ruling:
        share = ruling.share
        if ruling.is_sure and (block := _blocked(question)):
            return Decision(share, share, 0.5, False, block.code, (block.notice, ruling.notice))
        # Half a mark on a one-mark question would be rounded up, and a doubt about form should not suggest it all.
        mark = share - 0.001 if share == 0.5 and ruling.code in ("capitals", "form") else share
        return Decision(mark, share, ruling.confidence, ruling.is_sure, ruling.code, (ruling.notice, *doubts))
    if is_too_long(answer):
        template = "It is too long to read: over {characters:,} characters, or {symbols:,} symbols."
        return unread(
            "too_long", Notice("too_long", template, characters=LONGEST_ANSWER, symbols=MOST_SYMBOLS)
        )
    return None


def _blocked(question: Question) -> Suspicion | None:
    """What keeps every mark by a rule or the model on this question from being automatic."""
    if (rubric := rubric_of(question)) and rubric.doubts:
        return Suspicion("scheme_doubt", rubric.doubts[0])
    return (
        Suspicion("caveat", Notice("caveat", "{caveat}", caveat=question.caveat)) if question.caveat else None
    )


def _from_marks(question: Question, training_set: TrainingSet, answer: str) -> Decision | None:
    label, doubtful_share = training_set.labels.get(digest(answer)), None
    if training_set.labels and (label is None or label.is_coarse):
        label, doubtful_share = saved_label(question, training_set, answer)
    if label is None:
        return None
    if doubtful_share is not None:
        template = (
            "The saved grader has a mark of {mark:g} for this answer, "
            "or for one that differs from it in capitals, punctuation or layout."
        )
        notice = Notice("saved_mark", template, mark=label.share * training_set.maximum)
        return Decision(doubtful_share, doubtful_share, 0.5, False, "saved_mark", (notice,))
    if label.agree:
        notice = Notice("same_answer", "You marked the same answer.")
        return Decision(label.share, label.share, 1.0, True, "same_answer", (notice,))
    notice = Notice("marks_differ", "You gave this same answer different marks.")
    return Decision(label.share, label.share, 0.5, False, "marks_differ", (notice,))


def needs_second_look(given: float, suggested: float, confidence: float, copies: int) -> bool:
    """Whether a mark, which `copies` other answers would take, goes against a firm suggestion. Both are shares."""
    return copies >= MANY_COPIES and confidence >= _FIRM and abs(given - suggested) > 0.5


def held_back(
    model: QuestionModel, question: Question, answer: str, decision: Decision, copies: int
) -> Decision:
    """One slip of the teacher's must not mark a crowd: such copies wait until a second of them has the same mark."""
    label = model.training_set.labels.get(digest(answer)) if copies >= MANY_COPIES else None
    if decision.basis != "same_answer" or label is None or not label.is_single:
        return decision
    if ruling := rule_on(question, prepare(question), answer):
        share, confidence = ruling.share, ruling.confidence
    elif model.check and digest(answer) in model.training_set.learnt:
        at = model.training_set.learnt.index(digest(answer))
        share, confidence = float(model.check.marks[at]), float(model.check.confidence[at])
    else:
        return decision
    if not needs_second_look(label.share, share, confidence, copies):
        return decision
    given, suggested = (round(one * model.training_set.maximum, 2) for one in (label.share, share))
    template = (
        "You gave this same answer {given:g}, where Markbook would give {suggested:g}. "
        "Give one more of them {given:g}, and the rest will follow."
    )
    notice = Notice("second_look", template, given=given, suggested=suggested)
    return replace(decision, confidence=0.5, is_automatic=False, basis="second_look", notices=(notice,))


def with_model(
    model: QuestionModel,
    question: Question,
    answers: Sequence[str],
    prediction: Prediction,
    readings: Readings,
    marked_rows: Mapping[int, int],
    others: tuple[str, ...] = (),
    opinions: np.ndarray | None = None,
    instructing: Collection[str] = (),
) -> list[Decision]:
    """`marked_rows` has a row for each marked answer's digest, and `others` are other questions' references.

    A guard against what fools only similarity gives way to a proven opinion that agrees with the model's mark.
    """
    prepared, training_set, scale, calibrator = (
        prepare(question),
        model.training_set,
        model.scale,
        model.calibrator,
    )
    rubric = rubric_of(question)
    calibrator = None if rubric else calibrator  # A trained model was validated without the criteria.
    unaided = model.estimate(prediction.features)
    estimates = model.with_opinions(unaided, opinions)
    nearest = _nearest(training_set, prediction.features)
    guards = Guards(question, training_set.rewarded(), others)
    is_like_wrong = (unaided.expected < 0.3) & [
        one is not None and training_set.labels[one].share < 0.3 for one in nearest
    ]
    prior = prediction.features.shares[:, 0].astype(float)
    is_model_alone = calibrator is not None and not model.calibration.has_marks
    unguarded = prior if is_model_alone else estimates.expected
    is_summed = rubric is not None and is_binding(rubric, training_set.points)
    if rubric and is_summed:
        chances = sharpened(
            rubric, estimates.chances, scale.levels, prediction.features, training_set.features
        )
        summed = estimates_from(chances, raw_risks(chances, scale.levels), scale)
        unguarded = summed.expected
    unguarded_marks = (
        nearest_attainable(rubric, unguarded) if rubric and is_summed else scale.on_step(unguarded)
    )
    is_seconded = np.zeros(len(answers), bool)
    if opinions is not None and model.opinion_is_proven:
        is_seconded = ~np.isnan(opinions) & ~is_wrong(opinions, unguarded_marks)
    suspicions = []
    for row, answer in enumerate(answers):
        found = guards.findings(
            answer, prediction.references[row], prediction.met[row], is_like_wrong=is_like_wrong[row]
        )
        standing = (
            one
            for one in chain([_INSTRUCTS] if answer in instructing else [], found)
            if not (one.is_of_similarity and is_seconded[row])
            and (one.code != "no_answer" or unguarded_marks[row])
        )
        suspicion = next(standing, None)
        if not suspicion and unguarded_marks[row] < 1 and not is_like_wrong[row]:
            suspicion = guards.restated(answer, prediction.references[row])
        suspicions.append(suspicion)
    limits = np.array([(one.at_least, one.at_most) if one else (0.0, 1.0) for one in suspicions]).reshape(
        -1, 2
    )
    expected = np.clip(unguarded, limits[:, 0], limits[:, 1])
    marks = nearest_attainable(rubric, expected) if rubric and is_summed else scale.on_step(expected)
    confidence = (
        calibrator.confidence(prior) if calibrator and is_model_alone else estimates.confidence_in(marks)
    )
    # Where a guard overrules the model, the model's opinion of that mark is no guide.
    confidence = np.where(expected != unguarded, np.maximum(confidence, 0.5), confidence)
    acceptance = model.calibration.acceptance
    fewest = acceptance.marks_needed(rubric is not None)
    if acceptance.threshold is not None and len(training_set.learnt) >= fewest:
        is_sure, basis = confidence >= acceptance.threshold, "model"
    elif calibrator is not None:
        is_sure, basis = calibrator.is_sure(prior) & ~is_wrong(marks, scale.on_step(prior)), "validation"
    else:
        is_sure, basis = np.zeros(len(answers), bool), "too_few_marks"
        # No tested threshold is at stake, and the model alone is far too doubtful of a part mark from sure criteria.
        if is_summed and scale.is_partial:
            confidence = np.where(expected != unguarded, confidence, summed.confidence_in(marks))
    decisions = []
    likeness, block = _likeness_to_rewarded(training_set, prediction.features), _blocked(question)
    for row, suspicion in enumerate(suspicions):
        is_rewarded = is_sure[row] and marks[row] > 0.5 and bool(prepared.references) and not is_seconded[row]
        if (
            not suspicion
            and is_rewarded
            and is_unrelated(prepared, answers[row], prediction.met[row], likeness[row])
        ):
            suspicion = _UNRELATED
        if block or suspicion:
            holding = [one for one in (block, suspicion) if one]
            code, notices = holding[0].code, [one.notice for one in holding]
        elif not prepared.references and not training_set.learnt and calibrator is None:
            code, notices = "too_few_marks", [_NOTHING_TO_GO_BY]
        elif basis == "too_few_marks":
            code, notices = basis, [_TOO_FEW_MARKS]
        elif doubts := readings.doubt_in(answers[row]):
            code, notices = "reading", list(doubts)
        else:
            code, notices = (basis, []) if is_sure[row] else ("doubtful", [reasons.NOT_SURE])
        if prediction.contradicts[row] and marks[row] < 0.8:
            notices.append(_CONTRADICTS)
        if code != "negation":  # Words that are denied are not met.
            notices += reasons.term_notices(
                question, prediction.references[row], answers[row], prediction.met[row]
            )
        if (like := nearest[row]) is not None:
            points = training_set.labels[like].share * training_set.maximum
            notices.append(reasons.nearest_notice(marked_rows.get(like), points))
        verdict = prediction.verdicts[row] if prediction.verdicts else None
        figures = float(marks[row]), float(expected[row]), float(confidence[row])
        is_automatic = code in ("model", "validation")
        decisions.append(Decision(*figures, is_automatic, code, (*notices,) or (reasons.BY_MODEL,), verdict))
    # A guarded answer must not slip through among ordinary ones.
    for rows in like_answers(prediction.features, [(one.mark, one.can_check) for one in decisions]):
        for row in rows:
            decisions[row] = replace(decisions[row], group=answers[min(rows)])
    return decisions


def _likeness_to_rewarded(training_set: TrainingSet, features: Features) -> np.ndarray:
    if training_set.features is None:
        return np.zeros(len(features))
    rewarded = training_set.features.meaning[training_set.column("share") > 0.5].astype(float)
    return np.round(features.meaning.astype(float) @ rewarded.T, 6).max(1, initial=0.0)


def _nearest(training_set: TrainingSet, features: Features) -> list[int | None]:
    """The digest of the marked answer that is nearest to each."""
    if training_set.features is None:
        return [None] * len(features)
    likeness = sum(
        vars(features)[part].astype(float) @ vars(training_set.features)[part].astype(float).T
        for part in ("meaning", "spelling")
    )
    return [training_set.learnt[row] for row in np.round(likeness, 6).argmax(1)]
