import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from markbook.book import schema, students
from markbook.book.identity import key_trace
from markbook.book.marks import undo, undoable
from markbook.book.schema import TABLES, BookError
from markbook.book.store import Book
from markbook.book.undoing import undo_import

from .conftest import Teacher

SAMPLE = Path(__file__).with_name("version-1.markbook")


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(SAMPLE, tmp_path / "old.markbook"))


def rows(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


def contents(path):
    with closing(Book(path)) as book:
        return book.questions, book.answers, book.settings, book.query("SELECT * FROM changes")


def test_an_old_book_opens_whole_on_the_bound_and_its_copy_is_kept(old):
    _, answers, settings, history = contents(old)
    assert settings["trust"] == "bound"
    assert [line[:4] for line in history if line[3] != "marks" and line[:4] != (1, None, 1, "added")] == [
        line[:4] for line in rows(SAMPLE, "SELECT * FROM changes")
    ]
    assert [(one.score, one.source) for one in answers.values()] == [
        (None, None),
        (0.5, "teacher"),
        (None, None),
    ]
    assert rows(old, "PRAGMA user_version") == [(3,)]
    copy = old.with_name("old.markbook.format-1")
    assert copy.read_bytes() == SAMPLE.read_bytes() and copy.stat().st_mode == old.stat().st_mode


def test_a_migrated_book_has_the_tables_of_a_new_one(old, teacher):
    contents(old)
    for table in TABLES:
        query = f"PRAGMA table_info({table})"
        assert rows(old, query) == rows(teacher.book.path, query)


def test_a_book_that_is_only_read_is_left_as_it_is(old):
    with closing(Book(old, read_only=True)) as book:
        assert book.answers[2].source == "teacher"
        with pytest.raises(BookError, match="read-only"):
            book.configure(trust="none")
    assert list(old.parent.iterdir()) == [old] and old.read_bytes() == SAMPLE.read_bytes()


def test_another_file_of_the_copys_name_is_not_overwritten(old):
    other = old.with_name("old.markbook.format-1")
    other.write_text("mine")
    assert contents(old)[2]["old_copies"] == ["old.markbook.format-1-2"] and other.read_text() == "mine"


def test_a_users_column_gains_no_meaning_by_migration(old):
    with closing(sqlite3.connect(old)) as database, database:
        database.execute("UPDATE answers SET cells = json_set(cells, '$.adjustment', 'extra time')")
        database.execute("UPDATE settings SET value = json_insert(value, '$[#]', 'adjustment')")
    cells = contents(old)[1][1].cells
    assert cells["your_adjustment"] == "extra time" and "adjustment" not in cells


def test_deleting_a_student_reaches_the_copy_even_if_the_book_was_renamed(old):
    contents(old)
    with closing(Book(old.rename(old.with_name("renamed.markbook")))) as book:
        students.delete_student(book, "s02")
    content = b"".join(path.read_bytes() for path in old.parent.iterdir())
    assert b"s02" not in content and "再想想".encode() not in content
    assert rows(f"{old}.format-1", "SELECT student FROM answers") == [("s01",), ("s03",)]


@pytest.fixture
def second(tmp_path):
    return Path(shutil.copy(SAMPLE.with_name("version-2.markbook"), tmp_path / "old.markbook"))


def change(path, *statements):
    with closing(sqlite3.connect(path)) as database, database:
        for statement in statements:
            database.execute(statement)


def test_what_was_done_in_an_old_format_is_the_leads_and_can_still_be_undone(old):
    with closing(Book(old)) as book:
        assert book.query("SELECT DISTINCT marker FROM actions") == [(None,)]
        undo(book, undoable(book, inherited=99), "", inherited=99)
        assert [(mark.score, mark.source) for mark in book.answers[2].marks] == [(1, "teacher")]
        assert not any(map(book.is_outdated, book.answers.values()))


def test_format_2s_imports_are_undone_down_to_one_markers_mark_and_no_id_is_used_again(second):
    with closing(Book(second)) as book:
        assert book.query("SELECT seq FROM sqlite_sequence WHERE name = 'answers'") == [(6,)]
        for _ in range(3):
            undo_import(book)
        assert (book.answers[2].score, book.answers[2].marker, book.answers[2].apart) == (1, "A", False)
        assert book.answers[1].score == 2


def test_a_score_imported_in_format_1_is_the_files_and_comes_back_when_hers_is_undone(old):
    change(old, "UPDATE changes SET old = '2' WHERE action = 3 AND field = 'score'")
    with closing(Book(old)) as book:
        sources = [
            line["source"] for line in students.history(book, book.answers[2]) if line["field"] != "exported"
        ]
        assert (sources[0], sources[-1]) == ("file", "teacher")


def test_ticks_that_no_longer_come_to_her_score_leave_it_as_a_plain_total(second):
    change(second, "UPDATE answers SET criteria = '1;3' WHERE id = 1")
    answer = contents(second)[1][1]
    assert (answer.score, answer.criteria) == (2, None)


def test_format_1s_import_is_undone_with_its_question_and_its_deleted_student_stays_deleted(old):
    change(old, f"""INSERT INTO settings VALUES ('deleted', '["{key_trace("s09")}"]')""")
    teacher = Teacher(old)
    with closing(teacher.book) as book:
        undo_import(book, decide={"marks": "discard"})
        assert book.questions == book.answers == {}
        teacher.add({"s08": "Iron", "s09": "Wood"})
        assert list(teacher.scores()) == ["s08"]


QUOTING = "Meets: iron. Nearest answer that you marked: “Wood (I think)” (0.5)."


def test_no_old_reason_quotes_a_classmate(old):
    change(
        old,
        f"UPDATE answers SET exported = json_set(exported, '$.reason', '{QUOTING}') WHERE id = 1",
        f"UPDATE changes SET new = json_set(new, '$.reason', '{QUOTING}') WHERE field = 'exported' AND answer = 1",
    )
    with closing(Book(old)) as book:
        reason = book.answers[1].exported["reason"]
        assert (reason.code, reason) == (
            "as_exported",
            "Meets: iron. The nearest answer that you marked got 0.5.",
        )
        assert b"I think" not in old.read_bytes()
        students.delete_student(book, "s02")
    assert b"I think" not in Path(f"{old}.format-1").read_bytes()


@pytest.mark.parametrize("locked", ["old.markbook", "old.markbook.format-2"])
def test_a_refused_deletion_changes_neither_the_book_nor_its_copy(second, monkeypatch, locked):
    monkeypatch.setattr(schema, "WAIT_FOR_LOCK", 10)
    with closing(Book(second)) as book, closing(sqlite3.connect(second.with_name(locked))) as reader:
        before = {path: path.read_bytes() for path in second.parent.iterdir()}
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM answers").fetchall()
        with pytest.raises(BookError, match="locked"):
            students.delete_student(book, "s02")
        reader.rollback()
        assert {path: path.read_bytes() for path in second.parent.iterdir()} == before
        students.delete_student(book, "s02")
    assert not any(b"b@example.org" in path.read_bytes() for path in second.parent.iterdir())


# Each child dies at a later step than the one before: an SQL statement, or a call that touches a file.
KILLED = """
import itertools, os, shutil, signal, sqlite3, sys
from pathlib import Path
from markbook.book.migration import migrate
from markbook.book.identity import key_trace
from markbook.book.marks import undo, undoable
from markbook.book.schema import connect

for last in itertools.count():
    path = Path(sys.argv[2], str(last), "old.markbook")
    path.parent.mkdir()
    shutil.copy(sys.argv[1], path)
    if not os.fork():
        steps = itertools.count()
        step = lambda *_: next(steps) == last and os.kill(os.getpid(), signal.SIGKILL)
        database = connect(path)
        database.execute("PRAGMA cache_size = 1")  # So that pages reach the file before the commit.
        database.set_trace_callback(step)
        sys.addaudithook(lambda event, _: event in ("open", "os.rename") and step())
        migrate(database, path)
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It kills forked processes.")
def test_a_kill_at_any_step_of_the_migration_loses_nothing(old, tmp_path):
    expected, folder = contents(old), tmp_path / "killed"
    folder.mkdir()
    subprocess.run([sys.executable, "-W", "ignore", "-c", KILLED, SAMPLE, folder], check=True)
    books = list(folder.glob("*/old.markbook"))
    assert len(books) > 20 and any(folder.glob("*/*-journal")) and any(folder.glob("*/.*.partial"))
    for path in books:
        assert contents(path) == expected
        assert sorted(os.listdir(path.parent)) == ["old.markbook", "old.markbook.format-1"]
        assert Path(f"{path}.format-1").read_bytes() == SAMPLE.read_bytes()


def test_a_commit_is_synced_in_full(teacher):
    assert teacher.book.query("PRAGMA synchronous") == [(3,)]
    assert teacher.book.query("PRAGMA fullfsync") == [(1,)]
