"""From marks for single questions to a total for each student."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from markbook.notices import Notice
from markbook.tables.responses import Responses
from markbook.tables.states import rounding
from markbook.tables.table import Table
from markbook.tables.times import time_order
from markbook.tables.wording import listing, quoted

ATTEMPT_RULES = ("best", "first", "last", "average")
_TOTALS = ("total", "platform_total")
_STUDENT = ("assessment", "student_id")
_ATTEMPT = (*_STUDENT, "attempt")


@dataclass(frozen=True)
class StudentTotals:
    """`students` has a row for each student and assessment, in order of first appearance.

    Its columns are `assessment`, `student_id`, `row` (one of the student's rows in the table), `total`,
    `out_of`, and `waiting` (answers that still need a mark). `total` is null while `waiting` is above 0,
    and for a student who finished no attempt. `attempt_row` is a row of the attempt that counts (of several, the
    last), and `platform_total` is the platform's own total by the same rule.
    `is_absent` says that the student was shown no question.

    `causes` say, by a student's place there, why a total is below the platform's or above `out_of`.
    `attempts` has the `total`, `out_of` and `waiting` of each finished attempt, in order. `undecided` are the students
    whose total would be another under another rule.
    """

    students: pl.DataFrame
    causes: dict[int, list[Notice]]
    attempts: pl.DataFrame
    undecided: pl.DataFrame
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
        template = "The mark {mark:g} is not between 0 and the maximum."
        raise table.error(Notice("mark_out_of_range", template, mark=marks[index]), index, "mark")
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
        raise table.error(
            Notice("no_student", "This row does not say whose answer it is."), index, "student_id"
        )
    _check_identity(table, responses.rows["student_id"])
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
        template = "Some questions have no row, and add nothing to the total, for these students: {students}."
        names = listing(short["student_id"].unique(maintain_order=True))
        warnings.append(Notice("rows_missing", template, students=names))
    students, causes = _with_causes(_by_rule(attempts, rule), responses)
    finished = attempts.filter("finished").sort("attempt", maintain_order=True)
    # The order of equal totals matters to no rule, and an attempt still in review may turn out to be anything.
    differs = (pl.col("total").round(4).n_unique() > 1) | (pl.col("waiting").min() != pl.col("waiting").max())
    is_open = differs & (pl.col("waiting").min() == 0)
    undecided = finished.filter(is_open.over(_STUDENT)).select(_STUDENT).unique(maintain_order=True)
    return StudentTotals(students, causes, finished, undecided, warnings)


def _check_identity(table: Table, students: pl.Series) -> None:
    """Namesakes, or a spreadsheet sorted by one column alone, leave a student's rows with other people's details."""
    for name in ("email", "platform_id"):
        pairs = pl.DataFrame({"student": students, "detail": table.text(name).str.to_lowercase()})
        distinct = (
            pairs.with_row_index().drop_nulls().unique(pairs.columns, keep="first", maintain_order=True)
        )
        second = distinct.filter(~pl.col("student").is_first_distinct())
        if second.height:
            index, student, _ = second.row(0)
            details = listing(distinct.filter(pl.col("student") == student)["detail"])
            template = "The student {student} has more than one of these: {details}."
            raise table.error(
                Notice("two_identities", template, student=student, details=details), index, name
            )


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
        # Under a name alone, it may as well be a namesake's.
        is_named = (rows["student_id"] == table.text("student_name")).fill_null(False)
        rows = rows.with_columns(
            attempt=pl.when(~is_named).then(pl.col("attempt").rank("dense").over(answer))
        )
    else:
        rows = rows.with_columns(attempt=1)
    again = ~rows.select(pl.struct(*answer, "attempt").is_first_distinct()).to_series()
    if again.any():
        index = again.arg_true()[0]
        template = (
            "{student} has already answered this question. If these are two attempts, add an 'attempt' column;"
            " if they are two students, give each a student_id."
        )
        raise table.error(Notice("answered_twice", template, student=rows["student_id"][index]), index)
    return rows


def _on_the_quiz_scale(attempts: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """Moodle rounds each question's share of the total, so three of 3.33 are full marks out of 10."""
    stated, summed, total = pl.col("quiz_max"), pl.col("out_of"), pl.col("total")
    error = rounding(0) / 10 ** pl.col("quiz_decimals").fill_null(2).clip(0, 2)
    rounded = ((stated - summed).abs() <= error * pl.col("questions")) & (summed > 0)
    apart = attempts.filter(~rounded, stated.is_not_null(), pl.col("finished"))
    if apart.height:
        template = (
            "The totals are out of {out_of:g}, but the quiz is out of {quiz_max:g}. Check each question's maximum,"
            " and that none is missing or there twice. Moodle's maxima are in its Grades download."
        )
        warnings.append(
            Notice("other_scale", template, **apart.select("out_of", "quiz_max").row(0, named=True))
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
    counted = attempts.filter("finished").sort("attempt", maintain_order=True)
    if rule in ("first", "last"):
        counted = counted.unique(_STUDENT, keep="first" if rule == "first" else "last", maintain_order=True)
    total, theirs = (pl.col(name).mean() if rule == "average" else pl.col(name).max() for name in _TOTALS)
    waiting, best = pl.col("waiting").sum(), pl.col("total").arg_max()
    chosen = counted.group_by(_STUDENT).agg(
        pl.col("out_of", "limit").max().round(4),
        pl.col("lowered", "bonus").list.explode(empty_as_null=False, keep_nulls=False).unique().sort(),
        total=pl.when(waiting == 0).then(total.round(4)),
        platform_total=pl.when(~pl.col("platform_total").has_nulls()).then(theirs.round(4)),
        adjustment=pl.col("adjustment").get(best),
        attempt_row=pl.col("row").last() if rule == "average" else pl.col("row").get(best),
        platform_marks=pl.col("platform_marks").min(),
        waiting=waiting,
    )
    everyone = attempts.group_by(_STUDENT, maintain_order=True).agg(
        pl.col("row").first(), is_absent=pl.col("questions").sum() == 0
    )
    return everyone.join(chosen, on=_STUDENT, how="left", maintain_order="left").with_columns(
        pl.col("waiting").fill_null(0)
    )


def _with_causes(
    students: pl.DataFrame, responses: Responses
) -> tuple[pl.DataFrame, dict[int, list[Notice]]]:
    total = pl.col("total")
    students = students.with_columns(
        is_below=total < pl.col("platform_total") - rounding(), is_above=total > pl.col("limit") + rounding()
    )
    odd = students.with_row_index().filter(pl.col("is_below") | pl.col("is_above"))
    causes = {student["index"]: _causes(student, responses) for student in odd.iter_rows(named=True)}
    kept = ("row", "attempt_row", "total", "out_of", "waiting", "platform_total", "is_absent")
    return students.select(*_STUDENT, *kept), causes


def _causes(student: dict[str, Any], responses: Responses) -> list[Notice]:
    def titles(questions: list[int]) -> str:
        return listing((quoted(responses.questions[at].opening) for at in questions), 5)

    said = []
    if student["is_below"]:
        said.append(
            Notice("below_platform", "It is below the platform's {total:g}.", total=student["platform_total"])
        )
        if lowered := student["lowered"]:
            said.append(
                Notice("lowered", "The marks here are lower for {questions}.", questions=titles(lowered))
            )
        elif not student["platform_marks"]:
            template = "It was marked here without the platform's marks for single questions."
            said.append(Notice("marked_afresh", template))
        else:
            template = "No lowered mark explains it, so check that no question or adjustment is missing."
            said.append(Notice("unexplained", template))
    if student["is_above"]:
        said.append(Notice("above_maximum", "It is above the maximum of {limit:g}.", limit=student["limit"]))
        if bonus := student["bonus"]:
            said.append(Notice("bonus", "It has bonus marks for {questions}.", questions=titles(bonus)))
        if (adjustment := student["adjustment"] or 0) > 0:
            said.append(Notice("adjusted", "It has an adjustment of {adjustment:+g}.", adjustment=adjustment))
        if student["out_of"] > student["limit"] + rounding():
            template = "Its questions add up to {out_of:g}, so one may be there twice."
            said.append(Notice("question_twice", template, out_of=student["out_of"]))
    return said


def attempt_order(table: Table) -> pl.Series:
    """A Float64 for each row that is lower for an earlier attempt; null where the table does not say."""
    attempts, times = table.numbers("attempt"), table.text("time")
    if attempts.null_count() < len(attempts) or times.null_count() == len(times):
        return attempts
    order = time_order(times, table.warnings)
    if order is None:
        template = (
            "The times cannot all be read as dates, so attempts cannot be put in order."
            " Write them as 2026-03-31 14:05, or add an 'attempt' column."
        )
        raise table.error(Notice("unreadable_times", template), column="time")
    return order.alias("attempt")
