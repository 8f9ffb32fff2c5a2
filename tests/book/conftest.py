from dataclasses import replace

import polars as pl
import pytest

from markbook.api.review import add_files
from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.formats.responses import read_responses
from markbook.review.export import exporting, marks_table, totals
from markbook.review.learner import Learner
from markbook.review.marking import give_mark
from markbook.review.session import ReviewSession


class Teacher:
    """A book, and short ways to work on it. Questions are choices unless a test says so: those need no encoder."""

    def __init__(self, path):
        self.book = Book(path, create=True)
        self.session = ReviewSession(self.book)

    def add(self, answers, **columns):
        """`answers` is {student: answer}."""
        usual = {
            "question_id": "q1",
            "question": "Which is a metal?",
            "reference": "Iron",
            "distractor_1": "Wood",
            "max_score": 2,
        }
        frame = pl.DataFrame(
            {"student_id": list(answers), "answer": list(answers.values()), **usual | columns}
        )
        return add_responses(self.book, read_responses(frame))

    def add_files(self, *paths, **decide):
        return add_files(self.book, paths, decide=decide)[1].sentences()

    def answers(self, name):
        """A student's answers, by their name, in the order of attempts and questions."""
        own = [one for one in self.book.answers.values() if one.cells.get("student_name") == name]
        return sorted(own, key=lambda one: (one.student, one.cells.get("attempt"), one.question))

    def mark_the_rest(self, score):
        unmarked = [one for one in self.book.answers.values() if one.score is None]
        give_mark(self.book, {one.id: one.version for one in unmarked}, score, self.session.suggestions)

    def totals(self, **options):
        table = marks_table(self.session)
        found = totals(self.session, **options)
        return dict(zip(table["student_name"].gather(found["row"]), found["total"], strict=True))

    def export(self, to):
        """With the suggestions as they stand, so that no encoder is loaded."""
        with exporting(self.session, to=to, attempt="best") as result:
            return result

    def contents(self):
        """All that the book holds, less the counts of changes."""
        book = self.book
        rows = [*book.questions.values(), *book.answers.values()]
        return [replace(row, version=0) for row in rows], book.settings

    def answer(self, student):
        (found,) = (answer for answer in self.book.answers.values() if answer.student == student)
        return found

    def seen(self, *students):
        return {answer.id: answer.version for answer in map(self.answer, students)}

    def mark(self, student, score, **options):
        give_mark(self.book, self.seen(student), score, self.session.suggestions, **options)

    def learn(self):
        self.session.adopt(Learner(self.book).suggest())

    def scores(self):
        return {answer.student: answer.score for answer in self.book.answers.values()}

    def reopened(self):
        self.book.close()
        self.__init__(self.book.path)
        return self


@pytest.fixture
def teacher(tmp_path):
    made = Teacher(tmp_path / "class.markbook")
    yield made
    made.book.close()


@pytest.fixture
def second_teacher(teacher):
    """The same book, as another process would have it open."""
    made = Teacher(teacher.book.path)
    yield made
    made.book.close()
