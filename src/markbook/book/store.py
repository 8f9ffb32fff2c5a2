"""An open mark book. It is read from memory, and memory changes only after the file has."""

import getpass
import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from markbook.book.layout import Layout
from markbook.book.migration import migrate, migrated_in_memory
from markbook.book.schema import (
    WAIT_FOR_LOCK,
    Answer,
    StoredQuestion,
    connect,
    create_file,
    explained,
    read_answers,
    read_questions,
    stored,
)
from markbook.errors import InputError

_DEFAULTS: dict[str, Any] = {
    "columns": [],  # The order of the imported tables' columns.
    "column_roles": [],  # What the teacher said that the columns of their own sheets are.
    "deleted": [],  # Traces of deleted students.
    "old_copy": None,  # The name of the copy made when the book was migrated.
    "trust": "bound",  # Or "estimate", or "none" to check every answer.
    "max_error": 0.05,
    "model": None,
    "seed": 0,
    "earlier": [],  # The paths of the books that this one starts from.
    "opinion": None,  # A column's name.
    "judge": None,  # An address. The key is never stored.
    "judge_model": None,
    "judge_agreed": None,  # The address to which the teacher agreed to send answers.
    "judge_feedback": False,  # All the judge's sentences may reach students.
}
# In these a score is only carried, scaled or restored. In any other action it is the teacher who gives it.
_NOT_MARKING = ("import", "undo", "restore", "edit", "scheme", "merge", "keep")
_UNSEEN = {"exported", "declined", "drawn", "aliases"}  # A change to these does not outdate an open page.


