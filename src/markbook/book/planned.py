"""The questions of a test that nobody has sat yet. Its first answers or scans land on them.

Two settings hold rows of a questions table: `planned`, the test in order, and `spare`, those that were written or
imported for it but are not in it.
"""

from collections.abc import Sequence

from markbook.book.arrivals import Facts
from markbook.book.layout import text_frame
from markbook.book.store import Book
from markbook.tables.table import Table


def numbered_table(questions: Sequence[Facts]) -> Table:
    """Under the numbers that they have on the question paper."""
    rows = [facts | {"question_id": str(number)} for number, facts in enumerate(questions, start=1)]
    return Table(text_frame(rows, ["question_id", "question"]), "questions")


def planned_table(book: Book | None) -> Table | None:
    planned = book and book.settings.get("planned")
    return numbered_table(planned) if planned else None
