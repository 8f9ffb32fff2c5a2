"""What the teacher says of a test, a question or a student for the sake of results. No mark depends on any of it.

A student's details hang on each of their answers. So they outlast an import that changes the student's key, go
when the student is deleted, and are not in the history. Students of different books are one person if they hold
the same random token under `same`. They are not if they hold `TOKEN:0` and `TOKEN:1` under `different`.
"""

import datetime
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from markbook.book.store import Book
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.tables.totals import ATTEMPT_RULES

MOST_CHARACTERS, MOST_GRADES = 120, 30


@dataclass(frozen=True)
class Details:
    tests: defaultdict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    topics: dict[int, str] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)
    same: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    different: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def of_test(self, assessment: str) -> dict[str, Any]:
        """What was said of the book as a whole, under "", holds for each of its tests."""
        return self.tests[""] | self.tests[assessment]


def details_of(book: Book) -> Details:
    found = Details()
    rows = book.query("SELECT name, value, assessment, question, answer FROM details ORDER BY rowid")
    for name, text, assessment, question, answer in rows:
        value = json.loads(text)
        if assessment is not None:
            found.tests[assessment][name] = value
        elif question:
            found.topics[question] = value
        elif answer in book.answers and (student := book.answers[answer].student):
            if name == "class":
                found.classes[student] = value
            else:
                getattr(found, name)[student].update(value)
    return found


def describe_test(
    book: Book,
    assessment: str = "",
    *,
    name: str | None = None,
    date: str | None = None,
    boundaries: Sequence[tuple[str, float]] | None = None,
    attempt: str | None = None,
) -> None:
    """Those left out stay as they are, and an empty one is cleared. A boundary is a grade and its least percentage."""
    if attempt and attempt not in ATTEMPT_RULES:
        raise InputError(Notice("bad_attempt_rule", "Choose which attempt counts."))
    given = {
        "name": name and checked_label(name),
        "date": date and _day(date),
        "boundaries": boundaries and checked_boundaries(boundaries),
        "attempt": attempt,
    }
    with _changing(book):
        for key, value in given.items():
            if value is not None:
                _put(book, key, value, "assessment", assessment)


def checked_boundaries(boundaries: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    """The highest first."""
    found = sorted(
        ((checked_label(grade), float(percent)) for grade, percent in boundaries), key=lambda one: -one[1]
    )
    if len(found) > MOST_GRADES:
        raise InputError(
            Notice("too_many_grades", "A test can have at most {most} grades.", most=MOST_GRADES)
        )
    if not all(grade and math.isfinite(percent) and 0 <= percent <= 100 for grade, percent in found):
        raise InputError(Notice("bad_boundary", "Give each grade a name, and a percentage from 0 to 100."))
    if any(len(set(part)) < len(found) for part in zip(*found, strict=True)):
        raise InputError(Notice("boundary_twice", "No two grades can have the same name or percentage."))
    return found


def set_topics(book: Book, topics: Mapping[int, str]) -> None:
    """By the question's number. An empty topic is none, whatever the files say."""
    with _changing(book):
        if not topics.keys() <= book.questions.keys():
            template = "This question is no longer in the book. Nothing was changed."
            raise InputError(Notice("question_gone", template))
        for number, topic in topics.items():
            _put(book, "topic", checked_label(topic), "question", number)


def set_classes(book: Book, classes: Mapping[str, str]) -> None:
    """By the student's key. An empty class is none, whatever the files say."""
    set_for_students(book, "class", {student: checked_label(name) for student, name in classes.items()})


def set_for_students(book: Book, name: str, values: Mapping[str, Any]) -> None:
    with _changing(book):
        answers = [answer for answer in book.answers.values() if answer.student in values]
        if {answer.student for answer in answers} != values.keys():
            raise InputError(Notice("no_such_student", "There is no such student in this mark book."))
        for answer in answers:
            _put(book, name, values[answer.student or ""], "answer", answer.id)


@contextmanager
def _changing(book: Book) -> Iterator[None]:
    with book.changing("details") as action:
        yield
        action.record("details", None, None)


def _put(book: Book, name: str, value: Any, about: str, which: int | str) -> None:
    book.database.execute(f"DELETE FROM details WHERE name = ? AND {about} = ?", (name, which))
    book.database.add("details", name=name, value=json.dumps(value), **{about: which})


def checked_label(text: str) -> str:
    if len(text := " ".join(text.encode(errors="replace").decode().split())) > MOST_CHARACTERS:
        template = "A name can have at most {most} characters."
        raise InputError(Notice("name_too_long", template, most=MOST_CHARACTERS))
    return text


def _day(text: str) -> str:
    try:
        return datetime.date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise InputError(Notice("bad_date", "Write the date as 2026-03-31.")) from None
