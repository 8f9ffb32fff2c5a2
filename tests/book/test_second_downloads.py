"""A marked book meets a slightly different file."""

import polars as pl
import pytest

from markbook import InputError
from markbook.book import markers, students
from markbook.book.doubts import Undecided
from markbook.book.imports import add_responses, run_import
from markbook.book.incoming import read_files
from markbook.book.marks import edit_question
from markbook.review.export import later_changes, marks_table
from markbook.review.marking import give_mark

from .downloads import CLASS, QUESTIONS, UMA, VIC, WES, XIA, canvas, moodle, sheet, sitting, write

MARKED = {"Uma Oak": 4, "Vic Elm": 4, "Wes Ash": 4}


@pytest.fixture
def marked(teacher, tmp_path):
    teacher.add_files(*moodle(tmp_path, CLASS))
    teacher.mark_the_rest(2)
    return teacher


def delete(teacher, name):
    students.delete_student(teacher.book, teacher.answers(name)[0].student)


def test_a_late_student_without_an_sis_id_doubles_nobody_and_brings_nobody_back(teacher, tmp_path):
    teacher.add_files(canvas(tmp_path / "Report.csv", CLASS))
    teacher.mark_the_rest(2)
    delete(teacher, "Vic Elm")
    said = teacher.add_files(canvas(tmp_path / "Report (1).csv", [*CLASS, XIA], without_sis=[XIA]))
    assert teacher.totals() == {"Uma Oak": 4, "Wes Ash": 4, "Xia Fir": None}
    assert "Added 2 answers." in said and len(teacher.book.questions) == 2
    assert teacher.answers("Uma Oak")[0].cells["sis_id"] == "00185"


@pytest.mark.parametrize("questions", [("Why do cut flowers droop?", QUESTIONS[1]), ()])
def test_a_reworded_or_unworded_download_has_the_same_questions(marked, tmp_path, questions):
    marked.add_files(*moodle(tmp_path, [XIA, *CLASS], questions))
    assert marked.totals() == MARKED | {"Xia Fir": None}
    assert tuple(one.text for one in marked.book.layout.questions.values()) == (questions or QUESTIONS)


def test_wording_can_come_after_a_download_without_it(teacher, tmp_path):
    teacher.add_files(*moodle(tmp_path, CLASS, ()))
    teacher.add_files(*moodle(tmp_path, [XIA]))
    assert tuple(one.text for one in teacher.book.layout.questions.values()) == QUESTIONS


def test_edited_headers_and_moved_columns_are_the_same_questions(teacher, tmp_path):
    teacher.add_files(sheet(tmp_path / "class.csv", CLASS, [f"{text} (3 marks)" for text in QUESTIONS]))
    teacher.mark_the_rest(2)
    swapped = [one._replace(answers=one.answers[::-1]) for one in (*CLASS, XIA)]
    teacher.add_files(sheet(tmp_path / "class.csv", swapped, ["Fuses (3 marks)", "Wilting (3 marks)"]))
    assert teacher.totals() == MARKED | {"Xia Fir": None}
    assert [one.cells["answer"] for one in teacher.answers("Xia Fir")] == list(XIA.answers)


def test_a_rewording_that_no_answer_bears_out_is_asked_about(marked, tmp_path):
    files = moodle(tmp_path, [XIA], ("Why do leaves droop?", QUESTIONS[1]))
    with pytest.raises(Undecided, match="--decide question=same"):
        marked.add_files(*files)
    marked.add_files(*files, question="same")
    assert len(marked.book.questions) == 2


@pytest.mark.parametrize(("day", "order"), [(9, [2, 2, None, None]), (1, [None, None, 2, 2])])
def test_another_attempt_alone_in_a_download_is_added_in_its_place(marked, tmp_path, day, order):
    resit = VIC._replace(
        answers=("Osmosis draws the water out", VIC.answers[1]), start=f"{day} May 2026 9:00 AM"
    )
    for _ in range(2):
        marked.add_files(*moodle(tmp_path, [resit]))
        assert [one.score for one in marked.answers("Vic Elm")] == order
        assert [one.cells["attempt"] for one in marked.answers("Vic Elm")] == ["1", "1", "2", "2"]
    assert marked.add_files(*moodle(tmp_path, [*CLASS, resit])) == ["The book already had 8 answers."]


