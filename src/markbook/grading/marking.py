"""The last stage on a shard: a decision on every unmarked answer, and from those the columns that `grade` adds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from markbook.grading.acceptance.selection import Candidate, standings
from markbook.grading.adaptation.calibration import QuestionModel
from markbook.grading.adaptation.scale import on_step
from markbook.grading.adaptation.training_set import digest
from markbook.grading.answers import QuestionAnswers, ShardAnswers, predictions_for
from markbook.grading.criteria_columns import CriteriaColumns
from markbook.grading.decisions import Decision, held_back, readings_in, unread, with_model, without_model
from markbook.grading.question import prepare
from markbook.grading.reasons import encoded
from markbook.grading.rules.settling import rule_on
from markbook.grading.scans import as_scanned, doubted
from markbook.grading.scorer import Scorer
from markbook.grading.shards import Shard
from markbook.grading.summary import RowCounts, count_rows
from markbook.notices import Notice

_AS_GIVEN = ("same_answer", "second_look", "saved_mark", "weight")  # These marks are not put on a step.
_BLANK = Decision(0.0, 0.0, 1.0, True, "blank", (Notice("blank", "The answer is blank."),))
_WORTHLESS = Decision(
    0.0, 0.0, 1.0, True, "no_marks", (Notice("no_marks", "This question carries no marks."),)
)
_ATTACHMENT = unread(
    "attachment", Notice("attachment", "The answer may be in an attachment, which cannot be read.")
)
_YOURS = Notice("your_mark", "Your mark.")


@dataclass(frozen=True)
class MarkedShard:
    """A shard's results, all but those that depend on the other shards' answers: `priority` and a new `sampled`."""

    columns: pl.DataFrame  # With `row`, the number in the whole table.
    standings: np.ndarray  # An entry for each set of equal, unmarked answers.
    candidate: np.ndarray  # Each row's place in `standings`, or -1.
    nth: np.ndarray  # Each row's place among its equals.
    counts: RowCounts
    groups: int  # `answer_group` counts from 1 to this within the shard.


def mark(
    scorer: Scorer, shard: Shard, models: Mapping[str, QuestionModel], seed: int, others: tuple[str, ...] = ()
) -> MarkedShard:
    """`others` are references of the whole table's questions, for an answer may be to the wrong one."""
    work = ShardAnswers(shard)
    decisions: list[dict[str, Decision]] = []
    readings = [
        readings_in(answers.question, models[answers.name].training_set) for answers in work.questions
    ]
    for answers, reading in zip(work.questions, readings, strict=True):
        model, question = models[answers.name], answers.question
        decisions.append(
            {
                key: held_back(model, question, key, decision, len(rows))
                for key, rows in answers.unmarked.items()
                if (decision := without_model(question, model.training_set, key, reading))
            }
        )
    wanted = [
        sorted(answers.unmarked.keys() - done.keys())
        for answers, done in zip(work.questions, decisions, strict=True)
    ]
    criteria = CriteriaColumns(shard, work, models)
    for at, keys, prediction in predictions_for(scorer, work.questions, wanted):
        answers = work.questions[at]
        criteria.note(at, keys, prediction)
        opinions = np.array([work.opinion_of(answers.unmarked[key]) for key in keys])
        instructing = {key for key in keys if work.instructs(answers.unmarked[key])}
        marked = {digest(key): shard.rows["row"][rows[0]] for key, rows in answers.marked.items()}
        found = with_model(
            models[answers.name],
            answers.question,
            keys,
            prediction,
            readings[at],
            marked,
            others,
            opinions,
            instructing,
        )
        decisions[at].update(zip(keys, found, strict=True))
    for answers, given in zip(work.questions, decisions, strict=True):
        model = models[answers.name]
        for key, rows in answers.unmarked.items():
            label = model.training_set.labels.get(digest(key))
            if work.is_scanned(rows) or (label and label.is_scanned):
                given[key] = as_scanned(given[key], answers.question, key, model.calibration)
    groups = _answer_groups(work, decisions)
    columns = criteria.added_to(result_columns(work, models, decisions), scorer).with_columns(
        answer_group=pl.Series(groups, dtype=pl.Int64)
    )
    return MarkedShard(
        columns.with_columns(shard.rows["row"]),
        *_rank(work, models, decisions, seed),
        count_rows(shard, work, models, columns),
        max(filter(None, groups), default=0),
    )


def _answer_groups(work: ShardAnswers, decisions: Sequence[Mapping[str, Decision]]) -> list[int | None]:
    """Each written answer's. One that has a mark, or that no model read, stands with its equals alone."""
    groups: list[int | None] = [None] * len(work.answers)
    before = 0
    for answers, found in sorted(zip(work.questions, decisions, strict=True), key=lambda pair: pair[0].name):
        first = {key: key for key in answers.marked} | {key: one.group or key for key, one in found.items()}
        numbers = {key: before + at for at, key in enumerate(sorted(set(first.values())), start=1)}
        for key, rows in (*answers.marked.items(), *answers.unmarked.items()):
            for row in rows:
                groups[row] = None if row in work.doubts else numbers[first[key]]
        before += len(numbers)
    return groups


