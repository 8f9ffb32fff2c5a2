import itertools

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from markbook import InputError
from markbook.api.review import add_files
from markbook.book.imports import LONGEST_CELL, add_responses
from markbook.book.incoming import read_files
from markbook.book.marks import edit_question
from markbook.book.preview import preview
from markbook.formats.responses import read_responses

from .downloads import CLASS, UMA, XIA, sheet, write


def test_late_submissions_are_added_and_the_marks_stay(teacher):
    teacher.add({"s02": "Wood", "s03": None})
    teacher.mark("s02", 1, comment="Close.", sampled=True)
    said = teacher.add({"s01": "Iron", "s02": "Wood", "s03": "Iron"}, score=[None, 2, None])
    assert teacher.reopened().scores() == {"s02": 1, "s03": None, "s01": None}
    assert (teacher.answer("s02").comment, teacher.answer("s02").sampled) == ("Close.", True)
    assert teacher.answer("s03").cells["answer"] == "Iron"
    assert "Added 1 answer." in said and any("Your mark stands on 1 answer" in line for line in said)


def test_the_same_file_again_changes_nothing(teacher):
    teacher.add({"s01": "Iron", "s02": "Wood"}, score=[2, None])
    before = teacher.book.path.read_bytes()
    assert teacher.add({"s01": "Iron", "s02": "Wood"}, score=[2, None]) == ["The book already had 2 answers."]
    assert teacher.book.path.read_bytes() == before


def test_a_score_from_a_file_follows_the_file_until_the_teacher_changes_it(teacher):
    answers = {"s01": "Iron", "s02": "Wood"}
    teacher.add(answers, score=[1, 1])
    teacher.mark("s02", 0)
    for scores in ([2, 0], [2, 2]):
        teacher.add(answers, score=scores)
        assert teacher.scores() == {"s01": 2, "s02": 0}


def test_a_rewritten_answer_is_marked_again_but_an_older_blank_replaces_nothing(teacher):
    teacher.add({"s01": "Wood", "s02": "Wood"})
    teacher.mark("s01", 0)
    teacher.mark("s02", 0)
    assert "text has changed in 1 answer" in " ".join(teacher.add({"s01": "Iron", "s02": None}))
    assert teacher.scores() == {"s01": None, "s02": 0}


def test_other_spacing_and_encoding_of_accents_rewrite_nothing(teacher):
    teacher.add({"s01": "Du fer forg\u00e9"})
    teacher.mark("s01", 2)
    teacher.add({"s01": "Du  fer\u00a0forge\u0301"})
    assert teacher.scores() == {"s01": 2}


@pytest.mark.parametrize("question", [None, "Which of these rusts?"])
def test_two_questions_that_a_class_answered_alike_stay_two(teacher, question):
    answers = {"s01": "Iron", "s02": "Wood", "s03": "Iron"}
    teacher.add(answers, question=question and "Which is a metal?")
    teacher.add(answers, question_id="q2", question=question)
    assert (len(teacher.book.questions), len(teacher.book.answers)) == (2, 6)


def test_a_download_under_another_name_is_the_same_quiz_but_a_resit_is_not(teacher):
    teacher.add({"s01": "Wood", "s02": "Iron"}, assessment="quiz")
    teacher.add({"s01": "Wood", "s02": "Iron", "s03": "Iron"}, assessment="quiz copy")
    assert (len(teacher.book.questions), len(teacher.book.answers)) == (1, 3)
    teacher.add({"s01": "Iron"}, assessment="resit")
    assert (len(teacher.book.questions), len(teacher.book.answers)) == (2, 4)


def test_another_question_under_the_same_id_is_refused_whole(teacher):
    teacher.add({"s01": "Wood"})
    with pytest.raises(InputError, match=r"another question.* --decide quiz=new"):
        teacher.add({"s01": "Helium", "s02": "Argon"}, question="Which is a gas?")
    assert [answer.cells["answer"] for answer in teacher.reopened().book.answers.values()] == ["Wood"]


def test_edits_and_the_scale_marked_on_outlast_an_import(teacher):
    teacher.add({"s01": "Wood"}, max_score=None)
    edit_question(teacher.book, 1, 0, text="Which is a metal?", references=["Iron", "Tin"], max_score=1)
    teacher.mark("s01", 1)
    teacher.add({"s01": "Wood"}, max_score=5, reference="Steel")
    question = teacher.book.layout.questions[1]
    assert (question.references, question.max_score) == (("Iron", "Tin"), 1)


def test_a_files_new_maximum_does_not_shrink_the_marks(teacher):
    teacher.add({"s01": "Wood"}, max_score=None)
    teacher.mark("s01", 1)
    assert "out of 1, and that stays" in " ".join(
        teacher.add({"s01": "Wood", "s02": "Iron"}, max_score=5, score=[None, 4])
    )
    assert teacher.book.layout.written[1].maximum == 1 and teacher.scores() == {"s01": 1, "s02": 0.8}


