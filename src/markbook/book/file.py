"""The mark book's file: its format, and what to say when it cannot be used."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from markbook.errors import InputError
from markbook.files import atomic_path

SUFFIX = ".markbook"
VERSION = 1
WAIT_FOR_LOCK = 2000  # milliseconds
_APPLICATION = b"MkBk"

# Ids are never reused, so that a page left open cannot name a deleted student's answer and reach another's.
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION)};
PRAGMA user_version = {VERSION};
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, facts TEXT NOT NULL, edits TEXT NOT NULL DEFAULT '{{}}',
    version INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT, question INTEGER NOT NULL REFERENCES questions, student TEXT,
    cells TEXT NOT NULL, score REAL, sampled INTEGER, comment TEXT NOT NULL DEFAULT '',
    apart INTEGER NOT NULL DEFAULT 0, checked REAL, exported TEXT, declined REAL,
    version INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, who TEXT NOT NULL, kind TEXT NOT NULL,
    model TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE changes (
    action INTEGER NOT NULL REFERENCES actions, answer INTEGER REFERENCES answers ON DELETE CASCADE,
    question INTEGER REFERENCES questions, field TEXT NOT NULL, old TEXT, new TEXT, suggested REAL
);
CREATE INDEX changes_by_action ON changes (action);
CREATE INDEX changes_by_answer ON changes (answer);
COMMIT;
"""

_TROUBLES = {
    sqlite3.SQLITE_BUSY: "Another program has locked this mark book. Close that program and try again.",
    sqlite3.SQLITE_FULL: "The disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "The disk could not be written, and may be full. Free some space and try again.",
    sqlite3.SQLITE_READONLY: "This mark book is read-only, or was moved while it was open.",
    sqlite3.SQLITE_CANTOPEN: "This mark book cannot be opened. Check that you may write in its folder.",
}


class BookError(InputError):
    """The file could not be read or written, and is as it was."""


class Conflict(InputError):
    """What she meant to change has changed since she saw it."""


def books_among(source: object) -> list[Path]:
    """Known by their content or, so that a missing or damaged book is reported as one, by their name."""
    sources = source if isinstance(source, list | tuple) else [source]
    paths = [Path(one).expanduser() for one in sources if isinstance(one, str | os.PathLike)]
    return [path for path in paths if path.suffix.lower() == SUFFIX or _has_our_header(path)]


def lone_book(source: object) -> Path | None:
    books = books_among(source)
    if books and isinstance(source, list | tuple) and len(source) > 1:
        raise InputError(
            "A mark book is exported alone. Add other files to it with `markbook review`.", file=books[0]
        )
    return books[0] if books else None


def create(path: Path) -> None:
    with atomic_path(path) as temporary, explained(path):
        temporary.touch(mode=0o600)
        with closing(sqlite3.connect(temporary)) as database:
            database.executescript(_SCHEMA)


def connect(path: Path) -> sqlite3.Connection:
    if not path.exists():
        raise BookError("There is no such mark book.", file=path)
    if not _has_our_header(path):
        raise BookError("This is not a mark book, or it cannot be read.", file=path)
    database = sqlite3.connect(path, WAIT_FOR_LOCK / 1000, isolation_level=None, check_same_thread=False)
    # The journal stays the default one: with a write-ahead log, a copy of the file could lack her last marks.
    for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF"):
        database.execute(f"PRAGMA {pragma}")
    if database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
        database.close()
        raise BookError("A newer Markbook wrote this mark book. Upgrade Markbook to open it.", file=path)
    return database


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        trouble = _TROUBLES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        trouble = trouble or f"This mark book is damaged ({error}). Go back to a copy of it."
        raise BookError(f"{trouble} Nothing was changed.", file=path) from error


def _has_our_header(path: Path) -> bool:
    try:
        if not path.is_file():  # Reading from a pipe would use it up.
            return False
        with path.open("rb") as file:
            header = file.read(72)
    except OSError:
        return False
    return header.startswith(b"SQLite format 3\0") and header[68:] == _APPLICATION
