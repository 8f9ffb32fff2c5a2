"""Imports, several markers' marks, merges of students, deletions, undos and exports, in any order.

The book is held against a plain account of what it should hold.
"""

import shutil
import tempfile
from collections import defaultdict
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from markbook import InputError
from markbook.book import students
from markbook.book.doubts import Undecided
from markbook.book.imports import add_responses
from markbook.book.schema import read_answers
from markbook.book.undoing import undo_import, undoable_import
from markbook.formats.responses import read_responses
from markbook.review.export import exporting

from .conftest import Teacher
from .downloads import QUESTIONS

NAMES = ("Uma Oak", "Vic Elm", "Vic Elm", "Wes Ash")  # Two students share a name.
WORDINGS = (QUESTIONS, ("Why do plants droop?", QUESTIONS[1]), ())
ATTEMPTS = st.tuples(st.integers(0, len(NAMES) - 1), st.integers(1, 2))  # A student, and a day.
DOWNLOAD = {
    "attempts": st.lists(ATTEMPTS, min_size=2, max_size=6, unique=True),
    "rewritten": st.none() | ATTEMPTS,
    "moved": st.none() | st.integers(0, len(NAMES) - 1),
    "wording": st.sampled_from(WORDINGS),
}
RANDOM = st.randoms(use_true_random=True)


def text(student, day, question, edition):
    return f"Student {student} on day {day} to question {question}, edition {edition}"


def place(answer):
    words = answer.cells["answer"].replace(",", "").split()
    return int(words[1]), int(words[4]), int(words[7])


def stands(marks):
    """The lead is the marker None."""
    agreed = set(marks.values())
    return marks.get(None, agreed.pop() if len(agreed) == 1 else None)


