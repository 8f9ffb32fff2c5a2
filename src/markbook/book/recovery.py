"""Noticing that an open book's file was overwritten, as a synced folder may do, and making the book again."""

import os
import sqlite3
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from markbook.book.schema import TABLES, Database, Overwritten, code_of, create_tables
from markbook.errors import InputError
from markbook.files import atomic_path
from markbook.notices import Notice, Remedy

Latest = tuple[int, str | None] | None  # An action's id and stamp.


def scratch_database() -> Database:
    """Nameless, and gone when it is closed. What outgrows its cache goes to the disk, so pictures take no memory."""
    database = Database("", isolation_level=None, check_same_thread=False)
    for pragma in ("cache_size = -8000", "foreign_keys = ON", "secure_delete = ON"):
        database.execute(f"PRAGMA {pragma}")
    return database


class Saved:
    """A second copy of all that the file held after the latest commit."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.inode = self._inode()
        self.latest: Latest = None
        self.recovered: Path | None = None
        self._copy = scratch_database()
        self._unwritten: list[tuple[str, Any]] = []  # What the copy has had no room for yet.

    def take_all(self, database: Database) -> None:
        """Row by row, as SQLite's own backup cannot be made inside a transaction that may write."""
        copy = scratch_database()
        copy.execute("PRAGMA foreign_keys = OFF")
        copy.execute("BEGIN")
        create_tables(copy)
        for table in (*TABLES, "sqlite_sequence"):
            rows = database.execute(f"SELECT * FROM {table} ORDER BY rowid")
            copy.execute(f"DELETE FROM {table}")
            copy.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows.description))})", rows)
        copy.execute("COMMIT")
        copy.execute("PRAGMA foreign_keys = ON")
        self._copy.close()
        self._copy, self._unwritten, self.latest = copy, [], latest_in(database)

    def take(self, written: list[tuple[str, Any]], latest: Latest) -> None:
        self._unwritten += written
        self.latest = latest
        with suppress(sqlite3.Error):
            self.rebuilt()

    def close(self) -> None:
        self._copy.close()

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

    def follow_present_file(self) -> None:
        self.inode = self._inode()

    def rebuilt(self) -> Database:
        with self._copy as copy:
            copy.execute("BEGIN")
            for sql, values in self._unwritten:
                copy.execute(sql, values)
        self._unwritten, copy.written = [], []
        return copy

    def recover(self, database: Database) -> Overwritten:
        """Write the book beside its old place, once, and say so. The other program's file is left as it is."""
        stem, suffix = self.path.stem, self.path.suffix
        names = (f"{stem} (recovered{f' {n}' if n > 1 else ''}){suffix}" for n in count(1))
        if not self.recovered:
            copy = next(one for one in map(self.path.with_name, names) if not os.path.lexists(one))
            with suppress(InputError, sqlite3.Error):
                _write_copy(copy, database)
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


def latest_in(database: Database) -> Latest:
    return database.execute("SELECT id, stamp FROM actions ORDER BY id DESC LIMIT 1").fetchone()


def _write_copy(path: Path, database: Database) -> None:
    with atomic_path(path) as temporary:
        temporary.touch(mode=0o600)
        with closing(sqlite3.connect(temporary)) as copy:
            database.backup(copy)
