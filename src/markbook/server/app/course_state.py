"""A folder of books while the app runs. A book is opened when it is asked for, and closed once it has been left."""

import hashlib
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from markbook.api.review import open_book
from markbook.book.schema import SUFFIX
from markbook.book.store import Book
from markbook.server.app.state import AppState


@dataclass
class _Open:
    state: AppState
    users: int = 0
    used_at: float = field(default_factory=time.monotonic)


class CourseState:
    def __init__(self, folder: Path, *, is_example: bool = False) -> None:
        self.folder, self.is_example = folder, is_example
        self._lock = threading.RLock()
        self._open: dict[Path, _Open] = {}
        self._addressed: dict[str, Path] = {}

    def address_of(self, path: Path) -> str:
        """Of a book's page, from the course's. It names no file, so a page left open never reaches another book."""
        key = hashlib.sha256(bytes(path)).hexdigest()[:16]
        self._addressed[key] = path
        return f"books/{key}/"

    def book_at(self, key: str) -> Path | None:
        return self._addressed.get(key)

    def open_books(self) -> dict[Path, AppState]:
        """Those that are open just now. Every change to them is already on the disk."""
        return {path: one.state for path, one in dict(self._open).items()}

    @contextmanager
    def book(self, path: Path) -> Iterator[AppState]:
        """Open, with its grader at work, at least until the block ends."""
        with self._lock:
            if path not in self._open:
                self._open[path] = _Open(AppState(Book(path), []))
                self._open[path].state.start()
            one = self._open[path]
            one.users += 1
        try:
            yield one.state
        finally:
            with self._lock:
                one.users, one.used_at = one.users - 1, time.monotonic()

    def start_test(self, name: str) -> Path:
        """Make its book, which is empty, and starts from the course's earlier books and settings."""
        stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ")[:60] or "test"
        names = (f"{stem}{f' {n}' if n > 1 else ''}{SUFFIX}" for n in count(1))
        with self._lock:
            path = next(one for one in map(self.folder.joinpath, names) if not one.exists())
            open_book([], path)[0].close()
        return path

    def close(self) -> None:
        with self._lock:
            for one in self._open.values():
                one.state.stop()
                one.state.book.close()
            self._open.clear()


async def _course(request: Request) -> CourseState | None:
    return request.scope.get("course")


CurrentCourse = Annotated[CourseState, Depends(_course)]
# For a book's route, which `markbook review` serves with no course.
CourseIfAny = Annotated[CourseState | None, Depends(_course)]
