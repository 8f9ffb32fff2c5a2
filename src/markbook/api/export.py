"""Marks back to the platform that the answers came from."""

from collections.abc import Mapping

from markbook import formats
from markbook.book.schema import lone_book
from markbook.errors import InputError
from markbook.formats.exporting import TARGETS, export_table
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
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Result:
    """Turn `grade`'s output, or any marked responses, into a file to upload.

    For `to="moodle"` or `"canvas"` the table has a total for each student: that of the `best`, `first` or
    `last` finished attempt, or their `average`. A student whose total depends on an answer still in review
    is left out, and listed in the summary's `left_out`. `title` heads the column of totals, and `assessment`
    picks one quiz of several. For `to="table"` it has every row, with `mark` and `status` up to date.

    `source` may be a mark book from `markbook review`. The marks exported are then frozen in it.
    """
    for name, value, allowed in (("to", to, TARGETS), ("attempt", attempt, ATTEMPT_RULES)):
        if value not in allowed:
            raise InputError(f"{name} is one of {', '.join(allowed)}, not {value!r}.")
    if book := lone_book(source):
        from markbook.review.export import exporting_book

        with exporting_book(book, to=to, attempt=attempt, assessment=assessment, title=title) as result:
            return result
    table = formats.load(source, kind="responses", columns=columns, encoding=encoding, sheet=sheet)
    return export_table(table, to=to, attempt=attempt, assessment=assessment, title=title)
