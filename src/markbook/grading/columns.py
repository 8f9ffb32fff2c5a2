"""The columns that `grade` adds, from the verdicts on distinct answers."""

import numpy as np
import polars as pl

from markbook.grading import steps
from markbook.grading.classwork import Classwork, Pile
from markbook.grading.keys import rule_on
from markbook.grading.lessons import digest
from markbook.grading.marking import Marking
from markbook.grading.priority import Candidate, put_forward
from markbook.grading.rubric import rubric_of
from markbook.grading.verdicts import Verdict

_SCHEMA = {
    "mark": pl.Float64,
    "estimate": pl.Float64,
    "confidence": pl.Float64,
    "status": pl.String,
    "reason": pl.String,
    "priority": pl.Int64,
    "sampled": pl.Boolean,
    "basis": pl.String,
    "verdict": pl.String,
}
_BLANK = Verdict(0.0, 0.0, 1.0, True, "blank", "The answer is blank.")
_ATTACHMENT = Verdict(
    0.0, 0.0, 0.0, False, "attachment", "The answer may be in an attachment, which cannot be read."
)


def result_columns(work: Classwork, marking: Marking, seed: int) -> pl.DataFrame:
    """A row for each input row. `basis` is for the summary; `verdict` is there if the model gives one."""
    columns: dict[str, list[object]] = {name: [None] * len(work.answers) for name in _SCHEMA}

    def fill(rows: list[int], verdict: Verdict, pile: Pile | None = None) -> None:
        for row in rows:
            maximum = float(work.maxima[row])
            mark = round(verdict.mark * maximum, 6)
            if pile and verdict.basis != "same_answer" and (maximum != pile.maximum or not verdict.can_check):
                mark = float(steps.on_step(np.array(mark), maximum, marking.marker.steps[pile.name]))
            columns["mark"][row] = mark
            columns["estimate"][row] = round(verdict.estimate * maximum, 4)
            columns["confidence"][row] = round(verdict.confidence, 4)
            columns["status"][row] = "auto" if verdict.is_automatic else "review"
            columns["reason"][row] = verdict.reason
            columns["sampled"][row] = bool(work.sampled[row])
            columns["basis"][row] = verdict.basis
            columns["verdict"][row] = verdict.label

    fill(work.blanks, _BLANK)
    fill(work.attachments, _ATTACHMENT)
    for pile, verdicts in zip(work.piles, marking.verdicts, strict=True):
        for key, rows in pile.unmarked.items():
            fill(rows, verdicts[key], pile)
        for key, share in _own_estimates(pile, marking).items():
            for row in pile.marked[key]:
                columns["estimate"][row] = round(share * float(work.maxima[row]), 4)
    for row in np.flatnonzero(~np.isnan(work.scores)).tolist():
        columns["mark"][row], columns["confidence"][row] = float(work.scores[row]), 1.0
        columns["status"][row], columns["reason"][row] = "teacher", "Your mark."
        columns["sampled"][row], columns["basis"][row] = work.sampled[row], "teacher"
    order, sampled = _order(work, marking, seed)
    for place, row in enumerate(order, start=1):
        columns["priority"][row] = place
    for row in sampled:
        columns["sampled"][row] = True
    frame = pl.DataFrame(columns, schema=_SCHEMA)
    return frame if frame["verdict"].is_not_null().any() else frame.drop("verdict")


def _own_estimates(pile: Pile, marking: Marking) -> dict[str, float]:
    """What each answer that she marked would have got without her mark on it."""
    lesson, check = marking.marker.lessons[pile.name], marking.marker.checks.get(pile.name)
    left_out = dict(zip(lesson.learnt, check.expected.tolist(), strict=True)) if check else {}
    estimates = {}
    for key in pile.marked:
        if ruling := rule_on(pile.question, rubric_of(pile.question), key):
            estimates[key] = ruling.share
        elif digest(key) in left_out:
            estimates[key] = left_out[digest(key)]
    return estimates


def _order(work: Classwork, marking: Marking, seed: int) -> tuple[list[int], list[int]]:
    """Rows in the order to mark them, and the sampled rows. One mark settles its equals, so those come last."""
    candidates, groups = [], []
    for at, (pile, verdicts) in enumerate(zip(work.piles, marking.verdicts, strict=True)):
        for key, rows in pile.unmarked.items():
            verdict = verdicts[key]
            was_sampled = any(work.sampled[row] for row in rows)
            facts = (len(rows), verdict.confidence, not verdict.is_automatic, verdict.can_check, was_sampled)
            candidates.append(Candidate(at, f"{pile.name}\x1f{key}", *facts))
            groups.append(rows)
    marks = {at: len(marking.marker.lessons[pile.name].learnt) for at, pile in enumerate(work.piles)}
    order, sampled = put_forward(candidates, marks, marking.marker.policy, seed)
    equals = [row for index in order if candidates[index].in_review for row in groups[index][1:]]
    rows = [groups[index][0] for index in order] + work.attachments + equals
    return rows, [row for index in sampled for row in groups[index]]
