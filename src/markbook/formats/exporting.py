"""From marked responses to a table of single marks, or to the totals that Moodle's and Canvas's gradebooks import."""

from typing import Any

import polars as pl

from markbook.result import Result, new_summary
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.table import Table
from markbook.tables.totals import settled_marks, student_totals
from markbook.tables.wording import count, listing

TARGETS = ("moodle", "canvas", "table")
_MOST_NAMED = 200
_MOODLE_FIELDS = {"email": "Email address", "username": "Username", "id_number": "ID number"}


def export_table(
    table: Table, *, to: str, attempt: str = "best", assessment: str | None = None, title: str | None = None
) -> Result:
    """The options are those of `markbook.export`."""
    responses = prepare_responses(table)
    if to == "table":
        frame, figures = _single_marks(responses, assessment)
    else:
        frame, figures = _gradebook(responses, to, attempt, assessment, title)
    table = responses.table
    return Result(frame, new_summary("export", notes=table.notes, warnings=table.warnings, to=to, **figures))


def _chosen(responses: Responses, assessment: str | None) -> list[str]:
    present = list(dict.fromkeys(question.assessment for question in responses.questions))
    if assessment is not None and assessment not in present:
        raise responses.table.error(f"There is no assessment '{assessment}', only: {listing(present)}.")
    return present if assessment is None else [assessment]


def _single_marks(responses: Responses, assessment: str | None) -> tuple[pl.DataFrame, dict[str, Any]]:
    table, marks = responses.table, settled_marks(responses)
    graded = {"mark", "status"} <= table.earlier
    frame = _refreshed(responses, marks) if graded else table.with_results(marks)
    frame = frame.filter(table.text("assessment").fill_null("").is_in(_chosen(responses, assessment)))
    waiting = int((frame["status"] == "review").sum())
    if waiting:
        table.warnings.append(f"Still in review, with at most a suggested mark: {count(waiting, 'answer')}.")
    return frame, {"rows": frame.height, "review": waiting}


def _refreshed(responses: Responses, marks: pl.DataFrame) -> pl.DataFrame:
    """`grade`'s own columns with their types back, and the scores typed since then taken in."""
    table = responses.table
    was = table.text("status").str.to_lowercase()
    by_teacher = (marks["status"] == "teacher").fill_null(False)
    suggested = table.numbers("mark").set(
        (marks["status"] != "review").fill_null(True) | (was == "teacher"), None
    )
    fresh = {
        "mark": marks["mark"].fill_null(suggested),
        "estimate": table.numbers("estimate"),
        "confidence": table.numbers("confidence").set(by_teacher & (was != "teacher"), None),
        "status": marks["status"].zip_with(responses.rows["state"].is_in(["marked", "awaiting"]), was),
        "reason": table.text("reason").set(by_teacher & (was != "teacher"), "You marked this answer."),
        "priority": table.numbers("priority").cast(pl.Int64, strict=False).set(by_teacher, None),
        "sampled": table.text("sampled") == "true",
    }
    return table.typed().with_columns(
        **{name: cells for name, cells in fresh.items() if name in table.earlier}
    )


def _gradebook(
    responses: Responses, to: str, rule: str, assessment: str | None, title: str | None
) -> tuple[pl.DataFrame, dict[str, Any]]:
    table = responses.table
    present = _chosen(responses, assessment)
    if len(present) > 1:
        # An empty cell counts as a change, so one file could not leave a student out of just one quiz.
        raise table.error(
            f"These marks are for several quizzes: {listing(present)}. Export one at a time."
            f' Choose it with --assessment "{present[0]}".'
        )
    totals = student_totals(responses, rule)
    table.warnings.extend(totals.warnings)
    check_identity(table, responses.rows["student_id"])
    students = totals.students.filter(pl.col("assessment") == present[0])
    identify = moodle_identity if to == "moodle" else canvas_identity
    identity = identify(table, students["row"])
    students = students.with_columns(
        name=table.text("student_name").gather(students["row"]), known=is_identified(identity)
    )
    left_out = _left_out(students, table.warnings)
    ready = students["total"].is_not_null() & students["known"]
    differences = _differences(students.filter(ready), table.warnings)
    header = title or present[0] or "Total"
    header = f"{header} total" if header in identity.columns else header
    frame = identity.with_columns(students["total"].alias(header)).filter(ready)
    maxima = students["out_of"].drop_nulls().unique()
    out_of = maxima[0] if len(maxima) == 1 and not table.text("max_score").has_nulls() else None
    if to == "canvas" and out_of:
        frame = with_points_possible(frame, {header: out_of})
    if to == "canvas" and not header.endswith(")"):
        table.notes.append(
            f"Canvas will ask which assignment '{header}' is. To skip that, give --title the column's header"
            ' in a gradebook export, such as "Quiz 1 (4711)".'
        )
    figures = {"attempt": rule, "students": int(ready.sum()), "out_of": out_of}
    return frame, figures | {"left_out": left_out, "differences": differences}


def _differences(students: pl.DataFrame, warnings: list[str]) -> list[dict[str, Any]]:
    """Name each student whose total is below the platform's or above the maximum, with the cause."""
    odd = students.drop_nulls("cause").select(
        "student_id", "total", "platform_total", "out_of", "cause", student_name="name"
    )
    for one in odd.head(_MOST_NAMED).iter_rows(named=True):
        name = _named(one["student_id"], one["student_name"])
        warnings.append(f"The total of {one['total']:g} for {name} is {one['cause']}.")
    if odd.height > _MOST_NAMED:
        rest = count(odd.height - _MOST_NAMED, "more total")
        warnings.append(f"There are {rest} of that kind. They are under `differences` with --json.")
    return odd.to_dicts()


