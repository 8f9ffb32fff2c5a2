"""Marks back to the platform that the answers came from."""

from collections.abc import Mapping
from typing import Any

from markbook import formats
from markbook.book.schema import lone_book
from markbook.errors import InputError
from markbook.formats.exporting import TARGETS, export_table
from markbook.formats.reading import Reading
from markbook.result import Result
from markbook.tables.totals import ATTEMPT_RULES


def export(
    source: formats.Source,
    /,
    *,
    to: str,
    attempt: str = "best",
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
    `last` finished attempt, or their `average`. A student whose total depends on an answer still in review
    is left out, and listed in the summary's `left_out`. `title` heads the column of totals, and `assessment`
    picks one quiz of several. For `to="table"` it has every row, with `mark` and `status` up to date.

    A total below the platform's own, or above the maximum, is listed with its cause in `differences`.

    With `feedback`, Moodle's table has a column of each student's feedback and your comments, which
    `withhold_scheme` keeps free of the mark scheme's wording. Canvas takes none.

    `source` may be a mark book from `markbook review`. The marks exported are then frozen in it.
    """
    for name, value, allowed in (("to", to, TARGETS), ("attempt", attempt, ATTEMPT_RULES)):
        if value not in allowed:
            raise InputError(f"{name} is one of {', '.join(allowed)}, not {value!r}.")
    chosen: dict[str, Any] = {"to": to, "attempt": attempt, "assessment": assessment, "title": title}
    chosen |= {"feedback": feedback, "withhold_scheme": withhold_scheme}
    if book := lone_book(source):
        from markbook.review.export import exporting_book

        with exporting_book(book, **chosen) as result:
            return result
    table = formats.load(source, Reading(columns, encoding, sheet, header_row, row_roles), kind="responses")
    return export_table(table, **chosen)
