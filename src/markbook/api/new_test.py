"""A course's next test: an empty book that starts from the earlier ones, and is marked as the latest was."""

import os
import re
import threading
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from markbook.api.review import open_book
from markbook.book.details import checked_label, describe_test
from markbook.book.schema import SUFFIX
from markbook.book.store import Book
from markbook.course.folder import Course
from markbook.errors import InputError
from markbook.files import explained
from markbook.notices import Notice
from markbook.review.earlier import follow_moved_books

# Not her consent to send answers to the judge or its sentences to students, nor a column that this test may lack.
_INHERITED = ("trust", "max_error", "model", "judge", "judge_model")
_NO_FILE_NAME = re.compile(
    r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I
)
_MOST_EARLIER = 10  # Each is read again whenever the test is opened, in about half a second.
_NAMING = threading.Lock()


def start_test(course: Course, name: str) -> Path:
    if not (name := checked_label(name)):
        raise InputError(Notice("test_unnamed", "Give the test a name."))
    with explained(course.folder):
        course.folder.mkdir(parents=True, exist_ok=True)
    earlier = _earlier(course)
    settings: dict[str, Any] = {"earlier": earlier}
    if earlier:
        with closing(Book(Path(earlier[-1]), read_only=True)) as latest:
            settings |= {setting: latest.settings[setting] for setting in _INHERITED}
    stem = _NO_FILE_NAME.sub("_", name[:50].strip(". ")) or "test"
    names = (f"{stem}{f' ({n})' if n > 1 else ''}{SUFFIX}" for n in count(1))
    with _NAMING:
        path = next(one for one in map(course.folder.joinpath, names) if not os.path.lexists(one))
        book, _ = open_book([], path)
    with closing(book):
        book.configure(**settings)
        follow_moved_books(book)
        describe_test(book, name=name)
    return path


def catch_up(course: Course, book: Book) -> None:
    """A test that is assembled ahead also learns from those sat meanwhile, unless she has chosen its books."""
    is_ahead = book.settings["planned"] and not book.answers
    if is_ahead and not book.query("SELECT 1 FROM actions WHERE kind = 'start from' LIMIT 1"):
        with suppress(InputError):  # A book that cannot be changed can still be read.
            book.configure(earlier=_earlier(course))
    follow_moved_books(book)


def _earlier(course: Course) -> list[str]:
    """The latest last."""
    sat = [one.path for one in course.listing() if one.answers and not one.error and not one.copy_of]
    return [str(path) for path in reversed(sat[:_MOST_EARLIER])]
