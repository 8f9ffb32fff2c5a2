"""Undoing an import, and merging and removing questions."""

import pytest

from markbook import InputError
from markbook.book import markers, questions, students
from markbook.book.doubts import Undecided
from markbook.book.undoing import undo_import
from markbook.review.marking import give_mark

from .downloads import CLASS, QUESTIONS, UMA, VIC, WES, XIA, moodle, sheet


def mark(teacher, name, at, score):
    answer = teacher.answers(name)[at]
    give_mark(teacher.book, {answer.id: answer.version}, score, teacher.session.suggestions)


def test_imports_are_undone_one_by_one_down_to_an_empty_book(teacher, tmp_path):
    changed = [UMA._replace(answers=("No idea", UMA.answers[1])), VIC._replace(address="v@example.org"), XIA]
    earlier = WES._replace(start="1 May 2026 9:00 AM", marks=("1.00", "1.00"))
    states = [teacher.contents()]
    for files in (
        moodle(tmp_path / "a", CLASS)[:1],
        moodle(tmp_path / "b", [*changed, earlier], ("Wilting?", QUESTIONS[1])),
    ):
        teacher.add_files(*files, question="same")
        states.append(teacher.contents())
    for state in states[-2::-1]:
        undo_import(teacher.book)
        assert teacher.contents() == teacher.reopened().contents() == state
    assert b"Uma" not in teacher.book.path.read_bytes()
    with pytest.raises(InputError, match="no import"):
        undo_import(teacher.book)


def test_marks_given_since_stay_or_are_given_up_knowingly(teacher, tmp_path):
    teacher.add_files(*moodle(tmp_path, CLASS))
    mark(teacher, "Uma Oak", 0, 3)
    teacher.add_files(*moodle(tmp_path, [UMA._replace(answers=("No idea", UMA.answers[1])), VIC, WES, XIA]))
    for name, score in (("Uma Oak", 0), ("Vic Elm", 1), ("Xia Fir", 2)):
        mark(teacher, name, 0, score)
    with pytest.raises(Undecided, match=r"2 answers.*--decide marks=discard"):
        undo_import(teacher.book)
    undo_import(teacher.book, decide={"marks": "discard"})
    firsts = [one for one in teacher.book.answers.values() if one.question == 1]
    assert [(one.cells["answer"], one.score) for one in firsts] == [
        (UMA.answers[0], 3),
        (VIC.answers[0], 1),
        (WES.answers[0], None),
    ]


def test_an_undo_brings_back_no_deleted_student(teacher, tmp_path):
    teacher.add_files(*moodle(tmp_path, CLASS))
    teacher.add_files(*moodle(tmp_path, [UMA._replace(answers=("No idea", UMA.answers[1])), VIC, WES]))
    students.delete_student(teacher.book, UMA.email)
    undo_import(teacher.book)
    teacher.add_files(*moodle(tmp_path, CLASS))
    assert list(teacher.totals()) == ["Vic Elm", "Wes Ash"]


def test_a_removed_question_counts_for_nothing_until_it_is_put_back(teacher, tmp_path):
    teacher.add_files(sheet(tmp_path / "a.csv", CLASS))
    teacher.mark_the_rest(2)
    questions.remove_question(teacher.book, 2)
    assert "questions that you removed" in " ".join(teacher.add_files(tmp_path / "a.csv"))
    assert set(teacher.totals().values()) == {2}
    students.delete_student(teacher.book, "Uma Oak")
    assert b"Uma" not in teacher.book.path.read_bytes()
    questions.put_back(teacher.book, 2)
    assert teacher.totals() == {"Vic Elm": 4, "Wes Ash": 4}


@pytest.fixture
def doubled(teacher, tmp_path):
    """Question 3 is question 1 again, on another scale."""
    rows = [one._replace(answers=(*one.answers, one.answers[0])) for one in CLASS]
    rows.append(XIA._replace(answers=("", *XIA.answers[::-1])))
    teacher.add_files(sheet(tmp_path / "a.csv", rows, ("Q1 /3", "Q2 /4", "Q3 /6")))
    return teacher


def test_merged_questions_keep_each_mark_and_show_those_that_differ(doubled, tmp_path):
    for name, at, score in (
        ("Uma Oak", 0, 1),
        ("Vic Elm", 2, 4),
        ("Wes Ash", 0, 3),
        ("Wes Ash", 2, 0),
        ("Xia Fir", 2, 6),
    ):
        mark(doubled, name, at, score)
    before = doubled.contents()
    questions.merge_questions(doubled.book, 3, 1)
    assert doubled.add_files(tmp_path / "a.csv")[0] == "The book already had 8 answers."
    merged = {one.student: one.score for one in doubled.book.answers.values() if one.question == 1}
    assert merged == {"Uma Oak": 1, "Vic Elm": 2, "Wes Ash": None, "Xia Fir": 3}
    assert [one.student for one in markers.conflicts(doubled.book)] == ["Wes Ash"]
    while len(doubled.book.questions) < 3:
        undo_import(doubled.book)
    assert doubled.contents() == before


def test_questions_with_different_answers_are_not_merged(doubled):
    with pytest.raises(InputError, match="Uma Oak gave different answers"):
        questions.merge_questions(doubled.book, 2, 1)
    assert len(doubled.reopened().book.questions) == 3
