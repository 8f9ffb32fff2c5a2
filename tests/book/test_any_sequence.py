"""Imports, marks, deletions, undos and exports in any order, against a plain account of what the book should hold."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from markbook.book import students
from markbook.book.doubts import Undecided
from markbook.book.undoing import undo_import, undoable_import
from markbook.review.export import exporting
from markbook.review.marking import give_mark

from .conftest import Teacher
from .downloads import QUESTIONS, Sitting, moodle

NAMES = ("Uma Oak", "Vic Elm", "Vic Elm", "Wes Ash")  # Two students share a name.
WORDINGS = (QUESTIONS, ("Why do plants droop?", QUESTIONS[1]), ())
ATTEMPTS = st.tuples(st.integers(0, len(NAMES) - 1), st.integers(1, 2))  # A student, and a day.


def text(student, day, question, edition):
    return f"Student {student} on day {day} to question {question}, edition {edition}"


def place(answer):
    words = answer.cells["answer"].replace(",", "").split()
    return int(words[1]), int(words[4]), int(words[7])


class Marking(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.teacher = Teacher(self.folder / "class.markbook")
        self.teacher.book.database.execute("PRAGMA synchronous = OFF")
        self.held = {}  # By student, day and question: the text and the mark.
        self.deleted, self.imports = set(), []

    def teardown(self):
        self.teacher.book.close()
        shutil.rmtree(self.folder)

    def add(self, attempts, rewritten, moved, wording):
        sittings, arriving = [], {}
        for student, day in attempts:
            texts = text(student, day, 1, 0), text(student, day, 2, int((student, day) == rewritten))
            address = f"s{student}{'.new' * (student == moved)}@example.org"
            sittings.append(
                Sitting(NAMES[student], texts, f"{day} May 2026 9:0{student} AM", address=address)
            )
            arriving |= {(student, day, at): one for at, one in enumerate(texts, start=1)}
        files, decisions = moodle(self.folder, sittings, wording), {"quiz": "same", "question": "same"}
        while True:
            try:
                self.teacher.add_files(*files, **decisions)
                return {key: one for key, one in arriving.items() if key[0] not in self.deleted}
            except Undecided as error:  # The teacher knows the students.
                doubt = error.doubts[0]
                numbers = [word[2] for word in doubt.text.split() if word.startswith("(s")]
                is_same = numbers[0] == numbers[1] if len(numbers) > 1 else int(numbers[0]) in self.deleted
                decisions[doubt.key] = "same" if is_same else "new"

    @rule(
        attempts=st.lists(ATTEMPTS, min_size=1, max_size=6, unique=True),
        rewritten=st.none() | ATTEMPTS,
        moved=st.none() | st.integers(0, len(NAMES) - 1),
        wording=st.sampled_from(WORDINGS),
        is_undone=st.sampled_from([False, False, True]),
    )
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
            self.imports.append({key: self.held.get(key) for key in changed})
            self.held |= {key: (one, None) for key, one in changed.items()}

    @precondition(lambda self: self.imports)
    @rule()
    def undo(self):
        undo_import(self.teacher.book, decide={"marks": "discard"})
        self.held = {
            key: one
            for key, one in (self.held | self.imports.pop()).items()
            if one and key[0] not in self.deleted
        }

    @precondition(lambda self: self.held)
    @rule(random=st.randoms(use_true_random=False), score=st.integers(0, 3))
    def mark(self, random, score):
        answers = list(self.teacher.book.answers.values())
        answers = random.sample(answers, (len(answers) + 1) // 2)
        give_mark(
            self.teacher.book,
            {one.id: one.version for one in answers},
            score,
            self.teacher.session.suggestions,
        )
        self.held |= {place(one): (one.cells["answer"], score) for one in answers}

    @precondition(lambda self: self.held and not self.deleted)
    @rule(random=st.randoms(use_true_random=False))
    def delete(self, random):
        answer = random.choice(list(self.teacher.book.answers.values()))
        students.delete_student(self.teacher.book, answer.student)
        self.deleted.add(place(answer)[0])
        self.held = {key: one for key, one in self.held.items() if key[0] not in self.deleted}
        assert f"Student {place(answer)[0]}".encode() not in self.teacher.book.path.read_bytes()

    @precondition(lambda self: self.held)
    @rule()
    def export(self):
        with exporting(self.teacher.session, to="moodle") as result:
            assert result.table["Email address"].is_unique().all() and (result.table[:, -1] <= 7).all()
        for answer in self.teacher.book.answers.values():
            assert not answer.exported or place(answer)[0] == int(answer.exported["answer"].split()[1])

    @invariant()
    def the_book_holds_each_answer_once_with_its_own_mark_and_student(self):
        answers = list(self.teacher.book.answers.values())
        assert len(answers) == len(self.held) and len(self.teacher.book.layout.questions) <= 2
        assert {place(one): (one.cells["answer"], one.score) for one in answers} == self.held
        owners = {(place(one)[0], one.student, one.cells["email"]) for one in answers}
        assert len(owners) == len({number for number, *_ in owners}) == len({key for _, key, _ in owners})
        assert all(address.startswith(f"s{number}") for number, _, address in owners)
        attempts = {(one.student, one.cells["attempt"], place(one)[1]) for one in answers}
        assert len(attempts) == len({one[:2] for one in attempts}) == len({one[::2] for one in attempts})
        assert sorted(attempts) == sorted(attempts, key=lambda one: one[::2])


TestMarking = Marking.TestCase
TestMarking.settings = settings(
    max_examples=4, stateful_step_count=14, derandomize=True, deadline=None, phases=[Phase.generate]
)