def test_a_download_in_another_time_zone_adds_no_attempt(marked, tmp_path):
    marked.add_files(
        *moodle(tmp_path, [one._replace(start=one.start.replace("10:", "11:")) for one in CLASS])
    )
    assert marked.totals() == MARKED and len(marked.book.answers) == 6


def test_a_new_address_is_the_same_student_whether_deleted_or_not(marked, tmp_path):
    delete(marked, "Vic Elm")
    marked.add_files(*moodle(tmp_path, [one._replace(address=f"new.{one.email}") for one in CLASS]))
    marked.add_files(*moodle(tmp_path, CLASS))  # The older download brings no old address back.
    upload = marked.export("moodle").table
    assert upload.drop("Name").rows() == [("new.uma@example.org", 4), ("new.wes@example.org", 4)]


def test_a_name_alone_under_another_address_is_asked_about(marked, tmp_path):
    other = UMA._replace(
        answers=("They are thirsty", "It blows"), start="9 May 2026 9:07 AM", address="u2@example.org"
    )
    with pytest.raises(Undecided, match=r"u2@example\.org.*--decide student=new"):
        marked.add_files(*moodle(tmp_path, [other]))
    marked.add_files(*moodle(tmp_path, [other]), student="new")
    assert len(students.students(marked.book)) == 4
    assert marked.add_files(*moodle(tmp_path, [other, UMA])) == ["The book already had 4 answers."]


def test_rows_numbered_afresh_move_no_mark(teacher, tmp_path):
    def numbered(sittings):
        rows = [[at, one.name, *one.answers] for at, one in enumerate(sittings, start=1)]
        return write(tmp_path / "class.csv", ["Student ID", "Name", "Q1 /3", "Q2 /4"], rows)

    teacher.add_files(numbered(CLASS))
    teacher.mark_the_rest(2)
    teacher.add_files(numbered([XIA, *CLASS]))
    assert teacher.totals() == MARKED | {"Xia Fir": None}


def test_next_weeks_sheet_under_the_same_name_is_asked_about(teacher, tmp_path):
    teacher.add_files(sheet(tmp_path / "answers.csv", CLASS))
    teacher.mark_the_rest(2)
    before = teacher.contents()
    week_2 = [one._replace(answers=(f"Magnets {at}", f"Tides {at}")) for at, one in enumerate(CLASS)]
    path = sheet(tmp_path / "answers.csv", week_2)
    with pytest.raises(Undecided, match=r"6 of 6.*--decide quiz=new"):
        teacher.add_files(path)
    assert teacher.reopened().contents() == before
    teacher.add_files(path, quiz="new")
    assert teacher.add_files(path)[0] == "The book already had 6 answers."
    quizzes = marks_table(teacher.session).group_by("assessment", maintain_order=True).agg(pl.sum("score"))
    assert quizzes.select("assessment", "score").rows() == [("answers", 12), ("answers (2)", 0)]


def test_one_column_with_other_answers_is_asked_about(teacher, tmp_path):
    teacher.add_files(sheet(tmp_path / "a.csv", CLASS))
    rows = [
        one._replace(answers=(one.answers[0], f"Tides {at}", one.answers[1])) for at, one in enumerate(CLASS)
    ]
    teacher.add_files(sheet(tmp_path / "a.csv", rows, ["Q1 /3", "Q2 /1", "Q3 /4"]))  # One was put in between.
    assert [one.cells["answer"] for one in teacher.answers("Uma Oak")] == [*UMA.answers, "Tides 0"]
    rows = [one._replace(answers=("Magnets", *one.answers[1:])) for one in rows]
    with pytest.raises(Undecided, match="--decide question="):
        teacher.add_files(sheet(tmp_path / "a.csv", rows, ["Q1 /3", "Q2 /1", "Q3 /4"]))


NAMESAKE = VIC._replace(answers=("They have had no rain", "It protects the wiring"))


def test_a_deleted_students_namesake_can_be_added(teacher, tmp_path):
    teacher.add_files(sheet(tmp_path / "class.csv", CLASS))
    delete(teacher, "Vic Elm")
    with pytest.raises(Undecided, match="whom you deleted"):
        teacher.add_files(sheet(tmp_path / "class.csv", [UMA, NAMESAKE]))
    for rows in ([NAMESAKE, *CLASS], [*CLASS, NAMESAKE], [NAMESAKE], CLASS):
        teacher.add_files(sheet(tmp_path / "class.csv", rows))
        assert tuple(one.cells["answer"] for one in teacher.answers("Vic Elm")) == NAMESAKE.answers


