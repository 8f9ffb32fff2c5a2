"""The mark book's file: its format, its records, and what to say when it cannot be used."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

from markbook.book.people import lay_over
from markbook.book.standing import Mark, Marks, by_markers, marks_of, standing_fields
from markbook.errors import InputError
from markbook.files import atomic_path
from markbook.notices import Notice, Remedy, as_data, from_data
from markbook.tables.columns import numbered, numbered_name

SUFFIX = ".markbook"
VERSION = 3
WAIT_FOR_LOCK = 2000  # milliseconds
_APPLICATION = b"MkBk"

# A migration builds these afresh and copies into them, so a new table or column is declared only here. A table
# that holds a student's work refers to `answers` ON DELETE CASCADE, and deleting the student then reaches it.
# Ids are never reused, so that a page left open cannot name a deleted student's answer and reach another's.
# The history names changes by column, so a stored name never changes.
TABLES = {
    "settings": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
    "questions": """
        id INTEGER PRIMARY KEY AUTOINCREMENT, facts TEXT NOT NULL, edits TEXT NOT NULL DEFAULT '{}',
        version INTEGER NOT NULL DEFAULT 0, removed INTEGER NOT NULL DEFAULT 0""",
    "answers": """
        id INTEGER PRIMARY KEY AUTOINCREMENT, question INTEGER NOT NULL REFERENCES questions, student TEXT,
        cells TEXT NOT NULL, comment TEXT NOT NULL DEFAULT '', apart INTEGER NOT NULL DEFAULT 0, checked REAL,
        exported TEXT, declined REAL, version INTEGER NOT NULL DEFAULT 0, drawn TEXT, aliases TEXT,
        removed INTEGER NOT NULL DEFAULT 0, person TEXT, moderation TEXT""",
    "marks": """
        answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE, score REAL NOT NULL, source TEXT NOT NULL,
        marker TEXT, criteria TEXT, comment TEXT NOT NULL, edition INTEGER NOT NULL, sampled INTEGER,
        in_bulk INTEGER NOT NULL""",
    # What the grader last made of each unmarked answer: review/recorded.py. `mark` is NULL unless it was automatic.
    "automatic": """
        answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE, basis INTEGER NOT NULL, mark REAL,
        confidence REAL, criteria TEXT""",
    # What the teacher says of a test, a question or a student, and no mark depends on: book/details.py.
    "details": """
        name TEXT NOT NULL, value TEXT NOT NULL, assessment TEXT,
        question INTEGER REFERENCES questions ON DELETE CASCADE,
        answer INTEGER REFERENCES answers ON DELETE CASCADE""",
    # Tests on paper: book/scans.py. A script goes with its first answer, and its pages go with it.
    "stacks": "id INTEGER PRIMARY KEY AUTOINCREMENT, facts TEXT NOT NULL, paper BLOB",
    "scripts": """
        id INTEGER PRIMARY KEY AUTOINCREMENT, stack INTEGER NOT NULL REFERENCES stacks,
        answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE, facts TEXT NOT NULL""",
    "pages": """
        id INTEGER PRIMARY KEY AUTOINCREMENT, script INTEGER NOT NULL REFERENCES scripts ON DELETE CASCADE,
        facts TEXT NOT NULL, reading TEXT NOT NULL, picture BLOB NOT NULL""",
    # `marker` is NULL for the lead. `stamp` is random, and tells an action from that of another copy of the book.
    "actions": """
        id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, who TEXT NOT NULL, kind TEXT NOT NULL,
        model TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0, tab TEXT NOT NULL DEFAULT '', marker TEXT,
        stamp TEXT""",
    "changes": """
        action INTEGER NOT NULL REFERENCES actions, answer INTEGER REFERENCES answers ON DELETE CASCADE,
        question INTEGER REFERENCES questions, field TEXT NOT NULL, old TEXT, new TEXT, suggested REAL""",
}
_INDEXES = (
    ("changes", "action"),
    ("pages", "script"),
    *((table, "answer") for table in ("changes", "marks", "automatic", "details")),
)
_AS_JSON = ("facts", "edits", "cells", "exported", "drawn", "aliases", "person", "moderation")
_AS_FLAG = ("sampled", "apart", "in_bulk", "removed")
_NOT_COLUMNS = ("scales_marks", "asked_before")  # Of a question's edits.

_TROUBLES = {
    sqlite3.SQLITE_BUSY: Notice(
        "book_locked",
        "Another program has locked this mark book. Close that program and try again. Nothing was changed.",
    ),
    sqlite3.SQLITE_FULL: Notice(
        "disk_full", "The disk is full. Free some space and try again. Nothing was changed."
    ),
    sqlite3.SQLITE_IOERR: Notice(
        "disk_failed",
        "The disk could not be written, and may be full. Free some space and try again. Nothing was changed.",
    ),
    sqlite3.SQLITE_READONLY: Notice("book_read_only", "This mark book is read-only. Nothing was changed."),
    sqlite3.SQLITE_CANTOPEN: Notice(
        "book_not_opened",
        "This mark book cannot be opened. Check that you may write in its folder. Nothing was changed.",
    ),
}


class BookError(InputError):
    """The file could not be read or written, and is as it was."""


class Overwritten(BookError):
    """Another program replaced the file while it was open. The book takes no more changes."""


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
        remedy = Remedy("Add other files to it with `markbook review`.")
        raise InputError(Notice("book_not_alone", "A mark book is exported alone.", remedy), file=books[0])
    return books[0] if books else None


def create_file(path: Path) -> None:
    with atomic_path(path) as temporary, explained(path):
        temporary.touch(mode=0o600)
        with closing(sqlite3.connect(temporary)) as database:
            database.execute("BEGIN")
            create_tables(database)
            database.commit()


def create_tables(database: sqlite3.Connection) -> None:
    for table, columns in TABLES.items():
        database.execute(f"CREATE TABLE {table} ({columns})")
    for table, column in _INDEXES:
        database.execute(f"CREATE INDEX {table}_by_{column} ON {table} ({column})")
    database.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}")
    database.execute(f"PRAGMA user_version = {VERSION}")


class Database(sqlite3.Connection):
    """A connection that lists what it writes, so that the book can be made again if its file is lost."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.written: list[tuple[str, Any]] = []

    def execute(self, sql: str, values: Any = (), /) -> sqlite3.Cursor:
        cursor = super().execute(sql, values)
        if cursor.rowcount > 0:
            self.written.append((sql, values))
        return cursor

    def add(self, table: str, **values: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.execute(query, [_stored(*pair) for pair in values.items()]).lastrowid or 0

    def update(self, table: str, row: int, values: dict[str, Any]) -> None:
        query = f"UPDATE {table} SET {', '.join(f'{field} = ?' for field in values)} WHERE id = ?"
        self.execute(query, [*(_stored(*pair) for pair in values.items()), row])

    def put_marks(self, answer: int, marks: Marks) -> None:
        self.execute("DELETE FROM marks WHERE answer = ?", (answer,))
        for mark in marks:
            self.add("marks", answer=answer, **vars(mark))

    def put_setting(self, name: str, value: Any) -> None:
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.execute("SELECT name, value FROM settings")}


