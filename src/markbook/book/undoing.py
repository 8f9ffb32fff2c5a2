"""Taking back the latest import, merge or separation, by playing its history backwards."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from markbook.book.arrivals import plain_text
from markbook.book.doubts import Decisions
from markbook.book.schema import Answer, Conflict, StoredQuestion, all_answers, all_questions
from markbook.book.standing import Marks, marks_of
from markbook.book.store import Book
from markbook.book.updates import maximum_in
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Plural
from markbook.tables.wording import quoted, together

_LATEST = """
SELECT id, kind, time, (SELECT new FROM changes WHERE action = id AND field = 'files') FROM actions
WHERE kind IN ('import', 'merge', 'merge of students', 'separation') AND NOT undone ORDER BY id DESC LIMIT 1
"""
# An action that was taken back and the one that took it back cancel out.
_SINCE = """
SELECT action, answer, question, field, old, new FROM changes JOIN actions ON action = id
WHERE action >= ? AND NOT undone AND kind NOT IN ('undo', 'restore') ORDER BY changes.rowid
"""


class Undoable(NamedTuple):
    id: int
    kind: str  # "import", "merge" (of questions), "merge of students" or "separation"
    time: str
    names: list[str]  # The files, or the two questions.


class _Line(NamedTuple):
    is_later: bool
    field: str
    old: Any
    new: Any


def undoable_import(book: Book) -> Undoable | None:
    for number, kind, time, names in book.query(_LATEST):
        return Undoable(number, kind, time, list(filter(None, json.loads(names or "[]"))))
    return None


def undo_import(book: Book, number: int | None = None, decide: Mapping[str, str] | None = None) -> str:
    """Work done since then stays, unless it was on a text or a scale that goes; then the teacher has to agree."""
    decisions = Decisions(decide)
    with book.changing("restore", reshapes=True) as action:
        latest = undoable_import(book)
        if latest is None:
            raise InputError(Notice("nothing_to_undo", "There is no import, merge or separation to undo."))
        if number not in (None, latest.id):
            raise Conflict(
                Notice(
                    "undo_outdated",
                    "The book has changed since, perhaps in another tab, so nothing was undone.",
                )
            )
        answers = all_answers(book.database, as_filed=True)
        questions = all_questions(book.database)
        of_answer, of_question, settings = _history(book, latest.id)
        rescaled = {
            number for number, lines in of_question.items() if _changed_the_scale(questions[number], lines)
        }
        edited = {number for number, lines in of_question.items() if any(map(_is_later_rescaling, lines))}
        lost = 0
        for answer in map(answers.__getitem__, of_answer):
            lines = of_answer[answer.id]
            is_added = any(line.field == "added" for line in lines)
            is_void = is_added or answer.question in rescaled or _changed_what_was_marked(lines, questions)
            lost += is_void and _is_worked_on(answer, lines)
            if is_added:
                action.database.execute("DELETE FROM answers WHERE id = ?", (answer.id,))
                continue
            values = _as_before(answer, lines, is_void)
            restored = set(marks_of(values.get("marks", ()))) - set(answer.marks)
            if any(mark.score for mark in restored) and answer.question in edited and not is_void:
                raise InputError(
                    Notice(
                        "undo_would_not_fit",
                        "A question's maximum has been edited since, so the earlier marks would not fit.",
                    )
                )
            action.set(answer, **values)
        if lost:
            text = Notice(
                "undo_loses_work",
                Plural(
                    "You have since marked or commented on {number:,} answer that this takes away or changes.",
                    "You have since marked or commented on {number:,} answers that this takes away or changes.",
                ),
                number=lost,
            )
            choice = decisions.ask(
                "marks", text, keep=Phrase("undo nothing"), discard=Phrase("undo it, and lose that work")
            )
            decisions.require_all()
            if choice == "keep":
                raise InputError(Notice("undo_declined", "{why} Nothing was changed.", why=text))
        added = {
            number for number, lines in of_question.items() if any(line.field == "added" for line in lines)
        }
        for question in of_question.keys() - added:
            lines = of_question[question]
            action.set_question(
                questions[question],
                **_question_as_before(questions[question].edits, lines, question in rescaled),
            )
        for line in settings:
            if book.settings[line.field] == line.new:
                action.set_setting(line.field, line.new, line.old)
        _drop_unanswered(book, added)
        action.database.execute("UPDATE actions SET undone = 1 WHERE id = ?", (latest.id,))
        action.record("undone", None, latest.id)
    return _undone(latest)


def _undone(action: Undoable) -> Notice:
    if action.kind == "merge of students":
        return Notice("undone", "Undid the merge of two students.")
    if action.kind == "separation":
        return Notice("undone", "Undid the separation of a student.")
    if not action.names:
        return Notice("undone", "Undid the import.")
    template = "Undid the import of {names}." if action.kind == "import" else "Undid the merge of {names}."
    return Notice("undone", template, names=together(map(quoted, action.names)))


def _history(book: Book, first: int) -> tuple[dict[int, list[_Line]], dict[int, list[_Line]], list[_Line]]:
    of_answer, of_question, settings = defaultdict(list), defaultdict(list), []
    for action, answer, question, field, old, new in book.query(_SINCE, first):
        line = _Line(action > first, field, json.loads(old), json.loads(new))
        if answer:
            of_answer[answer].append(line)
        elif question:
            of_question[question].append(line)
        elif not line.is_later and field in book.settings:
            settings.append(line)
    return of_answer, of_question, settings


def _changed_what_was_marked(lines: list[_Line], questions: Mapping[int, StoredQuestion]) -> bool:
    """The text, or by a merge the maximum."""
    for line in (line for line in lines if not line.is_later):
        if (
            line.field == "cells"
            and len({plain_text(one.get("answer", "")) for one in (line.old, line.new)}) > 1
        ):
            return True
        if line.field == "question" and questions[line.old].maximum != questions[line.new].maximum:
            return True
    return False


def _changed_the_scale(question: StoredQuestion, lines: list[_Line]) -> bool:
    """A file's maximum counts only where the teacher has set none."""
    edits = next((line.old for line in lines if line.is_later and line.field == "edits"), question.edits)
    facts = [line for line in lines if not line.is_later and line.field == "facts"]
    return "max_score" not in edits and any(maximum_in(line.old) != maximum_in(line.new) for line in facts)


