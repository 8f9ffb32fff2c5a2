"""From marked responses to a table of single marks, or to the totals that Moodle's and Canvas's gradebooks import."""

from typing import Any

import polars as pl

from markbook.formats.gradebooks import (
    canvas_identity,
    canvas_title,
    is_identified,
    moodle_identity,
    with_points_possible,
)
from markbook.notices import Notice, Phrase, Remedy, on_command, sentences
from markbook.result import Result, new_summary
from markbook.schemes.parser import rubric_of
from markbook.tables.cells import shorten
from markbook.tables.feedback import feedback_column, with_comments, with_ticks
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.table import Table
from markbook.tables.totals import StudentTotals, attempt_rows, settled_marks, student_totals
from markbook.tables.wording import listing

TARGETS = ("moodle", "canvas", "table")
_MOST_NAMED = 200
_LEFT_OUT = {
    "review": Phrase("Left out, with answers still in review (mark those first): {students}.", students=""),
    "absent": Phrase("Left out as absent: {students}.", students=""),
    "unfinished": Phrase("Left out, having finished no attempt: {students}.", students=""),
    "unidentified": Phrase(
        "Left out, with no id of their own for the platform to match: {students}.", students=""
    ),
}


def export_table(
    table: Table,
    *,
    to: str,
    attempt: str | None = None,
    assessment: str | None = None,
    title: str | None = None,
    feedback: bool = False,
    withhold_scheme: bool = False,
) -> Result:
    """The options are those of `markbook.export`."""
    responses = prepare_responses(table)
    table = responses.table
    if to == "table":
        frame, figures = _single_marks(responses, assessment)
        if feedback or "student_feedback" in table.earlier:
            frame = _with_fresh_feedback(frame, responses, assessment, withhold_scheme)
    else:
        frame, figures, counted = _gradebook(responses, to, attempt, assessment, title)
        if feedback and to == "moodle":
            frame = frame.with_columns(_moodle_feedback(responses, counted, withhold_scheme, frame.columns))
        else:
            _warn_of_comments(responses, counted, to, is_asked=feedback)
    return Result(frame, new_summary("export", notes=table.notes, warnings=table.warnings, to=to, **figures))


def _chosen(responses: Responses, assessment: str | None) -> list[str]:
    present = list(dict.fromkeys(question.assessment for question in responses.questions))
    if assessment is not None and assessment not in present:
        template = "There is no assessment '{name}', only: {present}."
        raise responses.table.error(
            Notice("no_assessment", template, name=assessment, present=listing(present))
        )
    return present if assessment is None else [assessment]


def _is_chosen(responses: Responses, assessment: str | None) -> pl.Series:
    return responses.table.text("assessment").fill_null("").is_in(_chosen(responses, assessment))


def _single_marks(responses: Responses, assessment: str | None) -> tuple[pl.DataFrame, dict[str, Any]]:
    table, marks = responses.table, settled_marks(responses)
    graded = {"mark", "status"} <= table.earlier
    frame = _refreshed(responses, marks) if graded else table.with_results(marks)
    frame = frame.filter(_is_chosen(responses, assessment))
    waiting = int((frame["status"] == "review").sum())
    if waiting:
        template = "Answers still in review, with at most a suggested mark: {answers:,}."
        table.warnings.append(Notice("still_in_review", template, answers=waiting))
    return frame, {"rows": frame.height, "review": waiting}


def _refreshed(responses: Responses, marks: pl.DataFrame) -> pl.DataFrame:
    """`grade`'s own columns with their types back, and the scores typed since then taken in."""
    table = responses.table
    was = table.text("status").str.to_lowercase()
    by_teacher = (marks["status"] == "teacher").fill_null(False)
    suggested = table.numbers("mark").set(
        (marks["status"] != "review").fill_null(True) | (was == "teacher"), None
    )
    is_changed = responses.rows["criteria"].is_not_null() | (
        by_teacher & marks["mark"].ne_missing(table.numbers("mark"))
    )
    hers = on_command(Phrase("You marked this answer."))
    fresh = {
        "mark": marks["mark"].fill_null(suggested),
        "estimate": table.numbers("estimate"),
        "confidence": table.numbers("confidence").set(by_teacher & (was != "teacher"), None),
        "status": marks["status"].zip_with(responses.rows["state"].is_in(["marked", "awaiting"]), was),
        "reason": table.text("reason").set(by_teacher & (was != "teacher"), hers),
        "priority": table.numbers("priority").cast(pl.Int64, strict=False).set(by_teacher, None),
        "sampled": table.text("sampled") == "true",
        "answer_group": table.text("answer_group")
        .cast(pl.Float64, strict=False)
        .cast(pl.Int64, strict=False),
        "criteria_met": responses.rows["criteria"]
        .replace("", None)
        .zip_with(is_changed, table.text("criteria_met")),
    }
    return table.typed().with_columns(
        **{name: cells for name, cells in fresh.items() if name in table.earlier}
    )