def connect(path: Path) -> Database:
    if not path.exists():
        raise BookError(Notice("no_book", "There is no such mark book."), file=path)
    if not _has_our_header(path):
        raise BookError(Notice("not_a_book", "This is not a mark book, or it cannot be read."), file=path)
    database = Database(path, WAIT_FOR_LOCK / 1000, isolation_level=None, check_same_thread=False)
    # The journal stays the default one: with a write-ahead log, a copy of the file could lack the last marks.
    # A commit is then the journal's removal, which only EXTRA syncs; and on macOS only fullfsync reaches the disk.
    durable = ("synchronous = EXTRA", "fullfsync = ON")
    for pragma in (*durable, "foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF"):
        database.execute(f"PRAGMA {pragma}")
    if version_of(database) > VERSION:
        database.close()
        newer = Notice("newer_book", "A newer Markbook wrote this mark book. Upgrade Markbook to open it.")
        raise BookError(newer, file=path)
    return database


def version_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        trouble = _TROUBLES.get(code_of(error)) or Notice(
            "book_damaged",
            "This mark book is damaged ({error}). Go back to a copy of it. Nothing was changed.",
            error=str(error),
        )
        raise BookError(trouble, file=path) from error


def code_of(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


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
    def quiz(self) -> str:
        return self.facts.get("assessment", "")

    @property
    def maximum(self) -> float:
        return float(self.cells()["max_score"] or 0)

    @property
    def is_maximum_guessed(self) -> bool:
        return "max_score" not in self.facts and "max_score" not in self.edits

    @cached_property
    def edition(self) -> int:
        """A digest of what a mark is judged by. Books hold it, so the way to work it out never changes."""
        return crc32(json.dumps(sorted(self.judged_by().items())).encode())

    def judged_by(self) -> dict[str, str]:
        cells = self.cells()
        names = ("question", "scheme", "scheme_reading", "tolerance")
        found = {name: cells.get(name) for name in names} | {
            stem: "\n".join(sorted(cells[name] or "" for name in numbered(cells, stem)))
            for stem in ("reference", "distractor")
        }
        return {name: " ".join(text.split()) for name, text in found.items() if text and text.strip()}

    def cells(self) -> dict[str, str | None]:
        """The question's columns, with the teacher's edits on top."""
        cells: dict[str, str | None] = dict(self.facts)
        cells.setdefault("max_score", cells.pop("guessed_max", None))
        cells.pop("regrade", None)  # The import has set those marks aside.
        for name, value in self.edits.items():
            if name == "references":
                cells |= dict.fromkeys([*numbered(cells, "reference"), *cells.keys() & {"tolerance"}])
                cells |= {numbered_name("reference", at): text for at, text in enumerate(value, start=1)}
            elif name not in _NOT_COLUMNS:
                cells[name] = None if value is None else str(value)
        return cells


@dataclass(frozen=True)
class Answer:
    id: int
    question: int
    student: str | None
    cells: dict[str, str]  # The row in the imported file, less the question's columns.
    comment: str = ""  # What the student will read, with any sentence of a judge's that the teacher accepted.
    apart: bool = False  # Pulled out of its group.
    checked: float | None = None  # The automatic mark that a spot check tested.
    exported: dict[str, Any] | None = None  # The frozen mark, with what it rested on.
    declined: float | None = None  # A later mark that was turned down in favour of the frozen one.
    version: int = 0
    drawn: dict[str, Any] | None = None  # The spot `check` that drew it, and its automatic `share` then.
    aliases: list[list[str]] | None = None  # The student's former identifiers, as (column, value).
    removed: bool = False  # As a double, when two questions were merged.
    person: dict[str, Any] | None = None  # Whose it is, if the teacher has merged or separated its student.
    # Of a team's marking. `suggested` is the model's share before it had learnt from the answer. `before_deciding` is
    # there once the lead has marked in sight of others' marks, with her own share until then, if any. `standard` says
    # whether it sets the standard, with her `reason`. `flags` has each marker's note to her, and `again` hers to each
    # marker to whom it was sent back.
    moderation: dict[str, Any] | None = None
    marks: Marks = ()  # People's and a platform's, and never the model's.
    # The mark that stands. These are derived from `marks`, and not stored.
    score: float | None = None
    source: str | None = None
    marker: str | None = None
    criteria: str | None = None
    sampled: bool | None = None
    edition: int | None = None
    in_bulk: bool = False

    def with_marks(self, marks: Marks) -> "Answer":
        return replace(self, marks=marks, **standing_fields(marks))

    @property
    def notes(self) -> dict[str, Any]:
        return self.moderation or {}

    def noted(self, *dropped: str, **notes: Any) -> dict[str, Any] | None:
        """Its `moderation`, without some notes and with others."""
        return {name: note for name, note in self.notes.items() if name not in dropped} | notes or None

    @property
    def is_disputed(self) -> bool:
        """Markers differ, and the lead has not decided."""
        return self.score is None and bool(self.marks)

    @property
    def other_marks(self) -> dict[str, dict[str, Any]] | None:
        """Each marker's `score`, `criteria` and `comment`, where they differ."""
        marks = by_markers(self.marks)
        if len({mark.score for mark in marks}) < 2:
            return None
        return {mark.marker or "a file": dict(vars(mark)) for mark in marks}


def read_questions(database: sqlite3.Connection, *, removed: bool = False) -> dict[int, StoredQuestion]:
    return {number: one for number, one in all_questions(database).items() if one.removed == removed}


def all_questions(database: sqlite3.Connection) -> dict[int, StoredQuestion]:
    return {row["id"]: StoredQuestion(**row) for row in rows_of(database, "questions")}


def read_answers(database: sqlite3.Connection, *, removed: bool = False) -> dict[int, Answer]:
    """With `removed`, the others: doubles, and the answers to removed questions."""
    gone = read_questions(database, removed=True)
    answers = all_answers(database).values()
    return {one.id: one for one in answers if (one.removed or one.question in gone) == removed}


def all_answers(database: sqlite3.Connection, *, as_filed: bool = False) -> dict[int, Answer]:
    """`as_filed` gives each the student and attempt that its file gave. Only those cells may be written back."""
    rows, given = rows_of(database, "answers"), defaultdict(list)
    for row in rows_of(database, "marks"):
        given[row.pop("answer")].append(Mark(**row))
    if not as_filed:
        lay_over(rows, {one.id: one.quiz for one in all_questions(database).values()})
    marks = (marks_of(given.get(row["id"], ())) for row in rows)
    return {
        row["id"]: Answer(**row, marks=own, **standing_fields(own))
        for row, own in zip(rows, marks, strict=True)
    }


def rows_of(database: sqlite3.Connection, table: str) -> list[dict[str, Any]]:
    cursor = database.execute(f"SELECT * FROM {table} ORDER BY rowid")
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, map(_restored, names, row), strict=True)) for row in cursor.fetchall()]


def as_json(field: str, value: Any) -> str:
    if field == "marks":
        value = list(map(vars, value))
    elif field == "exported" and value:
        value = {name: as_data(one) for name, one in value.items()}
    return json.dumps(value, ensure_ascii=False, default=lambda number: number.item())


def _stored(field: str, value: Any) -> Any:
    return as_json(field, value) if field in _AS_JSON and value is not None else value


def _restored(field: str, value: Any) -> Any:
    if value is None:
        return None
    if field in _AS_JSON:
        return json.loads(value, object_hook=from_data if field == "exported" else None)
    return bool(value) if field in _AS_FLAG else value
