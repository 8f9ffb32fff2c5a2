"""The questions of a test that nobody has sat yet. Its first answers or scans land on them.

Two settings hold rows of a questions table: `planned`, the test in order, and `spare`, those that were written or
imported for it but are not in it.
"""

from collections.abc import Sequence

from markbook.book.arrivals import Facts
from markbook.book.layout import text_frame
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.tables.table import Table

MOST_PLANNED, MOST_SPARE = 200, 2_000


def numbered_table(questions: Sequence[Facts]) -> Table:
    """Under the numbers that they have on the question paper."""
    rows = [facts | {"question_id": str(number)} for number, facts in enumerate(questions, start=1)]
    return Table(text_frame(rows, ["question_id", "question"]), "questions")


def planned_table(book: Book | None) -> Table | None:
    planned = book and book.settings["planned"]
    return numbered_table(planned) if planned else None


def save_plan(book: Book, planned: Sequence[Facts], spare: Sequence[Facts]) -> None:
    """The history says only that it changed: a copy of every draft would swell the book."""
    if len(planned) > MOST_PLANNED or len(spare) > MOST_SPARE:
        template = (
            "A test takes at most {planned:,} questions, and {spare:,} spare ones. Nothing was changed."
        )
        raise InputError(Notice("plan_too_long", template, planned=MOST_PLANNED, spare=MOST_SPARE))
    with book.changing("details") as action:
        for name, questions in (("planned", planned), ("spare", spare)):
            action.database.put_setting(name, list(questions))
            action.settings[name] = list(questions)
        action.record("details", None, None)
