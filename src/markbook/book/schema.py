"""The mark book's file: its format, its records, and what to say when it cannot be used."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from markbook.errors import InputError
from markbook.files import atomic_path
from markbook.tables.columns import numbered, numbered_name

SUFFIX = ".markbook"
VERSION = 2
WAIT_FOR_LOCK = 2000  # milliseconds
_APPLICATION = b"MkBk"

Source = Literal["teacher", "platform", "file"]

# Ids are never reused, so that a page left open cannot name a deleted student's answer and reach another's.
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION)};
PRAGMA user_version = {VERSION};
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, facts TEXT NOT NULL, edits TEXT NOT NULL DEFAULT '{{}}',
    version INTEGER NOT NULL DEFAULT 0, removed INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT, question INTEGER NOT NULL REFERENCES questions, student TEXT,
    cells TEXT NOT NULL, score REAL, sampled INTEGER, comment TEXT NOT NULL DEFAULT '',
    apart INTEGER NOT NULL DEFAULT 0, checked REAL, exported TEXT, declined REAL,
    version INTEGER NOT NULL DEFAULT 0, source TEXT, marker TEXT, other_marks TEXT, criteria TEXT,
    in_bulk INTEGER NOT NULL DEFAULT 0, drawn TEXT, aliases TEXT,
    removed INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, who TEXT NOT NULL, kind TEXT NOT NULL,
    model TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0, tab TEXT NOT NULL DEFAULT ''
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

# Mark book 2: each table's columns, in the order of its record's fields. The history names changes by column
# too, so a stored name never changes.
QUESTION_COLUMNS = ("id", "facts", "edits", "version", "removed")
ANSWER_COLUMNS = (
    "id",
    "question",
    "student",
    "cells",
    "score",
    "sampled",
    "comment",
    "apart",
    "checked",
    "exported",
    "declined",
    "version",
    "source",
    "marker",
    "other_marks",
    "criteria",
    "in_bulk",
    "drawn",
    "aliases",
    "removed",
)
_AS_JSON = ("facts", "edits", "cells", "exported", "other_marks", "drawn", "aliases")
_AS_FLAG = ("sampled", "apart", "in_bulk", "removed")


class BookError(InputError):
    """The file could not be read or written, and is as it was."""


class Conflict(InputError):
    """What the teacher meant to change has changed since it was shown."""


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


def create_file(path: Path) -> None:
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
    # The journal stays the default one: with a write-ahead log, a copy of the file could lack the last marks.
    # A commit is then the journal's removal, which only EXTRA syncs; and on macOS only fullfsync reaches the disk.
    durable = ("synchronous = EXTRA", "fullfsync = ON")
    for pragma in (*durable, "foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF"):
        database.execute(f"PRAGMA {pragma}")
    if version_of(database) > VERSION:
        database.close()
        raise BookError("A newer Markbook wrote this mark book. Upgrade Markbook to open it.", file=path)
    return database


def version_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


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


@dataclass(frozen=True)
class StoredQuestion:
    id: int
    facts: dict[str, str]  # The question's columns in the files, and `guessed_max` if they gave no maximum.
    # `question`, `references`, `scheme`, `step`, `max_score` and whether that `scales_marks`. They outlast any import.
    # A removed question may have been `merged_into` another.
    edits: dict[str, Any]
    version: int
    removed: bool = False  # Out of the marking and the totals, but kept so that it can be put back.

    @property
    def is_maximum_guessed(self) -> bool:
        return "max_score" not in self.facts and "max_score" not in self.edits

    def cells(self) -> dict[str, str | None]:
        """The question's columns, with the teacher's edits on top."""
        cells: dict[str, str | None] = dict(self.facts)
        cells.setdefault("max_score", cells.pop("guessed_max", None))
        cells.pop("regrade", None)  # The import has set those marks aside.
        for name, value in self.edits.items():
            if name == "references":
                cells |= dict.fromkeys([*numbered(cells, "reference"), *cells.keys() & {"tolerance"}])
                cells |= {numbered_name("reference", at): text for at, text in enumerate(value, start=1)}
            elif name != "scales_marks":
                cells[name] = None if value is None else str(value)
        return cells


@dataclass(frozen=True)
class Answer:
    id: int
    question: int
    student: str | None
    cells: dict[str, str]  # The row in the imported file, less the question's columns.
    score: float | None  # The mark that stands: a person's or a platform's, and never the model's.
    sampled: bool | None  # Why it was marked: drawn at random, doubtful, or (None) the teacher's own choice.
    comment: str  # With any sentence of a judge's that the teacher accepted.
    apart: bool  # Pulled out of its group.
    checked: float | None  # The automatic mark that a spot check tested.
    exported: dict[str, Any] | None  # The frozen mark, with what it rested on.
    declined: float | None  # A later mark that was turned down in favour of the frozen one.
    version: int
    source: Source | None = None  # Where `score` came from.
    marker: str | None = None  # Who gave it: the teacher's account, or the name of the file.
    # Each marker's `score`, `criteria` and `comment`, once there are several.
    other_marks: dict[str, dict[str, Any]] | None = None
    criteria: str | None = None  # The criteria behind `score`, as in `criteria_given`.
    in_bulk: bool = False  # Confirmed in a batch, and so no test of the model.
    drawn: dict[str, Any] | None = None  # The spot `check` that drew it, and its automatic `share` then.
    aliases: list[list[str]] | None = None  # The student's former identifiers, as (column, value).
    removed: bool = False  # As a double, when two questions were merged.


def stored(field: str, value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if field in _AS_JSON and value is not None else value


def read_questions(database: sqlite3.Connection, *, removed: bool = False) -> dict[int, StoredQuestion]:
    rows = _rows(database, "questions", QUESTION_COLUMNS, f"removed = {removed:d}")
    return {row[0]: StoredQuestion(*row) for row in rows}


def read_answers(database: sqlite3.Connection, *, removed: bool = False) -> dict[int, Answer]:
    """With `removed`, the others: doubles, and the answers to removed questions."""
    where = f"(removed OR question IN (SELECT id FROM questions WHERE removed)) = {removed:d}"
    return {row[0]: Answer(*row) for row in _rows(database, "answers", ANSWER_COLUMNS, where)}


def _rows(database: sqlite3.Connection, table: str, columns: tuple[str, ...], where: str) -> list[list[Any]]:
    found = database.execute(f"SELECT {', '.join(columns)} FROM {table} WHERE {where} ORDER BY id").fetchall()
    return [list(map(_restored, columns, row)) for row in found]


def _restored(field: str, value: Any) -> Any:
    if value is None:
        return None
    return json.loads(value) if field in _AS_JSON else bool(value) if field in _AS_FLAG else value