class Marking(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.teacher = Teacher(self.folder / "class.markbook")
        self.teacher.book.database.execute("PRAGMA synchronous = OFF")
        self.held = {}  # By student, day and question: the text, and each marker's mark.
        self.merged, self.moved = {}, {}  # Whose work is another person's: all of a student's, and one day's.
        self.deleted, self.undoable, self.fresh = set(), [], count(100)

    def person(self, student, day):
        return self.moved.get((student, day), self.merged.get(student, student))

    def days_of(self, person):
        return {key[:2] for key in self.held if self.person(*key[:2]) == person}

    def anyone(self, random):
        answer = random.choice(list(self.teacher.book.answers.values()))
        return answer, self.person(*place(answer)[:2])

    def teardown(self):
        self.teacher.book.close()
        shutil.rmtree(self.folder)

    def add(self, attempts, rewritten, moved, wording):
        """The rows that a platform's download comes to. It numbers only the attempts that it holds."""
        rows, arriving = [], {}
        for student, day in attempts:
            address = f"s{student}{'.new' * (student == moved)}@example.org"
            who = {"student_id": address, "email": address, "student_name": NAMES[student]}
            who |= {
                "time": f"{day} May 2026 9:0{student} AM",
                "attempt": 1 + ((student, day - 1) in attempts),
            }
            for at in (1, 2):
                words = text(student, day, at, int(at == 2 and (student, day) == rewritten))
                asked = {
                    "assessment": "Test",
                    "question_id": f"Q{at}",
                    "question": (wording or [None] * 2)[at - 1],
                }
                rows.append(who | asked | {"answer": words, "max_score": 2 + at})
                arriving[student, day, at] = words
        responses, decisions = read_responses(pl.DataFrame(rows)), {"quiz": "same", "question": "same"}
        while True:
            try:
                add_responses(self.teacher.book, responses, decisions)
                return {key: one for key, one in arriving.items() if key[0] not in self.deleted}
            except Undecided as error:  # The teacher knows the students.
                doubt = error.doubts[0]
                numbers = [word[2] for word in doubt.text.split() if word.startswith("(s")]
                is_same = numbers[0] == numbers[1] if len(numbers) > 1 else int(numbers[0]) in self.deleted
                decisions[doubt.key] = "same" if is_same else "new"

    @initialize(**DOWNLOAD)
    def begin(self, **download):
        self.download(is_undone=False, **download)

    @rule(is_undone=st.sampled_from([False, False, True]), **DOWNLOAD)
    def download(self, attempts, rewritten, moved, wording, is_undone):
        before, latest = self.teacher.contents(), undoable_import(self.teacher.book)
        arriving = self.add(attempts, rewritten, moved, wording)
        if undoable_import(self.teacher.book) == latest:
            assert self.teacher.contents() == before
        elif is_undone:
            undo_import(self.teacher.book)
            assert self.teacher.contents() == before
        else:
            changed = {key: one for key, one in arriving.items() if self.held.get(key, [None])[0] != one}
            self.undoable.append(({key: self.held.get(key) for key in changed}, self.merged, self.moved))
            self.held |= {key: (one, {}) for key, one in changed.items()}

    @precondition(lambda self: len(self.undoable) > 1)
    @rule()
    def undo(self):
        undo_import(self.teacher.book, decide={"marks": "discard"})
        held, self.merged, self.moved = self.undoable.pop()
        self.held = {
            key: one for key, one in (self.held | held).items() if one and key[0] not in self.deleted
        }

    @precondition(lambda self: self.held)
    @rule(random=RANDOM)
    def mark(self, random):
        book = self.teacher.book
        for marker in random.sample([None, "Ann", "Bob"], 2):
            with book.changing("mark", marker=marker) as action:
                for answer in random.sample(list(book.answers.values()), len(book.answers) // 2):
                    action.set(answer, score=(score := random.choice([None, 0, 1, 1, 3])))
                    words, marks = self.held[place(answer)]
                    marks = {who: one for who, one in (marks | {marker: score}).items() if one is not None}
                    self.held[place(answer)] = words, marks

    @precondition(lambda self: self.held)
    @rule(random=RANDOM)
    def merge(self, random):
        (answer, person), (other, into) = self.anyone(random), self.anyone(random)
        if person != into:
            students.merge_students(self.teacher.book, answer.student, other.student)
            self.undoable.append(({}, self.merged, self.moved))
            days = self.days_of(person)
            self.merged = self.merged | {day[0]: into for day in days - self.moved.keys()}
            self.moved = self.moved | dict.fromkeys(days & self.moved.keys(), into)

    @precondition(lambda self: self.held)
    @rule(random=RANDOM)
    def separate(self, random):
        answer, person = self.anyone(random)
        day, book = place(answer)[:2], self.teacher.book
        number = [place(own[0])[:2] for own in students.sittings_of(book, answer.student)].index(day) + 1
        is_first = answer.person is None or "key" in answer.person  # It was not merged into the others.
        if is_first and not any(one[0] == person for one in self.days_of(person) - {day} - self.moved.keys()):
            with pytest.raises(InputError):
                students.separate_student(book, answer.student, number)
            return
        students.separate_student(book, answer.student, number)
        self.undoable.append(({}, self.merged, self.moved))
        if day not in self.moved and day[0] in self.merged:
            self.merged = {student: into for student, into in self.merged.items() if student != day[0]}
        else:
            self.moved = self.moved | {day: next(self.fresh)}

    @precondition(lambda self: self.held and not self.deleted and not self.moved)
    @rule(random=RANDOM)
    def delete(self, random):
        answer, person = self.anyone(random)
        students.delete_student(self.teacher.book, answer.student)
        self.deleted = {student for student, _ in self.days_of(person)}
        self.held = {key: one for key, one in self.held.items() if key[0] not in self.deleted}
        if any(
            merged or moved for _, merged, moved in self.undoable
        ):  # The account cannot follow those back.
            self.undoable = []
        content = self.teacher.book.path.read_bytes()
        assert not any(f"Student {student}".encode() in content for student in self.deleted)

    @precondition(lambda self: self.held and not self.moved)  # A separated student has no address.
    @rule()
    def export(self):
        with exporting(self.teacher.session, to="moodle", attempt="best") as result:
            assert result.table["Email address"].is_unique().all() and (result.table[:, -1] <= 7).all()
        for answer in self.teacher.book.answers.values():
            assert not answer.exported or place(answer)[0] == int(answer.exported["answer"].split()[1])

    @invariant()
    def the_book_holds_each_answer_once_with_its_own_marks(self):
        book = self.teacher.book
        assert read_answers(book.database) == book.answers
        assert len(book.answers) == len(self.held) and len(book.layout.questions) <= 2
        for answer in book.answers.values():
            marks = {mark.marker: mark.score for mark in answer.marks}
            assert (answer.cells["answer"], marks) == self.held[place(answer)]
            assert answer.score == stands(marks)

    @invariant()
    def each_person_is_one_student_whose_attempts_are_in_order_of_time(self):
        days = defaultdict(dict)
        for answer in self.teacher.book.answers.values():
            day = place(answer)[:2]
            assert days[answer.student].setdefault(answer.cells["attempt"], day) == day
            if (person := self.person(*day)) < len(NAMES):
                assert answer.cells["email"].startswith(f"s{person}")
        for own in days.values():
            ordered = [own[attempt] for attempt in sorted(own)]
            assert ordered == sorted(self.days_of(self.person(*ordered[0])), key=lambda day: day[::-1])


TestMarking = Marking.TestCase
TestMarking.settings = settings(
    max_examples=40, stateful_step_count=12, derandomize=True, deadline=None, phases=[Phase.generate]
)