def _named(student_id: str, name: str | None) -> str:
    return f"{name} ({student_id})" if name and name != student_id else student_id


def _left_out(students: pl.DataFrame, warnings: list[str]) -> list[dict[str, Any]]:
    reasons = {
        "review": "with answers still in review (mark those first)",
        "unfinished": "who finished no attempt",
        "unidentified": "with no id of their own for the platform to match",
    }
    reason = (
        pl.when(pl.col("waiting") > 0)
        .then(pl.lit("review"))
        .when(pl.col("total").is_null())
        .then(pl.lit("unfinished"))
        .when(~pl.col("known"))
        .then(pl.lit("unidentified"))
    )
    left_out = students.select("student_id", student_name="name", reason=reason).drop_nulls("reason")
    for code, words in reasons.items():
        rows = left_out.filter(pl.col("reason") == code).rows()
        if names := [_named(key, name) for key, name, _ in rows]:
            warnings.append(f"Left out {count(len(names), 'student')} {words}: {listing(names, 200)}.")
    return left_out.to_dicts()


def moodle_identity(table: Table, rows: pl.Series) -> pl.DataFrame:
    """The column that Moodle matches students on, then their names. `rows` has a row of each student."""
    fields = {header: table.text(name).gather(rows) for name, header in _MOODLE_FIELDS.items()}
    own = _own_ids(table, rows)
    if not any(cells.count() for cells in fields.values()):
        fields["Email address" if own.count() and own.str.contains("@").all() else "ID number"] = own
    header = max(fields, key=lambda name: _unambiguous(fields[name]).count())
    if not fields[header].count():
        raise table.error(
            "Moodle matches students by e-mail address, username or ID number, and these marks have none."
            " Have one of them shown in the quiz's reports and download again, or add an 'email' column."
        )
    table.notes.append(
        f"In Moodle's Grades > Import > CSV file, map from '{header}' to the user field of that name. An"
        " import overrides the grade in the gradebook, and probably leaves the quiz's own essays unmarked."
    )
    return pl.DataFrame(
        {header: _unambiguous(fields[header]), "Name": table.text("student_name").gather(rows)}
    )


def canvas_identity(table: Table, rows: pl.Series) -> pl.DataFrame:
    """Canvas's five leading columns. It matches on `ID` first, then on the two SIS columns."""
    name, canvas, sis, login, section = (
        table.text(column).gather(rows)
        for column in ("student_name", "platform_id", "sis_id", "username", "section")
    )
    if not canvas.count() and not sis.count():
        sis, login = _own_ids(table, rows), login.fill_null(table.text("email").gather(rows))
        sis = sis.set(sis.str.contains("@").fill_null(False), None)
        if not sis.count() and not login.count():
            raise table.error(
                "Canvas matches students by its own id, and these marks have none. Start from the quiz's"
                " Student Analysis, or add a 'platform_id' column."
            )
        table.warnings.append("There is no platform_id, so Canvas must match students by SIS id or login.")
    table.notes.append("In Canvas, open Grades > Import, and check the changes that it lists before saving.")
    return pl.DataFrame(
        {
            "Student": name.fill_null(table.text("student_id").gather(rows)),
            "ID": _unambiguous(canvas),
            "SIS User ID": _unambiguous(sis),
            "SIS Login ID": _unambiguous(login),
            "Section": section,
        }
    )


def is_identified(identity: pl.DataFrame) -> pl.Series:
    """One unknown student aborts an import, so a row with only a name is left out."""
    matched = pl.exclude("Name", "Student", "Section")
    return identity.select(pl.any_horizontal(matched.is_not_null())).to_series()


def with_points_possible(gradebook: pl.DataFrame, maxima: dict[str, float]) -> pl.DataFrame:
    if not maxima:
        return gradebook
    return pl.concat(
        [pl.DataFrame([{"Student": "Points Possible", **maxima}]), gradebook], how="diagonal"
    ).select(gradebook.columns)


def check_identity(table: Table, students: pl.Series) -> None:
    """A spreadsheet sorted by one column alone leaves a student's rows with other people's details."""
    for name in ("email", "platform_id"):
        pairs = pl.DataFrame({"student": students, "detail": table.text(name).str.to_lowercase()})
        distinct = (
            pairs.with_row_index().drop_nulls().unique(pairs.columns, keep="first", maintain_order=True)
        )
        second = distinct.filter(~pl.col("student").is_first_distinct())
        if second.height:
            index, student, _ = second.row(0)
            details = listing(distinct.filter(pl.col("student") == student)["detail"])
            raise table.error(f"The student {student} has more than one of these: {details}.", index, name)


def _own_ids(table: Table, rows: pl.Series) -> pl.Series:
    """`student_id`, unless it was made from a name or a row's number for want of an id."""
    ids, names = table.text("student_id").gather(rows), table.text("student_name").gather(rows)
    made = (ids == names).fill_null(False) | ids.str.contains(r"(?:^|\()row \d+\)?$").fill_null(False)
    return ids.set(made, None)


def _unambiguous(cells: pl.Series) -> pl.Series:
    return cells.set(cells.is_duplicated(), None)
