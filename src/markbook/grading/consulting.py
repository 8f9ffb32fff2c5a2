"""Getting an opinion for each row of a responses table: from one of its columns, or from a language model."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from markbook.errors import InputError
from markbook.grading.question import prepare
from markbook.grading.rules.settling import rule_on
from markbook.grading.scorer import is_too_long
from markbook.judge import TWO_OPINIONS, Judge, JudgeMark, judge_of
from markbook.notices import Notice
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.wording import listing
from markbook.text.memos import memoising


@dataclass(frozen=True)
class Consulted:
    """`responses.rows` gains `opinion`, a share of the maximum, and from a judge `instructs` too."""

    responses: Responses
    columns: pl.DataFrame  # What a judge adds to the output.
    summary: dict[str, Any] | None = None  # A judge's requests.
    identity: str | None = None  # A judge's model and prompt: its record holds wherever this is the same.


def check_sources(opinion: str | None, judge: str | None, judge_model: str | None) -> Judge | None:
    if opinion is not None and judge is not None:
        raise InputError(TWO_OPINIONS)
    return judge_of(judge, judge_model)


def consult(
    responses: Responses, opinion: str | None, judge: Judge | None, *, send: bool = True
) -> Consulted:
    """Without `send`, the judge gives only the replies that are in its cache."""
    if judge is None:
        return Consulted(responses if opinion is None else _from_column(responses, opinion), pl.DataFrame())
    asked = to_ask(responses)
    replies = judge.mark(list(asked.values()), send=send)
    responses.table.warnings.extend(replies.warnings)
    found: list[JudgeMark | None] = [None] * responses.rows.height
    for row, reply in zip(asked, replies.opinions, strict=True):
        found[row] = reply
    rows = responses.rows.with_columns(
        opinion=pl.Series([one and one.share for one in found], dtype=pl.Float64),
        instructs=pl.Series([bool(one and one.has_instructions) for one in found]),
    )
    columns = rows.select(
        opinion=(pl.col("opinion") * pl.col("max_score")).round(4),
        judge_feedback=pl.Series([(one and one.feedback) or None for one in found], dtype=pl.String),
    )
    return Consulted(replace(responses, rows=rows), columns, replies.summary, judge.identity)


def to_ask(responses: Responses) -> dict[int, tuple[Question, str]]:
    """The rows that a model must read, marked or not: the marked ones test the judge."""
    asked = {}
    rows = responses.rows.select("question", "answer", "state", "attachment", "max_score").iter_rows()
    with memoising():
        for row, (at, answer, state, is_attachment, maximum) in enumerate(rows):
            question = responses.questions[at]
            if (
                state not in ("marked", "awaiting")
                or is_attachment
                or not maximum
                or question.type == "other"
            ):
                continue
            key = prepare(question).key(answer)
            if key and not is_too_long(key) and not rule_on(question, prepare(question), key):
                asked[row] = question, answer
    return asked


def _from_column(responses: Responses, header: str) -> Responses:
    table = responses.table
    name = table.our_name(header)
    if name not in table.frame.columns:
        template = "There is no '{header}' column. The columns are: {columns}."
        notice = Notice(
            "opinion_column_missing", template, header=header, columns=listing(table.frame.columns, 30)
        )
        raise table.error(notice)
    if name == "score" or (name in table.earlier and name != "opinion"):
        message = Notice(
            "opinion_is_own",
            "An opinion must come from another source than your marks or Markbook's own results.",
        )
        raise table.error(message, column=header)
    points, maxima = table.numbers(name), responses.rows["max_score"]
    is_beyond = ((points < 0) | (points > maxima + 0.0051)) & (maxima > 0)
    if is_beyond.any():
        row = is_beyond.arg_true()[0]
        message = Notice(
            "opinion_range",
            "An opinion is a mark in points, from 0 to {maximum:g} here, and not {given:g}.",
            maximum=maxima[row],
            given=points[row],
        )
        raise table.error(message, row, name)
    shares = (points / maxima).clip(0, 1).fill_nan(None)
    return replace(responses, rows=responses.rows.with_columns(opinion=shares))
