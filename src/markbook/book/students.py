"""One student's answers and their history, for an appeal; and deleting them on request."""

import json
from hashlib import blake2b
from typing import Any

from markbook.book.matching import person
from markbook.book.migration import delete_from_copies
from markbook.book.schema import Answer
from markbook.book.store import Book
from markbook.errors import InputError

_HISTORY = """
SELECT time, who, kind, model, field, old, new, suggested FROM changes JOIN actions ON action = id
WHERE answer = ? AND field IN ('added', 'score', 'cells', 'comment', 'apart', 'checked', 'exported', 'declined')
ORDER BY changes.rowid
"""


def name_of(answer: Answer) -> str:
    name, student = answer.cells.get("student_name"), answer.student
    return f"{name} ({student})" if name and student and name != student else name or student or "No name"


def students(book: Book) -> list[dict[str, str]]:
    with book.lock:
        names = {answer.student: name_of(answer) for answer in book.answers.values() if answer.student}
    return [
        {"id": key, "name": name} for key, name in sorted(names.items(), key=lambda pair: pair[1].casefold())
    ]


def answers_of(book: Book, student: str) -> list[Answer]:
    answers = [answer for answer in book.answers.values() if answer.student == student]
    if not answers:
        raise InputError("There is no such student in this mark book.")
    return answers


def history(book: Book, answer: Answer) -> list[dict[str, Any]]:
    lines = []
    for time, who, kind, model, field, *values, suggested in book.query(_HISTORY, answer.id):
        old, new = map(json.loads, values)
        if field in ("cells", "exported"):
            part = "answer" if field == "cells" else "mark"
            old, new = (value and value.get(part) for value in (old, new))
        if old != new or field == "added":
            lines.append(
                {
                    "time": time,
                    "who": who,
                    "kind": kind,
                    "model": model,
                    "field": field,
                    "old": old,
                    "new": new,
                    "suggested": suggested,
                }
            )
    return lines


def delete_student(book: Book, student: str) -> int:
    """Remove the answers, marks and history. SQLite overwrites the space that they took."""
    with book.changing("delete", reshapes=True) as action:
        answers, deleted = answers_of(book, student), book.settings["deleted"]
        delete_from_copies(book.path, book.settings["old_copy"], _keys_of(book, student), trace_of)
        action.database.execute("DELETE FROM answers WHERE student = ?", (student,))
        action.record("answers", len(answers), 0)
        if person(student):
            traces = json.dumps([*deleted, trace_of(student)])
            action.database.execute("INSERT OR REPLACE INTO settings VALUES ('deleted', ?)", (traces,))
    return len(answers)


def _keys_of(book: Book, student: str) -> set[str]:
    """Every id that the student has had in this book."""
    query = "SELECT old FROM changes JOIN answers ON answer = id WHERE field = 'student' AND student = ?"
    return {student, *filter(None, (json.loads(old) for (old,) in book.query(query, student)))}


def trace_of(student: str | None) -> str:
    """All that stays of a deleted student, so that importing the same download does not bring them back."""
    return blake2b(person(student).encode(), digest_size=8, person=b"deleted").hexdigest()
