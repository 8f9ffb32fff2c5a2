"""Reading a folder of books, and changes that reach all of them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import markbook
from markbook.book import details
from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.course import changes, snapshot
from markbook.course.folder import Course
from markbook.encoders.cache import cache_folder
from markbook.formats.responses import read_responses
from markbook.review.background import Background
from markbook.review.learner import Learner
from markbook.review.session import ReviewSession

NAMES = ["Ann Lee", "Bo Chen"]


def totals(course):
    return sorted(course.term().table().rows(), key=str)


def student(term, key):
    return term.students.filter(student_id=key)["student"][0]


def test_listing_changes_nothing_and_a_bad_book_hides_nothing(make_book, tmp_path, monkeypatch):
    quiz = make_book("quiz", student_id=["s1", "s2"], student_name=NAMES, score=[2, None], 班级="7A")
    for version in (1, 2):
        shutil.copy(Path(__file__).parents[1] / "book" / f"version-{version}.markbook", tmp_path)
    shutil.copy(quiz, tmp_path / "quiz (recovered).markbook")
    (tmp_path / "cut.markbook").write_bytes(quiz.read_bytes()[:5000])
    with closing(sqlite3.connect(shutil.copy(quiz, tmp_path / "newer.markbook"))) as database:
        database.execute("PRAGMA user_version = 99")
    with closing(sqlite3.connect(shutil.copy(quiz, tmp_path / "garbled.markbook"))) as database, database:
        database.execute("UPDATE actions SET time = 'x'")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    rows = {row.path.stem: row for row in Course(tmp_path).listing()}
    assert {name: row.error and row.error.code for name, row in rows.items()} == {
        **dict.fromkeys(["quiz", "quiz (recovered)", "version-1", "version-2"]),
        "cut": "book_damaged",
        "garbled": "book_damaged",
        "newer": "newer_book",
    }
    assert (rows["quiz"].classes, rows["quiz"].students, rows["quiz"].to_mark) == (["7A"], 2, 1)
    assert {name: row.copy_of for name, row in rows.items() if row.copy_of} == {"quiz (recovered)": quiz.name}
    assert sorted(Course(tmp_path).term().names) == ["quiz", "version-1", "version-2"]
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert not any("Ann" in path.read_text() for path in (cache_folder() / "courses").iterdir())

    with closing(Book(quiz)) as book:
        details.describe_test(book, name="Metals", date="2026-03-31")
    read, reading = [], snapshot.snapshot_of_file
    monkeypatch.setattr(snapshot, "snapshot_of_file", lambda path, **how: read.append(path) or reading(path))
    again = {row.path.stem: row for row in Course(tmp_path).listing()}
    assert (again["quiz"].name, again["quiz"].date) == ("Metals", "2026-03-31")
    assert sorted(path.stem for path in read) == ["cut", "garbled", "newer", "quiz"]


def test_a_closed_book_has_its_automatic_marks_until_they_are_stale(make_book, tmp_path):
    path = make_book("quiz", student_id=["s1", "s2", "s3"], answer=["Iron", "Wood", "Iron"])
    course, expected = Course(tmp_path), [("s1", 2.0), ("s2", 0.0), ("s3", 2.0)]
    assert totals(course) == [("s1", None), ("s2", None), ("s3", None)]
    before = path.read_bytes()
    assert markbook.results(path).table.rows() == expected
    assert path.read_bytes() == before
    with closing(Book(path)) as book:
        session = ReviewSession(book)
        session.adopt(Learner(book).suggest())
        Background(session).stop()
        details.describe_test(book, boundaries=[("Pass", 50)])
        assert not any(answer.marks for answer in book.answers.values())
    assert totals(course) == expected
    assert course.term().tests[0].students["grade"].to_list() == ["Pass", None, "Pass"]
    with closing(Book(path)) as book, book.changing("mark") as action:
        action.set(book.answers[1], score=1)
    assert totals(course) == [("s1", 1.0), ("s2", None), ("s3", None)]
    found = markbook.results(path).table
    exported = markbook.export(path, to="table").table
    assert found.rows() == exported["student_id", "mark"].rows()


def test_names_alone_join_nobody_until_the_teacher_says(make_book, tmp_path):
    make_book("a", student_name=NAMES, score=[2, 1])
    second = make_book("b", student_id=["s1", "s2"], student_name=["Lee, Ann", "Bo Chen"], score=[0, 2])
    course = Course(tmp_path)
    ann, bo = (one.students for one in course.term().likely_same())
    assert len(totals(course)) == 4
    changes.confirm_same(course, [ann])
    changes.confirm_different(course, bo)
    assert totals(Course(tmp_path)) == [("Bo Chen", 1.0, None), ("s1", 2.0, 0.0), ("s2", None, 2.0)]
    assert course.term().likely_same() == []
    changes.ask_again(course, bo)
    changes.separate(course, student(course.term(), "s1"), second)
    assert len(totals(course)) == 4
    assert [one.students for one in course.term().likely_same()] == [bo]


@pytest.mark.parametrize(
    "who",
    [
        {"student_id": ["row 2", "row 3"]},
        {"student_id": ["scan001", "scan002"], "scan": "script 1, question q1"},
        {"student_id": ["张三", "李四"]},
    ],
)
def test_an_id_that_was_made_up_joins_nobody(make_book, tmp_path, who):
    for name in "ab":
        make_book(name, **who, score=[2, 1])
    assert len(totals(course := Course(tmp_path))) == 4
    assert "test_twice" in [one.code for one in course.term().notices]


def test_classes_that_each_count_from_one_stay_apart_and_share_a_column(make_book, tmp_path):
    for name, names in (("7A", ["张三", "李四"]), ("7B", ["王芳", "赵敏"])):
        make_book(name, assessment="Quiz", student_id=[1, 2], student_name=names, score=[2, 1], 班级=name)
    make_book("later", student_id=["01", "02"], student_name=["王芳", "赵敏"], score=[0, 0])
    term = Course(tmp_path).term()
    assert term.names == ["Quiz", "later"]
    assert sorted(term.students["name", "class", "tests"].rows()) == sorted(
        [("张三", "7A", 1), ("李四", "7A", 1), ("王芳", "7B", 2), ("赵敏", "7B", 2)]
    )
    assert term.table()["student_id"].n_unique() == 4


def test_a_class_and_a_topic_that_she_gave_outlast_the_files(make_book, tmp_path):
    given = {"student_id": ["s1", "s2"], "score": [2, 1], "Class": "7A", "topic": "Metals"}
    path, course = make_book("quiz", **given), Course(tmp_path)
    assert course.term().topic_means["topic"].to_list() == ["Metals"]
    changes.set_classes(course, {student(course.term(), "s1"): "7B"})
    with course.editing(path) as book:
        details.set_topics(book, {1: "Elements"})
    make_book("quiz", **given | {"Class": "7C"})
    assert course.term().class_topics.rows() == [("7B", "Elements", 1, 100), ("7C", "Elements", 1, 50)]


def test_a_topic_comes_from_a_questions_table(tmp_path):
    answers = pl.DataFrame({"student_id": "s1", "question_id": ["q1", "q2"], "answer": "a", "score": [1, 0]})
    questions = pl.DataFrame({"question_id": ["q2", "q1"], "reference": "a", "知识点": ["力", "光"]})
    with closing(Book(tmp_path / "quiz.markbook", create=True)) as book:
        add_responses(book, read_responses(answers, questions))
    for result in (markbook.results(tmp_path), markbook.results(answers, questions=questions)):
        assert result.summary["students"][0]["topics"] == {"光": 100, "力": 0}


def test_deleting_reaches_open_books_and_copies_and_names_what_it_could_not(make_book, tmp_path):
    who = {"student_id": ["s1", "s2"], "student_name": ["Zelda Quill", "Bo Chen"], "score": [2, 1]}
    paths = [make_book(name, **who) for name in ("a", "b")]
    shutil.copy(paths[0], tmp_path / "a copy.markbook")
    make_book("named", student_name=who["student_name"], score=[2, 1])
    (tmp_path / "cut.markbook").write_bytes(b"cut")
    with closing(Book(paths[1])) as book:
        session = ReviewSession(book)
        course = Course(tmp_path, lambda: [session])
        changes.set_classes(course, {student(course.term(), "s1"): "Her own class"})
        reached = changes.delete_student(course, student(course.term(), "s1"))
        assert {answer.student for answer in book.answers.values()} == {"s2"}
    assert sorted(reached.books) == ["a copy.markbook", "a.markbook", "b.markbook"]
    assert [one.parameters["book"] for one in reached.missed] == ["cut.markbook", "named.markbook"]
    for name in reached.books:
        content = (tmp_path / name).read_bytes()
        assert b"Zelda" not in content
        assert b"Her own class" not in content


@pytest.mark.parametrize(
    "boundaries", [[("A", 101)], [("", 50)], [("A", 50), ("B", 50)], [("A", float("nan"))]]
)
def test_boundaries_that_cannot_be_used_are_refused(boundaries):
    with pytest.raises(markbook.InputError):
        details.checked_boundaries(boundaries)
