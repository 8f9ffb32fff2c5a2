"""`feedback`: a sheet to hand back to each student."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from markbook import formats
from markbook.book.schema import lone_book
from markbook.errors import InputError
from markbook.files import atomic_path, check_writable
from markbook.formats.reading import Reading
from markbook.formats.responses import read_responses
from markbook.reports.feedback import Sheets
from markbook.result import Result, new_summary
from markbook.tables.responses import Responses

_COLUMNS = dict.fromkeys(("student_id", "student_name", "student_feedback"), pl.String)


def feedback(
    source: formats.Source,
    /,
    *,
    output: str | os.PathLike[str] | None = None,
    withhold_scheme: bool = False,
    judge_feedback: bool = False,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Give each student the questions, their own answers and marks, the criteria met and missed, and your comments.

    `source` is `grade`'s output, any marked responses, or a mark book, whose marks are then frozen as by `export`.
    A mark that is still in review is not shown, and nor is that student's total. The table has a row a student,
    with the sheet as text. An `output` that ends in `.html` is one printable file with a page a student, and one
    that ends in `.zip` holds an HTML file a student. `withhold_scheme` leaves out the criteria's wording.
    `judge_feedback` hands out a language model's sentences too, from the column of that name, unread by you.
    """
    path = None if output is None else Path(output).expanduser()
    if path is not None:
        if path.suffix.lower() not in (".html", ".htm", ".zip"):
            raise InputError(
                "End its name in .html for one printable file, or .zip for a file a student.", file=path
            )
        check_writable(path)
    if book := lone_book(source):
        from markbook.review.export import exporting_book

        if questions is not None:
            raise InputError(
                "A mark book has its own questions. Change them in `markbook review`.", file=book
            )
        # Written inside the block, so that marks are not frozen for sheets that could not be written.
        with exporting_book(book, to="table") as exported:
            result = _written(read_responses(exported.table), path, withhold_scheme, judge_feedback)
        result.summary["warnings"] += [
            text for text in exported.summary["warnings"] if "in review, with" not in text
        ]
        return result
    return _written(
        read_responses(source, questions, Reading(columns, encoding, sheet, header_row, row_roles)),
        path,
        withhold_scheme,
        judge_feedback,
    )


def _written(responses: Responses, path: Path | None, withhold_scheme: bool, judge_feedback: bool) -> Result:
    responses.table.require("answer")
    if judge_feedback:
        said = (responses.table.text(name) for name in ("comment", "judge_feedback"))
        comments = pl.concat_str(map(pl.lit, said), separator="\n", ignore_nulls=True)
        responses.table.frame = responses.table.frame.with_columns(comment=comments)
    sheets = Sheets(responses, withhold_scheme)
    if path is not None:
        content = sheets.zipped() if path.suffix.lower() == ".zip" else sheets.html().encode(errors="replace")
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)
    table = pl.DataFrame([(one.id, one.name, one.text) for one in sheets.students], _COLUMNS, orient="row")
    notes, warnings = responses.table.notes, responses.table.warnings
    figures = {"students": table.height, "review": sheets.waiting}
    return Result(table, new_summary("feedback", notes=notes, warnings=warnings, **figures))