def _rank(
    work: ShardAnswers,
    models: Mapping[str, QuestionModel],
    decisions: Sequence[Mapping[str, Decision]],
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    candidate, nth = [-1] * len(work.answers), [0] * len(work.answers)
    found, count = [], 0
    for answers, given in sorted(
        zip(work.questions, decisions, strict=True), key=lambda pair: f"{pair[0].name}\x1f"
    ):
        candidates = []
        for key, equals in sorted(answers.unmarked.items()):
            if not (rows := [row for row in equals if row not in work.doubts]):
                continue
            decision, was_sampled = given[key], any(work.sampled[row] for row in rows)
            facts = (
                len(rows),
                decision.confidence,
                not decision.is_automatic,
                decision.can_check,
                was_sampled,
                decision.source,
                bool(answers.question.scheme),
                decision.mark,
            )
            candidates.append(Candidate(f"{answers.name}\x1f{key}", *facts))
            for place, row in enumerate(rows):
                candidate[row], nth[row] = count, place
            count += 1
        found.append(
            standings(candidates, answers.number, len(models[answers.name].training_set.learnt), seed)
        )
    return np.concatenate(found), np.array(candidate, np.int32), np.array(nth, np.int32)


RESULT_TYPES = {
    "mark": pl.Float64,
    "estimate": pl.Float64,
    "confidence": pl.Float64,
    "status": pl.String,
    "reason": pl.String,
    "priority": pl.Int64,
    "sampled": pl.Boolean,
}
_SCHEMA = {**RESULT_TYPES, "basis": pl.String, "notices": pl.String, "verdict": pl.String}


def result_columns(
    work: ShardAnswers, models: Mapping[str, QuestionModel], decisions: Sequence[Mapping[str, Decision]]
) -> pl.DataFrame:
    """A row for each of the shard's, with no `priority` yet. `basis` is for the summary, and `notices` for the app.

    `decisions` has, for each question, those of its unmarked answers.
    """
    columns: dict[str, list[object]] = {name: [None] * len(work.answers) for name in _SCHEMA}

    def fill(rows: list[int], decision: Decision, answers: QuestionAnswers | None = None) -> None:
        reason, notices = decision.reason, encoded(decision.notices)
        for row in rows:
            maximum = float(work.maxima[row])
            mark = round(decision.mark * maximum, 6)
            if (
                answers
                and decision.basis not in _AS_GIVEN
                and (maximum != answers.maximum or not decision.can_check)
            ):
                mark = float(on_step(np.array(mark), maximum, models[answers.name].scale.step))
            columns["mark"][row] = mark
            columns["estimate"][row] = round(decision.estimate * maximum, 4)
            columns["confidence"][row] = round(decision.confidence, 4)
            columns["status"][row] = "auto" if decision.is_automatic else "review"
            columns["reason"][row], columns["notices"][row] = reason, notices
            columns["sampled"][row] = bool(work.sampled[row])
            columns["basis"][row] = decision.basis
            columns["verdict"][row] = decision.verdict

    fill(work.blanks, _BLANK)
    fill(work.worthless, _WORTHLESS)
    fill(work.attachments, _ATTACHMENT)
    for row, doubts in work.doubts.items():
        fill([row], doubted(doubts, None))
    for answers, found in zip(work.questions, decisions, strict=True):
        for key, rows in answers.unmarked.items():
            fill(rows, found[key], answers)
            for row in filter(work.doubts.__contains__, rows):
                fill([row], doubted(work.doubts[row], found[key]), answers)
        for key, share in _own_estimates(answers, models[answers.name]).items():
            for row in answers.marked[key]:
                columns["estimate"][row] = round(share * float(work.maxima[row]), 4)
    yours = encoded([_YOURS])
    for row in np.flatnonzero(~np.isnan(work.scores)).tolist():
        columns["mark"][row], columns["confidence"][row] = float(work.scores[row]), 1.0
        columns["status"][row], columns["reason"][row] = "teacher", str(_YOURS)
        columns["notices"][row] = yours
        columns["sampled"][row], columns["basis"][row] = work.sampled[row], "teacher"
    return pl.DataFrame(columns, schema=_SCHEMA)


def _own_estimates(answers: QuestionAnswers, model: QuestionModel) -> dict[str, float]:
    """What each answer that the teacher marked would have got without that mark."""
    training_set, check = model.training_set, model.check
    left_out = dict(zip(training_set.learnt, check.expected.tolist(), strict=True)) if check else {}
    estimates = {}
    for key in answers.marked:
        if ruling := rule_on(answers.question, prepare(answers.question), key):
            estimates[key] = ruling.share
        elif digest(key) in left_out:
            estimates[key] = left_out[digest(key)]
    return estimates
