"""One student is one person: namesakes, merging and separating."""

import pytest

from markbook import InputError
from markbook.api.review import change_book
from markbook.book import students
from markbook.book.doubts import Undecided
from markbook.book.undoing import undo_import
from markbook.review.export import totals
from markbook.review.marking import give_mark

from .downloads import CLASS, UMA, VIC, WES, moodle, sheet, sitting

RESIT = sitting("Uma Oake", start="9 May 2026 9:00 AM", address="u.oak@example.org")
ANOTHER_UMA = UMA._replace(
    start="9 May 2026 9:00 AM", answers=("There has been no rain", "It saves the wiring")
)


def mark(teacher, answers, score):
    give_mark(teacher.book, {one.id: one.version for one in answers}, score, teacher.session.suggestions)


def by_key(teacher):
    return dict(totals(teacher.session).select("student_id", "total").iter_rows())


@pytest.fixture
def files(teacher, tmp_path):
    """Uma's resit came under another name and address, and is listed first."""
    files = moodle(tmp_path, [RESIT, UMA, VIC])
    teacher.add_files(*files)
    mark(teacher, teacher.answers("Uma Oake"), 3)
    teacher.mark_the_rest(1)
    return files


def test_merged_students_are_one_with_two_attempts_in_order_of_time_until_it_is_undone(teacher, files):
    before = teacher.contents()
    students.merge_students(teacher.book, RESIT.email, UMA.email)
    assert [(one.cells["attempt"], one.score) for one in teacher.reopened().answers("Uma Oak")] == [
        *[("1", 1)] * 2,
        *[("2", 3)] * 2,
    ]
    assert teacher.totals(attempt="best") == {"Uma Oak": 6, "Vic Elm": 2}
    assert teacher.totals(attempt="first") == {"Uma Oak": 2, "Vic Elm": 2}
    undo_import(teacher.book)
    assert teacher.contents() == before


def test_a_later_download_neither_doubles_a_merged_student_nor_parts_them(teacher, files, tmp_path):
    students.merge_students(teacher.book, RESIT.email, UMA.email)
    assert teacher.add_files(*files) == ["The book already had 6 answers."]
    third = RESIT._replace(start="12 May 2026 9:00 AM", answers=("A third try at this", "And at this one"))
    teacher.add_files(*moodle(tmp_path, [RESIT, UMA, VIC, third]))
    assert [one.cells["attempt"] for one in teacher.answers("Uma Oak")] == list("112233")
    assert list(students.students(teacher.book)) == [UMA.email, VIC.email]


def test_a_merge_is_taken_back_by_separating_though_files_have_been_added_since(teacher, files, tmp_path):
    students.merge_students(teacher.book, RESIT.email, UMA.email)
    teacher.add_files(*moodle(tmp_path, [WES]))
    students.separate_student(teacher.book, UMA.email, 1)
    assert by_key(teacher) == {RESIT.email: 6, UMA.email: 2, VIC.email: 2, WES.email: None}


def test_deleting_a_merged_student_deletes_them_under_both_names_for_good(teacher, files):
    students.merge_students(teacher.book, RESIT.email, UMA.email)
    assert students.delete_student(teacher.book, UMA.email) == 4
    teacher.add_files(*files)
    assert by_key(teacher) == {VIC.email: 2} and b"Uma" not in teacher.book.path.read_bytes()


def test_two_halves_of_one_paper_are_one_attempt(teacher):
    teacher.add({"s1": "Iron", "s01x": "Tin"}, question_id=["q1", "q2"], question=None, score=[2, 1])
    students.merge_students(teacher.book, "s01x", "s1")
    assert by_key(teacher) == {"s1": 3}


@pytest.mark.parametrize("deleted", ["Uma Oak (separated)", UMA.email])
def test_two_students_at_one_account_are_separated_and_stay_so(teacher, tmp_path, deleted):
    files = moodle(tmp_path, [UMA, ANOTHER_UMA])
    teacher.add_files(*files)
    mark(teacher, teacher.answers("Uma Oak")[2:], 3)
    teacher.mark_the_rest(1)
    students.separate_student(teacher.book, UMA.email, 2)
    teacher.add_files(*files)
    expected = {UMA.email: 2, "Uma Oak (separated)": 6}
    assert by_key(teacher) == expected
    assert not any("email" in one.cells for one in students.answers_of(teacher.book, "Uma Oak (separated)"))
    students.delete_student(teacher.book, deleted)
    teacher.add_files(*files)
    del expected[deleted]
    assert by_key(teacher) == expected and len(teacher.book.answers) == 2


def test_the_command_line_names_students_and_lists_their_sittings(teacher, files):
    book = [teacher.book.path]
    assert change_book(book, merge_student=("Uma Oake", "Uma Oak")).code == "students_merged"
    with pytest.raises(InputError, match=r"1\. Uma Oake.*2\. Uma Oak "):
        change_book(book, separate_student=("Uma Oak", 0))
    with pytest.raises(InputError, match="only one attempt"):
        change_book(book, separate_student=("Vic Elm", 1))
    assert change_book(book, separate_student=("Uma Oak", 1)).code == "student_separated"
    assert change_book(book, undo=True) == "Undid the separation of a student."
    assert len(students.students(teacher.reopened().book)) == 2


@pytest.mark.parametrize("answers", [("No rain has fallen",), ("No rain has fallen", "B")])
def test_a_late_namesake_does_not_replace_an_answer_unasked(teacher, tmp_path, answers):
    headers = ("Q1 /3", "Q2 /1")[: len(answers)]
    rows = [one._replace(answers=(one.answers[0], "B")[: len(answers)]) for one in CLASS]
    teacher.add_files(sheet(tmp_path / "a.csv", rows, headers))
    late = sheet(tmp_path / "a.csv", [VIC._replace(answers=answers)], headers)
    with pytest.raises(Undecided, match="Their answers differ"):
        teacher.add_files(late)
    teacher.add_files(late, student="new")
    assert len(students.students(teacher.book)) == 4


def test_a_name_alone_does_not_give_a_student_anothers_address_or_attempt(teacher, tmp_path):
    teacher.add_files(sheet(tmp_path / "a.csv", CLASS))
    with pytest.raises(Undecided, match="same name"):
        teacher.add_files(*moodle(tmp_path, [ANOTHER_UMA], ()))


def test_an_empty_row_is_an_absence_until_the_work_comes_in(teacher, tmp_path):
    said = teacher.add_files(sheet(tmp_path / "a.csv", [UMA, VIC._replace(answers=("", "")), WES]))
    assert said[0] == "Added 4 answers." and len(teacher.book.layout.written) == 4
    mark(teacher, teacher.answers("Uma Oak") + teacher.answers("Wes Ash"), 1)
    assert teacher.totals().get("Vic Elm") is None
    assert teacher.add_files(sheet(tmp_path / "a.csv", CLASS))[0] == "Added 2 answers."
    assert len(teacher.book.layout.written) == len(teacher.book.answers) == 6
