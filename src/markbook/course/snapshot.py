"""All that the course needs of one book, read at one moment."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markbook.book.details import details_of
from markbook.book.origin import origin_of
from markbook.book.schema import explained
from markbook.book.store import Book
from markbook.course.listing import Listed
from markbook.course.tests import Test, day_begun, tests_of
from markbook.errors import InputError
from markbook.notices import Notice, series
from markbook.review.learner import Learner
from markbook.review.recorded import needs_grader, recorded
from markbook.review.session import ReviewSession
from markbook.text.collation import name_key

_LATEST = "SELECT coalesce(max(time), ''), count(*) FROM actions WHERE kind NOT IN ('delete', 'details')"


@dataclass(frozen=True)
class Snapshot:
    listed: Listed
    tests: list[Test] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    cells: dict[int, dict[str, str | None]] = field(default_factory=dict)  # Each question's columns.
    trouble: InputError | None = None  # Why a book that can be opened has no results.


def snapshot_of_file(path: Path, *, grader: bool = False, attempt: str | None = None) -> Snapshot:
    """With `grader`, the automatic marks are worked out afresh, as an export would. The file is only read."""
    with _as_damage(path), closing(Book(path, read_only=True)) as book:
        session, warnings = ReviewSession(book), []
        if grader and needs_grader(book):
            try:
                session.suggestions = Learner(book).suggest()
            except InputError as error:
                template = "The automatic marks could not be worked out afresh. {why}"
                warnings.append(Notice("grader_not_run", template, why=error.message))
        found = snapshot_of(session, attempt)
        for test in found.tests[:1]:
            test.notices.extend(warnings)
        return found


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    """SQLite does not notice damage inside a cell, which would otherwise hide the whole course."""
    with explained(path):
        try:
            yield
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise sqlite3.DatabaseError(repr(error)) from error


def snapshot_of(session: ReviewSession, attempt: str | None = None) -> Snapshot:
    book = session.book
    with book.lock:
        session = session if session.is_up_to_date else recorded(book)
        try:
            tests, trouble = tests_of(session, attempt), None
        except InputError as error:
            tests, trouble = [], InputError(error.message, file=book.path)
        said = details_of(book).of_test("")
        people = tests[0].people.values() if tests else ()
        name = tests[0].name if len(tests) == 1 else said.get("name")
        listed = Listed(
            book.path,
            name or (series(test.name for test in tests) if 0 < len(tests) < 4 else book.path.stem),
            max((test.date for test in tests), default=said.get("date") or day_begun(book)),
            sorted({one.group for one in people if one.group}, key=name_key),
            len({answer.student for answer in book.answers.values()} - {None}),
            len(book.layout.written),
            sum(grouped.counts["review"] for grouped in session.all_groups()),
            session.is_read,
            planned=len(book.settings["planned"]),
            origin=origin_of(book),
            latest=list(book.query(_LATEST)[0]),
        )
        cells = {number: question.cells() for number, question in book.questions.items()}
        return Snapshot(listed, tests, book.settings, cells, trouble)