class Action:
    """One thing that the teacher did: a transaction, and its lines in the history."""

    def __init__(self, database: sqlite3.Connection, kind: str, model: str, tab: str) -> None:
        self.database, self._kind, self._model, self._tab = database, kind, model, tab
        self._id: int | None = None
        self.answers: dict[int, Answer] = {}
        self.settings: dict[str, Any] = {}

    @property
    def has_changes(self) -> bool:
        return self._id is not None

    def set(self, answer: Answer, suggested: float | None = None, **values: Any) -> None:
        answer = self.answers.get(answer.id, answer)
        if "score" in values and self._kind not in _NOT_MARKING:
            values = _as_the_teachers(answer, values["score"]) | values
        values = {field: value for field, value in values.items() if value != getattr(answer, field)}
        for field, value in values.items():
            self.record(field, getattr(answer, field), value, answer=answer.id, suggested=suggested)
        if values.keys() - _UNSEEN:
            values["version"] = answer.version + 1
        if values:
            self._update("answers", answer.id, values)
            self.answers[answer.id] = replace(answer, **values)

    def set_question(self, question: StoredQuestion, **values: Any) -> None:
        values = {field: value for field, value in values.items() if value != getattr(question, field)}
        for field, value in values.items():
            self.record(field, getattr(question, field), value, question=question.id)
        if values:
            self._update("questions", question.id, values | {"version": question.version + 1})

    def set_setting(self, name: str, old: Any, new: Any) -> None:
        if new != old:
            self.record(name, old, new)
            self.database.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(new)))
            self.settings[name] = new

    def add(self, table: str, **values: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.database.execute(query, [stored(*pair) for pair in values.items()]).lastrowid or 0

    def record(self, field: str, old: Any, new: Any, **about: Any) -> None:
        if self._id is None:
            time = datetime.now(UTC).isoformat(timespec="seconds")
            self._id = self.add(
                "actions", time=time, who=_who(), kind=self._kind, model=self._model, tab=self._tab
            )
        old, new = (json.dumps(value, ensure_ascii=False) for value in (old, new))
        self.add("changes", action=self._id, field=field, old=old, new=new, **about)

    def _update(self, table: str, row: int, values: dict[str, Any]) -> None:
        query = f"UPDATE {table} SET {', '.join(f'{field} = ?' for field in values)} WHERE id = ?"
        self.database.execute(query, [*(stored(*pair) for pair in values.items()), row])


class Book:
    questions: dict[int, StoredQuestion]
    answers: dict[int, Answer]
    settings: dict[str, Any]
    layout: Layout  # A new one whenever the questions, the students or their texts may have changed.

    def __init__(self, path: Path, *, create: bool = False, read_only: bool = False) -> None:
        """A book of an older format is migrated. With `read_only` the file is left as it is, and read only once."""
        self.path, self.lock = path, threading.RLock()
        self.revision = 0
        self.touched: Counter[int] = Counter()  # How often each question's answers have changed.
        if create and not path.exists():
            create_file(path)
        with explained(path):
            self.database = (migrated_in_memory if read_only else migrate)(connect(path), path)
            self._seen: int | None = None
            self._catch_up()

    def close(self) -> None:
        with self.lock:
            self.database.close()

    def refresh(self) -> None:
        """Take in what another process wrote. While the file is locked, what is in memory serves."""
        with self.lock, suppress(sqlite3.Error):
            self.database.execute("PRAGMA busy_timeout = 0")
            try:
                self._catch_up()
            finally:
                self.database.execute(f"PRAGMA busy_timeout = {WAIT_FOR_LOCK}")

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self.lock, explained(self.path):
            return self.database.execute(sql, values).fetchall()

    @contextmanager
    def changing(
        self, kind: str, model: str = "", *, reshapes: bool = False, tab: str = "", is_rehearsal: bool = False
    ) -> Iterator[Action]:
        """All of it is on the disk when the block ends, or none of it. Look at the book only inside the block.

        `reshapes` is for anything but marks, comments and settings: the book is then read back before the commit.
        A rehearsal goes as far as that, and is then rolled back.
        """
        with self.lock, explained(self.path):
            self.database.execute("BEGIN IMMEDIATE")
            try:
                self._catch_up()
                action, before = Action(self.database, kind, model, tab), self.database.total_changes
                yield action
                contents = self._read() if reshapes and self.database.total_changes > before else None
                if is_rehearsal:
                    return
                self.database.execute("COMMIT")
            finally:
                if self.database.in_transaction:
                    self.database.execute("ROLLBACK")
            if contents:
                self.questions, self.answers, self.settings, self.layout = contents
            else:
                self.answers.update(action.answers)
                self.settings = self.settings | action.settings
                self.touched.update({answer.question for answer in action.answers.values()})
            self.revision += bool(contents or action.answers or action.settings)

    def configure(self, **settings: Any) -> None:
        if any(self.settings.get(name) != value for name, value in settings.items()):
            with self.changing("settings") as action:
                for name, value in settings.items():
                    action.set_setting(name, self.settings.get(name), value)

    def _catch_up(self) -> None:
        if self.database.execute("PRAGMA data_version").fetchone()[0] == self._seen:
            return
        self.database.execute("SAVEPOINT reading")
        try:
            self.questions, self.answers, self.settings, self.layout = self._read()
            self._seen = self.database.execute("PRAGMA data_version").fetchone()[0]
        except (KeyError, TypeError, json.JSONDecodeError, InputError) as error:
            raise sqlite3.DatabaseError(str(error)) from error
        finally:
            self.database.execute("RELEASE reading")
        self.revision += 1

    def _read(self) -> tuple[dict[int, StoredQuestion], dict[int, Answer], dict[str, Any], Layout]:
        rows = self.database.execute("SELECT name, value FROM settings")
        settings = _DEFAULTS | {name: json.loads(value) for name, value in rows}
        questions, answers = read_questions(self.database), read_answers(self.database)
        return questions, answers, settings, Layout(questions, answers, settings["columns"])


def _as_the_teachers(answer: Answer, score: float | None) -> dict[str, Any]:
    """What goes with a mark that the teacher gives. Criteria that were ticked for another mark no longer hold."""
    values: dict[str, Any] = {"source": "teacher", "marker": _who()}
    if score is None:
        values = {"source": None, "marker": None, "in_bulk": False}
    if score != answer.score:
        values["criteria"] = None
    return values


def _who() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "teacher"
