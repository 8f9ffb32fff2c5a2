"""The columns that `grade` adds, from the verdicts on distinct answers."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from markbook.grading import steps
from markbook.grading.classwork import Classwork, Pile
from markbook.grading.keys import rule_on
from markbook.grading.lessons import digest
from markbook.grading.marker import Marker
from markbook.grading.rubric import rubric_of
from markbook.grading.verdicts import Verdict

RESULT_TYPES = {
    "mark": pl.Float64,
    "estimate": pl.Float64,
    "confidence": pl.Float64,
    "status": pl.String,
    "reason": pl.String,
    "priority": pl.Int64,
    "sampled": pl.Boolean,
}
_SCHEMA = {**RESULT_TYPES, "basis": pl.String, "verdict": pl.String}
_BLANK = Verdict(0.0, 0.0, 1.0, True, "blank", "The answer is blank.")
_ATTACHMENT = Verdict(
    0.0, 0.0, 0.0, False, "attachment", "The answer may be in an attachment, which cannot be read."
)


def result_columns(
    work: Classwork, markers: Mapping[str, Marker], verdicts: Sequence[Mapping[str, Verdict]]
) -> pl.DataFrame:
    """A row for each of the part's, with no `priority` yet. `basis` is for the summary.

    `verdicts` has, for each pile, those of its unmarked answers.
    """
    columns: dict[str, list[object]] = {name: [None] * len(work.answers) for name in _SCHEMA}

    def fill(rows: list[int], verdict: Verdict, pile: Pile | None = None) -> None:
        for row in rows:
            maximum = float(work.maxima[row])
            mark = round(verdict.mark * maximum, 6)
            if pile and verdict.basis != "same_answer" and (maximum != pile.maximum or not verdict.can_check):
                mark = float(steps.on_step(np.array(mark), maximum, markers[pile.name].scale.step))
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
    for pile, found in zip(work.piles, verdicts, strict=True):
        for key, rows in pile.unmarked.items():
            fill(rows, found[key], pile)
        for key, share in _own_estimates(pile, markers[pile.name]).items():
            for row in pile.marked[key]:
                columns["estimate"][row] = round(share * float(work.maxima[row]), 4)
    for row in np.flatnonzero(~np.isnan(work.scores)).tolist():
        columns["mark"][row], columns["confidence"][row] = float(work.scores[row]), 1.0
        columns["status"][row], columns["reason"][row] = "teacher", "Your mark."
        columns["sampled"][row], columns["basis"][row] = work.sampled[row], "teacher"
    return pl.DataFrame(columns, schema=_SCHEMA)


def _own_estimates(pile: Pile, marker: Marker) -> dict[str, float]:
    """What each answer that she marked would have got without her mark on it."""
    lesson, check = marker.lesson, marker.check
    left_out = dict(zip(lesson.learnt, check.expected.tolist(), strict=True)) if check else {}
    estimates = {}
    for key in pile.marked:
        if ruling := rule_on(pile.question, rubric_of(pile.question), key):
            estimates[key] = ruling.share
        elif digest(key) in left_out:
            estimates[key] = left_out[digest(key)]
    return estimates
