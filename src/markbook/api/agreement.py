"""`agreement`: how far markers agree, and who is harsher or more lenient than the rest."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing

import polars as pl

from markbook import formats
from markbook.api.language import takes_language
from markbook.book.schema import lone_book
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.formats.responses import read_responses
from markbook.measurement.agreement import LEVEL, Rated, markers_of, pairs_of
from markbook.notices import Notice
from markbook.result import Result, new_summary
from markbook.review.ratings import rated_in, rated_in_files

_COLUMNS = {
    **dict.fromkeys(("marker_a", "marker_b"), pl.String),
    "n": pl.Int64,
    **dict.fromkeys(("exact", "difference", "qwk"), pl.Float64),
}


@takes_language
def agreement(
    source: formats.Source,
    /,
    *,
    questions: formats.Source | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Compare each pair of markers, over the answers that both marked.

    `source` is a mark book, a table in which each mark is a row with a `marker`, or a file for each marker. The
    table has `marker_a`, `marker_b`, `n`, `exact`, `difference` (the mean of a minus b, as a share of the maximum)
    and `qwk`. The summary's `markers` has each one's agreement and leniency, with intervals.
    """
    if path := lone_book(source):
        if questions is not None:
            template = "A mark book has its own questions. Change them in `markbook review`."
            raise InputError(Notice("book_has_questions", template), file=path)
        with closing(Book(path, read_only=True)) as book:
            result = agreement_of(rated_in(book.layout, book.answers.values()))
    else:
        reading = Reading(columns, encoding, sheet, header_row, row_roles)
        responses = read_responses(source, questions, reading, needs_answers=False)
        table = responses.table
        if not responses.rows["student_id"].count():
            table.require("answer")
        result = agreement_of(rated_in_files(responses), table.notes, table.warnings)
    if result.table.is_empty():
        template = (
            "No answer has marks from two markers. In a table, each mark is a row with a `marker` column;"
            " or give a file for each marker."
        )
        notice = Notice("no_double_marks", template)
        raise InputError(notice, file=path) if path else table.error(notice)
    return result


def agreement_of(rated: Sequence[Rated], notes: Iterable[str] = (), warnings: Iterable[str] = ()) -> Result:
    table = pl.DataFrame(pairs_of(rated), _COLUMNS, orient="row").fill_nan(None)
    markers = [one.flat() for one in markers_of(rated)]
    figures = {"level": LEVEL, "markers": markers, "pairs": table.to_dicts()}
    return Result(table, new_summary("agreement", notes=notes, warnings=warnings, **figures))