def test_a_late_file_with_no_maximum_is_said_to_be_out_of_the_books(teacher, tmp_path):
    teacher.add_files(sheet(tmp_path / "a.csv", CLASS, ("Q1 /3", "Q2")))
    responses, report = add_files(teacher.book, [sheet(tmp_path / "a.csv", [UMA, XIA], ("Q1", "Q2"))])
    said = [*responses.table.notes, *responses.table.warnings]
    assert [one.parameters["guesses"] for one in said if "maximum" in one] == ["Q2: 1"]
    assert [one["maximum"] for one in preview(responses, report)["questions"]] == [3, 1]


def test_a_higher_mark_raises_a_guessed_maximum_and_leaves_it_a_guess(teacher):
    teacher.add({"s01": "Wood", "s02": "Tin"}, max_score=None, score=[2, None])
    teacher.mark("s02", 1)
    said = teacher.add({"s03": "Iron"}, max_score=None, score=3)
    assert [one.code for one in said] == ["answers_new", "guessed_maximum_rose"]
    assert teacher.book.questions[1].is_maximum_guessed and teacher.book.layout.written[1].maximum == 3
    assert teacher.scores() == {"s01": 2, "s02": 1, "s03": 3}


def test_a_mark_above_the_books_maximum_is_refused_by_its_student(teacher):
    teacher.add({"s01": "Wood"})
    with pytest.raises(InputError, match="s02 has a mark of 5 for q1, which is out of 2"):
        teacher.add({"s02": "Iron"}, max_score=None, score=5)
    assert list(teacher.reopened().scores()) == ["s01"]


def test_an_answer_past_the_limit_is_refused_by_its_place(teacher, tmp_path):
    rows = [["q1", "s01", "x" * LONGEST_CELL], ["q1", "s02", "x" * (LONGEST_CELL + 1)]]
    path = write(tmp_path / "a.csv", ["question_id", "student_id", "answer"], rows)
    with pytest.raises(InputError, match="100,001 characters") as refused:
        teacher.add_files(path)
    assert (refused.value.row, refused.value.column, teacher.book.answers) == (3, "answer", {})


def test_ticks_follow_their_criteria_into_a_files_new_scheme(teacher):
    answers, lines = {"s01": "Iron", "s02": "It conducts"}, ["Names iron (1)", "Says that it conducts (1)"]
    teacher.add(answers, scheme="\n".join(lines))
    teacher.mark("s01", 1, criteria=[1])
    teacher.add(answers, scheme="\n".join(reversed(lines)))
    answer = teacher.answer("s01")
    assert (answer.score, answer.criteria, teacher.book.is_outdated(answer)) == (1, "2", True)


def test_questions_alone_complete_the_book(teacher, tmp_path):
    teacher.add({"s01": "Wood"}, reference=None, max_score=None)
    bank = tmp_path / "bank.csv"
    bank.write_text("question_id,reference,max_score\nq1,Iron,4\n")
    add_responses(teacher.book, read_files(teacher.book, [], bank))
    question = teacher.book.layout.questions[1]
    assert (question.references, question.max_score, len(teacher.book.answers)) == (("Iron",), 4, 1)


def test_a_moodle_download_read_twice_is_added_once(teacher, shared):
    responses = read_responses(shared / "formats/invented/moodle_responses.csv")
    add_responses(teacher.book, responses)
    size = len(teacher.book.answers)
    add_responses(teacher.book, responses)
    assert len(teacher.book.answers) == size > 0


_NAMES = itertools.count()


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(["Iron", "Wood", "NA", "=1", "铁"]), min_size=2, max_size=8),
    st.randoms(),
    st.booleans(),
)
def test_marks_stay_with_their_answers_in_any_order_of_rows(teacher, tmp_path, texts, random, has_ids):
    teacher.book.close()
    teacher.__init__(tmp_path / f"{next(_NAMES)}.markbook")
    rows = [
        {"question_id": "q", "answer": text, "max_score": 9} | ({"student_id": f"s{at}"} if has_ids else {})
        for at, text in enumerate(texts)
    ]
    add_responses(teacher.book, read_responses(pl.DataFrame(rows[1:])))
    with teacher.book.changing("mark") as action:
        for answer in teacher.book.answers.values():
            action.set(answer, score=answer.id)
    before = {
        number: (answer.student, answer.cells, answer.score)
        for number, answer in teacher.book.answers.items()
    }
    add_responses(teacher.book, read_responses(pl.DataFrame(random.sample(rows, len(rows)))))
    after = {
        number: (answer.student, answer.cells, answer.score)
        for number, answer in teacher.book.answers.items()
    }
    assert len(after) == len(rows) and all(after[number] == before[number] for number in before)
