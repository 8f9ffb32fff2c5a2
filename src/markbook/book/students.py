"""The book's students: one's answers and their history, merging and separating them, and deleting one."""

import json
from collections import defaultdict
from itertools import count
from typing import Any

from markbook.book.attempts import attempt_of
from markbook.book.identity import key_trace, name_of, traces_of
from markbook.book.migration import delete_from_copy, old_copies
from markbook.book.schema import Answer, all_answers, all_questions
from markbook.book.standing import marks_of, standing_fields
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.notices import Notice, from_data, series
from markbook.tables.cells import shorten
from markbook.tables.wording import listing
from markbook.text.collation import name_key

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
_PAST = "SELECT field, old FROM changes WHERE answer = ? AND field IN ('student', 'cells')"


def students(book: Book) -> dict[str, str]:
    """Each one's name, by their key, in alphabetical order."""
    with book.lock:
        names = {answer.student: name_of(answer) for answer in book.answers.values() if answer.student}
    return dict(sorted(names.items(), key=lambda pair: (name_key(pair[1]), pair[1])))


def answers_of(book: Book, student: str) -> list[Answer]:
    answers = [answer for answer in book.answers.values() if answer.student == student]
    if not answers:
        raise InputError(Notice("no_such_student", "There is no such student in this mark book."))
    return answers


def student_named(book: Book, name: str) -> str:
    """By their id, or by a name that only they have."""
    keys = {one.student for one in book.answers.values() if one.student}
    found = {
        one.student: name_of(one)
        for one in book.answers.values()
        if one.student and name in (name_of(one), one.cells.get("student_name"))
    }
    if name in keys or len(found) == 1:
        return name if name in keys else next(iter(found))
    template = "No single student is called '{name}'. Name one of: {students}."
    raise InputError(
        Notice("student_not_named", template, name=name, students=listing(sorted(found or keys), 50))
    )


def sittings_of(book: Book, student: str) -> list[list[Answer]]:
    """Their answers, by the row of a file that held them: one student's attempt at one quiz."""
    filed, questions = all_answers(book.database, as_filed=True), all_questions(book.database)
    found = defaultdict(list)
    for one in all_answers(book.database).values():
        if one.student == student:
            found[filed[one.id].student, questions[one.question].quiz, attempt_of(filed[one.id])].append(one)
    return list(found.values())


def merge_students(book: Book, student: str, into: str) -> Notice:
    """Every answer and mark stays. Where both sat one quiz, the sittings become attempts."""
    with book.changing("merge of students", reshapes=True) as action:
        moved, target = answers_of(book, student), answers_of(book, into)
        if student == into:
            raise InputError(Notice("one_student_twice", "Choose two different students."))
        anchor = next((one for one in target if not _is_merged(one)), target[0])
        answers = [one for own in sittings_of(book, student) for one in own]
        for shown, filed in zip(answers, _as_filed(book, answers), strict=True):
            is_whole = not shown.person or shown.person.get("whole", False)
            action.set(filed, person={"with": anchor.id, "whole": is_whole})
    return Notice(
        "students_merged", "Merged {student} into {into}.", student=name_of(moved[0]), into=name_of(anchor)
    )


def separate_student(book: Book, student: str, sitting: int) -> Notice:
    """Make one of `sittings_of`, counted from 1, another student's. If it was merged in, the merge is taken back."""
    with book.changing("separation", reshapes=True) as action:
        answers_of(book, student)
        sittings = sittings_of(book, student)
        if len(sittings) < 2 or not 0 < sitting <= len(sittings):
            raise InputError(_no_such_sitting(book, sittings))
        own = _as_filed(book, [one for held in sittings for one in held])
        leaving = _as_filed(book, sittings[sitting - 1])
        if (sittings[sitting - 1][0].person or {}).get("whole"):
            person, leaving = None, [one for one in own if one.student == leaving[0].student]
        else:
            stem = leaving[0].cells.get("student_name") or leaving[0].student
            keys = (f"{stem} (separated{f' {at}' if at > 1 else ''})" for at in count(1))
            taken = {one.student for one in all_answers(book.database).values()}
            person = {"key": next(key for key in keys if key not in taken)}
        gone = {one.id for one in leaving}
        staying = [one for held in sittings for one in held if one.id not in gone]
        if not (anchor := next((one for one in staying if not _is_merged(one)), None)):
            template = "The other sittings were merged into this one. Separate those instead."
            raise InputError(Notice("sitting_merged_into", template))
        for answer in own:
            if answer.id in gone:
                action.set(answer, person=person)
            elif answer.person and answer.person.get("with") in gone:
                action.set(answer, person=answer.person | {"with": anchor.id})
        name = name_of(all_answers(book.database)[leaving[0].id])
    return Notice("student_separated", "{student} is now a student of their own.", student=name)


