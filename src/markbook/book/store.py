"""An open mark book. It is read from memory, and memory changes only after the file has."""

import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from markbook.book.actions import Action
from markbook.book.layout import Layout
from markbook.book.migration import migrate, migrated_in_memory
from markbook.book.recovery import Saved, latest_in
from markbook.book.schema import (
    WAIT_FOR_LOCK,
    Answer,
    Overwritten,
    StoredQuestion,
    connect,
    create_file,
    explained,
    read_answers,
    read_questions,
)
from markbook.errors import InputError

__all__ = ["Action", "Book"]

_DEFAULTS: dict[str, Any] = {
    "columns": [],  # The order of the imported tables' columns.
    "column_roles": [],  # What the teacher said that the columns of their own sheets are.
    "class_list": {},  # The name for each `student_id`, to which scripts on paper are matched.
    "planned": [],  # The questions of a test that nobody has sat, and
    "spare": [],  # those that were left out of it.
    "deleted": [],  # Traces of deleted students.
    "old_copies": [],  # The names of the copies made when the book was migrated.
    "trust": "bound",  # Or "estimate", or "none" to check every answer.
    "max_error": 0.05,
    "model": None,
    "seed": 0,
    "earlier": [],  # The paths of the books that this one starts from.
    "earlier_known": {},  # By each of those paths, the book's origin and the name that its file had at first.
    "opinion": None,  # A column's name.
    "judge": None,  # An address. The key is never stored.
    "judge_model": None,
    "judge_agreed": None,  # The address to which the teacher agreed to send answers.
    "judge_feedback": False,  # All the judge's sentences may reach students.
}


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
        self.stopped: Overwritten | None = None
        if create and not path.exists():
            create_file(path)
        self._saved = Saved(path)
        with explained(path):
            self.database = (migrated_in_memory if read_only else migrate)(connect(path), path)
            self._is_on_disk = not self.database.execute("PRAGMA query_only").fetchone()[0]
            self._seen: int | None = None
            self._catch_up()

    def close(self, *, recovers: bool = True) -> None:
        """Without `recovers`, a book whose file has gone is not written again beside it."""
        with self.lock:
            if recovers:
                self.refresh()  # The file may have been overwritten since the last mark.
            self._is_on_disk = False
            self.database.close()
            self._saved.close()

    def refresh(self) -> None:
        """Take in what another process wrote. While the file is locked or lost, what is in memory serves."""
        with self.lock, suppress(sqlite3.Error, Overwritten):
            self._check_file()
            self.database.execute("PRAGMA busy_timeout = 0")
            try:
                self._catch_up()
            finally:
                self.database.execute(f"PRAGMA busy_timeout = {WAIT_FOR_LOCK}")

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self.lock, explained(self.path):
            return self.database.execute(sql, values).fetchall()

    def is_outdated(self, answer: Answer) -> bool:
        """Whether the question has changed since the mark that stands was given, or last looked at."""
        return answer.score is not None and answer.edition != self.questions[answer.question].edition

    @contextmanager
    def changing(
        self,
        kind: str,
        model: str = "",
        *,
        marker: str | None = None,
        reshapes: bool = False,
        tab: str = "",
        is_rehearsal: bool = False,
    ) -> Iterator[Action]:
        """All of it is on the disk when the block ends, or none of it. Look at the book only inside the block.

        `marker` names the colleague who acts, and is None for the lead. `reshapes` is for anything but marks,
        comments and settings: the book is then read back before the commit. A rehearsal goes as far as that, and
        is then rolled back.
        """
        with self.lock, explained(self.path):
            self._check_file()
            database = self.database
            # A deletion reaches other files too, so no reader may keep it from committing once it has begun.
            database.execute("BEGIN EXCLUSIVE" if kind == "delete" else "BEGIN IMMEDIATE")
            try:
                self._catch_up()
                database.written.clear()
                action = Action(database, self.questions, kind, model, tab, marker)
                yield action
                contents = self._read() if reshapes and database.written else None
                if is_rehearsal:
                    return
                latest = latest_in(database)
                database.execute("COMMIT")
            finally:
                if database.in_transaction:
                    database.execute("ROLLBACK")
            self._saved.take(database.written, latest)
            if contents:
                self.questions, self.answers, self.settings, self.layout = contents
            else:
                self.answers.update(action.answers)
                self.settings = self.settings | action.settings
                self.touched.update({answer.question for answer in action.answers.values()})
            self.revision += bool(contents or action.answers or action.settings)
            self._check_file()

    def configure(self, **settings: Any) -> None:
        if any(self.settings.get(name) != value for name, value in settings.items()):
            with self.changing("settings") as action:
                for name, value in settings.items():
                    action.set_setting(name, self.settings.get(name), value)

    def _check_file(self) -> None:
        """Stop unless the file at the path holds all that was saved. One that holds more is taken up."""
        if not self._is_on_disk or self.database.in_transaction:
            return
        if self.stopped or self._saved.is_lost():
            raise self._stop()
        if self._saved.is_another_file():
            self.database.close()
            self._saved.follow_present_file()
            self.database, self._seen = connect(self.path), None

    def _stop(self) -> Overwritten:
        if not self.stopped:
            self.database.close()
            self.database = self._saved.rebuilt()
            self.revision += 1
        self.stopped = self._saved.recover(self.database)
        return self.stopped

    def _catch_up(self) -> None:
        if self.database.execute("PRAGMA data_version").fetchone()[0] == self._seen:
            return
        self.database.execute("SAVEPOINT reading")
        try:
            if not self._saved.is_in(
                self.database
            ):  # Overwritten this instant. The next check stops the book.
                raise sqlite3.DatabaseError("its latest changes are missing")
            self.questions, self.answers, self.settings, self.layout = self._read()
            self._seen = self.database.execute("PRAGMA data_version").fetchone()[0]
            if self._is_on_disk:
                self._saved.take_all(self.database)
        except (KeyError, TypeError, json.JSONDecodeError, InputError) as error:
            raise sqlite3.DatabaseError(str(error)) from error
        finally:
            self.database.execute("RELEASE reading")
        self.revision += 1

    def _read(self) -> tuple[dict[int, StoredQuestion], dict[int, Answer], dict[str, Any], Layout]:
        settings = _DEFAULTS | self.database.settings()
        questions, answers = read_questions(self.database), read_answers(self.database)
        return questions, answers, settings, Layout(questions, answers, settings["columns"])
