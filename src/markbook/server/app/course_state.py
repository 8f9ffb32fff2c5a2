"""A folder of books while the app runs. A book is opened when it is asked for, and closed once it has been left."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from markbook.api.new_test import catch_up, start_test
from markbook.book.store import Book
from markbook.course.folder import Course
from markbook.server.app.state import AppState

# A book's page calls every few seconds, or every minute from the background, and says when it is left.
_SILENCE = 150.0  # seconds
_TIME_TO_RELOAD = 3.0
_WAIT_FOR_GRADER = 3.0


class CourseState:
    def __init__(self, folder: Path, *, is_example: bool = False) -> None:
        self.folder, self.is_example = folder, is_example
        self.course = Course(folder, lambda: [state.session for state in self.open_books().values()])
        self._lock = threading.RLock()
        self._open: dict[Path, AppState] = {}
        self._closing_at: dict[Path, float] = {}
        self._keys: dict[Path, str] = {}
        self._requests = set[object]()

    def address_of(self, path: Path) -> str:
        """Of a book's page, from the course's. It names no file, so a page left open never reaches another book."""
        return f"books/{self._keys.setdefault(path, secrets.token_hex(8))}/"

    def book_at(self, key: str) -> Path | None:
        return next((path for path, one in dict(self._keys).items() if one == key), None)

    def open_books(self) -> dict[Path, AppState]:
        """Less any whose file has been moved, deleted or overwritten."""
        return {path: one for path, one in dict(self._open).items() if path.exists() and not one.book.stopped}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """No book is closed meanwhile, as a request may reach any that is open."""
        self._requests.add(request := object())
        try:
            yield
        finally:
            self._requests.remove(request)

    def opened(self, path: Path) -> AppState:
        """With its grader at work."""
        with self._lock:
            if path not in self._open:
                book = Book(path)
                catch_up(self.course, book)
                self._open[path] = AppState(book, [])
                self._open[path].start()
            self._closing_at[path] = time.monotonic() + _SILENCE
            return self._open[path]

    def leave(self, path: Path) -> None:
        self._closing_at[path] = time.monotonic() + _TIME_TO_RELOAD

    def start_test(self, name: str) -> Path:
        """Make its book, which is empty, and starts from the course's earlier books and settings."""
        path = start_test(self.course, name)
        with self._lock:
            self._keys.pop(path, None)  # They were a deleted book's.
            self._close(path)
        return path

    def tidy(self) -> None:
        """Close the books that have been left, once their work is done."""
        with self._lock:
            for path, state in list(self._open.items()):
                is_left = not self._requests and self._closing_at[path] < time.monotonic()
                if is_left and not (path in self.open_books() and state.is_busy):
                    self._close(path)

    def close(self) -> None:
        for state in self.open_books().values():
            state.background.wait(_WAIT_FOR_GRADER)
        with self._lock:
            for path in list(self._open):
                self._close(path)
            self._keys.clear()

    def _close(self, path: Path) -> None:
        if state := self._open.pop(path, None):
            try:
                state.stop()
                state.book.close(recovers=path.exists())  # She may move or delete a book that she has left.
            except Exception:  # The other books must still be closed.
                logging.getLogger(__name__).exception("Closing a book failed.")


async def _course(request: Request) -> CourseState | None:
    return request.scope.get("course")


CurrentCourse = Annotated[CourseState, Depends(_course)]
# For a book's route, which `markbook review` serves with no course.
CourseIfAny = Annotated[CourseState | None, Depends(_course)]
