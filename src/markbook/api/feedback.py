"""`feedback`: a sheet to hand back to each student."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from markbook import formats
from markbook.api.export import check_choice
from markbook.api.language import takes_language
from markbook.book.schema import lone_book
from markbook.errors import InputError
from markbook.files import check_not_input, check_writable, output_path, paths_among
from markbook.formats.reading import Reading
from markbook.formats.responses import read_responses
from markbook.notices import Notice
from markbook.reports.feedback import Sheets
from markbook.result import Result, new_summary
from markbook.tables.responses import Responses
from markbook.tables.totals import ATTEMPT_RULES

if TYPE_CHECKING:
    from markbook.review.session import ReviewSession

_COLUMNS = dict.fromkeys(("student_id", "student_name", "student_feedback"), pl.String)


@takes_language
def feedback(
    source: formats.Source,
    /,
    *,
    output: str | os.PathLike[str] | None = None,
    attempt: str | None = None,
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
    `judge_feedback` hands out a language model's sentences too, from the column of that name, unread by you, where
    its mark is the student's. `attempt` is as for `export`; without it, a sheet has the total of each attempt.
    """
    check_choice("attempt", attempt or "best", ATTEMPT_RULES)
    options = {"attempt": attempt, "withhold_scheme": withhold_scheme, "judge_feedback": judge_feedback}
    book, path = lone_book(source), None if output is None else Path(output).expanduser()
    if book and questions is not None:
        template = "A mark book has its own questions. Change them in `markbook review`."
        raise InputError(Notice("book_has_questions", template), file=book)
    with (
        ExitStack() as stack
    ):  # As in `export`, the marks are frozen once the file is written, before it appears.
        if path is not None:
            check_not_input(path, [*paths_among(source), *paths_among(questions)])
            if path.suffix.lower() not in (".html", ".htm", ".zip"):
                template = "End its name in .html for one printable file, or .zip for a file a student."
                raise InputError(Notice("sheets_suffix", template), file=path)
            check_writable(path)
            temporary = stack.enter_context(output_path(path, like=book))
        if book:
            from markbook.review.export import ready_to_export

            session, warnings = stack.enter_context(ready_to_export(book))
            sheets, result = stack.enter_context(handing_back(session, **options))
            result.summary["warnings"] += warnings
        else:
            reading = Reading(columns, encoding, sheet, header_row, row_roles)
            sheets, result = _sheets_of(read_responses(source, questions, reading), **options)
        if path is not None:
            temporary.write_bytes(sheets.as_file(path.name))
    return result


@contextmanager
def handing_back(session: "ReviewSession", **options: Any) -> Iterator[tuple[Sheets, Result]]:
    """`feedback` on an open book. The marks on the sheets are frozen if the block, which delivers them, succeeds."""
    from markbook.review.export import exporting
    from markbook.review.scripts.pictures import pictures_by_scan

    with exporting(session, to="table") as exported:
        pictures = pictures_by_scan(session.book)
        sheets, result = _sheets_of(read_responses(exported.table), pictures=pictures, **options)
        said = result.summary["warnings"]
        said += [
            one
            for one in exported.summary["warnings"]
            if one not in said and getattr(one, "code", None) != "still_in_review"
        ]
        yield sheets, result


def _sheets_of(responses: Responses, **options: Any) -> tuple[Sheets, Result]:
    responses.table.require("answer")
    sheets = Sheets(responses, **options)
    table = pl.DataFrame([(one.id, one.name, one.text) for one in sheets.students], _COLUMNS, orient="row")
    notes, warnings = responses.table.notes, responses.table.warnings
    figures = {"students": table.height, "review": sheets.waiting}
    return sheets, Result(table, new_summary("feedback", notes=notes, warnings=warnings, **figures))