def _gradebook(
    responses: Responses, to: str, rule: str | None, assessment: str | None, title: str | None
) -> tuple[pl.DataFrame, dict[str, Any], pl.Series]:
    """The table, its figures, and for each student in it a row of the attempt that counts."""
    table = responses.table
    present = _chosen(responses, assessment)
    if len(present) > 1:
        # An empty cell counts as a change, so one file could not leave a student out of just one quiz.
        template = "These marks are for several quizzes: {present}. Export one at a time."
        remedy = Remedy('Choose it with --assessment "{first}".', "Choose it under Quiz.")
        raise table.error(
            Notice("several_quizzes", template, remedy, present=listing(present), first=present[0])
        )
    totals = student_totals(responses, rule or "best")
    if rule is None:
        _check_rule_is_moot(totals, present[0], table)
    table.warnings.extend(totals.warnings)
    students = totals.students.with_row_index("place").filter(pl.col("assessment") == present[0])
    identify = moodle_identity if to == "moodle" else canvas_identity
    identity = identify(table, students["row"])
    students = students.with_columns(
        name=table.text("student_name").gather(students["row"]), known=is_identified(identity)
    )
    left_out = _left_out(students, table.warnings)
    ready = students["total"].is_not_null() & students["known"]
    differences = _differences(students.filter(ready), totals.causes, table.warnings)
    header = title or present[0] or "Total"
    header = f"{header} total" if header in identity.columns else header
    header = canvas_title(header, table.notes) if to == "canvas" else header
    frame = identity.with_columns(students["total"].alias(header)).filter(ready)
    maxima = students["out_of"].drop_nulls().unique()
    out_of = maxima[0] if len(maxima) == 1 and not table.text("max_score").has_nulls() else None
    if to == "canvas" and out_of:
        frame = with_points_possible(frame, {header: out_of})
    figures = {"attempt": rule or "best", "students": int(ready.sum()), "out_of": out_of}
    return (
        frame,
        figures | {"left_out": left_out, "differences": differences},
        students["attempt_row"].filter(ready),
    )


def _check_rule_is_moot(totals: StudentTotals, assessment: str, table: Table) -> None:
    """No download says which attempt the quiz counts."""
    if len(students := totals.undecided.filter(assessment=assessment)["student_id"]):
        template = "The total depends on which attempt counts, and the file does not say, for: {students}."
        remedy = Remedy(
            "Give the quiz's rule with --attempt best, first, last or average.",
            "Choose the quiz's rule under Attempt that counts.",
        )
        raise table.error(Notice("attempt_undecided", template, remedy, students=listing(students)))


def _feedback(responses: Responses, withhold_scheme: bool) -> pl.Series:
    """Each settled row's. What the file has stands, perhaps reworded by the teacher, while it is up to date."""
    table, marks = responses.table, settled_marks(responses)
    fresh = with_comments(
        feedback_column(responses.questions, with_ticks(responses, marks), withhold_scheme), table
    )
    written, comments = table.text("student_feedback"), table.text("comment").fill_null("")
    has_comment = written.str.contains(pl.lit(comments), literal=True)
    if "student_feedback" not in table.earlier:  # The teacher's own column.
        return written.zip_with(has_comment.fill_null(True), written + "\n" + comments).fill_null(fresh)
    is_current = (
        has_comment & (marks["mark"] == table.numbers("mark")) & (marks["status"] == table.text("status"))
    )
    # Criteria may have been ticked since, so whatever names one is written afresh.
    wordings = [
        one.text for rubric in map(rubric_of, responses.questions) if rubric for one in rubric.criteria
    ]
    is_current &= ~written.str.contains_any(pl.lit(wordings, pl.List(pl.String)))
    return written.zip_with(is_current.fill_null(False) & (not withhold_scheme), fresh)


