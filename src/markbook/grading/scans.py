"""Answers that were read from handwriting, whose text is a guess.

A misreading seldom turns a wrong answer into a right one, and often does the opposite. So writing never gets an
automatic 0, and gets automatic credit only as far as the teacher's marks on other scanned answers bear that out.
"""

from dataclasses import replace

from markbook.grading.adaptation.calibration import Calibration
from markbook.grading.decisions import Decision, unread
from markbook.grading.question import prepare
from markbook.grading.rules.settling import rule_on
from markbook.notices import Notice
from markbook.tables.questions import Question

_DOUBTS = {
    "not_found": Notice(
        "scan_missing", "No answer was found on the script. It may be missing, or somewhere else."
    ),
    "place": Notice(
        "scan_place", "Some of this writing may belong to another question, or some may be left out."
    ),
    "crossed_out": Notice("scan_crossed_out", "Something seems to be crossed out."),
    "drawing": Notice("scan_drawing", "There seems to be a drawing."),
    "unread": Notice("scan_unread", "Some of it could not be read, or only repeats the question."),
}
_ZERO = Notice("scan_zero", "A misreading could have cost it the mark, so look at the picture.")
_UNPROVEN = Notice("scan_unproven", "Your marks do not yet show that handwriting is read well enough.")
_AGAINST_KEY = Notice(
    "scan_against_key", "Your mark on an answer that was read the same goes against the key."
)


def as_scanned(decision: Decision, question: Question, key: str, calibration: Calibration) -> Decision:
    """The decision on some text, given that it was read from a picture."""
    decision = replace(
        decision, confidence=decision.confidence * (1 - calibration.misreadings.rate), is_scanned=True
    )
    if not decision.is_automatic:
        return decision
    if decision.mark <= 0:
        notice = _ZERO
    elif decision.basis == "validation" or not calibration.trusts_scans:
        notice = _UNPROVEN
    elif (
        decision.basis == "same_answer"
        and (ruling := rule_on(question, prepare(question), key))
        and ruling.share < decision.mark
    ):
        notice = _AGAINST_KEY
    else:
        return decision
    # The model's marks must stay open to the random sample, which is how they come to be trusted.
    basis = "doubtful" if decision.can_check else notice.code
    return replace(decision, is_automatic=False, basis=basis, notices=(notice, *decision.notices))


def doubted(doubts: str, decision: Decision | None) -> Decision:
    """For one row with a `scan_doubt`. The decision on its text, if it has any, is only a suggestion."""
    notices = tuple(dict.fromkeys(_DOUBTS.get(doubt, _DOUBTS["unread"]) for doubt in doubts.split()))
    if decision is None:
        return replace(unread("scan_unread", notices[0]), notices=notices)
    confidence = min(decision.confidence, 0.5)
    return Decision(
        decision.mark, decision.estimate, confidence, False, "scan_doubt", notices, decision.verdict
    )
