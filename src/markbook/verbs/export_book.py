"""`export` of a mark book: the grader runs as it did in the app, and the marks that leave are frozen."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from markbook.book.desk import Desk
from markbook.book.freezing import exporting
from markbook.book.learner import Learner
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.result import Result


@contextmanager
def exporting_book(path: Path, **options: Any) -> Iterator[Result]:
    with closing(Book(path)) as book:
        desk, warnings = Desk(book), []
        try:
            desk.suggestions = Learner(book).suggest()
        except InputError as error:  # Her own marks must be able to leave without the model.
            warnings.append(f"Only your own marks and those exported before are in this. {error}")
        with exporting(desk, **options) as result:
            result.summary["warnings"] += warnings
            yield result
