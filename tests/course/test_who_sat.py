"""Namesakes in one sheet, who is called absent, and what a deletion says that it missed."""

import shutil
from contextlib import closing

import polars as pl
import pytest

import markbook
from markbook.api.review import add_files
from markbook.book.store import Book
from markbook.course import changes, pages
from markbook.course.folder import Course
from markbook.review.scripts.owners import add_to_class_list

HEADER = "name,class,question_id,max_score,answer,score\n"
SAMS = {"Ann": 2, "Sam (row 3)": 3, "Sam (row 4)": 0}


def add(folder, rows):
    (sheet := folder / "sheet.csv").write_text(HEADER + "\n".join(rows.split()))
    with closing(Book(folder / "quiz.markbook", create=True)) as book:
        return [one.code for one in add_files(book, [sheet])[0].table.warnings]


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ("Ann,A,1,2,a,1 Sam,A,1,2,b,1 Sam,B,1,2,c,0 Sam,B,2,2,d,0 Sam,A,2,2,e,2 Ann,A,2,2,f,1", SAMS),
        ("Sam,A,1,2,b,1 Sam,A,2,2,e,2 Sam,A,1,2,c,0 Sam,A,2,2,d,0", {"Sam (row 2)": 3, "Sam (row 4)": 0}),
    ],
)
def test_namesakes_are_told_apart_by_class_or_by_adjacent_rows(tmp_path, rows, totals):
    assert add(tmp_path, rows) == add(tmp_path, rows) == ["namesakes"]
    for source in (tmp_path, tmp_path / "sheet.csv"):
        assert dict(markbook.results(source).table.rows()) == totals


def test_namesakes_whose_answers_cannot_be_paired_are_not_guessed(tmp_path):
    assert add(tmp_path, "Sam,A,1,2,b,1 Sam,A,1,2,c,0 Sam,A,2,2,d,0 Sam,A,2,2,e,2") == ["namesakes_mixed"]
    assert markbook.results(tmp_path).table.is_empty()


def absent(term):
    return {test.name: [row["name"] for row in rows] for test, rows in pages._absent(term).items()}


def test_only_those_whose_class_sat_a_test_are_absent(make_book, tmp_path):
    """a4 misses the second test. a3 sits it and moves to B, and then a test is set to A alone."""
    ids = [f"{group}{at}" for group in "ab" for at in range(5)]
    make_book("1", student_id=ids, score=1, **{"class": [*"AAAAABBBBB"]})
    make_book("2", student_id=ids[:4], score=1)
    make_book("3", student_id=ids, score=1, **{"class": [*"AAABABBBBB"]})
    make_book("4", student_id=["a0", "a1", "a2", "a4"], score=1)
    make_book("5", student_id=ids[5:], score=1)
    assert absent(Course(tmp_path).term()) == {"1": [], "2": ["a4"], "3": [], "4": [], "5": []}


def test_two_classes_that_have_no_names_did_not_miss_each_others_tests(make_book, tmp_path):
    make_book("1", student_id=["a1", "a2"], score=1)
    make_book("2", student_id=["b1", "b2"], score=1)
    assert absent(Course(tmp_path).term()) == {"1": [], "2": []}


@pytest.mark.parametrize(("other", "is_named"), [("s2", True), ("Script 2", False)])
def test_the_class_list_shows_an_absence_once_every_script_has_its_student(
    make_book, tmp_path, other, is_named
):
    with closing(Book(make_book("quiz", student_id=["s1", other], score=1))) as book:
        add_to_class_list(book, {"s1": "Ann", "s2": "Bo", "s3": "Cy Dunn"})
    assert ("in this test: Cy Dunn." in pages.results_report(Course(tmp_path).term())) == is_named


def test_a_change_of_class_leaves_the_means_of_earlier_tests(make_book, tmp_path):
    make_book("1", student_id=["s1", "s2", "s3"], score=[2, 0, 1], **{"class": [*"AAB"]})
    make_book("2", student_id=["s1", "s2", "s3"], score=[2, 0, 1], **{"class": [*"BAB"]})
    means = {(group, test): mean for group, test, _, mean in Course(tmp_path).term().class_tests.rows()}
    assert means == {("A", "1"): 50, ("B", "1"): 50, ("A", "2"): 0, ("B", "2"): 75}


def test_one_test_keeps_the_classes_that_another_gave(make_book, tmp_path):
    make_book("1", student_id=["s1", "s2"], score=1, **{"class": ["A", "B"]})
    make_book("2", student_id=["s1", "s2"], score=2)
    term = Course(tmp_path).term()
    [test] = term.part(term.tests[1:]).tests
    assert test.students["class", "total"].equals(pl.DataFrame({"class": ["A", "B"], "total": 2.0}))


def test_tests_of_one_day_are_in_the_order_begun(make_book, tmp_path):
    for name, hour in (("Waves", 1), ("Atoms", 2)):
        with closing(Book(make_book(name, student_id=["s1"], score=1))) as book:
            book.database.execute("UPDATE actions SET time = ?", (f"2026-03-01T12:0{hour}:00+00:00",))
    assert Course(tmp_path).term().names == ["Waves", "Atoms"]


def test_a_deletion_names_a_backup_whose_book_is_gone(make_book, tmp_path):
    shutil.copy(make_book("quiz", student_id=["s1", "s2"], score=1), tmp_path / "old.markbook.format-2")
    course = Course(tmp_path)
    reached = changes.delete_student(course, course.term().students["student"][0])
    assert [one.parameters for one in reached.missed] == [{"file": "old.markbook.format-2"}]