def _with_fresh_feedback(
    frame: pl.DataFrame, responses: Responses, assessment: str | None, withhold_scheme: bool
) -> pl.DataFrame:
    if "student_feedback" in set(frame.columns) - responses.table.earlier:
        return frame
    return frame.with_columns(
        student_feedback=_feedback(responses, withhold_scheme).filter(_is_chosen(responses, assessment))
    )


def _moodle_feedback(
    responses: Responses, counted: pl.Series, withhold_scheme: bool, taken: list[str]
) -> pl.Series:
    """Moodle takes one text a student, and shows it as HTML."""
    titles = pl.Series([shorten(question.text or question.id, 100) for question in responses.questions])
    rows = attempt_rows(responses).with_columns(
        text=titles.gather(responses.rows["question"]) + "\n" + _feedback(responses, withhold_scheme)
    )
    attempt = ["assessment", "student_id", "attempt"]
    texts = rows.sort("question").group_by(attempt).agg(pl.col("text").str.join("\n\n"))
    texts = (
        rows[counted].select(attempt).join(texts, attempt, "left", nulls_equal=True, maintain_order="left")
    )
    header = "Feedback text" if "Feedback" in taken else "Feedback"
    template = "In the import, map '{header}' to the feedback for the quiz."
    responses.table.notes.append(Notice("map_feedback", template, header=header))
    return texts["text"].str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"]).alias(header)


def _warn_of_comments(responses: Responses, counted: pl.Series, to: str, *, is_asked: bool) -> None:
    table, students = responses.table, responses.rows["student_id"]
    comments = table.text("comment").filter(students.is_in(students.gather(counted).implode())).count()
    if to == "moodle" and comments:
        template = "This file has totals only. Comments left out: {comments:,}."
        remedy = Remedy("Add --feedback to include them.", "Tick With feedback to include them.")
        table.warnings.append(Notice("comments_left_out", template, remedy, comments=comments))
    elif comments or is_asked:
        template = "Canvas's gradebook import takes no feedback. Comments left out: {comments:,}."
        remedy = Remedy("Hand out the sheets from `markbook feedback`.", "Hand out the feedback sheets.")
        table.warnings.append(Notice("canvas_takes_no_feedback", template, remedy, comments=comments))


def _differences(
    students: pl.DataFrame, causes: dict[int, list[Notice]], warnings: list[str]
) -> list[dict[str, Any]]:
    """Name each student whose total is below the platform's or above the maximum, with the cause."""
    odd = students.filter(pl.col("place").is_in(list(causes)))
    found = odd.select("student_id", "total", "platform_total", "out_of", student_name="name").to_dicts()
    for one, place in zip(found, odd["place"], strict=True):
        one["cause"] = sentences(causes[place])
    for one in found[:_MOST_NAMED]:
        template = "The total for {name} is {total:g}. {cause}"
        name = _named(one["student_id"], one["student_name"])
        warnings.append(Notice("odd_total", template, name=name, total=one["total"], cause=one["cause"]))
    if len(found) > _MOST_NAMED:
        remedy = Remedy("They are under `differences` with --json.")
        template = "More totals of that kind: {more:,}."
        warnings.append(Notice("more_odd_totals", template, remedy, more=len(found) - _MOST_NAMED))
    return found


def _named(student_id: str, name: str | None) -> str:
    return f"{name} ({student_id})" if name and name != student_id else student_id


def _left_out(students: pl.DataFrame, warnings: list[str]) -> list[dict[str, Any]]:
    reason = (
        pl.when(pl.col("waiting") > 0)
        .then(pl.lit("review"))
        .when("is_absent")
        .then(pl.lit("absent"))
        .when(pl.col("total").is_null())
        .then(pl.lit("unfinished"))
        .when(~pl.col("known"))
        .then(pl.lit("unidentified"))
    )
    left_out = students.select("student_id", student_name="name", reason=reason).drop_nulls("reason")
    for code, words in _LEFT_OUT.items():
        rows = left_out.filter(pl.col("reason") == code).rows()
        if names := [_named(key, name) for key, name, _ in rows]:
            warnings.append(Notice(f"left_out_{code}", words.template, students=listing(names, _MOST_NAMED)))
    return left_out.to_dicts()
