import shutil
import sqlite3
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pytest

import markbook
from markbook.book import schema as file
from markbook.book import students
from markbook.book.questions import removed_questions
from markbook.book.schema import BookError, Conflict
from markbook.book.store import Book
from markbook.book.undoing import undo_import
from markbook.encoders.cache import cache_files, cached
from markbook.judge import judge_of
from markbook.review.marking import give_mark

SAMPLE = Path(__file__).with_name("version-1.markbook")


def is_intact(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_book_of_version_1_still_opens(tmp_path):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    with closing(Book(path)) as book:
        assert [
            line["new"] for line in students.history(book, book.answers[2]) if line["field"] == "score"
        ] == [1, 0.5]
    result = markbook.export(path, to="table")
    assert result.table.select("student_id", "mark", "max_score", "status", "comment", "sampled").rows() == [
        ("s01", 3.0, 3.0, "auto", None, False),
        ("s02", 1.0, 3.0, "teacher", "再想想。", True),
        ("s03", 3.0, 3.0, "review", None, False),
    ]
    assert result.summary["changes_waiting"] == 1


def test_a_book_of_version_2_still_opens(tmp_path):
    path = Path(shutil.copy(SAMPLE.with_name("version-2.markbook"), tmp_path))
    with closing(Book(path)) as book:
        fields = [
            (one.student, one.score, one.source, one.marker, one.criteria, one.comment, one.in_bulk)
            for one in book.answers.values()
        ]
        assert fields == [
            ("s01", 2, "teacher", None, "1;2", "再想想。", False),
            ("s02", None, None, None, None, "", False),
            ("s03", 1, "platform", None, None, "", False),
            ("s04", 0, "teacher", None, None, "", True),
        ]
        assert book.answers[1].exported["mark"] == 2 and book.answers[3].aliases == [
            ["email", "c@example.org"]
        ]
        assert {name: one["score"] for name, one in book.answers[2].other_marks.items()} == {"A": 1, "B": 0}
        assert book.layout.questions[1].scheme == "Names iron (1)\nSays that it conducts (1)"
        assert (book.settings["trust"], len(book.settings["deleted"])) == ("estimate", 1)
        assert [one.facts["question_id"] for one in removed_questions(book)] == ["q2"]
        undo_import(book)
        assert book.answers[3].cells["email"] == "c@example.org"


def test_a_book_of_version_3_still_opens(tmp_path):
    """scripts/make_sample_book.py wrote it."""
    path = Path(shutil.copy(SAMPLE.with_name("version-3.markbook"), tmp_path))
    with closing(Book(path)) as book:
        assert [
            (one.student, one.score, one.source, [mark.marker for mark in one.marks], book.is_outdated(one))
            for one in book.answers.values()
        ] == [
            ("s01", 2, "teacher", [None, "Ann"], False),
            ("s02", None, None, ["Ann", "Bob"], False),
            ("s03", 1, "file", ["Ann", "Bob"], True),
            ("s03", 0, "platform", [None], True),
        ]
        assert (book.answers[1].comment, book.answers[4].cells["attempt"]) == ("很好。", "2")
        assert book.answers[3].exported["reason"].parameters == {"marker": "Ann"}


def test_a_change_is_recorded_with_who_when_and_the_model(teacher):
    teacher.add({"s01": "Wood"})
    teacher.learn()
    teacher.mark("s01", 1)
    line = students.history(teacher.reopened().book, teacher.answer("s01"))[-1]
    assert (line["field"], line["old"], line["new"], line["suggested"]) == ("score", None, 1, 0)
    assert line["who"] and line["time"].endswith("+00:00") and markbook.__version__ in line["model"]


def test_a_locked_book_refuses_clearly_and_then_recovers(teacher, monkeypatch):
    monkeypatch.setattr(file, "WAIT_FOR_LOCK", 10)
    teacher.add({"s01": "Wood"})
    with closing(sqlite3.connect(teacher.book.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        teacher.book.refresh()
        with pytest.raises(BookError, match="locked"):
            teacher.mark("s01", 1)
        with pytest.raises(BookError, match="locked"):
            Book(teacher.book.path)
    assert teacher.scores() == {"s01": None}
    teacher.mark("s01", 2)
    assert teacher.reopened().scores() == {"s01": 2}


def test_a_mark_that_a_reader_keeps_from_committing_is_not_kept_in_memory(teacher):
    teacher.add({"s01": "Wood"})
    teacher.book.database.execute("PRAGMA busy_timeout = 10")
    with closing(sqlite3.connect(teacher.book.path)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM answers").fetchall()
        with pytest.raises(BookError, match="locked"):
            teacher.mark("s01", 1)
    assert teacher.scores() == teacher.reopened().scores() == {"s01": None}


def test_a_full_disk_refuses_clearly_and_leaves_the_file_whole(teacher):
    teacher.add({"s01": "Wood", "s02": "Iron"})
    teacher.mark("s01", 1)
    teacher.book.database.execute("PRAGMA max_page_count = 1")  # SQLite takes this as "no more than now".
    with pytest.raises(BookError, match="disk is full"):
        teacher.mark("s02", 2, comment="x" * 5000)
    assert is_intact(teacher.book.path)
    assert teacher.scores() == teacher.reopened().scores() == {"s01": 1, "s02": None}


def test_two_processes_do_not_overwrite_each_other(teacher, second_teacher):
    teacher.add({"s01": "Wood"})
    second_teacher.book.refresh()
    seen = second_teacher.seen("s01")
    teacher.mark("s01", 1)
    with pytest.raises(Conflict):
        give_mark(second_teacher.book, seen, 2, second_teacher.session.suggestions)
    assert second_teacher.scores() == {"s01": 1}


def test_a_newer_a_damaged_and_a_foreign_file_are_refused_and_left_alone(tmp_path):
    newer = Path(shutil.copy(SAMPLE, tmp_path / "newer.markbook"))
    with closing(sqlite3.connect(newer)) as database:
        database.execute("PRAGMA user_version = 99")
    cut, foreign = tmp_path / "cut.markbook", tmp_path / "foreign.markbook"
    cut.write_bytes(SAMPLE.read_bytes()[:5000])
    foreign.write_text("question,answer\n")
    for path, words in ((newer, "newer Markbook"), (cut, "damaged"), (foreign, "not a mark book")):
        before = path.read_bytes()
        with pytest.raises(BookError, match=words):
            Book(path, create=True)
        assert path.read_bytes() == before


def test_a_deleted_student_leaves_no_trace_and_does_not_come_back(teacher):
    answers = {"kept-01": "Iron", "gone-02": "a telltale answer"}
    teacher.add(answers)
    teacher.mark("gone-02", 1, comment="a telltale comment")
    markbook.export(teacher.book.path, to="table")
    assert students.delete_student(teacher.book, "gone-02") == 1
    assert "Left out 1 answer" in " ".join(teacher.add(answers))
    assert list(teacher.scores()) == ["kept-01"]
    content = b"".join(path.read_bytes() for path in teacher.book.path.parent.iterdir())
    assert b"kept-01" in content and b"telltale" not in content and b"gone-02" not in content


def test_deleting_a_student_removes_the_judges_replies_to_all_that_they_wrote(teacher, judge_server):
    teacher.add({"kept": "Steel, I think", "gone": "a first try"})
    teacher.add({"gone": "a second try"})
    judge, question = judge_of(judge_server.url, "m"), teacher.book.layout.questions[1]
    asked = [(question, text) for text in ("Steel, I think", "a first try", "a second try")]
    assert all(judge.mark(asked, quiet=True).opinions)
    students.delete_student(teacher.book, "gone")
    assert list(map(bool, judge.mark(asked, send=False).opinions)) == [True, False, False]


def test_deleting_a_student_erases_the_feature_cache(teacher):
    cached("some-model", ["Wood"], lambda texts: [([0], np.ones((1, 4), np.float32))])
    assert cache_files()
    teacher.add({"kept": "Iron", "gone": "Wood"})
    students.delete_student(teacher.book, "gone")
    assert not cache_files()


def test_a_student_of_whom_only_one_hash_is_left_stays_deleted(teacher):
    trace = blake2b(b"00123", digest_size=8, person=b"deleted").hexdigest()
    teacher.book.configure(deleted=[{"keys": [trace]}])
    teacher.add({"501": "Iron", "502": "Wood"}, sis_id=["00123", None])
    assert list(teacher.scores()) == ["502"]
