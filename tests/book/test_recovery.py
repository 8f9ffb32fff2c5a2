"""An open book that another program overwrites, replaces or moves."""

import shutil
from contextlib import closing

import pytest

from markbook.book import students
from markbook.book.schema import Overwritten
from markbook.book.store import Book

from .conftest import Teacher


def in_place(path, content):
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()


def by_renaming(path, content):
    path.with_name("arriving").write_bytes(content)
    path.with_name("arriving").replace(path)


def recovered(teacher):
    return closing(Book(teacher.book.path.with_name("class (recovered).markbook")))


@pytest.fixture
def older(teacher):
    teacher.add({"s1": "Wood", "s2": "Tin", "s3": "Iron"})
    return teacher.book.path.read_bytes()


@pytest.mark.parametrize("overwrite", [in_place, by_renaming])
@pytest.mark.parametrize("marks_elsewhere", [0, 2, 3])  # With two, SQLite's own count of changes is the same.
def test_no_mark_is_lost_or_called_saved_once_another_copy_is_in_place(
    teacher, older, tmp_path, overwrite, marks_elsewhere
):
    (tmp_path / "home.markbook").write_bytes(older)
    with closing((elsewhere := Teacher(tmp_path / "home.markbook")).book):
        for score in range(marks_elsewhere):
            elsewhere.mark("s3", score)
    teacher.mark("s1", 0, comment="No.")
    teacher.mark("s2", 2)
    overwrite(teacher.book.path, theirs := elsewhere.book.path.read_bytes())
    for _ in range(2):
        with pytest.raises(Overwritten, match=r"class \(recovered\)\.markbook"):
            teacher.mark("s3", 1)
    assert teacher.scores() == {"s1": 0, "s2": 2, "s3": None} and teacher.book.path.read_bytes() == theirs
    with recovered(teacher) as book:
        assert book.answers == teacher.book.answers and book.path.stat().st_mode & 0o077 == 0
        assert [line["new"] for line in students.history(book, book.answers[1])] == [None, "No.", 0]


@pytest.mark.parametrize("lose", [lambda path: path.unlink(), lambda path: in_place(path, b"half a file")])
@pytest.mark.parametrize("notice", [Book.refresh, Book.close])
def test_a_loss_after_her_last_mark_is_noticed_too(teacher, older, lose, notice):
    teacher.mark("s1", 1)
    lose(teacher.book.path)
    notice(teacher.book)
    assert teacher.book.stopped.message.code == "book_overwritten"
    with recovered(teacher) as book:
        assert book.answers[1].score == 1


@pytest.mark.parametrize("overwrite", [in_place, by_renaming])
def test_a_copy_that_has_all_her_marks_is_taken_up(teacher, older, tmp_path, overwrite):
    teacher.mark("s1", 1)
    with closing((elsewhere := Teacher(shutil.copy(teacher.book.path, tmp_path / "home.markbook"))).book):
        elsewhere.mark("s2", 2)
    overwrite(teacher.book.path, elsewhere.book.path.read_bytes())
    teacher.mark("s3", 0)
    assert teacher.reopened().scores() == {"s1": 1, "s2": 2, "s3": 0}


def test_a_deleted_student_is_not_recovered(teacher, older):
    students.delete_student(teacher.book, "s2")
    in_place(teacher.book.path, older)
    teacher.book.refresh()
    with recovered(teacher) as book:
        assert len(book.answers) == 2 and b"Tin" not in book.path.read_bytes()
