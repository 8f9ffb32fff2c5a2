"""Every mark is kept with who gave it, and the one that stands does not depend on their order."""

from itertools import permutations

import pytest

from markbook.book import markers, students
from markbook.book.marks import edit_question, undo, undoable
from markbook.book.undoing import undo_import

from .downloads import write

HEADER = ["question_id", "max_score", "student_id", "answer", "score"]
VOTES = {"A. Ash": (2, 1), "A. Elm": (2, 1), "B. Oak": (2, 3)}


def give(teacher, marker, student, score, **values):
    with teacher.book.changing("mark", marker=marker) as action:
        action.set(teacher.answer(student), score=score, **values)


def given(teacher, student):
    return {mark.marker: mark.score for mark in teacher.answer(student).marks}


def rows(marker):
    return [["q1", 3, f"s{at}", f"Answer {at}", score] for at, score in enumerate(VOTES[marker])]


@pytest.mark.parametrize("way", ["one file", "signed files", "signed, one by one", "files", "one by one"])
def test_three_markers_imported_in_any_way_keep_three_votes(teacher, tmp_path, way):
    signed = {name: [[*row, name] for row in rows(name)] for name in VOTES}
    if way == "one file":
        files = [
            write(tmp_path / "all.csv", [*HEADER, "marker"], [row for own in signed.values() for row in own])
        ]
    elif way.startswith("signed"):
        files = [
            write(tmp_path / f"{at}.csv", [*HEADER, "marker"], own) for at, own in enumerate(signed.values())
        ]
    else:
        files = [write(tmp_path / f"{name}.csv", HEADER, rows(name)) for name in VOTES]
    for _ in range(2):
        for batch in zip(files) if way.endswith("one by one") else [files]:
            teacher.add_files(*batch)
        assert teacher.reopened().scores() == {"s0": 2, "s1": None}
        assert [list(given(teacher, one).values()) for one in ("s0", "s1")] == [[2, 2, 2], [1, 1, 3]]


@pytest.mark.parametrize("order", list(permutations([("Ann", 1), ("Bob", 2), (None, 0)])))
def test_the_lead_decides_whenever_she_marks_and_without_her_nothing_stands(teacher, order):
    teacher.add({"s1": "Wood"})
    for marker, score in order:
        give(teacher, marker, "s1", score)
    assert teacher.reopened().scores() == {"s1": 0} and not markers.conflicts(teacher.book)
    give(teacher, None, "s1", None)
    assert teacher.answer("s1").is_disputed and given(teacher, "s1") == {"Ann": 1, "Bob": 2}
    teacher.learn()
    assert teacher.session.groups_of(1).counts["review"] == 1
    give(teacher, "Ann", "s1", 2)
    assert (teacher.answer("s1").score, teacher.answer("s1").apart) == (2, False)


def test_a_colleagues_comment_goes_with_their_mark_and_never_replaces_the_leads(teacher):
    teacher.add({"s1": "Wood", "s2": "Tin"})
    teacher.mark("s2", 1, comment="Hers")
    for student in ("s1", "s2"):
        give(teacher, "Ann", student, 1, comment="Ann's")
    assert [one.comment for one in teacher.book.answers.values()] == ["Ann's", "Hers"]
    give(teacher, "Bob", "s1", 0, comment="Bob's")
    assert teacher.answer("s1").comment == ""
    markers.choose(teacher.book, teacher.seen("s1"), "Bob")
    assert (teacher.answer("s1").score, teacher.answer("s1").comment) == (0, "Bob's")
    assert {"Ann", "Bob"} < {line["who"] for line in students.history(teacher.book, teacher.answer("s1"))}


def test_the_lead_undoes_an_import_but_no_markers_mark(teacher, tmp_path):
    teacher.add_files(write(tmp_path / "a.csv", HEADER, rows("A. Ash")))
    teacher.add_files(write(tmp_path / "b.csv", HEADER, rows("B. Oak")))
    give(teacher, "Ann", "s1", 1)
    assert undoable(teacher.book, inherited=99) is None
    undo_import(teacher.book)
    assert given(teacher, "s1") == {"a.csv": 1, "Ann": 1} and teacher.scores() == {"s0": 2, "s1": 1}


def test_a_teacher_who_corrects_her_own_sheets_mark_sees_no_other_marker(teacher):
    teacher.add({"s1": "Wood"}, score=1)
    teacher.mark("s1", 2)
    assert (teacher.answer("s1").score, teacher.answer("s1").other_marks) == (2, None)


def test_a_mark_knows_the_edition_that_it_was_given_against(teacher):
    def outdated():
        return [teacher.book.is_outdated(one) for one in teacher.book.answers.values()]

    teacher.add({"s1": "Wood", "s2": "Tin"}, reference=None, score=[0, None])
    teacher.add({"s1": "Wood", "s2": "Tin"}, score=[0, None])  # It only supplies the missing reference.
    assert outdated() == [False, False]
    question = teacher.book.questions[1]
    edit_question(
        teacher.book, 1, question.version, text="Which is a metal?", references=["Tin"], max_score=2
    )
    teacher.mark("s2", 2)
    assert outdated() == [True, False]
    for _ in range(2):
        undo(teacher.book, undoable(teacher.book), "")
    assert outdated() == [False, False]
