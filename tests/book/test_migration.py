import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from markbook.book import students
from markbook.book.schema import TABLES, BookError
from markbook.book.store import Book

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
    assert [line[:4] for line in history if line[3] != "marks"] == [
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


# Each child dies at a later step than the one before: an SQL statement, or a call that touches a file.
KILLED = """
import itertools, os, shutil, signal, sqlite3, sys
from pathlib import Path
from markbook.book.migration import migrate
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