def can_leave(sitting: list[Answer], sittings: list[list[Answer]]) -> bool:
    """Not the only one that the others were merged into."""
    return any(not _is_merged(own[0]) for own in sittings if own is not sitting)


def sitting_words(book: Book, sitting: list[Answer]) -> str:
    """What tells it from the student's others: the name in its file, its quiz, its start and its first answer."""
    (first,) = _as_filed(book, sitting[:1])
    quiz = all_questions(book.database)[first.question].quiz
    text = next((one.cells["answer"] for one in sitting if one.cells.get("answer")), "")
    parts = name_of(first), quiz, first.cells.get("time"), text and f"“{shorten(text, 40)}”"
    return series(filter(None, parts))


def _no_such_sitting(book: Book, sittings: list[list[Answer]]) -> Notice:
    if len(sittings) < 2:
        return Notice("one_sitting", "This student has only one attempt, so there is nothing to separate.")
    listed = "; ".join(f"{at}. {sitting_words(book, own)}" for at, own in enumerate(sittings, start=1))
    return Notice(
        "no_such_sitting", "Give the number of one of this student's sittings: {sittings}.", sittings=listed
    )


def _is_merged(answer: Answer) -> bool:
    return "with" in (answer.person or {})


def _as_filed(book: Book, answers: list[Answer]) -> list[Answer]:
    filed = all_answers(book.database, as_filed=True)
    return [filed[one.id] for one in answers]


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
                "model": json.loads(model, object_hook=from_data) if model.startswith("{") else model,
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

    if student not in students(book) and student in (listed := book.settings["class_list"]):
        with book.changing("delete", reshapes=True) as action:
            action.record("answers", 0, 0)
            action.database.put_setting("class_list", {key: listed[key] for key in listed if key != student})
        return 0
    with (
        book.lock,
        old_copies(book.path, book.settings["old_copies"]) as copies,
        book.changing("delete", reshapes=True) as action,
    ):
        shown = answers_of(book, student)
        answers = _as_filed(book, [one for own in sittings_of(book, student) for one in own])
        own = {one.id for one in answers}
        past = [(field, json.loads(old)) for number in own for field, old in book.query(_PAST, number)]
        keys = {one.student or "" for one in answers} | {
            old for field, old in past if field == "student" and old
        }
        others = [one for one in all_answers(book.database, as_filed=True).values() if one.id not in own]
        shared = keys & {one.student for one in others}  # With a student from whom they were separated.
        ids = {number: one.facts["question_id"] for number, one in all_questions(book.database).items()}
        traces = traces_of(answers, shared, ids)
        for copy in copies:
            held = copy.execute("SELECT id, student FROM answers").fetchall()
            gone = [number for number, key in held if key in keys and (key not in shared or number in own)]
            delete_from_copy(copy, gone, traces, list(map(key_trace, sorted(keys - shared))))
        for number in own:
            action.database.execute("DELETE FROM answers WHERE id = ?", (number,))
        action.record("answers", len(answers), 0)
        # Not through the history, which an undo would play back.
        action.database.put_setting("deleted", [*book.settings["deleted"], *traces])
        if keys & (listed := book.settings["class_list"]).keys():
            action.database.put_setting("class_list", {key: listed[key] for key in listed if key not in keys})
        rows = [one.cells for one in answers] + [old for field, old in past if field == "cells"]
        as_read = {book.layout.written[one.id].text for one in shown if one.id in book.layout.written}
        forget(as_read | {cells["answer"] for cells in rows if "answer" in cells})
        erase_features()
    return len(answers)
