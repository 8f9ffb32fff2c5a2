"""What the routes share while the app runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request

from markbook.book.background import Background
from markbook.book.desk import Desk
from markbook.book.store import Book
from markbook.result import Result


class Session:
    def __init__(self, book: Book, notes: list[str]) -> None:
        self.book, self.notes = book, notes  # The notes are those of the latest import.
        self.desk = Desk(book)
        self.background = Background(self.desk)
        self.prediction: Result | None = None

    @contextmanager
    def at_desk(self) -> Iterator[Desk]:
        """The book as it stands, to oneself. The grader then learns from whatever was changed."""
        with self.book.lock:
            self.book.refresh()
            try:
                yield self.desk
            finally:
                self.background.wake()


async def _session(request: Request) -> Session:
    return request.app.state.session


Current = Annotated[Session, Depends(_session)]
