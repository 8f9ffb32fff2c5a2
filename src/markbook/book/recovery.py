"""Noticing that an open book's file was overwritten, as a synced folder may do, and making the book again."""

import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from markbook.book.schema import Database, Overwritten, code_of, in_memory
from markbook.errors import InputError
from markbook.files import atomic_path
from markbook.notices import Notice, Remedy


@dataclass
class Saved:
    """All that the file held after the latest commit: its bytes at one time, and what was written since."""

    path: Path
    content: bytes = b""
    since: tuple[list[tuple[str, Any]], ...] = ()
    latest: tuple[int, str | None] | None = None  # An action's id and stamp.
    inode: int = 0
    recovered: Path | None = None

    def __post_init__(self) -> None:
        self.path = self.path.absolute()
        self.inode = self.inode or self._inode()

    def after(self, database: Database, *, is_whole: bool) -> "Saved":
        latest = database.execute("SELECT id, stamp FROM actions ORDER BY id DESC LIMIT 1").fetchone()
        if is_whole:
            return replace(self, content=database.serialize(), since=(), latest=latest)
        return replace(self, since=(*self.since, list(database.written)), latest=latest)

    def is_in(self, database: sqlite3.Connection) -> bool:
        """No action is ever deleted, so a file that has the latest one has all the others."""
        query = "SELECT 1 FROM actions WHERE id = ? AND stamp IS ?"
        return not self.latest or bool(database.execute(query, self.latest).fetchall())

    def is_lost(self) -> bool:
        """Asked through a new connection, since the book's own may answer from its cache or from a file now gone."""
        try:
            with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=rw", 0, uri=True)) as database:
                return not self.is_in(database)
        except sqlite3.Error as error:
            return code_of(error) not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)

    def is_another_file(self) -> bool:
        return self._inode() not in (0, self.inode)

    def in_present_file(self) -> "Saved":
        return replace(self, inode=0)

    def rebuilt(self) -> Database:
        database = in_memory(self.content)
        for written in self.since:
            for sql, values in written:
                database.execute(sql, values)
        return database

    def recover(self, database: Database) -> Overwritten:
        """Write the book beside its old place, once, and say so. The other program's file is left as it is."""
        stem, suffix = self.path.stem, self.path.suffix
        names = (f"{stem} (recovered{f' {n}' if n > 1 else ''}){suffix}" for n in count(1))
        if not self.recovered:
            copy = next(one for one in map(self.path.with_name, names) if not os.path.lexists(one))
            with suppress(InputError):
                write_copy(copy, database.serialize())
                self.recovered = copy
        if self.recovered:
            notice = Notice(
                "book_overwritten",
                "Another program, such as a synced folder, replaced or moved this mark book while it was open, so"
                " nothing more can be saved in it. All your work until then is in '{copy}', in the same folder.",
                Remedy("Open that with `markbook review`.", "Close Markbook, and open that book."),
                copy=self.recovered.name,
            )
        else:
            notice = Notice(
                "book_not_recovered",
                "Another program replaced or moved this mark book while it was open, and your work could not be"
                " written to its folder. Leave Markbook open, make the folder writable, and try again.",
            )
        return Overwritten(notice, file=self.path)

    def _inode(self) -> int:
        try:
            return self.path.stat().st_ino
        except OSError:
            return 0


def write_copy(path: Path, content: bytes) -> None:
    with atomic_path(path) as temporary:
        temporary.touch(mode=0o600)
        temporary.write_bytes(content)
