"""What a mark or an edit changes, and what it leaves alone."""

import pytest

from markbook import InputError
from markbook.book.marks import edit_question, latest_action, undo, undoable
from markbook.review.likeness import differences
from markbook.review.marking import second_look

SCHEME = "It is shiny (1)\nIt conducts (1)"


def edit(teacher, **changes):
    question = teacher.book.layout.questions[1]
    usual = {"text": question.text, "references": question.references, "max_score": question.max_score}
    edit_question(teacher.book, 1, teacher.book.questions[1].version, **usual | changes)


def test_a_mark_on_appeal_is_that_students_alone(teacher):
    teacher.add({"a": "Iron", "b": "Iron", "c": "Iron"})
    teacher.mark("a", 0, alone=True)
    teacher.learn()
    assert teacher.session.settled_marks(1) == {1: 0, 2: 2, 3: 2}


def test_an_appeal_leaves_the_copies_of_the_old_mark(teacher):
    teacher.add({"a": "Wood", "b": "Wood", "c": "Wood"}, score=[1, None, None])
    teacher.mark("a", 2, alone=True)
    teacher.learn()
    assert teacher.session.settled_marks(1) == {1: 2, 2: 1, 3: 1}


def test_a_second_look_is_only_for_many_answers_against_a_firm_view(teacher):
    teacher.add({**dict.fromkeys("abcd", "Iron"), "e": "Wood"})
    teacher.learn()
    assert second_look(teacher.session, teacher.seen(*"abcd"), 0)["size"] == 4
    assert second_look(teacher.session, teacher.seen("a"), 0)["size"] == 4  # It would be copied.
    assert second_look(teacher.session, teacher.seen(*"abcd"), 2) is None
    assert second_look(teacher.session, teacher.seen("e"), 2) is None


def test_a_tab_undoes_its_own_actions_and_none_that_another_has_built_on(teacher):
    teacher.add({"a": "Wood", "b": "Iron", "c": "Tin"})
    book = teacher.book
    teacher.mark("c", 1, tab="closed")
    started = latest_action(book)
    teacher.mark("a", 1, tab="one")
    teacher.mark("b", 1, tab="one")
    teacher.mark("b", 2, tab="two")
    for scores in ({"a": None, "b": 2, "c": 1}, {"a": None, "b": 2, "c": None}):
        undo(book, undoable(book, "one", started), "", "one", started)
        assert teacher.scores() == scores
    assert undoable(book, "one", started) is None


def test_ticked_marks_follow_the_scheme_and_an_edit_is_undone_whole(teacher):
    teacher.add(
        {"a": "Shiny", "b": "Shiny, conducts", "c": "Hard"}, scheme=SCHEME, reference=None, distractor_1=None
    )
    with pytest.raises(InputError, match="do not come to"):
        teacher.mark("a", 2, criteria=[1])
    teacher.mark("a", 1, criteria=[1])
    teacher.mark("b", 2, criteria=[1, 2])
    teacher.mark("c", 1)
    edit(teacher, scheme="It conducts (1)\nIt is shiny (3)", max_score=4)
    assert teacher.scores() == {"a": 3, "b": 4, "c": 1} and teacher.answer("a").criteria == "2"
    undo(teacher.book, undoable(teacher.book), "")
    assert teacher.reopened().scores() == {"a": 1, "b": 2, "c": 1} and teacher.answer("a").criteria == "1"
    assert (teacher.book.layout.questions[1].scheme, teacher.book.layout.questions[1].max_score) == (
        SCHEME,
        2,
    )


def test_the_words_that_set_an_answer_apart_are_found():
    texts = ["It is less dense", "Less dense.", "It is not less dense at all", "Bb 比水轻", "bb less dense"]
    found = [
        [text[start:end] for start, end in spans]
        for text, spans in zip(texts, differences(texts), strict=True)
    ]
    assert found == [[], [], ["not", "at all"], ["Bb 比水轻"], ["bb"]]
