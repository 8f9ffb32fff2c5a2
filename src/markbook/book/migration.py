"""Bringing a mark book of format 1 up to date, and the copy of the old file that is kept beside it."""

import json
import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing
from glob import escape
from itertools import count
from pathlib import Path

from markbook.book.schema import VERSION, BookError, Source, books_among, connect, explained, version_of
from markbook.tables.columns import set_aside

_COPY = ".format-1"
_NEW_COLUMNS = (
    ("questions", "removed INTEGER NOT NULL DEFAULT 0"),
    ("answers", "source TEXT"),
    ("answers", "marker TEXT"),
    ("answers", "other_marks TEXT"),
    ("answers", "criteria TEXT"),
    ("answers", "in_bulk INTEGER NOT NULL DEFAULT 0"),
    ("answers", "drawn TEXT"),
    ("answers", "aliases TEXT"),
    ("answers", "removed INTEGER NOT NULL DEFAULT 0"),
    ("actions", "tab TEXT NOT NULL DEFAULT ''"),
)
# In format 1 a column of one of these names was the user's own, and meant nothing to Markbook.
_NEW_NAMES = (
    "scheme",
    "criteria_given",
    "regrade",
    "adjustment",
    "platform_total",
    "platform_slot",
    "replaced_score",
    "quiz_decimals",
)
_LAST_GIVEN = """
SELECT kind, who FROM changes JOIN actions ON action = id
WHERE answer = ? AND field = 'score' AND kind NOT IN ('undo', 'edit') AND NOT undone
ORDER BY changes.rowid DESC LIMIT 1
"""


def migrate(database: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """The copy is whole before the book changes, and the book changes in one transaction: a kill loses nothing."""
    if version_of(database) == VERSION:
        return database
    if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
        return migrated_in_memory(database, path)
    try:
        database.execute("BEGIN IMMEDIATE")
        if version_of(database) < VERSION:  # Another process may have been quicker.
            old = database.serialize()
            _to_format_2(database)
            _set(database, "old_copy", _keep_copy(path.resolve(), old).name)
        database.execute("COMMIT")
    except BaseException:
        database.close()
        raise
    return database


def migrated_in_memory(database: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """For a book that is only to be read."""
    memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    with closing(database):
        database.execute("BEGIN")
        is_old = version_of(database) < VERSION
        database.execute("SELECT count(*) FROM settings")  # Takes the lock, or says that it cannot be had.
        database.backup(memory)
    if is_old:
        _to_format_2(memory)
    memory.execute("PRAGMA query_only = ON")
    return memory


def delete_from_copies(
    path: Path, recorded: str | None, students: Collection[str], trace_of: Callable[[str], str]
) -> None:
    """Delete a student from the old copies beside the book, as the release that wrote them would."""
    path = path.resolve()
    copies = {*path.parent.glob(f"{escape(path.name)}{_COPY}*")}
    copies |= {path.with_name(Path(recorded).name)} if recorded else set()
    for copy in books_among(sorted(copies - {path})):
        with explained(copy), closing(connect(copy)) as database:
            database.execute("BEGIN IMMEDIATE")
            traces = _setting(database, "deleted")
            for student in students:
                if database.execute("DELETE FROM answers WHERE student = ?", (student,)).rowcount:
                    traces.append(trace_of(student))
            _set(database, "deleted", traces)
            database.execute("COMMIT")


def _to_format_2(database: sqlite3.Connection) -> None:
    for table, column in _NEW_COLUMNS:
        database.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    try:
        _fill_in(database)
    except json.JSONDecodeError as error:
        raise sqlite3.DatabaseError(str(error)) from error
    database.execute(f"PRAGMA user_version = {VERSION}")


def _fill_in(database: sqlite3.Connection) -> None:
    columns = _setting(database, "columns")
    aside = {name: set_aside(name, columns) for name in _NEW_NAMES if name in columns}
    _set(database, "columns", [aside.get(name, name) for name in columns])
    _set(database, "trust", "bound")
    for number, text, score in database.execute("SELECT id, cells, score FROM answers").fetchall():
        cells = {aside.get(name, name): cell for name, cell in json.loads(text).items()}
        kind, who = database.execute(_LAST_GIVEN, (number,)).fetchone() or ("import", None)
        source = imported_source(cells)
        given = (None, None) if score is None else (source, None) if kind == "import" else ("teacher", who)
        database.execute(
            "UPDATE answers SET cells = ?, source = ?, marker = ? WHERE id = ?",
            (json.dumps(cells, ensure_ascii=False), *given, number),
        )


def imported_source(cells: dict[str, str]) -> Source:
    """Format 1 did not say where an imported score came from, but a download's rows have a state and more."""
    is_download = "state" in cells and cells.keys() & {"quiz_max", "platform_id", "username", "time"}
    return "platform" if is_download else "file"


def _keep_copy(path: Path, content: bytes) -> Path:
    """No file is overwritten. What an interrupted migration left is used again, so that no stray copy stays."""
    names = (path.with_name(f"{path.name}{_COPY}{f'-{n}' if n > 1 else ''}") for n in count(1))
    partial = path.with_name(f".{path.name}.partial")
    try:
        copy = next(name for name in names if not name.exists() or name.read_bytes() == content)
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        return partial.replace(copy)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise BookError(
            f"This mark book must be brought up to date, but a copy of it could not be kept: {error.strerror}."
            " Nothing was changed.",
            file=path,
        ) from error


def _setting(database: sqlite3.Connection, name: str) -> list[str]:
    row = database.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else []


def _set(database: sqlite3.Connection, name: str, value: object) -> None:
    database.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
