"""Removing a question from the book and putting it back, and merging two that are one."""

from dataclasses import replace
from typing import Any

from markbook.book.arrivals import text_of
from markbook.book.attempts import attempt_of
from markbook.book.identity import name_of
from markbook.book.matching import title_of
from markbook.book.schema import Answer, Conflict, StoredQuestion, all_answers, read_questions
from markbook.book.standing import carried, marks_of
from markbook.book.store import Action, Book
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.tables.wording import listing


def removed_questions(book: Book) -> list[StoredQuestion]:
    """Without those that were merged into another."""
    with book.lock:
        return [
            one
            for one in read_questions(book.database, removed=True).values()
            if "merged_into" not in one.edits
        ]


def question_named(book: Book, name: str) -> int:
    """By its title, its id or its number in the book."""
    for names_of in (lambda one: (one.title, one.label), lambda one: (one.id, one.text)):
        found = [number for number, one in book.layout.questions.items() if name in names_of(one)]
        if len(found) == 1:
            return found[0]
    if name.isdecimal() and 0 < int(name) <= len(book.layout.questions) and not found:
        return list(book.layout.questions)[int(name) - 1]
    titles = (f"{at}. {one.title}" for at, one in enumerate(book.layout.questions.values(), start=1))
    raise InputError(
        Notice(
            "no_such_question",
            "No single question is called '{name}'. The questions are: {questions}.",
            name=name,
            questions=listing(titles, 50),
        )
    )


def remove_question(book: Book, number: int) -> None:
    """It leaves the marking and the totals, and later files do not bring it back. Its marks are kept."""
    with book.changing("remove", reshapes=True) as action:
        if len(book.questions) == 1 and number in book.questions:
            raise InputError(
                Notice("only_question", "This is the book's only question. Undo the import instead.")
            )
        action.set_question(_present(book, number), removed=True)


def put_back(book: Book, number: int) -> None:
    with book.changing("restore", reshapes=True) as action:
        for question in removed_questions(book):
            if question.id == number:
                action.set_question(question, removed=False)


def merge_questions(book: Book, number: int, into: int) -> None:
    """Each attempt keeps one answer, with the mark that either had, as the same share of the maximum."""
    with book.changing("merge", reshapes=True) as action:
        source, target = _present(book, number), _present(book, into)
        if number == into:
            raise InputError(Notice("one_question_twice", "Choose two different questions."))
        was, maximum = (book.layout.questions[one].max_score or 0.0 for one in (number, into))
        factor = maximum / was if was and maximum else 1.0
        answers = [one for one in all_answers(book.database, as_filed=True).values() if not one.removed]
        present = {_sitting(answer): answer for answer in answers if answer.question == into}
        for answer in [answer for answer in answers if answer.question == number]:
            marks = carried(answer.marks, source.edition, target.edition)
            moved: dict[str, Any] = {"question": into, "marks": marks}
            if "max_score" in answer.cells or "max_score" in target.facts:
                moved["cells"] = answer.cells | {"max_score": repr(maximum)}
            if factor != 1:
                scaled = [replace(mark, score=round(mark.score * factor, 4), criteria=None) for mark in marks]
                moved |= {"marks": scaled, "checked": None}
            action.set(answer, **moved)
            if other := present.get(_sitting(answer)):
                _keep_one(action, action.answers[answer.id], other)
        action.set_question(source, removed=True, edits=source.edits | {"merged_into": into})
        action.record("files", None, [title_of(source.facts), title_of(target.facts)])


def _sitting(answer: Answer) -> object:
    return (answer.student, attempt_of(answer) or answer.cells.get("time")) if answer.student else answer.id


def _keep_one(action: Action, moved: Answer, other: Answer) -> None:
    if text_of(moved) and text_of(other) and text_of(moved) != text_of(other):
        raise InputError(
            Notice(
                "questions_differ",
                "{student} gave different answers to these questions, so they cannot be one. If one of them"
                " should not count, remove it.",
                student=name_of(moved),
            )
        )
    kept, double = sorted(
        (other, moved),
        key=lambda one: (
            not text_of(one),
            one.cells.get("state") == "not_shown",
            one.source != "teacher",
            one.score is None,
        ),
    )
    action.set(double, removed=True)
    marks = {mark.giver: mark for mark in double.marks if text_of(double)}
    for mark in kept.marks:
        twin = marks.pop(mark.giver, mark)
        if twin.score == mark.score or mark.source == "platform":
            marks[mark.giver] = mark
            continue
        for one, name in ((mark, "one question"), (twin, "the other question")):  # Neither of the two stands.
            rival = replace(one, source="file", marker=f"{one.marker}, {name}" if one.marker else name)
            marks[rival.giver] = rival
    values: dict[str, Any] = {"marks": marks_of(marks.values()), "comment": kept.comment or double.comment}
    action.set(kept, **values | ({"checked": None} if kept.with_marks(values["marks"]).is_disputed else {}))


def _present(book: Book, number: int) -> StoredQuestion:
    if number not in book.questions:
        raise Conflict(
            Notice("question_gone", "This question is no longer in the book. Nothing was changed.")
        )
    return book.questions[number]