def test_a_namesake_takes_nobodys_marks(teacher, tmp_path):
    teacher.add_files(sheet(tmp_path / "class.csv", CLASS))
    teacher.mark_the_rest(2)
    with pytest.raises(Undecided, match="Their answers differ"):
        teacher.add_files(sheet(tmp_path / "class.csv", [NAMESAKE]))
    teacher.add_files(sheet(tmp_path / "class.csv", [NAMESAKE]), student="new")
    teacher.add_files(sheet(tmp_path / "class.csv", [NAMESAKE, *CLASS]))
    marks = {one.cells["answer"]: one.score for one in teacher.answers("Vic Elm")}
    assert marks == dict.fromkeys(VIC.answers, 2) | dict.fromkeys(NAMESAKE.answers)


def test_a_sheet_with_no_names_keeps_each_row_together(teacher, tmp_path):
    teacher.add_files(write(tmp_path / "a.csv", QUESTIONS, [one.answers for one in CLASS]))
    teacher.mark_the_rest(1)
    teacher.add_files(write(tmp_path / "a.csv", QUESTIONS, [one.answers for one in (XIA, *CLASS)]))
    rows = {(one.student, one.cells["answer"][:3], one.score) for one in teacher.book.answers.values()}
    assert len(rows) == len({student for student, *_ in rows}) == 4
    assert {name: score for _, name, score in rows} == {"Uma": 1, "Vic": 1, "Wes": 1, "Xia": None}


def markers_file(path, marker, scores):
    header = ["question_id", "type", "max_score", "email", "answer", "score", "marker"]
    rows = [
        ["Q1", "other", 3, one.email, one.answers[0], score, marker]
        for one, score in zip(CLASS, scores, strict=True)
    ]
    return write(path, header, rows)


@pytest.mark.parametrize("is_together", [True, False])
def test_two_markers_files_merge_and_the_teacher_settles_their_conflicts(teacher, tmp_path, is_together):
    files = (
        markers_file(tmp_path / "a.csv", "A", [3, 1, ""]),
        markers_file(tmp_path / "b.csv", "B", [0, 1, 2]),
    )
    for batch in [files] if is_together else zip(files):
        said = teacher.add_files(*batch)
    assert "Markers differ on 1 answer" in " ".join(said)
    assert list(teacher.scores().values()) == [None, 1, 2]
    teacher.learn()
    result = teacher.export("moodle")
    assert result.table["Total"].to_list() == [1, 2] and "markers differ: 1" in " ".join(
        result.summary["warnings"]
    )
    (answer,) = markers.conflicts(teacher.book)
    assert {name: mark["score"] for name, mark in answer.other_marks.items()} == {"A": 3, "B": 0}
    markers.choose(teacher.book, {answer.id: answer.version}, "A")
    teacher.add_files(*files)
    assert list(teacher.scores().values()) == [3, 1, 2] and not markers.conflicts(teacher.book)


def test_two_markers_own_sheets_are_one_quiz(teacher, tmp_path):
    def marked_by(name, scores):
        rows = [[one.name, one.answers[0], score] for one, score in zip(CLASS, scores, strict=True)]
        return write(tmp_path / name, ["Name", "Q1", "Q1 mark /3"], rows)

    teacher.add_files(marked_by("first.csv", [3, 1, ""]), marked_by("second.csv", [0, 1, 2]))
    assert teacher.totals() == {"Uma Oak": None, "Vic Elm": 1, "Wes Ash": 2}
    assert list(markers.conflicts(teacher.book)[0].other_marks) == ["first.csv", "second.csv"]


def test_grades_can_be_added_after_their_responses(teacher, tmp_path):
    graded = [one._replace(marks=("Requires grading", f"{at}.00")) for at, one in enumerate(CLASS)]
    responses, grades = moodle(tmp_path, graded)
    with pytest.raises(InputError, match="Add the Responses download"):
        teacher.add_files(grades)
    teacher.add_files(responses)
    with pytest.raises(InputError, match="none of its marks"):
        teacher.add_files(moodle(tmp_path / "other", [XIA])[1])
    said = teacher.add_files(moodle(tmp_path / "later", [*graded, XIA], name="Other name")[1])
    assert "Left out the marks for 2 answers" in " ".join(said)
    teacher.add_files(responses)
    assert [one.max_score for one in teacher.book.layout.questions.values()] == [3, 4]
    assert [(one.score, one.source) for one in teacher.answers("Wes Ash")] == [(None, None), (2, "platform")]
    teacher.mark_the_rest(3)
    assert teacher.totals() == {"Uma Oak": 3, "Vic Elm": 4, "Wes Ash": 5}


