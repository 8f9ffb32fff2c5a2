"""A folder of books as a course."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from markbook.book.schema import SUFFIX
from markbook.book.store import Book
from markbook.course.listing import Listed, Stamp, remember, remembered, stamp_of, with_copies_named
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.text.collation import name_key

if TYPE_CHECKING:
    from markbook.course.snapshot import Snapshot
    from markbook.course.term import Term
    from markbook.review.session import ReviewSession


def books_in(folder: Path) -> list[Path]:
    """Not those in folders below it, nor the copies kept of older formats, nor hidden files."""
    try:
        found = [path for path in folder.iterdir() if path.suffix.lower() == SUFFIX]
    except OSError as error:
        notice = Notice("folder_unread", "This folder cannot be read: {why}.", why=error.strerror)
        raise InputError(notice, file=folder) from error
    shown = (path for path in found if not path.name.startswith((".", "~$")) and not path.is_dir())
    return sorted(shown, key=lambda path: name_key(path.name))


class Course:
    """`opened` gives the sessions that this process has open, which are read and changed in place of their files.

    `only` keeps to some books. With `grader`, automatic marks are worked out afresh, and `attempt` overrides each
    test's rule for resits. Call it without holding any book's lock.
    """

    def __init__(
        self,
        folder: Path,
        opened: Callable[[], Iterable["ReviewSession"]] = tuple,
        *,
        only: Sequence[Path] | None = None,
        grader: bool = False,
        attempt: str | None = None,
    ) -> None:
        self.folder, self._opened, self._only = folder, opened, only
        self._grader, self._attempt = grader, attempt
        self._snapshots: dict[Path, tuple[object, Snapshot]] = {}
        self._term: tuple[list[object], Term] | None = None

    def paths(self) -> list[Path]:
        return list(self._only) if self._only is not None else books_in(self.folder)

    def listing(self) -> list[Listed]:
        """The latest first. A book that cannot be read is a row with its `error`."""
        known, rows = remembered(self.folder.resolve()), []
        kept: dict[Path, tuple[Stamp, Listed]] = {}
        for path in self.paths():
            try:
                if self._session(path):
                    rows.append(self.snapshot(path).listed)
                    continue
                stamp = _stamp(path)
                is_known = path in known and known[path][0] == stamp
                kept[path] = known[path] if is_known else (stamp, self.snapshot(path).listed)
                rows.append(kept[path][1])
            except InputError as error:
                rows.append(Listed(path, path.stem, error=error.message))
        if kept != known and self._only is None:
            remember(self.folder.resolve(), kept)
        return sorted(with_copies_named(rows), key=lambda row: row.date)[::-1]

    def snapshot(self, path: Path) -> "Snapshot":
        from markbook.course.snapshot import snapshot_of, snapshot_of_file

        stamp: object
        if session := self._session(path):
            session.book.refresh()
            latest = session.book.query("SELECT max(id) FROM actions")
            stamp = session.book.revision, session.suggestions, latest
        else:
            stamp = _stamp(path)
        if (known := self._snapshots.get(path)) and known[0] == stamp:
            return known[1]
        if session:
            found = snapshot_of(session, self._attempt)
        else:
            found = snapshot_of_file(path, grader=self._grader, attempt=self._attempt)
        tests = [replace(test, book=path) for test in found.tests]
        found = replace(found, listed=replace(found.listed, path=path), tests=tests)
        self._snapshots[path] = stamp, found
        return found

    def snapshots(self) -> tuple[list["Snapshot"], list[Notice]]:
        """Of the books that count, and why the others do not."""
        read, notices, paths = [], [], self.paths()
        self._snapshots = {path: known for path, known in list(self._snapshots.items()) if path in paths}
        for path in paths:
            try:
                read.append(self.snapshot(path))
                if trouble := read[-1].trouble:
                    raise trouble
            except InputError as error:
                template = "{book} is left out. {why}"
                notices.append(Notice("book_left_out", template, book=path.name, why=error.message))
        rows = with_copies_named([one.listed for one in read])
        for row in (row for row in rows if row.copy_of):
            template = "{book} is left out, as a copy of {other}."
            notices.append(Notice("copy_left_out", template, book=row.path.name, other=row.copy_of))
        return [one for one, row in zip(read, rows, strict=True) if not row.copy_of], notices

    def term(self) -> "Term":
        from markbook.course.term import Term

        snapshots, notices = self.snapshots()
        tests = [test for one in snapshots for test in one.tests]
        known = self._term
        if not known or known[0] != [*tests, *notices]:
            known = self._term = [*tests, *notices], Term(tests, notices)
        return known[1]

    @contextmanager
    def editing(self, path: Path) -> Iterator[Book]:
        self._term = None
        self._snapshots.pop(path, None)
        if session := self._session(path):
            with session.book.lock:
                session.book.refresh()
                yield session.book
        else:
            with closing(Book(path)) as book:
                yield book

    def _session(self, path: Path) -> "ReviewSession | None":
        return next((one for one in self._opened() if one.book.path.resolve() == path.resolve()), None)


def _stamp(path: Path) -> Stamp:
    if not path.is_file():
        raise InputError(Notice("no_book", "There is no such mark book."), file=path)
    try:
        return stamp_of(path)
    except OSError as error:
        raise InputError(
            Notice("not_a_book", "This is not a mark book, or it cannot be read."), file=path
        ) from error
