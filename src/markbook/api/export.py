"""Marks back to the platform that the answers came from."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from markbook import formats
from markbook.api.language import takes_language
from markbook.book.schema import lone_book
from markbook.errors import InputError
from markbook.files import check_not_input, is_same, paths_among
from markbook.formats.exporting import TARGETS, export_table
from markbook.formats.reading import Reading
from markbook.formats.streaming import check_replaceable
from markbook.formats.writing import table_writer
from markbook.notices import Notice
from markbook.result import Result
from markbook.tables.totals import ATTEMPT_RULES


@takes_language
def export(
    source: formats.Source,
    /,
    *,
    to: str,
    output: str | os.PathLike[str] | None = None,
    attempt: str | None = None,
    assessment: str | None = None,
    title: str | None = None,
    feedback: bool = False,
    withhold_scheme: bool = False,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Turn `grade`'s output, or any marked responses, into a file to upload.

    For `to="moodle"` or `"canvas"` the table has a total for each student: that of the `best`, `first` or
    `last` finished attempt, or their `average`. `attempt` must say which if it changes any total.
    A student whose total depends on an answer still in review is left out, and listed in the summary's
    `left_out`. `title` heads the column of totals, and `assessment` picks one quiz of several.
    For `to="table"` it has every row, with `mark` and `status` up to date.

    A total below the platform's own, or above the maximum, is listed with its cause in `differences`.

    With `feedback`, Moodle's table has a column of each student's feedback and your comments, which
    `withhold_scheme` keeps free of the mark scheme's wording. Canvas takes none.

    `source` may be a mark book from `markbook review`. The marks exported are then frozen in it.
    The table is also written to `output`, if that is given. A book's workbook has the table as its first sheet, and
    opens on a grid of results.
    """
    check_choice("to", to, TARGETS)
    check_choice("attempt", attempt or "best", ATTEMPT_RULES)
    chosen: dict[str, Any] = {"to": to, "attempt": attempt, "assessment": assessment, "title": title}
    chosen |= {"feedback": feedback, "withhold_scheme": withhold_scheme}
    book, reading = lone_book(source), Reading(columns, encoding, sheet, header_row, row_roles)
    # The block that freezes the marks ends first. So no mark is frozen for a file that could not be written, and
    # no file appears whose marks are not frozen.
    with ExitStack() as stack:
        write, views = None, []
        if output is not None:
            path, files = Path(output).expanduser(), paths_among(source)
            if to != "table" and path.suffix.lower() != ".csv":
                template = "A gradebook for {platform} is a CSV file: end its name in .csv."
                raise InputError(Notice("gradebook_suffix", template, platform=to.title()), file=path)
            if book or assessment or to != "table":
                check_not_input(path, files)
            elif any(is_same(path, file) for file in files):
                check_replaceable(path, **vars(reading))
            write = stack.enter_context(table_writer(path, inputs=files, like=book))
        if book:
            from markbook.review.export import exporting, ready_to_export

            session, warnings = stack.enter_context(ready_to_export(book))
            result = stack.enter_context(exporting(session, **chosen))
            result.summary["warnings"] += warnings
            if write and path.suffix.lower() == ".xlsx":
                from markbook.course.workbook import export_views

                views = export_views(session, assessment, attempt)
        else:
            result = export_table(formats.load(source, reading, kind="responses"), **chosen)
        if write:
            write([result.table], views)
    return result


def check_choice(name: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        template = "{name} is one of {allowed}, not {value!r}."
        raise InputError(Notice("bad_choice", template, name=name, allowed=", ".join(allowed), value=value))
