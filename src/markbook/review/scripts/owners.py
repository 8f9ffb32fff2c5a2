"""Whose script each is. Markbook matches what is written to the class list, and only the teacher's word names one."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from markbook.book import scans
from markbook.book.scans import Script, Stack
from markbook.book.schema import Answer, all_answers
from markbook.book.store import Book
from markbook.book.students import name_of
from markbook.errors import InputError
from markbook.notices import Notice, Remedy
from markbook.paper.answers import text_in
from markbook.paper.names import NameMatch, match_names
from markbook.tables.columns import IDENTIFIER_COLUMNS
from markbook.tables.table import Table

MOST_STUDENTS = 5000

_WHO = ("student_id", "student_name", *IDENTIFIER_COLUMNS)
_NUMBER = re.compile(r"\S*\d\S*")


class Owner(NamedTuple):
    script: Script
    shown: str  # What the book calls its student now.
    match: NameMatch


def class_list(book: Book) -> dict[str, str]:
    """Those whom she listed, and the students who are in the book by typed answers or by a named script."""
    unnamed = {
        answer
        for stack in scans.stacks(book)
        for script in scans.scripts_of(book, stack.id)
        if not script.is_named
        for answer in script.answers.values()
    }
    known = (one for one in book.answers.values() if one.id not in unnamed)
    held = {one.student: one.cells.get("student_name", one.student) for one in known if one.student}
    return held | book.settings["class_list"]


def students_typed(text: str) -> dict[str, str]:
    """A student to a line, as pasted from a register. A word with a digit in it is their number."""
    students = []
    for line in text.splitlines():
        line = " ".join(re.sub(r"[\t,;，]", " ", line).split())
        number = _NUMBER.search(line)
        name = " ".join(line.replace(number[0], "", 1).split()) if number else line
        students += [(number[0] if number else name, name or line)] if line else []
    return _distinct(students)


def students_in(table: Table) -> dict[str, str]:
    ids, names = table.text("student_id"), table.text("student_name")
    if not (ids.count() or names.count()):
        remedy = Remedy(page="Or paste the names into the box.")
        template = "A class list needs a column headed student_name or student_id."
        raise table.error(Notice("no_students_listed", template, remedy))
    pairs = zip(ids.fill_null(names), names.fill_null(ids), strict=True)
    return _distinct(list(dict.fromkeys(pair for pair in pairs if pair[0])))


def add_to_class_list(book: Book, students: Mapping[str, str]) -> None:
    listed = book.settings["class_list"] | dict(students)
    if len(listed) > MOST_STUDENTS:
        template = "A class list has at most {most:,} students."
        raise InputError(Notice("long_class_list", template, most=MOST_STUDENTS))
    with book.changing(scans.KIND, reshapes=True) as action:
        action.database.put_setting("class_list", listed)  # The history would outlast a student's deletion.
        action.record("class list", None, len(listed))


def owners(book: Book, stack: Stack) -> list[Owner]:
    """A named script's match is its student. The others share out the students who have no answers to the test."""
    answers, found, written = all_answers(book.database), {}, {}
    for script in scans.scripts_of(book, stack.id):
        first = answers[min(script.answers.values())]
        found[script.id] = Owner(script, name_of(first), NameMatch(first.student, True))
        if not script.is_named:
            opened = scans.open_script(book, script.id)
            text = text_in(opened.pages, [one for one in opened.regions if one.kind == "name"])
            written[script.id] = text if first.student == script.label else f"{first.student}\n{text}"
    unnamed = {answer for number in written for answer in found[number].script.answers.values()}
    taken = _sitters(answers, stack, unnamed)
    free = {key: name for key, name in class_list(book).items() if key not in taken}
    for number, match in zip(written, match_names(list(written.values()), free), strict=True):
        found[number] = found[number]._replace(match=match)
    return list(found.values())


def name_scripts(book: Book, number: int, chosen: Mapping[int, str]) -> None:
    """`chosen` has a student of the class list for some scripts. No student gets two scripts of one test."""
    with book.changing(scans.KIND, reshapes=True) as action:
        stack, students = scans.stack_numbered(book, number), class_list(book)
        scripts = [script for script in scans.scripts_of(book, number) if script.id in chosen]
        if not students.keys() >= set(chosen.values()):
            raise InputError(Notice("not_listed", "Add that student to the class list first."))
        moving = {answer for script in scripts for answer in script.answers.values()}
        sitters = Counter([*_sitters(all_answers(book.database), stack, moving), *chosen.values()])
        for student in (one for one in chosen.values() if sitters[one] > 1):
            template = "{student} would have two scripts of this test. Nothing was changed."
            raise InputError(Notice("two_scripts", template, student=students[student]))
        answers = all_answers(book.database, as_filed=True)
        known = {one.student: one.cells for one in answers.values() if "scan" not in one.cells}
        for script in scripts:
            student = chosen[script.id]
            who = {name: cell for name, cell in known.get(student, {}).items() if name in _WHO}
            who |= {"student_id": student, "student_name": students[student]}
            for answer in map(answers.__getitem__, script.answers.values()):
                rest = {name: cell for name, cell in answer.cells.items() if name not in _WHO}
                action.set(answer, student=student, cells=rest | who, person=None)
                if script.is_named and answer.student != student:  # Or the wrong name outlasts its deletion.
                    query = "DELETE FROM changes WHERE answer = ? AND field IN ('student', 'cells')"
                    action.database.execute(query, (answer.id,))
            script.is_named = True
            scans.save(action.database, script)


def _sitters(answers: Mapping[int, Answer], stack: Stack, but: set[int]) -> set[str | None]:
    asked = set(stack.questions.values())
    return {one.student for one in answers.values() if one.question in asked and one.id not in but}


def _distinct(students: list[tuple[str, str]]) -> dict[str, str]:
    for key in (key for key, times in Counter(key for key, _ in students).items() if times > 1):
        template = "'{student}' is in the class list twice. Give each student a number of their own."
        raise InputError(Notice("listed_twice", template, student=key))
    return dict(students)
