"""The grader's latest automatic marks, kept in the book so that it has totals while it is closed.

They are kept apart from the marks, so nothing learns from them. Each carries the action that it followed, and is
void after any later one that the grader could have learnt from.
"""

from contextlib import suppress

from markbook.book.marks import waiting_for_maximum
from markbook.book.schema import BookError
from markbook.book.store import Book
from markbook.review.session import ReviewSession
from markbook.review.suggestions import Suggestion, Suggestions

# Deleting a student from a whole course must not take everyone else's totals with it.
_BASIS = "SELECT coalesce(max(id), 0) FROM actions WHERE kind NOT IN ('details', 'export', 'delete')"
_ROWS = "SELECT answer, basis, mark, confidence, criteria FROM automatic ORDER BY rowid"

_Row = tuple[int, int, float | None, float | None, str | None]


def record(session: ReviewSession) -> None:
    """Inside a change to the book."""
    if (rows := _news(session)) is not None:
        session.book.database.execute("DELETE FROM automatic")
        for row in rows:
            session.book.database.execute("INSERT INTO automatic VALUES (?, ?, ?, ?, ?)", row)


def record_if_possible(session: ReviewSession) -> None:
    """A book that cannot be written does without."""
    with session.book.lock, suppress(BookError):
        if session.book.path.exists() and _news(session) is not None:
            with session.book.changing("automatic"):
                record(session)


def recorded(book: Book) -> ReviewSession:
    """The book with the automatic marks that still hold, and no others. It `is_read` if that settles every answer."""
    [(basis,)] = book.query(_BASIS)
    found = {
        answer: Suggestion(
            mark, None, confidence, "review" if mark is None else "auto", None, None, False, criteria_met=met
        )
        for answer, then, mark, confidence, met in book.query(_ROWS)
        if then == basis
    }
    session = ReviewSession(book)
    session.suggestions = Suggestions(book.layout, answers=found)
    if found.keys() >= set(needs_grader(book)):
        session.suggestions.steps.update(dict.fromkeys(book.layout.questions))
    return session


def needs_grader(book: Book) -> list[int]:
    """The answers that have no mark, frozen or given, and are not sure to get 0 as blank."""
    held = waiting_for_maximum(book.questions, book.answers.values())
    answers = ((book.answers[number], written) for number, written in book.layout.written.items())
    return [
        answer.id
        for answer, written in answers
        if answer.score is None
        and not answer.exported
        and (written.key or written.has_attachment or answer.question in held)
    ]


def _news(session: ReviewSession) -> list[_Row] | None:
    """None if the book has these already, or they are not the grader's last word."""
    book = session.book
    if not session.is_up_to_date:
        return None
    [(basis,)] = book.query(_BASIS)
    rows: list[_Row] = [
        (number, basis, one.mark, one.confidence, one.criteria_met)
        if one.status == "auto"
        else (number, basis, None, None, None)
        for number, one in sorted(session.suggestions.answers.items())
        if number in book.layout.written and book.answers[number].score is None
    ]
    return None if rows == book.query(_ROWS) else rows
