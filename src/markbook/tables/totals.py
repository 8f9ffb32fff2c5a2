"""From marks for single questions to a total for each student."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from markbook.tables.responses import Responses
from markbook.tables.states import rounding
from markbook.tables.table import Table
from markbook.tables.times import time_order
from markbook.tables.wording import count, listing

ATTEMPT_RULES = ("best", "first", "last", "average")
_TOTALS = ("total", "platform_total")
_ATTEMPT = ("assessment", "student_id", "attempt")


@dataclass(frozen=True)
class StudentTotals:
    """`students` has a row for each student and assessment, in order of first appearance.

    Its columns are `assessment`, `student_id`, `row` (one of the student's rows in the table), `total`,
    `out_of`, and `waiting` (answers that still need a mark). `total` is null while `waiting` is above 0,
    and for a student who finished no attempt. `attempt_row` is a row of the attempt that counts (of several, the
    last), and `platform_total` is the platform's own total by the same rule. `cause` says why the total is below
    that or above `out_of`, and is null if it is neither.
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
    maxima = table.numbers("max_score")
    # A bank may give a wrong choice a negative weight.
    least = (-maxima - rounding()).set(table.text("answer_weights").is_null(), 0.0)
    outside = (marks < least) | (marks > maxima + rounding())
    if outside.any():
        index = outside.arg_true()[0]
        raise table.error(f"The mark {marks[index]:g} is not between 0 and the maximum.", index, "mark")
    state = pl.col("state")
    # A blank that `grade` held back stays held back.
    blank = (state == "blank") & pl.lit((status != "review").fill_null(True) | rows["score"].is_not_null())
    worthless = (state == "awaiting") & (pl.col("max_score") == 0)
    mark = pl.coalesce("score", pl.lit(marks), pl.when(blank | worthless).then(0.0))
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
    rows = attempt_rows(responses)
    shown, mark, theirs = pl.col("state") != "not_shown", pl.col("mark"), pl.col("platform_score")
    attempts = rows.group_by(_ATTEMPT, maintain_order=True).agg(
        pl.col("row").first(),
        pl.col("quiz_max", "quiz_decimals", "platform_total", "adjustment").drop_nulls().first(),
        questions=shown.sum(),
        listed=pl.len(),
        total=mark.sum(),
        out_of=pl.col("max_score").filter(shown).sum(),
        waiting=(pl.col("status") == "review").sum(),
        finished=(pl.col("state") != "unfinished").all() & shown.any(),
        platform_marks=theirs.count(),
        is_unchanged=mark.eq_missing(theirs).all(),
        lowered=pl.col("question").filter(mark < theirs - 1e-9),
        bonus=pl.col("question").filter(mark > pl.col("max_score") + rounding()),
    )
    attempts = _on_the_quiz_scale(attempts, warnings)
    short = attempts.filter(pl.col("listed") < pl.col("listed").max().over("assessment"))
    if short.height:
        warnings.append(
            f"Some questions have no row, and add nothing to the total, in {count(short.height, 'attempt')}:"
            f" {listing(short['student_id'].unique(maintain_order=True))}."
        )
    students = _with_causes(_by_rule(attempts, rule), responses)
    return StudentTotals(students, warnings)


def attempt_rows(responses: Responses) -> pl.DataFrame:
    """The rows, numbered in `row`, with their settled marks, their attempts and what the platform said of them."""
    table = responses.table
    rows = responses.rows.hstack(settled_marks(responses)).with_row_index("row")
    rows = rows.with_columns(
        table.text("assessment").fill_null(""),
        *map(table.numbers, ("quiz_max", "quiz_decimals", "platform_total")),
        table.numbers("platform_score").fill_null(table.numbers("replaced_score")),
        # In a table that came from no platform, a column of this name is the teacher's own.
        adjustment=table.numbers("adjustment" if "platform_total" in table.frame.columns else ""),
    )
    return _with_attempts(rows, table)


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
    stated, summed, total = pl.col("quiz_max"), pl.col("out_of"), pl.col("total")
    error = rounding(0) / 10 ** pl.col("quiz_decimals").fill_null(2).clip(0, 2)
    rounded = ((stated - summed).abs() <= error * pl.col("questions")) & (summed > 0)
    apart = attempts.filter(~rounded, stated.is_not_null(), pl.col("finished"))
    if apart.height:
        warnings.append(
            f"The totals are out of {apart['out_of'][0]:g}, but the quiz is out of {apart['quiz_max'][0]:g}."
            " Check each question's maximum, and that none is missing or there twice. Moodle's maxima are in its"
            " Grades download."
        )
    adjustment, theirs = pl.col("adjustment").fill_null(0), pl.col("platform_total")
    rescaled = pl.when(rounded & ((stated - summed).abs() > 1e-9)).then((total * stated / summed).round(2))
    # The platform added up before it rounded, so while the marks are its own, its total is the more exact.
    is_theirs = pl.col("is_unchanged") & (
        (total + adjustment - theirs).abs() <= error * (pl.col("questions") + 1)
    )
    return attempts.with_columns(
        total=pl.when(is_theirs).then(theirs).otherwise(rescaled.fill_null(total) + adjustment),
        out_of=pl.when(rounded).then(stated).otherwise(summed),
        limit=stated.fill_null(summed),
    )


def _by_rule(attempts: pl.DataFrame, rule: str) -> pl.DataFrame:
    student = ("assessment", "student_id")
    counted = attempts.filter("finished").sort("attempt", maintain_order=True)
    if rule in ("first", "last"):
        counted = counted.unique(student, keep="first" if rule == "first" else "last", maintain_order=True)
    total, theirs = (pl.col(name).mean() if rule == "average" else pl.col(name).max() for name in _TOTALS)
    waiting, best = pl.col("waiting").sum(), pl.col("total").arg_max()
    chosen = counted.group_by(student).agg(
        pl.col("out_of", "limit").max().round(4),
        pl.col("lowered", "bonus").list.explode(empty_as_null=False, keep_nulls=False).unique().sort(),
        total=pl.when(waiting == 0).then(total.round(4)),
        platform_total=theirs.round(4),
        adjustment=pl.col("adjustment").get(best),
        attempt_row=pl.col("row").last() if rule == "average" else pl.col("row").get(best),
        platform_marks=pl.col("platform_marks").min(),
        waiting=waiting,
    )
    everyone = attempts.select(*student, "row").unique(student, keep="first", maintain_order=True)
    return everyone.join(chosen, on=student, how="left", maintain_order="left").with_columns(
        pl.col("waiting").fill_null(0)
    )


def _with_causes(students: pl.DataFrame, responses: Responses) -> pl.DataFrame:
    total = pl.col("total")
    students = students.with_columns(
        is_below=total < pl.col("platform_total") - rounding(), is_above=total > pl.col("limit") + rounding()
    )
    odd = students.with_row_index().filter(pl.col("is_below") | pl.col("is_above"))
    causes = pl.Series([_cause(student, responses) for student in odd.iter_rows(named=True)], dtype=pl.String)
    cause = pl.repeat(None, students.height, dtype=pl.String, eager=True).scatter(odd["index"], causes)
    kept = ("assessment", "student_id", "row", "attempt_row", "total", "out_of", "waiting", "platform_total")
    return students.select(*kept, cause=cause)


def _cause(student: dict[str, Any], responses: Responses) -> str:
    def titles(questions: list[int]) -> str:
        return listing((f"'{responses.questions[at].opening}'" for at in questions), 5)

    said = []
    if student["is_below"]:
        if student["lowered"]:
            why = f"the marks here are lower for {titles(student['lowered'])}"
        elif not student["platform_marks"]:
            why = "it was marked here without the platform's marks for single questions"
        else:
            why = "no lowered mark explains it, so check that no question or adjustment is missing"
        said.append(f"below the platform's {student['platform_total']:g}: {why}")
    if student["is_above"]:
        reasons = [f"bonus marks for {titles(student['bonus'])}"] if student["bonus"] else []
        if (student["adjustment"] or 0) > 0:
            reasons.append(f"an adjustment of {student['adjustment']:+g}")
        if student["out_of"] > student["limit"] + rounding():
            reasons.append(f"questions that add up to {student['out_of']:g}, so one may be there twice")
        said.append(
            f"above the maximum of {student['limit']:g}: it has {' and '.join(reasons) or 'no known cause'}"
        )
    return ", and ".join(said)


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
