"""One student's answers and their history, for an appeal; and deleting them on request."""

import json
from typing import Any

from markbook.book.arrivals import Starts
from markbook.book.identity import format_1_trace, name_of, people_in, without_accents
from markbook.book.migration import delete_from_copy, old_copies
from markbook.book.schema import Answer, read_answers, read_questions
from markbook.book.standing import marks_of, standing_fields
from markbook.book.store import Book
from markbook.errors import InputError

_HISTORY = """
SELECT action, time, who, kind, model, field, old, new, suggested FROM changes JOIN actions ON action = id
WHERE answer = ? ORDER BY changes.rowid
"""
_SHOWN = (
    "added",
    "score",
    "cells",
    "comment",
    "apart",
    "checked",
    "exported",
    "declined",
    "criteria",
)
_PAST = """
SELECT field, old FROM changes JOIN answers ON answer = id WHERE student = ? AND field IN ('student', 'cells')
"""


def students(book: Book) -> list[dict[str, str]]:
    with book.lock:
        names = {answer.student: name_of(answer) for answer in book.answers.values() if answer.student}
    ordered = sorted(names.items(), key=lambda pair: (without_accents(pair[1]), pair[1]))
    return [{"id": key, "name": name} for key, name in ordered]


def answers_of(book: Book, student: str) -> list[Answer]:
    answers = [answer for answer in book.answers.values() if answer.student == student]
    if not answers:
        raise InputError("There is no such student in this mark book.")
    return answers


def history(book: Book, answer: Answer) -> list[dict[str, Any]]:
    """Oldest first. `source` and `marker` say whose the mark was once each line had happened."""
    rows = book.query(_HISTORY, answer.id)
    given = {"source": answer.source, "marker": answer.marker}
    after: dict[int, dict[str, Any]] = {}
    for action, _, _, _, _, field, old, _, _ in reversed(rows):
        after.setdefault(action, given)
        if field == "marks":
            then = standing_fields(marks_of(json.loads(old)))
            given = {name: then[name] for name in given}
    lines = []
    for action, time, who, kind, model, field, *values, suggested in rows:
        old, new = map(json.loads, values)
        if field in ("cells", "exported"):
            part = "answer" if field == "cells" else "mark"
            old, new = (value and value.get(part) for value in (old, new))
        if field in _SHOWN and (old != new or field == "added"):
            line = {
                "time": time,
                "who": who,
                "kind": kind,
                "model": model,
                "field": field,
                "old": old,
                "new": new,
            }
            lines.append(line | {"suggested": suggested} | after[action])
    return lines


def delete_student(book: Book, student: str) -> int:
    """Remove the answers, marks and history, wherever the book has put them. SQLite overwrites the space.

    The old copies change only once the book has, so a refusal leaves every file as it was.
    """
    from markbook.encoders.cache import erase_features
    from markbook.judge import forget

    with (
        book.lock,
        old_copies(book.path, book.settings["old_copies"]) as copies,
        book.changing("delete", reshapes=True) as action,
    ):
        shown = answers_of(book, student)
        every = read_answers(book.database, removed=True) | book.answers
        answers = [one for one in every.values() if one.student == student]
        past = [(field, json.loads(old)) for field, old in book.query(_PAST, student)]
        keys = {student, *(old for field, old in past if field == "student" and old)}
        shared = keys & {one.student for one in every.values() if one.student != student}
        questions = read_questions(book.database, removed=True) | book.questions
        ids = {number: question.facts["question_id"] for number, question in questions.items()}
        (person,) = people_in(answers, ids, Starts(answers))
        own, key_traces = {one.id for one in answers}, list(map(format_1_trace, sorted(keys - shared)))
        for copy in copies:
            rows = copy.execute("SELECT id, student FROM answers").fetchall()
            gone = [number for number, key in rows if key in keys and (key not in shared or number in own)]
            delete_from_copy(copy, gone, person.trace(), key_traces)
        action.database.execute("DELETE FROM answers WHERE student = ?", (student,))
        action.record("answers", len(answers), 0)
        # Not through the history, which an undo would play back.
        action.database.put_setting("deleted", [*book.settings["deleted"], person.trace()])
        rows = [one.cells for one in answers] + [old for field, old in past if field == "cells"]
        as_read = {book.layout.written[one.id].text for one in shown if one.id in book.layout.written}
        forget(as_read | {cells["answer"] for cells in rows if "answer" in cells})
        erase_features()
    return len(answers)
