"""What the routes share while the app runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request

from markbook.book.marks import latest_action, undoable
from markbook.book.scans import stacks
from markbook.book.store import Book
from markbook.review.background import Background
from markbook.review.marker import Marker
from markbook.review.scripts.reader import Reader
from markbook.review.session import ReviewSession
from markbook.review.team.desk import Desk
from markbook.review.team.holds import Holds


class AppState:
    def __init__(self, book: Book, notes: list[str]) -> None:
        self.book, self.notes = book, notes  # The notes are those of the latest import.
        self.session = ReviewSession(book)
        self.background = Background(self.session)
        self.reader = Reader(book, self.background.wake)
        self._inherited = latest_action(book)
        self.was_begun = undoable(book, inherited=self._inherited) is not None
        self._markers: dict[str, Marker] = {}
        self.holds, self._desks = Holds(), dict[str, Desk]()

    @property
    def is_busy(self) -> bool:
        """Whether scans, the judge's opinions or suggestions are still to come."""
        background, reader = self.background, self.reader
        return bool(
            any(stack.files and stack.id not in reader.troubles for stack in stacks(self.book))
            or (background.judging.unjudged and not (background.judging.notice or background.judging.trouble))
            or not background.wait(0.01)
        )

    def start(self) -> None:
        # Asked afresh each time: the book may have come from someone else, with an address of theirs in it.
        self.book.configure(judge_agreed=None)
        self.background.start()
        self.reader.start()

    def stop(self) -> None:
        self.reader.stop()
        self.background.stop()

    def marker(self, tab: str) -> Marker:
        if tab not in self._markers:
            self._markers[tab] = Marker(self.session, tab, self._inherited)
        return self._markers[tab]

    def desk(self, marker: str) -> Desk:
        return self._desks.setdefault(marker, Desk(self.session, self.holds, marker))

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
    return request.scope.get("book") or request.app.state.state


Current = Annotated[AppState, Depends(_state)]
