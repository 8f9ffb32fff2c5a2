"""Starting from earlier books, refitting one question of a large book, and the judge in the background."""

import time

import pytest

import markbook
from markbook.book.students import delete_student
from markbook.review import learner as learning
from markbook.review.earlier import books_beside, decide_repeat, repeat_of, start_from
from markbook.review.judging import Judging
from markbook.review.learner import Learner

from .test_learning import OPEN, add_class, mark, scorer  # noqa: F401

pytestmark = pytest.mark.usefixtures("scorer")


@pytest.fixture
def next_week(teacher):
    made = type(teacher)(teacher.book.path.with_name("next.markbook"))
    yield made
    made.book.close()


def suggestion(teacher, student):
    return teacher.session.suggestions.of(teacher.book, teacher.answer(student))


def test_a_repeated_question_brings_its_reference_marks_and_comments_until_the_student_is_deleted(
    teacher, next_week
):
    teacher.add({"a": "It has air trapped in it", "b": "The ice is light"}, **OPEN)
    teacher.mark("a", 1, comment="Say why that matters.")
    next_week.add({"c": "It has air trapped in it.", "d": "It has air in it"}, **OPEN | {"reference": None})
    assert books_beside(next_week.book) == [teacher.book.path]
    said = start_from(next_week.book, [teacher.book.path])
    assert [notice.parameters for notice in said] == [{"books": 1, "marks": 1}, {"questions": 1}]
    assert next_week.book.layout.questions[1].references == ()
    decide_repeat(next_week.book, 1, next_week.book.questions[1].version, is_same=True)
    assert next_week.book.layout.questions[1].references == (OPEN["reference"],)
    learner = Learner(next_week.book)
    next_week.session.adopt(learner.suggest())
    found = suggestion(next_week, "c")
    assert (found.mark, found.status, found.comment) == (1, "auto", "Say why that matters.")
    assert "trapped" not in suggestion(next_week, "d").reason
    assert b"Say why" not in next_week.book.path.read_bytes()
    delete_student(teacher.book, "a")
    next_week.session.adopt(learner.suggest())
    assert (suggestion(next_week, "c").status, suggestion(next_week, "c").comment) == ("review", None)


def test_equal_wording_lends_nothing_until_she_says_yes_and_a_no_is_remembered(teacher, next_week):
    asked = OPEN | {"question": "Explain your answer to question 1."}
    teacher.add({"a": "It has air trapped in it"}, **asked)
    teacher.mark("a", 1, comment="Say why that matters.")
    next_week.add({"c": "It has air trapped in it"}, **asked)
    start_from(next_week.book, [teacher.book.path])
    assert repeat_of(next_week.book, 1).book == "class.markbook"
    next_week.learn()
    assert (suggestion(next_week, "c").status, suggestion(next_week, "c").comment) == ("review", None)
    decide_repeat(next_week.book, 1, next_week.book.questions[1].version, is_same=False)
    next_week.reopened().learn()
    assert repeat_of(next_week.book, 1) is None and suggestion(next_week, "c").status == "review"


def test_leniency_and_the_model_s_record_carry_over_to_other_questions(teacher, next_week):
    add_class(teacher, questions=1, students=36)
    for grouped in teacher.session.all_groups():
        for group in grouped.groups:
            mark(teacher, group, 1.0)
    next_week.add({"c": "The wind is cold"}, **OPEN | {"question": "Why does a kite stay up in the air?"})
    next_week.learn()
    before = suggestion(next_week, "c").estimate
    start_from(next_week.book, [teacher.book.path])
    next_week.learn()
    assert suggestion(next_week, "c").estimate > before + 0.3
    assert next_week.session.trust["marks_checked"] == 36


def test_a_missing_earlier_book_is_a_warning_and_a_book_cannot_start_from_itself(teacher):
    add_class(teacher, questions=1, students=2)
    teacher.book.configure(earlier=[str(teacher.book.path.with_name("gone.markbook"))])
    teacher.learn()
    assert "gone.markbook" in teacher.session.suggestions.warnings[0] and teacher.session.is_up_to_date
    with pytest.raises(markbook.InputError, match="itself"):
        start_from(teacher.book, [teacher.book.path])


def test_train_grader_keeps_a_book_s_marks_but_not_one_that_was_pulled_out(teacher, cli, tmp_path):
    teacher.add({"a": "Wood", "b": "Iron"})
    teacher.mark("a", 1)
    with teacher.book.changing("pull out") as action:
        action.set(teacher.answer("b"), apart=True, score=0)
    assert cli("train", "grader", teacher.book.path, "-o", tmp_path / "model").code == 0
    asked = {"question": "Which is a metal?", "reference": "Iron", "distractor_1": "Wood", "max_score": 2}
    table = markbook.grade(
        [asked | {"answer": text} for text in ("Wood", "Iron")], model=tmp_path / "model"
    ).table
    assert table["mark"].to_list() == [1, 2]


def test_a_large_book_refits_only_the_question_marked(teacher, monkeypatch):
    monkeypatch.setattr(learning, "MOST_REFITTED_WHOLE", 10)
    add_class(teacher, questions=2, students=40)
    for grouped in teacher.session.all_groups():
        for group in grouped.groups[:11]:
            mark(teacher, group)
    learner, session = Learner(teacher.book), teacher.session
    session.adopt(before := learner.suggest())
    untouched = session.groups_of(2)
    mark(teacher, session.groups_of(1).groups[20], 1.0)
    session.adopt(quick := learner.suggest_quickly())
    assert session.groups_of(2) is untouched and not session.is_up_to_date
    mark(teacher, session.groups_of(1).groups[21], 1.0)
    assert learner.suggest_quickly() is None  # The marks have grown by a twentieth.
    near = session.groups_of(1).groups[22].first.id
    assert quick.answers[near].confidence < before.answers[near].confidence


def test_a_batch_has_one_suggested_mark_and_marks_in_bulk_are_no_test(teacher):
    add_class(teacher, questions=1, students=20)
    teacher.book.configure(trust="none")
    teacher.learn()
    batch = teacher.session.queue().batch(teacher.session.groups_of(1))
    assert 5 <= len(batch) <= 8 and len({group.suggestion.mark for group in batch}) == 1
    with teacher.book.changing("mark") as action:
        for group in batch:
            action.set(group.first, score=group.suggestion.mark, in_bulk=True)
    teacher.learn()
    assert teacher.session.trust["marks_checked"] == 0


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert condition()


def test_the_judge_is_asked_in_the_background_and_only_once_the_teacher_agrees(teacher, judge_server):
    add_class(teacher, questions=1, students=3)
    teacher.book.configure(judge=judge_server.url, judge_model="stand-in")
    replies = []
    judging = Judging(teacher.book, lambda: replies.append(True))
    judging.wake()
    wait_for(lambda: judging.notice and judging.notice.parameters["number"] == 3)
    teacher.learn()
    assert not judge_server.requests
    before = suggestion(teacher, "s0").estimate
    teacher.book.configure(judge_agreed=judge_server.url)
    judging.wake()
    wait_for(lambda: replies)
    teacher.learn()
    assert len(judge_server.requests) == 3 and suggestion(teacher, "s0").estimate > before
