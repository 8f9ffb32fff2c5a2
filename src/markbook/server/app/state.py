"""What the routes share while the app runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request

from markbook.book.marks import latest_action, undoable
from markbook.book.schema import BookError
from markbook.book.store import Book
from markbook.result import Result
from markbook.review.background import Background
from markbook.review.session import ReviewSession


class AppState:
    def __init__(self, book: Book, notes: list[str]) -> None:
        self.book, self.notes = book, notes  # The notes are those of the latest import.
        self.session = ReviewSession(book)
        self.background = Background(self.session)
        self.inherited = latest_action(book)  # Any tab may undo what was done before this start.
        self.was_begun = undoable(book, inherited=self.inherited) is not None
        self.before_edit: tuple[int, dict[int, float]] = 0, {}  # The latest edit, and the marks until then.
        self._undoable: tuple[object, int | None] = None, None
        self.prediction: Result | None = None

    def undoable(self, tab: str) -> int | None:
        """The history is read only after a change, so that a book that another program has locked is still shown."""
        stamp = tab, self.book.revision, self.book.database.total_changes
        if stamp != self._undoable[0]:
            try:
                self._undoable = stamp, undoable(self.book, tab, self.inherited)
            except BookError:
                return None
        return self._undoable[1]

    @contextmanager
    def locked(self) -> Iterator[ReviewSession]:
        """The book as it stands, to oneself. The grader then learns from whatever was changed."""
        with self.book.lock:
            self.book.refresh()
            try:
                yield self.session
            finally:
                self.background.wake()


async def _state(request: Request) -> AppState:
    return request.app.state.state


Current = Annotated[AppState, Depends(_state)]
