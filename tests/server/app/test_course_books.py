"""A course's books while the app runs: starting, opening and leaving them, and one app for each folder."""

import stat
import threading
from contextlib import closing

import pytest

from markbook.api.review import open_book
from markbook.book.details import details_of
from markbook.book.store import Book
from markbook.course.bank_drafts import drafting
from markbook.errors import InputError
from markbook.server.app import course_state
from markbook.server.app.course_state import CourseState
from markbook.server.preferences import own_folder, usual_folder
from markbook.server.running import Claim

from .pages import SMALL_MODEL, write_class

JUDGE = "https://judge.invalid/v1"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.setattr(course_state, "_TIME_TO_RELOAD", -1)
    monkeypatch.setenv("MARKBOOK_DATA", str(tmp_path / "data"))
    (tmp_path / "course").mkdir()
    with closing(CourseState(tmp_path / "course")) as state:
        yield state


def marked_book(here, name, **settings):
    questions = {name: ({"reference": "less dense", "max_score": 2}, [("lighter", 2), ("cold", 0)])}
    file = write_class(here.folder.parent / f"{name}.csv", questions)
    with closing(open_book([file], here.folder / f"{name}.markbook", model=str(SMALL_MODEL))[0]) as book:
        book.configure(**settings)
    return book.path


def test_a_new_test_takes_the_settings_and_earlier_books_but_no_consent(here):
    consent = {"judge_agreed": JUDGE, "judge_feedback": True}
    first = marked_book(here, "first", trust="none", max_error=0.02, judge=JUDGE, judge_model="m", **consent)
    (here.folder / "damaged.markbook").write_text("not a book")
    with closing(Book(here.start_test("Second"))) as book:
        taken = [book.settings[name] for name in ("trust", "max_error", "judge", "earlier", *consent)]
    assert taken == ["none", 0.02, JUDGE, [str(first)], None, False]


def test_any_name_makes_a_file_of_its_own_in_the_folder(here):
    names = ["../up", "Quiz", "Quiz", "con", "...", "第一单元/测验"]
    paths = [here.start_test(name) for name in names]
    assert sorted(paths) == sorted(here.folder.iterdir())
    for path, name in zip(paths, names, strict=True):
        with closing(Book(path, read_only=True)) as book:
            assert details_of(book).of_test("")["name"] == name
    for name in (" ", "x" * 500):
        with pytest.raises(InputError, match="name"):
            here.start_test(name)
    assert len(list(here.folder.iterdir())) == len(names)


def test_a_book_is_closed_with_its_threads_once_it_is_left_and_not_in_use(here):
    path, before = marked_book(here, "first"), set(threading.enumerate())
    assert here.opened(path).background.wait(60)
    threads = [one for one in set(threading.enumerate()) - before if one.name in ("learner", "reader")]
    here.tidy()
    here.leave(path)
    with here.in_use():
        here.tidy()
    assert list(here.open_books()) == [path]
    here.tidy()
    for thread in threads:
        thread.join(60)
    assert not here.open_books() and [thread.is_alive() for thread in threads] == [False, False]


def test_a_book_deleted_after_she_left_it_stays_deleted(here):
    address = here.address_of(path := here.start_test("Quiz"))
    here.opened(path)
    here.leave(path)
    path.unlink()
    assert here.course.listing() == []
    here.tidy()
    assert not list(here.folder.iterdir())
    assert here.start_test("Quiz") == path and here.address_of(path) != address


def test_earlier_books_are_followed_when_the_folder_moves_and_forgotten_when_deleted(here):
    marked_book(here, "first"), marked_book(here, "second")
    here.start_test("third")
    with closing(CourseState(here.folder.rename(here.folder.with_name("moved")))) as moved:
        first, second, third = (moved.folder / f"{name}.markbook" for name in ("first", "second", "third"))
        assert sorted(moved.opened(third).book.settings["earlier"]) == [str(first), str(second)]
        moved.close()
        first.unlink()
        assert moved.opened(third).book.settings["earlier"] == [str(second)]


def test_an_earlier_book_is_followed_under_another_name_even_if_a_new_one_takes_its_own(here):
    marked_book(here, "first")
    second = here.start_test("second")
    renamed = second.with_stem("first").rename(second.with_stem("renamed"))
    marked_book(here, "first")
    settings = here.opened(second).book.settings
    assert settings["earlier"] == [str(renamed)]
    assert (
        settings["earlier_known"][str(renamed)][1] == "first.markbook"
    )  # What she said of its questions holds.


def test_an_assembled_test_learns_from_those_that_were_marked_meanwhile(here):
    with drafting(here.course, later := here.start_test("later")) as plan:
        plan.put([{"question": "Why does ice float?"}])
    marked_book(here, "first")
    assert here.opened(later).book.settings["earlier"] == [str(later.with_stem("first"))]


def test_a_second_app_is_given_the_firsts_address_and_never_a_stale_one(here, tmp_path):
    first, second = Claim(here.folder), Claim(here.folder / ".." / "course")
    assert first.take() is None
    first.publish("first's address")
    (record,) = own_folder().glob("running-*.txt")
    assert stat.S_IMODE(record.stat().st_mode) == 0o600
    assert (second.take(), usual_folder()) == ("first's address", here.folder)
    assert Claim(tmp_path / "another").take() is None
    first.release()
    record.write_text("left by a crash")
    assert second.take() is None and not record.exists()