def _is_later_rescaling(line: _Line) -> bool:
    return line.is_later and line.field == "edits" and line.old.get("max_score") != line.new.get("max_score")


def _is_worked_on(answer: Answer, lines: list[_Line]) -> bool:
    then = {line.field: line.old for line in reversed(lines) if line.is_later}
    earlier = {(mark.giver, mark.score) for mark in marks_of(then.get("marks", answer.marks))}
    is_marked = any(not mark.is_imported and (mark.giver, mark.score) not in earlier for mark in answer.marks)
    return is_marked or answer.comment not in ("", then.get("comment", answer.comment))


def _as_before(answer: Answer, lines: list[_Line], is_void: bool) -> dict[str, Any]:
    """With `is_void`, also what was done later. That a mark was exported is never taken back."""
    if is_void:
        return {line.field: line.old for line in reversed(lines) if line.field != "exported"}
    own = [line for line in lines if not line.is_later]
    old = {line.field: line.old for line in reversed(own)}
    new = {line.field: line.new for line in own}
    values = {field: old[field] for field in old if field == "marks" or getattr(answer, field) == new[field]}
    if "marks" in values:
        values["marks"] = _marks_as_before(marks_of(old["marks"]), marks_of(new["marks"]), answer.marks)
    return values


def _marks_as_before(old: Marks, new: Marks, now: Marks) -> Marks:
    """Each marker's mark that was changed goes back, unless they have given another since."""
    changed = {mark.giver for mark in set(old) ^ set(new)}
    changed -= {mark.giver for mark in now if not mark.is_imported and mark not in new}
    return marks_of(
        [*(one for one in now if one.giver not in changed), *(one for one in old if one.giver in changed)]
    )


def _question_as_before(edits: dict[str, Any], lines: list[_Line], is_rescaled: bool) -> dict[str, Any]:
    values = {line.field: line.old for line in reversed(lines) if not line.is_later}
    first = next((line for line in lines if line.field == "edits"), None)
    if first and (is_rescaled or not first.is_later):
        undone = ("max_score", "scales_marks", "merged_into")
        values["edits"] = {name: edit for name, edit in edits.items() if name not in undone}
        values["edits"] |= {name: first.old[name] for name in undone if name in first.old}
    return values


def _drop_unanswered(book: Book, questions: Iterable[int]) -> None:
    for number in questions:
        if not book.query("SELECT 1 FROM answers WHERE question = ? LIMIT 1", number):
            book.database.execute("DELETE FROM changes WHERE question = ?", (number,))
            book.database.execute("DELETE FROM questions WHERE id = ?", (number,))
