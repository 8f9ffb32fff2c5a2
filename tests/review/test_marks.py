import pytest

import markbook
from markbook import InputError
from markbook.book.marks import edit_question, pull_out, undo, undoable
from markbook.book.schema import Conflict
from markbook.review import export as freezing
from markbook.review.marking import give_mark


def groups(teacher):
    return sorted(
        (sorted(a.student for a in group.answers), group.status)
        for group in teacher.session.groups_of(1).groups
    )


def edit(teacher, **changes):
    usual = {"text": "Which is a metal?", "references": ["Iron"], "max_score": 2}
    edit_question(teacher.book, 1, teacher.book.questions[1].version, **usual | changes)


def exported(teacher, to="table"):
    teacher.learn()
    with freezing.exporting(teacher.session, to=to) as result:
        return result


def test_equivalent_answers_are_one_group_and_opposites_are_not(teacher):
    teacher.add(
        {"a": "It is a conductor", "b": "it is a  <b>conductor</b>.", "c": "It is not a conductor", "d": None}
    )
    assert groups(teacher) == [(["a", "b"], "review"), (["c"], "review"), (["d"], "auto")]


def test_an_answer_pulled_out_waits_for_the_teacher_whatever_its_group_gets(teacher):
    teacher.add({"a": "Iron", "b": "iron", "c": "IRON"})
    pull_out(teacher.book, teacher.seen("c"), "")
    teacher.mark("a", 2)
    teacher.learn()
    assert groups(teacher) == [(["a"], "teacher"), (["b"], "auto"), (["c"], "review")]
    assert exported(teacher).table["status"].to_list() == ["teacher", "auto", "review"]


def test_undo_goes_back_step_by_step_even_after_a_restart(teacher):
    teacher.add({"a": "Wood"})
    teacher.mark("a", 1, sampled=False, comment="Hm.")
    teacher.mark("a", 2)
    assert teacher.answer("a").sampled is False
    book, seen = teacher.reopened().book, []
    stale = undoable(book)
    while number := undoable(book):
        _, _, (answer,) = undo(book, number, "")
        seen.append((answer.score, answer.sampled, answer.comment))
    assert seen == [(1, False, "Hm."), (None, None, "")]
    with pytest.raises(Conflict):
        undo(book, stale, "")


@pytest.mark.parametrize("score", [-1, 2.5, float("nan")])
def test_a_mark_off_the_scale_is_refused(teacher, score):
    teacher.add({"a": "Wood"})
    with pytest.raises(InputError, match="from 0 to 2"):
        teacher.mark("a", score)


def test_a_new_maximum_scales_the_marks_only_if_asked(teacher):
    teacher.add({"a": "Wood", "b": "Iron"}, score=[1, None])
    seen = teacher.seen("b")
    with pytest.raises(InputError, match="Scale your marks"):
        edit(teacher, max_score=0.5)
    edit(teacher, max_score=4)
    assert teacher.scores()["a"] == 1
    edit(teacher, max_score=10, scale_marks=True)
    assert teacher.scores()["a"] == 2.5
    with pytest.raises(Conflict):
        give_mark(teacher.book, seen, 2, teacher.session.suggestions)


def test_equal_answers_with_different_marks_are_shown(teacher):
    teacher.add({"a": "Wood", "b": "wood", "c": "Iron"}, score=[0, 1, 2])
    ((first, second),) = teacher.session.unlike_marks(teacher.session.groups_of(1))
    assert (first.first.student, second.first.student) == ("a", "b")


def test_exported_marks_stay_until_the_teacher_accepts_or_keeps_each_change(teacher):
    teacher.add({"a": "Iron", "b": "Wood", "c": "Wood"})
    assert exported(teacher).table["mark"].to_list() == [2, 0, 0]
    teacher.mark("b", 1)  # The model follows with c.
    again = exported(teacher)
    assert again.table.select("mark", "score").rows() == [(2, None), (0, None), (0, None)]
    assert again.summary["warnings"][-1].parameters == {"marks": 2}
    with pytest.raises(Conflict):
        freezing.decide(teacher.session, {2: 0.5}, accept=True)
    freezing.decide(teacher.session, {2: 1}, accept=True)
    freezing.decide(teacher.session, {3: 1}, accept=False)
    final = exported(teacher.reopened())
    assert final.table.select("mark", "status").rows() == [(2, "auto"), (1, "teacher"), (0, "auto")]
    assert final.summary["changes_waiting"] == 0


def test_a_new_scale_is_a_change_too(teacher):
    teacher.add({"a": "Iron"})
    exported(teacher)
    edit(teacher, max_score=1)
    assert exported(teacher).table.select("mark", "max_score").rows() == [(2, 2)]
    freezing.decide(teacher.session, {1: 1}, accept=True)
    assert exported(teacher).table.select("mark", "max_score").rows() == [(1, 1)]


def test_only_marks_that_left_are_frozen(teacher):
    teacher.add({"a@example.org": "Iron", "b@example.org": "Iron"})
    pull_out(teacher.book, teacher.seen("b@example.org"), "")
    teacher.learn()
    with pytest.raises(OSError, match="not delivered"), freezing.exporting(teacher.session, to="moodle"):
        raise OSError("not delivered")
    assert not any(answer.exported for answer in teacher.book.answers.values())
    assert exported(teacher, "moodle").table["Total"].to_list() == [2]
    assert [bool(answer.exported) for answer in teacher.book.answers.values()] == [True, False]


def test_the_table_has_the_shape_and_the_marks_of_grade(teacher):
    teacher.add(
        {"a": "Iron", "b": "Wood", "c": None, "d": "Iron"},
        score=[None, 1, None, None],
        state=[None, None, None, "unfinished"],
        note="own",
    )
    table = exported(teacher).table
    graded = markbook.grade(table).table
    assert table.schema == graded.schema
    assert table.select("mark", "status", "score", "note").equals(
        graded.select("mark", "status", "score", "note")
    )