def test_a_platforms_mark_is_never_called_the_teachers(teacher, tmp_path):
    teacher.add_files(*moodle(tmp_path, [UMA._replace(marks=("1.00", "4.00"))]))
    first, _ = teacher.answers("Uma Oak")
    give_mark(teacher.book, {first.id: first.version}, 2, teacher.session.suggestions)
    assert marks_table(teacher.session)["reason"].to_list() == ["Your mark.", "The platform's mark."]
    lines = students.history(teacher.book, teacher.book.answers[first.id])
    assert [(line["new"], line["source"]) for line in lines] == [(1, "platform"), (2, "teacher")]


def test_bonus_and_negative_marks_are_held_and_exported(teacher, tmp_path):
    teacher.add_files(
        *moodle(tmp_path, [UMA._replace(marks=("3.50", "4.00")), VIC._replace(marks=("-1.00", "2.00"))])
    )
    assert teacher.export("moodle").table[:, -1].to_list() == [7.5, 1]


def test_a_question_worth_nothing_holds_nobody_back(teacher):
    teacher.add({"s01": "Iron"}, score=[2])
    teacher.add(
        {"s01": "Loved it"},
        question_id="q2",
        question="Any remarks?",
        distractor_1=None,
        type="other",
        max_score=0,
    )
    assert teacher.export("moodle").table["Total"].to_list() == [2]


def test_a_platforms_marks_stay_set_aside_in_later_downloads(teacher, tmp_path):
    files = moodle(tmp_path, [UMA._replace(marks=("1.00", "4.00"))])
    teacher.add_files(*files)
    key = write(tmp_path / "key.csv", ["question", "regrade"], [[QUESTIONS[0], "yes"]])
    add_responses(teacher.book, read_files(teacher.book, [], key))
    teacher.add_files(*files)
    assert [one.score for one in teacher.answers("Uma Oak")] == [None, 4]


def test_an_old_mark_never_stands_beside_a_new_text(marked, tmp_path):
    first = marked.answers("Uma Oak")[0]
    give_mark(
        marked.book, {first.id: first.version}, 3, marked.session.suggestions, comment="Of the old text."
    )
    marked.export("table")
    marked.add_files(*moodle(tmp_path, [UMA._replace(answers=("No idea", UMA.answers[1])), VIC, WES]))
    row = marked.export("table").table.filter(answer="No idea")
    assert row.select("score", "mark", "status").row(0)[::2] == (None, "review") and row["mark"][0] != 3
    assert marked.book.answers[first.id].comment == ""
    marked.mark_the_rest(0)
    assert [change.new["mark"] for change in later_changes(marked.session)] == [0]


def test_a_preview_changes_nothing_and_says_what_the_import_then_does(marked, tmp_path):
    resit = sitting("Vic Elm", 50, answers=("Too little rain", "It breaks the circuit"))
    rows = [UMA._replace(answers=("No idea", UMA.answers[1])), VIC, resit, XIA]
    responses, before = read_files(marked.book, moodle(tmp_path, rows)), marked.book.path.read_bytes()
    table = run_import(marked.book, responses, is_preview=True).table()
    assert marked.book.path.read_bytes() == before and len(marked.book.answers) == 6
    assert {row["kind"]: (row["new"], row["known"], row["rewritten"]) for row in table} == {
        "students": (1, 2, 0),
        "questions": (0, 2, 0),
        "attempts": (2, 1, 1),
        "answers": (4, 3, 1),
        "marks": (0, 0, 1),
    }
    assert run_import(marked.book, responses).table() == table


def test_an_edited_question_is_still_recognised(marked, tmp_path):
    edit_question(marked.book, 1, 0, text="Wilting", references=["Water loss"], max_score=3)
    marked.add_files(*moodle(tmp_path, [XIA]))
    assert [one.text for one in marked.book.layout.questions.values()] == ["Wilting", QUESTIONS[1]]
