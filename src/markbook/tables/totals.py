"""From marks for single questions to a total for each student."""

from dataclasses import dataclass

import polars as pl

from markbook.tables.responses import Responses
from markbook.tables.table import Table
from markbook.tables.times import time_order
from markbook.tables.wording import count, listing

ATTEMPT_RULES = ("best", "first", "last", "average")
_ATTEMPT = ("assessment", "student_id", "attempt")


@dataclass(frozen=True)
class StudentTotals:
    """`students` has a row for each student and assessment, in order of first appearance.

    Its columns are `assessment`, `student_id`, `row` (one of the student's rows in the table), `total`,
    `out_of`, and `waiting` (answers that still need a mark). `total` is null while `waiting` is above 0,
    and for a student who finished no attempt.
    """

    students: pl.DataFrame
    warnings: list[str]


def settled_marks(responses: Responses) -> pl.DataFrame:
    """Each row's `mark` and `status`. The mark is null while it is only a suggestion.

    A score typed in since `grade` ran wins over the `mark` beside it.
    """
    table, rows = responses.table, responses.rows
    graded = {"mark", "status"} <= table.earlier
    status = table.text("status" if graded else "").str.to_lowercase()
    automatic = (status == "auto").fill_null(False) & (rows["state"] == "awaiting")
    marks = table.numbers("mark" if graded else "").set(~automatic, None)
    outside = (marks < 0) | (marks > table.numbers("max_score") + 0.0051)
    if outside.any():
        index = outside.arg_true()[0]
        raise table.error(f"The mark {marks[index]:g} is not between 0 and the maximum.", index, "mark")
    state = pl.col("state")
    # A blank that `grade` held back stays held back.
    blank = (state == "blank") & pl.lit((status != "review").fill_null(True) | rows["score"].is_not_null())
    mark = pl.coalesce("score", pl.lit(marks), pl.when(blank).then(0.0))
    return rows.select(
        mark=mark,
        status=pl.when(state == "marked")
        .then(pl.lit("teacher"))
        .when(mark.is_not_null())
        .then(pl.lit("auto"))
        .when(state.is_in(["awaiting", "blank"]))
        .then(pl.lit("review")),
    )


def student_totals(responses: Responses, rule: str) -> StudentTotals:
    table, warnings = responses.table, list[str]()
    if responses.rows["student_id"].has_nulls():
        table.require("student_id", "email", "platform_id", "student_name")
        index = responses.rows["student_id"].is_null().arg_true()[0]
        raise table.error("This row does not say whose answer it is.", index, "student_id")
    rows = responses.rows.hstack(settled_marks(responses)).with_row_index("row")
    rows = rows.with_columns(table.text("assessment").fill_null(""), table.numbers("quiz_max"))
    rows = _with_attempts(rows, table)
    shown = pl.col("state") != "not_shown"
    attempts = rows.group_by(_ATTEMPT, maintain_order=True).agg(
        pl.col("row").first(),
        pl.col("quiz_max").max(),
        questions=shown.sum(),
        listed=pl.len(),
        total=pl.col("mark").sum(),
        out_of=pl.col("max_score").filter(shown).sum(),
        waiting=(pl.col("status") == "review").sum(),
        finished=(pl.col("state") != "unfinished").all() & shown.any(),
    )
    attempts = _on_the_quiz_scale(attempts, warnings)
    short = attempts.filter(pl.col("listed") < pl.col("listed").max().over("assessment"))
    if short.height:
        warnings.append(
            f"Some questions have no row, and add nothing to the total, in {count(short.height, 'attempt')}:"
            f" {listing(short['student_id'].unique(maintain_order=True))}."
        )
    return StudentTotals(_by_rule(attempts, rule), warnings)


def _with_attempts(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    answer = ("assessment", "student_id", "question")
    repeated = rows.select(answer).is_duplicated().any()
    if table.text("attempt").count():
        rows = rows.with_columns(attempt=attempt_order(table))
    elif repeated:
        # Each answer may have its own time, so a student's nth answer to a question is attempt n.
        rows = rows.with_columns(attempt=attempt_order(table))
        rows = rows.with_columns(pl.col("attempt").rank("dense").over(answer))
    else:
        rows = rows.with_columns(attempt=1)
    again = ~rows.select(pl.struct(*answer, "attempt").is_first_distinct()).to_series()
    if again.any():
        index = again.arg_true()[0]
        raise table.error(
            f"{rows['student_id'][index]} has already answered this question. If these are two attempts, add"
            " an 'attempt' or 'time' column; if they are two students, give each a student_id.",
            index,
        )
    return rows


def _on_the_quiz_scale(attempts: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """Moodle rounds each question's share of the total, so three of 3.33 are full marks out of 10."""
    stated, summed = pl.col("quiz_max"), pl.col("out_of")
    rounded = (stated - summed).abs() <= 0.0051 * pl.col("questions")
    apart = attempts.filter(~rounded & pl.col("finished"))
    if apart.height:
        warnings.append(
            f"The totals are out of {apart['out_of'][0]:g}, but the quiz is out of {apart['quiz_max'][0]:g}."
            " Mark again with the Grades download as well, or with each question's max_score on that scale."
        )
    rescaled = (pl.col("total") * stated / summed).round(2)
    return attempts.with_columns(
        total=pl.when(rounded & ((stated - summed).abs() > 1e-9)).then(rescaled).otherwise("total"),
        out_of=pl.when(rounded).then(stated).otherwise(summed),
    )


def _by_rule(attempts: pl.DataFrame, rule: str) -> pl.DataFrame:
    student = ("assessment", "student_id")
    counted = attempts.filter("finished").sort("attempt", maintain_order=True)
    if rule in ("first", "last"):
        counted = counted.unique(student, keep="first" if rule == "first" else "last", maintain_order=True)
    total = pl.col("total").mean() if rule == "average" else pl.col("total").max()
    waiting = pl.col("waiting").sum()
    chosen = counted.group_by(student).agg(
        total=pl.when(waiting == 0).then(total.round(4)),
        out_of=pl.col("out_of").max().round(4),
        waiting=waiting,
    )
    everyone = attempts.select(*student, "row").unique(student, keep="first", maintain_order=True)
    return everyone.join(chosen, on=student, how="left", maintain_order="left").with_columns(
        pl.col("waiting").fill_null(0)
    )


def attempt_order(table: Table) -> pl.Series:
    """A Float64 for each row that is lower for an earlier attempt; null where the table does not say."""
    attempts, times = table.numbers("attempt"), table.text("time")
    if attempts.null_count() < len(attempts) or times.null_count() == len(times):
        return attempts
    order = time_order(times, table.warnings)
    if order is None:
        raise table.error(
            "The times cannot all be read as dates, so attempts cannot be put in order."
            " Write them as 2026-03-31 14:05, or add an 'attempt' column.",
            column="time",
        )
    return order.alias("attempt")
